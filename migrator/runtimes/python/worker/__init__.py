"""Runs inside the game's own Python, from 3.7 on, with nothing but the standard library."""

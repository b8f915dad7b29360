"""Keeps a game's processes from the developer's own services and files."""

"""Breaks real saves, and gives them to the new build."""

"""Finds the IDs and the fields that a build renamed, and applies the renames to states."""

"""`migrator record`."""

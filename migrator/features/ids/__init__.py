"""`migrator ids`."""

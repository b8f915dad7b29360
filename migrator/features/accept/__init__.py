"""`migrator accept`."""

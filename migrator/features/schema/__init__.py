"""`migrator schema`."""

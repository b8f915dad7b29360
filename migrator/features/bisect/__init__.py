"""`migrator bisect`."""

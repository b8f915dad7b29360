"""`migrator review`."""

"""`migrator verify --watch`."""

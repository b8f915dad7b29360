"""`migrator explore` and `migrator replay`."""

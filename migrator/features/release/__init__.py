"""`migrator release`."""

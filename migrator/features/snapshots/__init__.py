"""`migrator snapshot` and `migrator snapshot add`."""

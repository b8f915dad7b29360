"""`migrator verify --shard` and `migrator merge`."""

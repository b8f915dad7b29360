"""Makes small breaks in a copy of the migration code. The source is parsed, and never imported."""

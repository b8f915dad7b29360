"""Plain typed data that every other layer shares."""

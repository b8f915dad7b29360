"""Runtimes call a game's adapter. Each is a package here with a `create(context)` function."""

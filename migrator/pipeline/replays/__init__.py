"""Replay recipes as a source of saves."""

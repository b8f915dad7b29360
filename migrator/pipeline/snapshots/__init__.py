"""Snapshots as a source of saves."""

"""Reads saved data without running anything, and writes it back."""

from migrator.decoding.saves import SaveData, read_save

__all__ = ["SaveData", "read_save"]

"""Reads `migrator.toml`, or `[tool.migrator]` in `pyproject.toml`."""

from migrator.config.config import Config, Range
from migrator.config.reading import read_config

__all__ = ["Config", "Range", "read_config"]

"""Reads what a build says that it needs, without running any of its code."""

from migrator.runtimes.python.declared.merging import Declared, Packages, read_declared

__all__ = ["Declared", "Packages", "read_declared"]

"""The cache, in which everything is kept under a name for its inputs or its content."""

from migrator.cache.database import Store, cache_folder
from migrator.cache.version import code_version

__all__ = ["Store", "cache_folder", "code_version"]

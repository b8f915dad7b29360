"""`migrator cache`: what the cache holds, and emptying it."""

import contextlib
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from migrator.cache import cache_folder, database, folders, pruning
from migrator.model.errors import Unavailable

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Usage:
    folder: Path
    limit: int
    parts: dict[str, int]
    """Bytes, for the results and for each kind of folder."""

    @property
    def total(self) -> int:
        return sum(self.parts.values())


def usage() -> Usage:
    folder = cache_folder()
    with _naming_faults(folder):
        parts = Counter(results=database.size_on_disk(folder))
        for name, size in folders.sizes(folder, afresh=True).items():
            parts[name.partition("/")[0]] += size
    return Usage(folder, database.size_limit(), dict(+parts))


def clear(on_wait: Callable[[], None]) -> Usage:
    """Waits for the runs that are using the cache. Returns what was deleted."""
    before = usage()
    deadline = time.monotonic() + PATIENCE_SECONDS
    with _naming_faults(before.folder):
        if before.total and not pruning.clear(before.folder):
            on_wait()
            while not pruning.clear(before.folder):
                if time.monotonic() > deadline:
                    raise Unavailable("Another run is still using the cache, so nothing was deleted. Try again later.")
                time.sleep(0.1)
    return before


@contextlib.contextmanager
def _naming_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise Unavailable(f"The cache in {folder} is out of reach: {error}. Check its permissions.") from error

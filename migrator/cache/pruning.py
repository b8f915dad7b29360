"""Holds the cache to its size, by deleting what was used least recently."""

import contextlib
import sqlite3
import sys
from pathlib import Path

from migrator.cache import database, folders, lease
from migrator.cache.database import Store, size_limit
from migrator.model.errors import Unavailable

ROUNDS = 5
KEPT_SHARE = 0.8
"""Workspace is made for more than one run, so that pruning is rare."""


def prune(folder: Path) -> None:
    """While other runs use the cache, it is left to the last of them. No trouble here may spoil a verdict."""
    if isinstance(sys.exception(), KeyboardInterrupt):
        return
    limit = size_limit()
    with contextlib.suppress(OSError, sqlite3.Error, Unavailable):
        if _size(folder) > limit:
            with lease.alone(folder) as is_alone:
                # Deleting entries frees only whole pages of the file, so one round may not be enough.
                for _ in range(ROUNDS if is_alone else 0):
                    if _size(folder) > limit:
                        _evict(folder, int(limit * KEPT_SHARE))


def _size(folder: Path) -> int:
    return database.size_on_disk(folder) + sum(folders.sizes(folder).values())


def _evict(folder: Path, target: int) -> None:
    sizes, on_disk = folders.sizes(folder), database.size_on_disk(folder)
    excess: float = on_disk + sum(sizes.values()) - target
    with contextlib.closing(Store(folder, shared=False)) as store:
        entries = store.entries()
        # Each entry answers for its share of the file's own keeping too.
        overhead = (on_disk - sum(size for _, size, _ in entries)) / max(len(entries), 1)
        things = [(used, size + overhead, key) for used, size, key in entries]
        things += [(folders.last_used(folder, name), size, name) for name, size in sizes.items()]
        doomed = []
        for _, size, name in sorted(things, key=lambda thing: thing[0]):
            if excess <= 0:
                break
            doomed.append(name)
            excess -= size
        store.delete([name for name in doomed if name not in sizes])
    for name in sizes.keys() & doomed:
        folders.remove(folder, name)


def clear(folder: Path) -> bool:
    """Deletes all that is ours, and nothing else. False, with nothing deleted, while a run is using the cache."""
    with lease.alone(folder) as is_alone:
        if is_alone:
            for name in folders.listed(folder):
                folders.remove(folder, name)
            for name in (f"{database.FILE}-journal", database.FILE, folders.LEDGER):
                (folder / name).unlink(missing_ok=True)
    return is_alone

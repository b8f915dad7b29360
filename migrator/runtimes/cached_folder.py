"""Folders in the cache that are made once and shared: environments, installed packages."""

import shutil
from collections.abc import Callable
from pathlib import Path

DONE = ".done"


def cached_folder(cache: Path, kind: str, key: str, make: Callable[[Path], None]) -> Path:
    """The folder `cache/kind/key`, filled by `make` unless an earlier run finished that."""
    folder = cache / kind / key[:32]
    marker = folder / DONE
    if not marker.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not marker.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                marker.touch()
    # Pruning goes by this time.
    marker.touch()
    return folder

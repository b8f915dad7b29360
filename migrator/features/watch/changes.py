"""Waits until an input of a verification has changed.

The system's events only say when to look. What counts is the state of the files, so that an edit is not lost where
no event comes: during a run, in a new folder, or on a network drive.
"""

import contextlib
import os
import sys
import time
from collections.abc import Collection, Generator, Iterator
from pathlib import Path

import watchfiles

from migrator.config import Config, read_config
from migrator.config.reading import FILE, PROJECT_FILE
from migrator.git import state
from migrator.model.errors import MigratorError
from migrator.model.snapshot import FOLDER as SNAPSHOTS
from migrator.pipeline.project import REPLAYS

LOOK_SECONDS = 1
"""How often to look when no event comes, at most."""
IDLE_SHARE = 0.03
"""The part of the time that looking may take then."""
HISTORY = "the git history"


class Folder:
    """The game's folder, but for the files that the watch itself writes."""

    def __init__(self, path: Path, outputs: Collection[Path]) -> None:
        self.path, self.outputs = path, outputs
        self._git = state.own_files(path)

    def state(self) -> dict[str, object]:
        """By path, and `HISTORY`."""
        try:
            paths = {*state.files_in(self.path), *self._read_from_disk()}
            history = state.refs(self.path), list(map(_signature, self._git))
        except (MigratorError, OSError) as error:
            return {HISTORY: str(error)}
        own = {*map(_identity, self.outputs), _identity(1), _identity(2)}
        found = {os.path.normpath(path): _signature(path) for path in paths}
        return {HISTORY: history} | {path: each for path, each in found.items() if each and each[:2] not in own}

    def moments(self, known: Collection[str]) -> Generator[None]:
        """Yields whenever it is worth looking. `known` is a state, whose files' folders are watched."""
        began = time.perf_counter()
        yield
        pause = max(LOOK_SECONDS, (time.perf_counter() - began) / IDLE_SHARE)
        folders = {self.path, *(file.parent for file in self._git)}
        # Linux spends a watch on each folder, and `node_modules` alone may hold more than it allows.
        if by_folder := sys.platform == "linux":
            folders |= {Path(os.path.dirname(path)) for path in known if path.startswith(f"{self.path}/")}
        with contextlib.suppress(OSError, RuntimeError):
            for _ in watchfiles.watch(
                *filter(Path.is_dir, folders),
                watch_filter=None,
                recursive=not by_folder,
                debounce=500,
                rust_timeout=int(pause * 1000),
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                yield
        while True:
            time.sleep(pause)
            yield

    def _read_from_disk(self) -> Iterator[str]:
        """These count even where git ignores them."""
        patterns = [FILE, PROJECT_FILE, "migrator_adapter.*", f"{SNAPSHOTS}/*/*.migrator.json"]
        patterns += [f"{REPLAYS}/*.migrator.json", *_named_in_config(self.path)]
        for pattern in patterns:
            with contextlib.suppress(ValueError, NotImplementedError):  # It is a URL's path, or no pattern.
                for path in self.path.glob(pattern):
                    is_manifest = path.parent.parent == self.path / SNAPSHOTS
                    yield from map(str, filter(Path.is_file, path.parent.rglob("*") if is_manifest else [path]))


def differing(before: dict[str, object], after: dict[str, object]) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))


def _named_in_config(folder: Path) -> Iterator[str]:
    try:
        config = read_config(folder)
    except MigratorError:
        config = Config()
    for table in (config.common, *(table for _, table in config.ranges)):
        browser = table.get("browser") or {}
        names = [table.get("adapter"), *table.get("helpers", ()), *browser.get("before", ())]
        yield from filter(None, [*names, *browser.get("urls", {}).values()])


def _signature(path: str | Path) -> tuple[int, ...] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _identity(file: Path | int) -> tuple[int, int] | None:
    """Standard output may be a file in the game's folder too."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None

"""The folders that runtimes keep in the cache, each at `kind/key`, and how large they are."""

import contextlib
import json
import os
import re
import shutil
import stat
import time
from pathlib import Path

KINDS = ("environments", "resolutions", "wheels", "npm", "built", "workers", "screenshots")
KEY = re.compile(r"[0-9a-f]{32}")
DONE = ".done"
LEDGER = "migrator-sizes.json"
REMEASURE_SECONDS = 86400
BLOCK = 4096


def listed(folder: Path) -> list[str]:
    """Only what a run of ours made, since the cache's folder may hold other things too."""
    found = []
    for kind in KINDS:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder / kind) as entries:
            found += [f"{kind}/{entry.name}" for entry in entries if _is_ours(kind, entry)]
    return found


def _is_ours(kind: str, entry: os.DirEntry[str]) -> bool:
    is_downloads = (kind, entry.name) == ("npm", "downloads") and os.path.exists(os.path.join(entry, DONE))
    return entry.is_dir(follow_symlinks=False) and (is_downloads or KEY.fullmatch(entry.name) is not None)


def last_used(folder: Path, name: str) -> float:
    """0 for one that was never finished."""
    try:
        return (folder / name / DONE).stat().st_mtime
    except FileNotFoundError:
        return 0


def sizes(folder: Path, afresh: bool = False) -> dict[str, int]:
    """Walking an environment is slow, so a finished folder is measured at most once a day."""
    day = str(int(time.time() // REMEASURE_SECONDS))
    known = {} if afresh else _ledger(folder, day)
    found, finished = {}, {}
    for name in listed(folder):
        is_finished = name in known or last_used(folder, name)
        found[name] = known.get(name) or _measure(folder / name)
        if is_finished:
            finished[name] = found[name]
    if finished != known:
        with contextlib.suppress(OSError):
            (folder / LEDGER).write_text(json.dumps({day: finished}), encoding="utf-8")
    return found


def _ledger(folder: Path, day: str) -> dict[str, int]:
    try:
        return {name: int(size) for name, size in json.loads((folder / LEDGER).read_bytes())[day].items()}
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return {}


def _measure(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        size += BLOCK
        for name in names:
            with contextlib.suppress(OSError):
                size += os.lstat(os.path.join(parent, name)).st_size
    return size


def remove(folder: Path, name: str) -> None:
    path = folder / name
    # The marker goes first, so that what a killed run leaves is never taken for whole.
    (path / DONE).unlink(missing_ok=True)
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        _make_writable(path)
        shutil.rmtree(path)
    path.with_suffix(".lock").unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        path.parent.rmdir()


def _make_writable(path: Path) -> None:
    """Installers leave read-only folders, and on Windows a read-only file cannot be deleted either."""
    is_junction = bool(getattr(path.lstat(), "st_reparse_tag", False))
    if path.is_symlink() or is_junction:
        return
    if path.is_dir():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            _make_writable(child)
    elif os.name == "nt":
        path.chmod(stat.S_IWRITE)

"""Who is using the cache. Runs share it, and whoever deletes from it must be alone.

The lock is SQLite's own, on an empty file: it can be shared, works on every platform, and goes with a killed process.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

FILE = "migrator-lease"
WAIT_SECONDS = 600


def share(folder: Path) -> sqlite3.Connection:
    """Held until the connection is closed."""
    return _hold(folder, WAIT_SECONDS, "BEGIN; SELECT count(*) FROM sqlite_master")


@contextlib.contextmanager
def alone(folder: Path) -> Iterator[bool]:
    """Whether no run is using the cache. If so, none starts until the block ends."""
    try:
        connection = _hold(folder, 0, "BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        connection = None
    with contextlib.closing(connection) if connection else contextlib.nullcontext():
        yield connection is not None


def _hold(folder: Path, wait: float, script: str) -> sqlite3.Connection:
    file = folder / FILE
    if file.exists() and file.stat().st_size:
        file.write_bytes(b"")  # Nothing is ever committed to it, so any content is damage.
    connection = sqlite3.connect(file, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript(f"PRAGMA journal_mode = MEMORY; {script}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection

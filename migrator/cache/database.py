"""Results, saves and observations, in one SQLite file that several runs can share."""

import contextlib
import os
import re
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from migrator.cache import lease
from migrator.model.errors import Unavailable, UsageError

FILE = "results.sqlite"
FLUSH_SECONDS = 2
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
DEFAULT_SIZE = "2G"
UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
HOUR = 3600
"""How exactly an entry's last use is known. Noting every use would make each read a write."""


def cache_folder() -> Path:
    if chosen := os.environ.get("MIGRATOR_CACHE_DIR"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("migrator", appauthor=False).resolve()


def size_limit() -> int:
    text = os.environ.get("MIGRATOR_CACHE_SIZE") or DEFAULT_SIZE
    if match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([KMGT])(?:I?B)?|0", text.strip().upper()):
        return int(float(match[1]) * UNITS[match[2]]) if match[1] else 0
    raise UsageError(f"MIGRATOR_CACHE_SIZE is {text!r}. Give a size with its unit, such as 500M or 10G.")


def size_on_disk(folder: Path) -> int:
    try:
        return (folder / FILE).stat().st_size
    except FileNotFoundError, NotADirectoryError:
        return 0


class Store:
    """A damaged entry is a miss. Writes are gathered, and each batch lands whole or not at all."""

    def __init__(self, folder: Path, shared: bool = True) -> None:
        """Nothing is pruned from the folder until it is closed. `shared` is false for whoever prunes."""
        size_limit()  # A slip is told before the run, not after it.
        self.folder = folder
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._unwritten: dict[str, bytes] = {}
        self._used: list[str] = []
        self._flushed_at = time.monotonic()
        self._hour = int(time.time() // HOUR)
        self._lease: sqlite3.Connection | None = None
        if shared:
            with self._mending():
                _make_folder(folder)
                self._lease = lease.share(folder)

    def get(self, key: str) -> bytes | None:
        with self._lock, self._mending():
            if key in self._unwritten:
                return self._unwritten[key]
            row = self._connect().execute("SELECT value, checksum, used FROM entries WHERE key = ?", (key,)).fetchone()
            if row and isinstance(row[0], bytes) and row[1] == _checksum(key, row[0]):
                if row[2] != self._hour:
                    self._used.append(key)
                return row[0]
        return None

    def put(self, key: str, value: bytes) -> None:
        with self._lock:
            self._unwritten[key] = value
            if time.monotonic() - self._flushed_at > FLUSH_SECONDS:
                self._flush()

    def entries(self) -> list[tuple[float, int, str]]:
        """When each was last used, at the latest; its size; and its key. In the order of their writing."""
        query = f"SELECT (used + 1) * {HOUR}, length(value), key FROM entries ORDER BY rowid"
        with self._lock, self._mending():
            return self._connect().execute(query).fetchall()
        return []

    def delete(self, keys: list[str]) -> None:
        with self._lock, self._mending(), self._connect() as connection:
            connection.executemany("DELETE FROM entries WHERE key = ?", zip(keys))

    def close(self) -> None:
        with self._lock:
            try:
                self._flush()
            finally:
                self._disconnect()
                if self._lease:
                    self._lease.close()

    def _flush(self) -> None:
        rows = [(key, self._hour, _checksum(key, value), value) for key, value in self._unwritten.items()]
        used = [(self._hour, key) for key in self._used]
        self._unwritten, self._used, self._flushed_at = {}, [], time.monotonic()
        if rows or used:
            with self._mending(), self._connect() as connection:
                connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
                connection.executemany("UPDATE entries SET used = ? WHERE key = ?", used)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self.folder / FILE, timeout=60, check_same_thread=False)
            self._connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL;"
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used INTEGER, checksum INTEGER, value BLOB)"
            )
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextlib.contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(DAMAGED):
                (self.folder / FILE).unlink(missing_ok=True)
            elif code != "SQLITE_READONLY_DBMOVED":
                raise Unavailable(
                    f"The cache in {self.folder} cannot be used: {getattr(error, 'strerror', error)}. "
                    "Free some space there, or set MIGRATOR_CACHE_DIR to a folder that can be written."
                ) from error


def _make_folder(folder: Path) -> None:
    """A CI job may keep the cache inside its checkout, where it must not become part of the new build."""
    if not (folder / lease.FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))

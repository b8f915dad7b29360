"""Plain files as the two ends of a channel, since every language can use those on every platform.

Neither is held open: on Windows, some engines cannot open a file that another process has.
"""

import contextlib
import io
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SHORTEST_PAUSE, LONGEST_PAUSE = 0.0002, 0.005


class SharedFile(io.RawIOBase):
    """Reads like a pipe, with no end while the worker lives. Writes are appended."""

    def __init__(self, path: Path, worker: subprocess.Popen[bytes]) -> None:
        self._path, self._worker = path, worker
        self._position = 0

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        for _ in self._attempts():
            if self._path.stat().st_size > self._position:
                with contextlib.suppress(PermissionError), io.FileIO(self._path) as file:
                    file.seek(self._position)
                    size = file.readinto(buffer) or 0
                    self._position += size
                    return size
        return 0

    def write(self, data: Any) -> int:
        for _ in self._attempts():
            with contextlib.suppress(PermissionError), self._path.open("ab") as file:
                return file.write(data)
        raise BrokenPipeError

    def _attempts(self) -> Iterator[None]:
        """The last comes after the worker has ended."""
        pause = SHORTEST_PAUSE
        while self._worker.poll() is None:
            yield
            time.sleep(pause)
            pause = min(pause * 1.3, LONGEST_PAUSE)
        yield

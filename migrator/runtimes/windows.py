"""Files as Windows has them. Elsewhere these are the plain operations."""

import os
import re
import sys
from collections.abc import Iterable
from typing import IO

from migrator.model.errors import Unavailable

APPEND_ONLY = 0x100084
"""The rights to append, to read attributes and to wait."""
SHARE_ALL = 7
ILLEGAL_NAME = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|[^/.][. ]+(/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])([./]|$)', re.I
)


def check_names(paths: Iterable[str], owner: str, remedy: str) -> None:
    """Windows would refuse such a file, or silently write another."""
    if sys.platform == "win32" and (illegal := sorted(filter(ILLEGAL_NAME.search, paths))):
        raise Unavailable(f"{owner} has files that Windows cannot hold: {', '.join(illegal[:5])}. {remedy}")


def open_to_append(path: str) -> IO[bytes]:
    """Python's "a" on Windows does not hold for a child process, which would leave a gap after a truncation."""
    return open(_open_shared(path, APPEND_ONLY) if sys.platform == "win32" else path, "ab")


def read_in_use(path: str) -> bytes:
    """Reads a file that a game may hold open or locked."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except PermissionError:
        if sys.platform != "win32":
            raise
    import mmap

    if not os.path.getsize(path):
        return b""
    # A mapping is not subject to locks on the file's bytes.
    with (
        open(_open_shared(path, 0x80000000), "rb") as held,
        mmap.mmap(held.fileno(), 0, access=mmap.ACCESS_READ) as view,
    ):
        return view[:]


def _open_shared(path: str, rights: int) -> int:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        return msvcrt.open_osfhandle(_winapi.CreateFile(path, rights, SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0), 0)
    raise NotImplementedError

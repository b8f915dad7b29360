"""Reads the path out of a system call that the kernel holds for the verifier. See `seccomp.py`."""

import ctypes
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

from migrator.runtimes.inputs import Kind, Read

CURRENT_FOLDER, PAGE, USUAL_PATH = -100, 4096, 256
RANGE = struct.Struct("PN")
UNNAMED_FILE, ONLY_A_PLACE = 0o20000000, 0o10000000
"""O_TMPFILE and O_PATH. Neither reads the folder that it names."""
IMPORT_MARK = b"/./."
"""The Python worker ends a folder's path so when it lists it only to find modules."""


class PathCall(NamedTuple):
    kind: Kind
    path: int
    """The place of the path among the arguments. Where that is 1, a folder's descriptor stands before it."""
    mode: int | None = None
    flags: int | None = None
    """The place of the flags that may say that there is no path, as with `fstat`."""


OPEN_AT, STAT_AT, AT, PLAIN = (
    PathCall("open", 1, mode=2),
    PathCall("stat", 1, flags=3),
    PathCall("stat", 1),
    PathCall("stat", 0),
)
STATX, OPEN_AT_2 = PathCall("stat", 1, flags=2), PathCall("open", 1)
CALLS = {
    "x86_64": {257: OPEN_AT, 262: STAT_AT, 332: STATX, 437: OPEN_AT_2, 2: PathCall("open", 0, mode=1)}
    | dict.fromkeys((4, 6, 21, 59, 80, 89), PLAIN)  # stat, lstat, access, execve, chdir, readlink
    | dict.fromkeys((267, 269, 322, 439), AT),  # readlinkat, faccessat, execveat, faccessat2
    "aarch64": {56: OPEN_AT, 79: STAT_AT, 291: STATX, 437: OPEN_AT_2}
    | dict.fromkeys((49, 221), PLAIN)
    | dict.fromkeys((48, 78, 281, 439), AT),
}


class PathReader:
    """For one thread. The game waits meanwhile, so no call here lets go of the interpreter's lock."""

    def __init__(self) -> None:
        self._libc = ctypes.PyDLL(None)
        self._buffer = ctypes.create_string_buffer(PAGE + 1)
        self._local = RANGE.pack(ctypes.addressof(self._buffer), PAGE)

    def read(self, thread: int, call: PathCall, arguments: Sequence[int]) -> Read | None:
        """None where the process does not let itself be read."""
        place, path, kind, is_ended = arguments[call.path], b"", call.kind, False
        while not is_ended and len(path) < PAGE:
            # The next page may not be mapped.
            size = min(USUAL_PATH, PAGE - place % PAGE)
            if self._libc.process_vm_readv(thread, self._local, 1, RANGE.pack(place, size), 1, 0) != size:
                return None
            self._buffer[size] = b"\0"
            part = self._buffer.value
            place, path, is_ended = place + size, path + part, len(part) < size
        if path.endswith(IMPORT_MARK):
            kind = "import"
        elif call.mode is not None and (mode := arguments[call.mode]) & (os.O_WRONLY | UNNAMED_FILE | ONLY_A_PLACE):
            kind = "stat" if mode & ONLY_A_PLACE else "write"
        if not path.startswith(b"/"):
            folder = ctypes.c_int(arguments[0]).value if call.path else CURRENT_FOLDER
            link = b"/proc/%d/%s" % (thread, b"cwd" if folder == CURRENT_FOLDER else b"fd/%d" % folder)
            size = self._libc.readlink(link, self._buffer, PAGE)
            path = self._buffer[:size] + b"/" + path if size > 0 else b"/proc"  # type: ignore[operator]
        return kind, path

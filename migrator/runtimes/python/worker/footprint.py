"""What a game has outside its own memory, and whether a fork could be given all of that. Linux only."""

from __future__ import annotations

import ctypes
import os
import stat
from typing import NamedTuple

from . import sdl
from .guard import Guard

PR_SET_CHILD_SUBREAPER = 36
SHARED_DEVICES = ("/dev/null", "/dev/urandom", "/dev/random")


class OpenFile(NamedTuple):
    descriptor: int
    path: str
    flags: int
    offset: int
    inheritable: bool

    def reopen(self) -> None:
        """Forks would share its offset, and the file may have been made anew since."""
        opened = os.open(self.path, self.flags)
        os.lseek(opened, self.offset, os.SEEK_SET)
        os.dup2(opened, self.descriptor, self.inheritable)
        os.close(opened)


class Footprint:
    """Of all that has run since this was made."""

    def __init__(self, guard: Guard, workspace: str, places: list[str]) -> None:
        """The verifier gives each fork the files in `places` as they were. It clears the rest of the workspace."""
        self._guard, self._workspace, self._places = guard, workspace, places
        self._descriptors, self._shared_memory = _descriptors(), _shared_memory()
        self._files: list[OpenFile] = []
        self._sdl: sdl.Library | None = None
        self._was_held = False
        guard.written = set()
        adopt_orphans()

    @property
    def lacks_threads(self) -> bool:
        return self._sdl is not None

    def is_empty(self) -> bool:
        return not (_threads() or self._guard.written) and _descriptors() == self._descriptors and self._is_alone()

    def hold(self, may_lack_threads: bool) -> bool:
        """Makes the process ready to be forked many times. If it cannot be, nothing has changed."""
        files, threads = self._open_files(), _threads()
        if files is None or not self._is_alone() or not all(map(self._is_kept, self._guard.written)):
            return False
        if threads:
            library = self._sdl or sdl.find()
            if not (may_lack_threads and library and sdl.are_idle(threads)):
                return False
            library.leave_threads()
            self._sdl = library
        self._files, self._was_held = files, True
        return True

    def take_over(self) -> None:
        """In a fork."""
        adopt_orphans()
        for file in self._files:
            file.reopen()
        if self._sdl:
            self._sdl.take_over()

    def _is_alone(self) -> bool:
        # A game that has only just loaded may yet ask how its child ended.
        return not has_children(reap=not self._was_held) and _shared_memory() == self._shared_memory

    def _open_files(self) -> list[OpenFile] | None:
        files = []
        for descriptor, identity in _descriptors().items():
            if identity in self._descriptors.values():
                continue
            path, facts = os.readlink(f"/proc/self/fd/{descriptor}"), _read(f"/proc/self/fdinfo/{descriptor}")
            if path in SHARED_DEVICES or _waits_for_devices(descriptor, path, facts):
                continue
            status, words = os.fstat(descriptor), facts.split()
            flags = int(words[words.index("flags:") + 1], 8)
            if not (stat.S_ISREG(status.st_mode) and status.st_nlink and self._lasts(path, flags)) or "lock:" in words:
                return None
            offset = os.lseek(descriptor, 0, os.SEEK_CUR)
            files.append(OpenFile(descriptor, path, flags, offset, os.get_inheritable(descriptor)))
        return None if any(_are_one(a, b) for a in files for b in files if a < b and a.path == b.path) else files

    def _lasts(self, path: str, flags: int) -> bool:
        """A file open both ways is a database, which notices that it was made anew."""
        if flags & (os.O_RDWR | os.O_WRONLY):
            return self._is_kept(path) and not flags & os.O_RDWR
        return self._is_kept(path) or not path.startswith((self._workspace, "/proc/"))

    def _is_kept(self, path: str) -> bool:
        return any(path == place or path.startswith(place + os.sep) for place in self._places)


def has_children(reap: bool = True) -> bool:
    if os.name == "nt":
        return False
    try:
        while reap and os.waitpid(-1, os.WNOHANG)[0]:
            pass
        if not reap:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def adopt_orphans() -> None:
    """So that `has_children` also sees a process whose parent has ended."""
    ctypes.pythonapi.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def _are_one(file: OpenFile, other: OpenFile) -> bool:
    """Whether one is a duplicate of the other, so that they move together."""
    os.lseek(file.descriptor, 1, os.SEEK_CUR)
    moved = os.lseek(other.descriptor, 0, os.SEEK_CUR) != other.offset
    os.lseek(file.descriptor, file.offset, os.SEEK_SET)
    return moved


def _waits_for_devices(descriptor: int, path: str, facts: str) -> bool:
    """As a game does for a controller to be plugged in."""
    if path.startswith("socket:"):
        return os.getxattr(f"/proc/self/fd/{descriptor}", "system.sockprotoname").startswith(b"NETLINK")
    devices = os.stat("/dev").st_dev
    wanted = f" sdev:{os.major(devices) << 20 | os.minor(devices):x} "
    return path == "anon_inode:inotify" and all(wanted in line for line in facts.splitlines() if " wd:" in line)


def _descriptors() -> dict[int, tuple[int, int]]:
    found = {}
    for number in map(int, os.listdir("/proc/self/fd")):
        try:
            status = os.fstat(number)
        except OSError:
            continue  # That of the listing.
        found[number] = status.st_dev, status.st_ino
    return found


def _threads() -> list[str]:
    """The folders that describe those beside this one."""
    return [f"/proc/self/task/{name}" for name in os.listdir("/proc/self/task") if int(name) != os.getpid()]


def _shared_memory() -> list[str]:
    return [line for line in _read("/proc/self/maps").splitlines() if " rw-s " in line]


def _read(path: str) -> str:
    with open(path, encoding="latin-1") as file:
        return file.read()

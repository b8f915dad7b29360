"""Tells, without reading folders again, that nothing in them was written. Only Linux can say so."""

import ctypes
import os
import struct
import sys
from collections.abc import Mapping

# IN_DELETE_SELF and IN_MOVE_SELF; then IN_MODIFY, IN_ATTRIB, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE.
FOLDER_GONE = 0x400 | 0x800
WRITES = FOLDER_GONE | 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200
EVENT = struct.Struct("iIII")


class FolderWatcher:
    def __init__(self) -> None:
        self._events = -1
        self._areas: dict[int, str] = {}
        self._unwatched: set[str] = set()
        self.is_intact = True
        """False once a watched folder itself was moved or removed. It must then be watched anew."""
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, folders: Mapping[str, str]) -> None:
        """Watches each folder, but not those inside it, as part of the area that it maps to."""
        self.touched()
        self._areas, self._unwatched, self.is_intact = {}, set(), True
        for folder, area in folders.items():
            handle = (
                self._libc.inotify_add_watch(self._events, os.fsencode(folder), WRITES) if self._events >= 0 else -1
            )
            if handle < 0:
                self._unwatched.add(area)
            else:
                self._areas[handle] = area

    def touched(self) -> set[str]:
        """The areas in which anything may have been written since the last look."""
        areas = set(self._unwatched)
        try:
            while self._areas and (events := os.read(self._events, 1 << 16)):
                place = 0
                while place < len(events):
                    handle, kind, _, name_size = EVENT.unpack_from(events, place)
                    if kind & FOLDER_GONE and handle in self._areas:
                        self._unwatched.add(self._areas[handle])
                        self.is_intact = False
                    place += EVENT.size + name_size
                    # An event with no known watch says that others were lost.
                    areas.update([self._areas[handle]] if handle in self._areas else self._areas.values())
        except BlockingIOError:
            pass
        return areas

    def close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
            self._events, self._areas, self._unwatched = -1, {}, {*self._areas.values(), *self._unwatched}

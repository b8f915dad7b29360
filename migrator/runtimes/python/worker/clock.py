"""A clock that stands still, and leaves real `datetime` objects."""

from __future__ import annotations

import ctypes
import datetime
import gc
import sys
import time
from typing import Any, Callable

from .sqlite_clock import pin_sqlite_clock
from .standin import library_is_importing, replace

UPTIME_AT_EPOCH = -1_700_000_000


class Clock:
    def __init__(self, tree: str) -> None:
        self.now = 0.0
        self.was_read = self.date_was_read = False
        self.libraries: set[str] = set()
        """The files of those that read it on import."""
        self._tree = tree

    def read(self) -> float:
        if not self.was_read:
            library = library_is_importing(self._tree)
            if library:
                self.libraries.add(library)
            self.was_read = not library
        return self.now

    def _today(self, cls: type[datetime.date]) -> datetime.date:
        if issubclass(cls, datetime.datetime):
            return cls.fromtimestamp(self.read())
        self.date_was_read = True
        return cls.fromtimestamp(self.now)

    def pin(self) -> None:
        read = self.read
        replace(time, "time", lambda real: read())
        replace(time, "time_ns", lambda real: round(read() * 1e6) * 1000)
        for name in ("localtime", "gmtime", "ctime"):
            replace(time, name, lambda real, seconds=None: real(read() if seconds is None else seconds))
        replace(time, "asctime", lambda real, *when: real(*(when or [time.localtime()])))
        replace(time, "strftime", lambda real, form, *when: real(form, *(when or [time.localtime()])))
        for name in ("monotonic", "perf_counter"):
            replace(time, name, self._uptime(float))
            replace(time, name + "_ns", self._uptime(lambda seconds: round(seconds * 1e6) * 1000))
        pin_sqlite_clock(read)
        utc = datetime.timezone.utc
        _set_class_method(datetime.date, "today", lambda cls: self._today(cls))
        _set_class_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(read(), tz))
        _set_class_method(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(read(), utc).replace(tzinfo=None))

    def _uptime(self, convert: Callable[[float], float]) -> Callable[[Callable[[], float]], float]:
        def uptime(real: Callable[[], float]) -> float:
            # Libraries wait on these clocks, and would wait for ever.
            if sys._getframe(2).f_code.co_filename.startswith(self._tree):
                return convert(self.read() + UPTIME_AT_EPOCH)
            return real()

        return uptime


def _set_class_method(cls: type, name: str, function: Any) -> None:
    """A subclass would be pickled into saves, so the built-in type itself is changed."""
    function.__name__, function.__qualname__ = name, f"{cls.__name__}.{name}"
    gc.get_referents(cls.__dict__)[0][name] = classmethod(function)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))

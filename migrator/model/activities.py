"""What each thread of a run is doing. A display looks when it wants to, so telling costs a run next to nothing."""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple


class Activity(NamedTuple):
    since: float
    """By `time.monotonic`."""
    text: str


class Activities:
    def __init__(self) -> None:
        self._by_thread: dict[int, Activity] = {}

    @contextlib.contextmanager
    def doing(self, text: str) -> Iterator[None]:
        """A block inside another hides it for as long as it lasts."""
        thread = threading.get_ident()
        outer = self._by_thread.get(thread)
        self._by_thread[thread] = Activity(time.monotonic(), text)
        try:
            yield
        finally:
            if outer:
                self._by_thread[thread] = Activity(time.monotonic(), outer.text)
            else:
                del self._by_thread[thread]

    def now(self) -> list[Activity]:
        """The one that has lasted longest comes first."""
        return sorted(self._by_thread.copy().values())

"""Hears Enter and Ctrl-C while a person plays."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def hearing_the_end() -> Iterator[list[object]]:
    """Gives a list that is empty until the end is asked for. Inside the block, no signal interrupts anything."""
    # Not an Event, whose lock a signal handler could find taken by its own thread.
    heard: list[object] = []
    before = {each: signal.signal(each, lambda number, frame: heard.append(number)) for each in SIGNALS}
    threading.Thread(target=_hear_enter, args=[heard], daemon=True).start()
    try:
        yield heard
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _hear_enter(heard: list[object]) -> None:
    """Where input is closed, as under a launcher, only the window or a signal ends the play."""
    # Python cannot exit while a thread holds the lock of `sys.stdin`.
    with contextlib.suppress(OSError):
        while typed := os.read(0, 1024):
            if b"\n" in typed:
                heard.append(typed)
                break

"""Run at the end of a Python adapter, in the game's own Python: times each line of the adapter that a call runs."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable


def real_time() -> float:
    """The clocks of `time` stand still for a game."""
    times = os.times()
    return times.elapsed or times.user + times.system


def time_lines(function: Callable[[Any], Any], ctx: Any, file: str) -> list[list[float]]:
    """Each line with its seconds. What the adapter's own functions take goes to their lines, not to their caller's."""
    seconds: dict[int, float] = {}
    running: list[int] = []
    since = real_time()

    def trace(frame: Any, event: str, argument: Any) -> Any:
        nonlocal since
        if frame.f_code.co_filename != file:
            return None
        now = real_time()
        if running:
            seconds[running[-1]] = seconds.get(running[-1], 0) + now - since
        if event == "call":
            running.append(frame.f_lineno)
        elif event == "return":
            running.pop()
        else:
            running[-1] = frame.f_lineno
        since = now
        return trace

    sys.settrace(trace)
    try:
        result = function(ctx)
        if hasattr(result, "__await__"):
            import asyncio

            asyncio.run(result)
    finally:
        sys.settrace(None)
    return [[line, took] for line, took in seconds.items()]

"""Records the exceptions that are raised in, or pass through, a frame in the game's tree."""

from __future__ import annotations

import contextlib
import os
import sys
from types import CodeType, FrameType, TracebackType
from typing import Any

CONTROL_FLOW_EXCEPTIONS = (StopIteration, StopAsyncIteration, GeneratorExit)
MAX_MESSAGE_LENGTH = 1000
MAX_FRAMES = 40
MONITORING: Any = getattr(sys, "monitoring", None)
"""From Python 3.12. It costs nothing per call, while `sys.settrace` makes a short function about 20 times slower."""
MONITORING_TOOL_ID = 4
"""Not reserved for debuggers, coverage tools or profilers."""


class ExceptionTracer:
    """Stores only text: a reference to an exception would keep its frames' objects alive, such as unclosed files."""

    def __init__(self, tree: str, worker_directory: str, max_count: int) -> None:
        self._tree_prefix, self._max_count = tree + os.sep, max_count
        self._internal_prefixes = worker_directory, "<frozen importlib"
        self._records: dict[object, tuple[str, str]] = {}
        """The message and traceback of each exception, by `_build_key`, in order of first occurrence."""
        if MONITORING:
            MONITORING.use_tool_id(MONITORING_TOOL_ID, "migrator")
            MONITORING.register_callback(MONITORING_TOOL_ID, MONITORING.events.RAISE, self._handle_raise)
            MONITORING.set_events(MONITORING_TOOL_ID, MONITORING.events.RAISE)
        else:
            import threading

            threading.settrace(self._trace_call)

    def start_tracing(self) -> None:
        """Call before each request: Python unsets a trace function that reaches the recursion limit."""
        if not MONITORING:
            sys.settrace(self._trace_call)

    def take_caught_exceptions(self, uncaught: BaseException | None) -> list[tuple[str, str]]:
        """Return and clear the recorded messages and tracebacks, without `uncaught`, which failed the request."""
        records, self._records = self._records, {}
        if uncaught is not None:
            records.pop(self._build_key(uncaught, _list_inner_frames(uncaught.__traceback__)), None)
        return list(records.values())[-self._max_count :]

    def _handle_raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        if code.co_filename.startswith(self._tree_prefix) and not isinstance(error, CONTROL_FLOW_EXCEPTIONS):
            # An exception from this callback would replace the game's own.
            with contextlib.suppress(Exception):
                self._record_exception(sys._getframe(1), error, error.__traceback__)

    def _trace_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not frame.f_code.co_filename.startswith(self._tree_prefix):
            return None
        frame.f_trace_lines = False
        return self._trace_frame

    def _trace_frame(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception" and not issubclass(argument[0], CONTROL_FLOW_EXCEPTIONS):
            # An exception from a trace function would replace the game's own.
            with contextlib.suppress(Exception):
                self._record_exception(frame, argument[1], argument[2])
        return self._trace_frame

    def _record_exception(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        frames = _list_inner_frames(traceback)
        key = self._build_key(error, frames)
        if key in self._records:
            return
        caller = frame.f_back
        while caller:
            frames.append((caller.f_code.co_filename, caller.f_lineno, caller.f_code.co_name))
            caller = caller.f_back
        # The worker's own callers come after the outermost frame in the tree.
        while not frames[-1][0].startswith(self._tree_prefix):
            frames.pop()
        frames = [each for each in frames if not each[0].startswith(self._internal_prefixes)]
        # Deep recursion in a library must not displace the game's frames.
        game_frames = [each for each in frames[MAX_FRAMES:] if each[0].startswith(self._tree_prefix)]
        frames = frames[:MAX_FRAMES] + game_frames[:MAX_FRAMES]
        lines = [f'  File "{file}", line {line}, in {function}' for file, line, function in reversed(frames)]
        self._records[key] = key[0], "\n".join(["Traceback (most recent call last):", *lines, key[0], ""])
        # One more than `max_count`, as the last may turn out to be uncaught.
        if len(self._records) > self._max_count + 1:
            del self._records[next(iter(self._records))]

    def _build_key(self, error: BaseException, frames: list[tuple[str, int, str]]) -> tuple[str, object]:
        """Return the message and the innermost frame in the tree, which stay equal while `error` propagates."""
        return _format_message(error), next((each for each in frames if each[0].startswith(self._tree_prefix)), None)


def _list_inner_frames(traceback: TracebackType | None) -> list[tuple[str, int, str]]:
    """Return the file, line and function of each entry of `traceback`, the innermost first."""
    frames = []
    while traceback:
        code = traceback.tb_frame.f_code
        frames.append((code.co_filename, traceback.tb_lineno, code.co_name))
        traceback = traceback.tb_next
    return frames[::-1]


def _format_message(error: BaseException) -> str:
    """Format `error` as `traceback` does. Importing that module here could load a game's module of the same name."""
    name, module = type(error).__qualname__, type(error).__module__
    if module not in ("builtins", "__main__"):
        name = f"{module}.{name}"
    try:
        text = str(error)
    except Exception:
        text = "<exception str() failed>"
    return (f"{name}: {text}" if text else name)[:MAX_MESSAGE_LENGTH]

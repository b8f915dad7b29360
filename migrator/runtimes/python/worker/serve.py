"""Answers the verifier's requests. A `fork` request hands the pipes to a copy of this process until that ends."""

from __future__ import annotations

import errno
import gc
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

from .encoding import BadShape, untag
from .footprint import adopt_orphans, has_children
from .preloading import preload
from .runner import Runner
from .tracing import ExceptionTracer

MACHINE_ERRORS = (errno.ENOSPC, errno.ENOMEM, errno.EMFILE)
WORKER = os.path.dirname(__file__)
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder(object_hook=untag).decode


class Server:
    def __init__(self, workspace: str, max_depth: int, renewal: Any = None) -> None:
        self._requests, self._answers = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        self._runner = Runner(workspace, max_depth)
        self._pending: list[bytes] = []
        self._handlers = {name: getattr(self._runner, name) for name in ("preload", "start", "hold", "call")}
        self._handlers["import_ahead"] = self._import_ahead
        if renewal:
            kept = renewal(self._runner, [self, self._pending])
            self._handlers.update(keep=kept.keep, start=kept.start, renew=kept.renew)
        self._tracer: ExceptionTracer | None = None
        self._depth = 0
        self._running = False
        self._frozen = False
        self._pid = os.getpid()

    def serve(self) -> None:
        for request in self._read():
            action = request["do"]
            if action == "fork":
                self._fork()
            elif action in ("begin", "go_on"):
                getattr(self._runner, action)(request)
                self._running = True
            elif action == "stop" and request["depth"] == self._depth:
                os._exit(0)
            # Calls that were sent ahead of a failure are dropped.
            elif action in self._handlers and (action != "call" or self._running):
                self._answer(request)

    def _answer(self, request: dict[str, Any]) -> None:
        clock = self._runner.clock
        before, self._frozen = clock.now, False
        clock.was_read = clock.date_was_read = False
        answer: dict[str, Any]
        if "max_caught_exceptions" in request:
            self._tracer = ExceptionTracer(self._runner.tree, WORKER, request["max_caught_exceptions"])
        if self._tracer:
            self._tracer.start_tracing()
        try:
            answer = {"value": self._handlers[request["do"]](request), "read_clock": clock.was_read}
            if clock.date_was_read:
                answer["read_date" if request["do"] == "call" else "read_clock"] = True
            if request["do"] == "call" and clock.now != before:
                answer["advanced"] = clock.now - before
            line = self._encode_answer(answer)
            self._running = request["do"] in ("start", "hold", "call")
        except BaseException as error:
            answer = {"error": describe(error, self._runner.advice(error))}
            line, self._running = self._encode_answer(answer, error), False
        if request["do"] == "hold":
            self._pid = os.getpid()
        elif os.getpid() != self._pid:
            os._exit(0)  # The game forked, and its child came back here.
        self._write(line)

    def _encode_answer(self, answer: dict[str, Any], uncaught: BaseException | None = None) -> str:
        if self._tracer:
            answer["caught_exceptions"] = [
                {"message": _normalize_text(message), "traceback": _normalize_text(traceback)}
                for message, traceback in self._tracer.take_caught_exceptions(uncaught)
            ]
        return _encode(answer)

    def _import_ahead(self, request: dict[str, Any]) -> bool:
        """Another launch is playing meanwhile, and what a library prints must not be taken for its output."""
        output, nothing = os.dup(2), os.open(os.devnull, os.O_WRONLY)
        try:
            for descriptor in (1, 2):
                os.dup2(nothing, descriptor)
            return preload(self._runner, request)
        finally:
            for descriptor in (1, 2):
                os.dup2(output, descriptor)
            os.close(output)
            os.close(nothing)

    def _fork(self) -> None:
        if sys.platform != "linux":
            raise OSError("forking is used only on Linux")
        if not self._frozen:
            # A collection in the child would touch, and so copy, every page.
            if self._depth < 2:  # What a load has made must stay collectable.
                gc.freeze()
            adopt_orphans()
            self._frozen = True
        self._running = False
        child = os.fork()
        if not child:
            self._depth, self._pid = self._depth + 1, os.getpid()
            return
        self._pending.clear()
        status = os.waitpid(child, 0)[1]
        code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        self._write(f'\n{{"ended":{code},"spawned":{"true" if has_children() else "false"}}}')

    def _read(self) -> Iterator[dict[str, Any]]:
        while True:
            chunks = [os.read(self._requests, 1 << 16)]
            while chunks[-1] and not chunks[-1].endswith(b"\n"):
                chunks.append(os.read(self._requests, 1 << 16))
            if not chunks[-1]:
                os._exit(0)
            self._pending.extend(b"".join(chunks).splitlines()[::-1])
            while self._pending:
                yield _decode(self._pending.pop().decode())

    def _write(self, line: str) -> None:
        rest = memoryview(line.encode() + b"\n")
        while rest:
            rest = rest[os.write(self._answers, rest) :]


def describe(error: BaseException, advice: str) -> dict[str, str]:
    if isinstance(error, BadShape):
        return {"kind": "shape", "message": str(error)}
    import traceback

    report = traceback.TracebackException.from_exception(error)
    cause: traceback.TracebackException | None = report
    while cause:
        cause.stack[:] = [frame for frame in cause.stack if not _is_internal(frame.filename)]
        cause = cause.__cause__ or cause.__context__
    # A long message must not push the frames out.
    text = "".join(part if len(part) <= 1000 else part[:1000] + "\n" for part in report.format())
    message = "".join(report.format_exception_only()).strip()
    text, message = _normalize_text(text), _normalize_text(message)
    kind = "error"
    if isinstance(error, SystemExit):
        kind, message = "exit", f"the game called sys.exit({error.code!r})"
    elif isinstance(error, MemoryError) or getattr(error, "errno", None) in MACHINE_ERRORS:
        kind = "limit"
    return {"kind": kind, "message": _printable(message[:1000] + advice), "traceback": _printable(text[-8000:])}


def _normalize_text(text: str) -> str:
    """Return `text` with `<python>` for the interpreter's directory, and with lone surrogates escaped."""
    for prefix in (sys.prefix, sys.base_prefix):
        text = text.replace(prefix + os.sep, "<python>/")
    return _printable(text)


def _is_internal(file: str) -> bool:
    return file.startswith((WORKER, "<frozen importlib")) or file.endswith(os.path.join("importlib", "__init__.py"))


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()

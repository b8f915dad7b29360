"""The worker protocol: one JSON object a line, each request answered in order. See `docs/runtimes.md`."""

import contextlib
import json
import re
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from typing import IO, Any

import msgspec
from msgspec import Struct

from migrator.model import limits
from migrator.model.call import MAX_CAUGHT_EXCEPTIONS, Call, Failure, FailureKind, Reply
from migrator.runtimes import cleanup
from migrator.runtimes.processes import Supervisor, kill
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace

MEMORY_CHECK_SECONDS = 0.2
LONE_SURROGATE = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
"""Half a character, as from a text that was cut short. It is no valid JSON, so it is spelt out."""


class Problem(Struct):
    message: str
    kind: FailureKind = "error"
    traceback: str = ""


class Answer(Struct):
    value: msgspec.Raw = msgspec.Raw(b"null")
    advanced: float = 0
    read_clock: bool = True
    read_date: bool = False
    error: Problem | None = None
    ended: int | None = None
    """From a worker that outlives its games: the exit status of the game's process."""
    spawned: bool = False
    caught_exceptions: tuple[Problem, ...] = ()


ANSWERS = msgspec.json.Decoder(Answer)


def start_request(start: Start, workspace: Workspace, adapter: str, revision: str) -> dict[str, Any]:
    return {
        "do": "start",
        "adapter": adapter,
        "dir": str(workspace.dir),
        "storage": str(workspace.storage),
        "revision": revision,
        "clock": start.clock,
        "ctx_seed": start.seed,
        "seed": start.import_seed,
    }


def build_tracing_fields(start: Start) -> dict[str, int]:
    """Return the fields of a `start` request that enable exception tracing, for a worker that supports it."""
    return {"max_caught_exceptions": MAX_CAUGHT_EXCEPTIONS} if start.trace_exceptions else {}


def convert_caught_exceptions(problems: Sequence[Problem], step: str, workspace: Workspace) -> tuple[Failure, ...]:
    """Return `problems` as failures of `step`, with paths relative to the game's tree."""
    relative = workspace.relative
    return tuple(Failure("error", relative(each.message), step, relative(each.traceback)) for each in problems)


class Channel:
    """Talks to one worker, and kills it when an answer is late or it takes too much memory."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        requests: IO[bytes],
        answers: IO[bytes],
        workspace: Workspace,
        supervisor: Supervisor,
        timeout: float,
    ) -> None:
        self.process = process
        self.spawned = False
        """A game has started processes of its own."""
        self.game_ended = False
        self._requests, self._answers = requests, answers
        self._workspace, self._supervisor, self._timeout = workspace, supervisor, timeout
        self._asked_at: float | None = None
        self._current_timeout = timeout
        self._abort_reason: tuple[FailureKind, str] | None = None
        self._checking = threading.Lock()
        """A read ends only when the clean-up that ended it is over, or that would take the next worker too."""
        supervisor.watch(self._enforce_limits)

    @property
    def alive(self) -> bool:
        return self._abort_reason is None and self.process.poll() is None

    def ask(self, request: dict[str, Any], step: str, timeout: float | None = None) -> Reply:
        self.send(json.dumps(request).encode() + b"\n")
        return self.receive(step, timeout)

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        # Sending several at once saves round trips, but large ones could fill the pipe both ways.
        together = len(calls) <= 16 and all(call.value is None for call in calls)
        if together:
            self.send(b"".join(map(self._encode, calls)))
        for call in calls:
            if not together:
                self.send(self._encode(call))
            reply = self.receive(call.name)
            yield reply
            if reply.failure:
                return

    def send(self, lines: bytes) -> None:
        # A dead worker shows when its answer is read.
        with contextlib.suppress(OSError, ValueError):
            self._requests.write(lines)
            self._requests.flush()

    def receive(self, step: str, timeout: float | None = None) -> Reply:
        line = self._read_line(timeout or self._timeout)
        self._supervisor.check()
        if not line.endswith(b"\n"):
            if len(line) > limits.OBSERVATION_BYTES:
                self._abort("limit", f"its answer is past the limit of {limits.OBSERVATION_BYTES >> 20} MiB")
            return self._failed(step, *(self._abort_reason or _ending(self._exit_status())))
        if b"\\ud" in line:
            line = LONE_SURROGATE.sub(lambda match: b"\\" + match[0] if match[1] else match[0], line)
        try:
            answer = ANSWERS.decode(self._workspace.generalize(line))
        except (msgspec.DecodeError, RecursionError) as error:
            self._abort("killed", f"the worker broke the protocol ({error}): {line[:200]!r}")
            return self.receive(step)
        self.spawned |= answer.spawned
        if answer.ended is not None:
            self.game_ended = True
            return Reply() if step == "stop" else self._failed(step, *_ending(answer.ended))
        if answer.error:
            problem = ANSWERS.decode(line).error or answer.error
            reply = self._failed(step, problem.kind, problem.message, problem.traceback)
        else:
            reply = Reply(bytes(answer.value), answer.advanced, answer.read_clock, answer.read_date)
        if answer.caught_exceptions:
            caught = convert_caught_exceptions(ANSWERS.decode(line).caught_exceptions, step, self._workspace)
            return msgspec.structs.replace(reply, caught_exceptions=caught)
        return reply

    def close(self) -> None:
        self._supervisor.forget(self._enforce_limits)
        kill(self.process)
        self.process.wait()
        for stream in (self._requests, self._answers):
            with contextlib.suppress(OSError):
                stream.close()

    def _encode(self, call: Call) -> bytes:
        request = {"do": "call", "name": call.name, "args": call.args, "result": call.result, "seed": call.seed}
        if call.value is not None:
            request["value"] = msgspec.Raw(self._workspace.localize(call.value))
        if call.revision is not None:
            request["revision"] = call.revision
        if call.may_return_game:
            request["may_return_game"] = True
        if call.plays_on:
            request["plays_on"] = True
        return msgspec.json.encode(request) + b"\n"

    def _read_line(self, timeout: float) -> bytes:
        self._current_timeout, self._asked_at = timeout, time.monotonic()
        try:
            while self._abort_reason is None:
                line = self._answers.readline(limits.OBSERVATION_BYTES + 1)
                if line.strip() or not line:
                    return line
        except OSError:
            pass  # The worker died; the caller asks how.
        finally:
            with self._checking:
                self._asked_at = None
        return b""

    def _exit_status(self) -> int:
        try:
            return self.process.wait(1)
        except subprocess.TimeoutExpired:
            kill(self.process)
            return self.process.wait()

    def _failed(self, step: str, kind: FailureKind, message: str, traceback: str = "") -> Reply:
        relative = self._workspace.relative
        return Reply(
            failure=Failure(kind, relative(message), step, relative(traceback), self._workspace.recent_output())
        )

    def _abort(self, kind: FailureKind, message: str) -> None:
        self._abort_reason = self._abort_reason or (kind, message)
        kill(self.process)
        # A child that left the worker's process group would hold the pipe open.
        cleanup.kill_marked(self._workspace.root.name)

    def _enforce_limits(self) -> None:
        with self._checking:
            asked_at = self._asked_at
            waited = 0 if asked_at is None else time.monotonic() - asked_at
            if waited > self._current_timeout:
                self._abort("hang", f"no answer in {self._current_timeout:g} s")
            elif waited > MEMORY_CHECK_SECONDS and _memory(self.process.pid) > limits.WORKER_MEMORY_BYTES:
                self._abort("limit", f"it took more than the limit of {limits.WORKER_MEMORY_BYTES >> 20} MiB of memory")


def _ending(status: int) -> tuple[FailureKind, str]:
    if status < 0:
        return "killed", f"the process was ended by signal {-status}"
    return "exit", f"the process exited with status {status}"


def _memory(pid: int) -> int:
    import psutil

    try:
        leader = psutil.Process(pid)
        return max(process.memory_info().rss for process in [leader, *leader.children(recursive=True)])
    except psutil.Error:
        return 0

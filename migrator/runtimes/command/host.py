"""Starts the configured program once for each launch of a game, and talks to it."""

import contextlib
import io
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec

from migrator.model import limits, wire
from migrator.model.build import Build
from migrator.model.call import INSPECT, TABLES, Call, Failure, Reply
from migrator.model.errors import Unavailable
from migrator.runtimes import cleanup, machine
from migrator.runtimes.channel import Channel, build_tracing_fields, start_request
from migrator.runtimes.command import building, confinement, programs
from migrator.runtimes.command.engine import REQUESTS, Amend, Engine
from migrator.runtimes.command.engines import OWN_WORKER, engine_of
from migrator.runtimes.command.files import SharedFile
from migrator.runtimes.command.kept import KeptWorker
from migrator.runtimes.isolation.spawning import spawn_game
from migrator.runtimes.protocol import Context, Game, Start
from migrator.runtimes.workspace import Workspace

MACHINE_VARIABLES = ("TZ", "LANG", "LANGUAGE")
NOTHING_READ = {INSPECT: Reply(read_clock=False), TABLES: Reply(b"{}", read_clock=False)}
"""For a worker that does not read the running game, as these calls never fail."""


class CommandHost:
    _build: Build
    _engine: Engine

    def __init__(self, workspace: Workspace, context: Context, kernel_limits: Callable[[], tuple[str, ...]]) -> None:
        self._workspace, self._context, self._kernel_limits = workspace, context, kernel_limits
        self._answers, self._requests = workspace.private / "answers", workspace.private / "requests"
        self._command: list[str] = []
        self._reads_file = False
        self._kept = KeptWorker(workspace)

    def prepare(self, build: Build) -> None:
        self._kept.close()
        workspace, words = self._workspace, programs.arguments(build.settings.command)
        wrapper = confinement.wrapper(build, workspace.root, self._kernel_limits())
        if build.settings.setup:
            building.set_up(build.settings.setup, build, workspace, self._context)
        self._engine = engine_of(build.settings.command)
        self._engine.prepare(build, workspace)
        paths = {"{adapter}": workspace.tree / build.adapter, "{tree}": workspace.tree, "{answers}": self._answers}
        program, *rest = self._engine.command(programs.filled(words, paths | {REQUESTS: self._requests}), workspace)
        found = programs.installed(str(workspace.tree / program)) if programs.is_in_tree(words[0]) else None
        if programs.is_in_tree(words[0]) and not found:
            raise Unavailable(f"{build.name} has no program `{words[0]}`. Build it with `setup`, or mend `command`.")
        self._build, self._command = build, [*wrapper, found or programs.required(program), *rest]
        self._reads_file = any(REQUESTS in word for word in words)

    def start(self, start: Start) -> Game:
        workspace, build = self._workspace, self._build
        request = start_request(start, workspace, build.adapter, build.name)
        if self._engine.reads_game:
            request["limits"] = {"values": limits.INSPECTED_VALUES, "names": limits.TABLE_NAMES}
        if self._engine.traces_exceptions:
            request |= build_tracing_fields(start)
        request |= {"room": str(workspace.root), "path": build.settings.path, "max_depth": limits.OBSERVATION_DEPTH}
        amend = self._engine.watch(build, workspace)
        workspace.forget_output()
        if may_fork := self._engine.forks and self._context.fork and sys.platform == "linux":
            request["may_fork"] = True
        channel = self._kept.take(start.machine) or self._open(start)
        started = channel.ask(request, "start", self._context.start_timeout)
        end = partial(self._kept.end_launch, channel, start.machine, may_fork)
        return CommandGame(channel, end, started, self._engine, amend)

    def close(self) -> None:
        self._kept.close()

    def _open(self, start: Start) -> Channel:
        workspace, supervisor = self._workspace, self._context.supervisor
        for path in (self._answers, self._requests):
            path.write_bytes(b"")
        env = workspace.environment() | self._engine.variables(workspace, start) | self._build.settings.env
        env |= {"MIGRATOR_ANSWERS": str(self._answers), cleanup.MARK: workspace.root.name}
        # LC_ALL stays: with a locale that is not installed, `setlocale` would fail as it does for no player.
        env |= {name: value for name, value in machine.variables(start.machine).items() if name in MACHINE_VARIABLES}
        stdin = subprocess.DEVNULL if self._reads_file else subprocess.PIPE
        process = spawn_game(self._command, env, workspace, supervisor, confines_writes=True, stdin=stdin)
        answers = io.BufferedReader(SharedFile(self._answers, process), 1 << 16)
        requests = process.stdin or io.BufferedWriter(SharedFile(self._requests, process))
        return Channel(process, requests, answers, workspace, supervisor, self._context.timeout)


class CommandGame:
    def __init__(self, channel: Channel, end: Callable[[], None], started: Reply, engine: Engine, amend: Amend) -> None:
        self._channel, self._end, self._engine, self._amend = channel, end, engine, amend
        self.started = amend(started, None)
        if not self.started.failure and not _is_names(started.value):
            self.started = Reply(failure=Failure("shape", "the worker must answer with a list of names", "start"))

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        # One at a time, so that a game that reads its standard input cannot take the next request.
        for call in calls:
            if call.name in NOTHING_READ and not self._engine.reads_game:
                yield NOTHING_READ[call.name]
                continue
            [reply] = self._channel.call([_without_enums(call) if self._engine is OWN_WORKER else call])
            reply = self._amend(reply, call)
            yield reply
            if reply.failure:
                return

    def flush(self) -> None:
        """A worker has written all to files by the time that it answers."""

    def swap_storage(self) -> None:
        """The game finds the other save in its files."""

    def stop(self) -> None:
        self._end()


def _without_enums(call: Call) -> Call:
    """A user's worker may be older than the tag, so it gets the numbers."""
    if call.value is None or b'"enum"' not in call.value:
        return call
    return msgspec.structs.replace(call, value=wire.encode(wire.decode(call.value)))


def _is_names(value: bytes) -> bool:
    with contextlib.suppress(msgspec.DecodeError):
        msgspec.json.decode(value, type=list[str])
        return True
    return False

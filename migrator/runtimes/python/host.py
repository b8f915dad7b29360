"""What both ways of launching a Python game share: its processes, their variables, and the request to start."""

import abc
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from migrator.model import limits
from migrator.model.build import Build
from migrator.model.call import Call, Reply
from migrator.model.machine import USUAL_MACHINE, PlayerMachine
from migrator.runtimes import cleanup, machine
from migrator.runtimes.channel import build_tracing_fields, start_request
from migrator.runtimes.protocol import Context, Start
from migrator.runtimes.python.environments import Environment
from migrator.runtimes.python.fork_server import ForkServer
from migrator.runtimes.setup import run_setup
from migrator.runtimes.workspace import Workspace

VARIABLES = {
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "QT_QPA_PLATFORM": "offscreen",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}

MOST_SERVERS = 5
"""For the usual machine, and as many again for all others, so that those never push its servers out."""


class Imported(Struct):
    functions: list[str]
    drew: bool
    in_order: bool
    libraries: list[str]

    def build_reply(self, reply: Reply) -> Reply:
        """Return the value for `Game.started`, given the worker's `reply` to the start request."""
        functions = msgspec.json.encode(self.functions)
        return Reply(functions, read_clock=reply.read_clock, caught_exceptions=reply.caught_exceptions)


class PythonHost(abc.ABC):
    def __init__(self, workspace: Workspace, context: Context, provide: Callable[[Build], Environment]) -> None:
        self._workspace, self._context, self._provide = workspace, context, provide
        self._build: Build
        self._environment: Environment
        self._servers: list[ForkServer] = []
        """The one that was used last comes last."""
        self._new_build: str | None = None

    def prepare(self, build: Build) -> None:
        # Another runtime may have had the workspace, and ended its processes.
        if not all(server.channel.alive for server in self._servers):
            self._start_afresh()
        self._build, self._environment = build, self._provide(build)
        if build.is_new:
            self._new_build = build.id
        if build.settings.setup:
            run_setup(build.settings.setup, self._workspace, self._context, self._variables())

    @abc.abstractmethod
    def end_game(self, server: ForkServer) -> None: ...

    def close(self) -> None:
        while self._servers:
            self._servers.pop().channel.close()

    def _start_afresh(self) -> None:
        self.close()
        cleanup.kill_marked(self._workspace.root.name)

    def _made_for(self) -> object:
        """All but the machine that a process must have in common with the build."""
        settings = self._build.settings
        return self._environment.python, settings.env, settings.saves, settings.ports, self._build.repeat

    def _spawn(self, player: PlayerMachine, is_kept: bool = False) -> ForkServer:
        python, env = self._environment.python, self._variables() | machine.variables(player)
        self._servers.append(ForkServer(python, env, self._workspace, self._context, self._made_for(), player, is_kept))
        return self._servers[-1]

    def _start_request(self, start: Start) -> dict[str, Any]:
        build = self._build
        return start_request(start, self._workspace, build.adapter, build.name) | {
            **build_tracing_fields(start),
            "path": [*build.settings.path, *self._environment.paths],
            "limits": {"values": limits.INSPECTED_VALUES, "names": limits.TABLE_NAMES},
        }

    def _peers(self, player: PlayerMachine) -> list[ForkServer]:
        return [server for server in self._servers if (server.machine == USUAL_MACHINE) == (player == USUAL_MACHINE)]

    def _variables(self) -> dict[str, str]:
        env = VARIABLES | self._workspace.environment()
        return env | {"PATH": os.pathsep.join([str(self._environment.python.parent), env.get("PATH", "")])}


@dataclass
class PythonGame:
    host: PythonHost
    server: ForkServer
    started: Reply

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        return self.server.channel.call(calls)

    def flush(self) -> None:
        """A Python game keeps everything in files."""

    def swap_storage(self) -> None:
        """Likewise."""

    def stop(self) -> None:
        self.host.end_game(self.server)

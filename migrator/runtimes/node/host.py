"""Launches a Node game in one workspace: each time in a new process, or in a new realm where that is as clean."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from migrator.model.build import Build
from migrator.model.call import Call, Reply
from migrator.model.errors import Unavailable
from migrator.model.machine import USUAL_MACHINE, PlayerMachine
from migrator.runtimes import cleanup, machine
from migrator.runtimes.channel import Channel, build_tracing_fields, start_request
from migrator.runtimes.javascript.building import build_tree
from migrator.runtimes.javascript.bundling.bundles import bundled
from migrator.runtimes.javascript.bundling.recipe import recipe_of
from migrator.runtimes.javascript.packages import declared
from migrator.runtimes.javascript.programs import LIMITS, guarded, with_node
from migrator.runtimes.node.starting import STARTUP_SECONDS
from migrator.runtimes.node.workers import Workers
from migrator.runtimes.protocol import Context, Game, Start
from migrator.runtimes.workspace import Workspace


class NodeHost:
    _build: Build
    _bundle: Path | None

    def __init__(self, workspace: Workspace, context: Context) -> None:
        self._workspace, self._context = workspace, context
        self._env: dict[str, str] = {}
        self._in_realm: dict[str, bool] = {}
        self._workers: dict[tuple[PlayerMachine, bool], Workers] = {}
        """Node takes its zone, its language and its options for realms as the process starts."""

    def prepare(self, build: Build) -> None:
        env = with_node(self._workspace.environment(), self._workspace.tree)
        if recipe := recipe_of(build):
            self._bundle = bundled(build, recipe, self._workspace, self._context, env).folder.resolve()
        else:
            self._bundle = None
            build_tree(build, declared(build), self._workspace, self._context, env)
        env = guarded(env, self._workspace.root)
        if env != self._env or build.settings.ports != self._build.settings.ports:
            self.close()
            self._workers = {}
        self._build, self._env = build, env
        if build.id not in self._in_realm:
            workers = self._workers_on(USUAL_MACHINE, for_realms=True)
            channel = workers.take()
            workers.take_back(channel, reusable=True)
            scanned = channel.ask({"do": "scan", **self._sources()}, "start", STARTUP_SECONDS)
            self._in_realm[build.id] = scanned.value == b"true"

    def start(self, start: Start) -> Game:
        in_realm = self._in_realm[self._build.id]
        workers = self._workers_on(start.machine, in_realm)
        channel = workers.take_for_launch()
        self._workspace.forget_output()
        request = (
            start_request(start, self._workspace, "", self._build.name) | self._sources() | build_tracing_fields(start)
        )
        started = channel.ask(request | {"realm": in_realm, "limits": LIMITS}, "start", self._context.start_timeout)
        # A traced launch leaves its process with the debugger attached.
        is_reusable = in_realm and not start.trace_exceptions
        return NodeGame(channel, started, is_reusable, partial(self._take_back, workers))

    def close(self) -> None:
        for workers in self._workers.values():
            workers.close()

    def _sources(self) -> dict[str, str]:
        tree = self._workspace.tree
        adapter = self._bundle / "adapter.mjs" if self._bundle else tree / self._build.adapter
        return {"build": self._build.id, "tree": str(tree), "adapter": str(adapter), "bundle": str(self._bundle or "")}

    def _workers_on(self, player: PlayerMachine, for_realms: bool) -> Workers:
        key = player, for_realms
        if key not in self._workers:
            env = self._env | machine.variables(player, knows_zones=True)
            self._workers[key] = Workers(self._workspace, self._context, env, for_realms)
        return self._workers[key]

    def _take_back(self, workers: Workers, channel: Channel, reusable: bool) -> None:
        # A process that died could not say whether it had started others. The clean-up takes the other workers too.
        left_processes = channel.spawned or not channel.alive
        if reusable:
            channel.send(b'{"do":"prepare"}\n')  # It has no answer.
        workers.take_back(channel, reusable)
        if left_processes:
            self.close()
            cleanup.kill_marked(self._workspace.root.name)


class NodeGame:
    def __init__(
        self, channel: Channel, started: Reply, is_reusable: bool, give_back: Callable[[Channel, bool], None]
    ) -> None:
        self._channel, self._give_back = channel, give_back
        self._stopped = False
        self._last = Reply()
        self._unread = 0
        self.started = started
        self._reusable = is_reusable and not started.failure

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        # The worker answers no call after a failure.
        if self._last.failure:
            yield self._last
            return
        self._unread += len(calls)
        for reply in self._channel.call(calls):
            self._last, self._unread = reply, self._unread - 1
            yield reply

    def flush(self) -> None:
        failure = self._channel.ask({"do": "flush"}, "save").failure if self._channel.alive else None
        if failure and failure.kind == "error":
            raise Unavailable(f"localStorage could not be written to the run's folder: {failure.message}")

    def swap_storage(self) -> None:
        """The next call reports whatever goes wrong."""
        self._last = self._channel.ask({"do": "swap"}, "load")

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            self._give_back(self._channel, self._reusable and not (self._last.failure or self._unread))

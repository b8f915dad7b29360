"""Runs a browser game's launches in one workspace."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from migrator.model import limits
from migrator.model.build import Build
from migrator.model.call import Call, Failure, Reply
from migrator.model.errors import Unavailable
from migrator.runtimes.browser.controller import Controller
from migrator.runtimes.browser.programs import HOW_TO_GET
from migrator.runtimes.browser.server import Server
from migrator.runtimes.browser.site import Site, Sites
from migrator.runtimes.channel import Problem, build_tracing_fields, convert_caught_exceptions, start_request
from migrator.runtimes.javascript.programs import LIMITS
from migrator.runtimes.processes import Stopped
from migrator.runtimes.protocol import Context, Game, Start
from migrator.runtimes.workspace import Workspace

OVERHEAD_SECONDS = 300
"""For all that is not the game's own time: starting Chromium, copying storage, a screenshot."""


class Answer(Struct):
    value: msgspec.Raw
    errors: list[Problem]
    advanced: float = 0
    read_clock: bool = True
    error: Problem | None = None
    output: str = ""
    screenshot: bytes | None = None
    looked_at: list[str] = []
    caught_exceptions: tuple[Problem, ...] = ()


class BrowserHost:
    _site: Site

    def __init__(
        self, workspace: Workspace, context: Context, sites: Sites, controller: Callable[[], Controller]
    ) -> None:
        self._workspace, self._context, self._sites, self._controller = workspace, context, sites, controller

    def prepare(self, build: Build) -> None:
        self._site = self._sites.prepare(build, self._workspace)

    def start(self, start: Start) -> Game:
        game = BrowserGame(self._workspace, self._context, self._controller())
        try:
            game.begin(self._site, start)
        except BaseException:
            game.stop()
            raise
        return game

    def close(self) -> None:
        """The workspace's tabs go with the browser, when the run ends."""


class BrowserGame:
    started: Reply

    def __init__(self, workspace: Workspace, context: Context, controller: Controller) -> None:
        self._workspace, self._context, self._controller = workspace, context, controller
        self._server: Server | None = None
        self._swapped = Reply()

    def begin(self, site: Site, start: Start) -> None:
        self._workspace.forget_output()
        if site.browser.server:
            self._server = Server(site.browser.server, site.server_env, start, self._workspace, self._context)
            if failure := self._server.wait():
                self.started = Reply(failure=failure)
                return
        request = start_request(start, self._workspace, site.adapter_url, site.revision) | {
            "dir": "dir",
            "page": site.browser.page,
            "ready": site.browser.ready,
            "port": self._server and self._server.port,
            "timeout": self._context.timeout,
            "start_timeout": self._context.start_timeout,
            "limits": LIMITS,
            "zone": start.machine.zone,
            "language": start.machine.language,
            **build_tracing_fields(start),
        }
        self.started = self._ask({"do": "start", "site": site.files, "start": request}, "start")

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        for call in calls:
            swapped, self._swapped = self._swapped, Reply()
            request = msgspec.structs.asdict(call) | {"do": "call", "value": call.value and msgspec.Raw(call.value)}
            reply = swapped if swapped.failure else self._ask(request, call.name)
            if (swapped.errors or swapped.caught_exceptions) and reply is not swapped:
                caught = swapped.caught_exceptions + reply.caught_exceptions
                reply = msgspec.structs.replace(reply, errors=swapped.errors + reply.errors, caught_exceptions=caught)
            yield reply
            if reply.failure:
                return

    def swap_storage(self) -> None:
        """Gives the running page the storage that is now in the workspace, as if another tab had written it.

        The next call reports whatever goes wrong.
        """
        self._swapped = self._ask({"do": "swap"}, "storage event")

    def flush(self) -> None:
        if failure := self._ask({"do": "flush"}, "save").failure:
            raise Unavailable(f"The browser's storage could not be read: {failure.message}.")

    def stop(self) -> None:
        with contextlib.suppress(Stopped, Unavailable):
            if self._controller.alive:
                self._ask({"do": "stop"}, "stop")
        if self._server:
            self._server.stop()
            self._server = None

    def _ask(self, request: dict[str, Any], step: str) -> Reply:
        too_large = self._controller.pages_too_large
        line = self._controller.ask(
            self._workspace.root.name, request, 2 * self._context.start_timeout + OVERHEAD_SECONDS
        )
        self._context.supervisor.check()
        answer = msgspec.json.decode(self._workspace.generalize(line), type=Answer)
        self._workspace.reads.note(os.fsdecode(self._workspace.localize(path.encode())) for path in answer.looked_at)
        error = answer.error
        if error and error.kind == "unavailable":
            raise Unavailable(_explained(error.message))
        if error and error.kind == "killed" and self._controller.pages_too_large > too_large:
            error = Problem(f"it took more than the limit of {limits.WORKER_MEMORY_BYTES >> 20} MiB of memory", "limit")

        def failure(problem: Problem) -> Failure:
            output = answer.output + (self._server.output() if self._server else "")
            message, traceback = self._workspace.relative(problem.message), self._workspace.relative(problem.traceback)
            return Failure(problem.kind, message, step, traceback, output, answer.screenshot)

        errors = tuple(map(failure, answer.errors))
        return Reply(
            bytes(answer.value),
            answer.advanced,
            answer.read_clock,
            errors=errors,
            failure=failure(error) if error else None,
            caught_exceptions=convert_caught_exceptions(answer.caught_exceptions, step, self._workspace),
        )


def _explained(message: str) -> str:
    first = message.partition("\n")[0].rstrip(".")
    if first.startswith("browserType.launch: "):
        return f"Chromium did not start: {first.partition(': ')[2]}. {HOW_TO_GET}"
    return f"The browser failed: {first}."

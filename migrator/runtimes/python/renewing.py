"""Starts each launch of a Python game without forking: in the last one's process, where that is as good as new.

The worker decides that, in `worker/renewal.py`. A build that seldom leaves it so gets a new process for each launch,
which is started, and imports the libraries, while the launch before it plays.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from migrator.model.build import Build
from migrator.model.call import Reply
from migrator.model.machine import USUAL_MACHINE
from migrator.runtimes import cleanup
from migrator.runtimes.protocol import Context, Start
from migrator.runtimes.python.environments import Environment
from migrator.runtimes.python.fork_server import ForkServer
from migrator.runtimes.python.host import MOST_SERVERS, Imported, PythonGame, PythonHost
from migrator.runtimes.python.lessons import Lessons
from migrator.runtimes.python.spare import Spare
from migrator.runtimes.workspace import Workspace


class Renewed(Struct, forbid_unknown_fields=True):
    obstacle: str
    standard: list[str] = []


class RenewingHost(PythonHost):
    def __init__(
        self, workspace: Workspace, context: Context, provide: Callable[[Build], Environment], lessons: Lessons
    ) -> None:
        super().__init__(workspace, context, provide)
        self.lessons = lessons
        self._spare: Spare | None = None

    def start(self, start: Start) -> PythonGame:
        lessons, build = self.lessons, self._build.id
        self._workspace.forget_output()
        if build in lessons.obstacles or start.trace_exceptions:
            return self._start_anew(start)
        server = self._kept_server(start)
        if server is None:
            return self._start_again(start)
        reply = self._ask(server, self._start_request(start))
        if reply.failure:
            if reply.failure.kind != "hang":
                lessons.obstacles[build] = "its import failed"
                return self._start_again(start)
            return PythonGame(self, server, reply)
        imported = msgspec.json.decode(reply.value, type=Imported)
        if imported.libraries != server.libraries:
            if lessons.libraries.get(build) not in (None, [], imported.libraries):
                lessons.charge(build, "its imports vary")
            lessons.likely = lessons.libraries[build] = imported.libraries
            if server.libraries or not imported.in_order:
                return self._start_again(start)
            # With none imported ahead, this launch is sound. The next process will have them.
            server.libraries = None
        elif not imported.in_order:
            lessons.obstacles[build] = "its import sets a variable, or shadows a library"
            return self._start_again(start)
        return self._game(server, imported, reply)

    def close(self) -> None:
        self._drop_spare()
        super().close()

    def end_game(self, server: ForkServer) -> None:
        lessons, build = self.lessons, self._build.id
        if server.is_kept and server.channel.alive:
            renewed = self._renew(server)
            lessons.standard |= dict.fromkeys(renewed.standard)
            if server.libraries is not None and not renewed.obstacle:
                lessons.debts[build] -= 1
                return
            if server.libraries is not None and set(renewed.standard) <= set(server.standard):
                lessons.charge(build, renewed.obstacle)
        super().close()
        cleanup.kill_marked(
            self._workspace.root.name, but=self._spare.server.channel.process.pid if self._spare else None
        )

    def _start_anew(self, start: Start) -> PythonGame:
        """In a process that serves this launch alone."""
        lessons, build = self.lessons, self._build.id
        spare = self._exchange_spare(start) if start.machine == USUAL_MACHINE else None
        server = spare or self._spawn(start.machine)
        reply = self._ask(server, self._start_request(start))
        imported = None if reply.failure else msgspec.json.decode(reply.value, type=Imported)
        hung = reply.failure and reply.failure.kind == "hang"
        if server.libraries and not hung and not (imported and imported.in_order):
            lessons.not_ahead.add(build)
            return self._start_again(start)
        if imported is None:
            return PythonGame(self, server, reply)
        lessons.libraries[build] = imported.libraries if imported.in_order else []
        return self._game(server, imported, reply)

    def _exchange_spare(self, start: Start) -> ForkServer | None:
        """Gives the one that is ready, if it will do, and starts the next."""
        lessons, build, spare = self.lessons, self._build.id, self._spare
        libraries = [] if build in lessons.not_ahead else lessons.libraries.get(build, [])
        ready = None
        if spare and spare.fits(self._made_for(), libraries):
            if spare.is_clean(self._context.start_timeout):
                ready, self._spare = spare.server, None
                self._servers.append(ready)
            else:
                lessons.not_ahead.add(build)
                libraries = []
        self._drop_spare()
        self._spare = Spare(self._spawn(start.machine), libraries, start.clock)
        self._servers.remove(self._spare.server)
        return ready

    def _drop_spare(self) -> None:
        if self._spare:
            self._spare.server.channel.close()
        self._spare = None

    def _game(self, server: ForkServer, imported: Imported, reply: Reply) -> PythonGame:
        self._workspace.forget_output()
        return PythonGame(self, server, imported.build_reply(reply))

    def _renew(self, server: ForkServer) -> Renewed:
        reply = self._ask(server, {"do": "renew"})
        try:
            return Renewed("it has a finalizer") if reply.failure else msgspec.json.decode(reply.value, type=Renewed)
        except msgspec.ValidationError:
            return Renewed("an answer was left unread")

    def _kept_server(self, start: Start) -> ForkServer | None:
        lessons, build = self.lessons, self._build.id
        libraries, peers = lessons.libraries.get(build, lessons.likely), self._peers(start.machine)
        for server in peers:
            if (server.made_for, server.machine, server.libraries) == (self._made_for(), start.machine, libraries):
                self._servers.sort(key=lambda other: other is server)
                return server
        if len(peers) >= MOST_SERVERS:
            self._servers.remove(peers[0])
            peers[0].channel.close()
        server = self._spawn(start.machine, is_kept=True)
        server.libraries, server.standard = libraries, list(lessons.standard)
        request = {"do": "keep", "libraries": libraries, "standard": server.standard, "clock": start.clock}
        if self._ask(server, request).value == b"true":
            return server
        if build in lessons.libraries or not libraries:
            lessons.obstacles[build] = "its libraries cannot be imported ahead"
        else:
            lessons.libraries[build] = []  # They were another build's.
        return None

    def _start_again(self, start: Start) -> PythonGame:
        self._start_afresh()
        self._workspace.restore(self._workspace.restored)
        return self.start(start)

    def _ask(self, server: ForkServer, request: dict[str, Any]) -> Reply:
        return server.channel.ask(request, "start", self._context.start_timeout)

"""Starts each launch of a Python game as a fork.

A first process imports libraries once, a fork of it imports the game once, and a fork of that plays.
Where the game's import leaves something that a fork cannot be given, the second process plays, once.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from migrator.model import limits
from migrator.model.build import Build
from migrator.model.call import Reply
from migrator.model.machine import PlayerMachine
from migrator.runtimes.protocol import Context, Start
from migrator.runtimes.python.environments import Environment
from migrator.runtimes.python.fork_server import ForkServer
from migrator.runtimes.python.forked_game import ForkedGame
from migrator.runtimes.python.host import MOST_SERVERS, Imported, PythonGame, PythonHost
from migrator.runtimes.python.lessons import Libraries
from migrator.runtimes.python.warm import Warm
from migrator.runtimes.workspace import Workspace


class ForkingHost(PythonHost):
    def __init__(
        self, workspace: Workspace, context: Context, provide: Callable[[Build], Environment], libraries: Libraries
    ) -> None:
        super().__init__(workspace, context, provide)
        self._libraries = libraries

    def start(self, start: Start) -> PythonGame:
        workspace, save = self._workspace, self._workspace.restored
        workspace.forget_output()
        # What a process has imported stands for the tree as it is in git.
        # A traced launch needs its own import, as that may be where the game catches the exception.
        usable = self._servers if workspace.checkout.is_untouched() and not start.trace_exceptions else []
        server = next((each for each in usable if each.warm and each.warm.fits(self._build.id, start, save)), None)
        if server and server.warm:
            if changed := server.warm.after_import(save):
                workspace.restore(changed)
            workspace.checkout.add(server.warm.additions)
        else:
            server, started = self._import(start)
            if not server.warm:
                return PythonGame(self, server, started)
        self._servers.sort(key=lambda other: other is server)
        return ForkedGame(self, server, workspace, start, save, partial(self._start_with_threads, start))

    def _start_with_threads(self, start: Start) -> PythonGame:
        self._libraries.builds_with_threads.add(self._build.id)
        self._start_afresh()
        return self.start(start)

    def end_game(self, server: ForkServer) -> None:
        if not server.unwind(bool(server.warm) + bool(server.loaded)):
            self._start_afresh()

    def _import(self, start: Start) -> tuple[ForkServer, Reply]:
        workspace, build, server = self._workspace, self._build, self._free_server(start.machine)
        if workspace.reads.is_watched and not self._preload(server, start):
            return self._import_again(start)
        server.fork()
        reply, looked_at = self._ask(server, self._start_request(start) | {"save_places": self._places()})
        imported = None if reply.failure else msgspec.json.decode(reply.value, type=Imported)
        hung = reply.failure and reply.failure.kind == "hang"
        if server.has_libraries and not hung and (imported is None or not imported.in_order):
            self._libraries.builds_without.add(build.id)
            return self._import_again(start)
        if imported is None:
            return server, reply
        # A fork does not print this again, and a finding must read the same either way.
        workspace.forget_output()
        if imported.in_order:
            self._libraries.wanted = self._libraries.wanted or imported.libraries
        started = imported.build_reply(reply)
        if start.trace_exceptions:
            return server, started  # Not held: forks of this process would inherit the tracer.
        server.may_lack_threads = build.id not in self._libraries.builds_with_threads
        additions = workspace.checkout.additions(limits.SAVE_BYTES) if workspace.reads.is_watched else None
        if additions is not None and server.hold():
            before, after = workspace.restored, workspace.capture(workspace.restored.clock)
            server.warm = Warm(build.id, started, start, imported.drew, looked_at, before, after, additions)
        return server, started

    def _import_again(self, start: Start) -> tuple[ForkServer, Reply]:
        self._start_afresh()
        self._workspace.restore(self._workspace.restored)
        return self._import(start)

    def _free_server(self, player: PlayerMachine) -> ForkServer:
        """The new build is needed again and again, so its warm processes are kept while old builds come and go."""
        build, made_for = self._build, self._made_for()
        full = len(peers := self._peers(player)) >= MOST_SERVERS
        for server in peers:
            in_use = server.warm and server.warm.build in (build.id, self._new_build)
            unfit = server.has_libraries and build.id in self._libraries.builds_without
            fits = (server.made_for, server.machine) == (made_for, player) and not unfit
            if fits and (not in_use or (full and server is peers[0])):
                if server.unwind(0):
                    self._servers.sort(key=lambda other: other is server)
                    return server
                self._start_afresh()
                break
        if len(peers := self._peers(player)) >= MOST_SERVERS:
            spare = [server for server in peers if not (server.warm and server.warm.build == self._new_build)]
            self._servers.remove(oldest := (spare or peers)[0])
            oldest.channel.close()
        return self._spawn(player)

    def _preload(self, server: ForkServer, start: Start) -> bool:
        """False if that has left the server unfit to be forked."""
        known, python = self._libraries, self._environment.python
        if server.has_libraries or not known.wanted or python in known.unfit or self._build.id in known.builds_without:
            return True
        request = {"do": "preload", "modules": known.wanted, "clock": start.clock}
        reply, looked_at = self._ask(server, request)
        server.has_libraries = reply.value == b"true" and not looked_at
        if not server.has_libraries:
            known.unfit.add(python)
        return server.has_libraries

    def _ask(self, server: ForkServer, request: dict[str, Any]) -> tuple[Reply, list[str]]:
        """Also gives what of the save was looked at meanwhile, by any code. A folder that was opened ends in `/`."""
        reads, root = self._workspace.reads.paths, f"{self._workspace.root}/"
        first, places = len(reads), [f"{place}/" for place in self._places()]
        reply = server.channel.ask(request, "start", self._context.start_timeout)
        inside = (read for read in set(reads[first:]) if self._workspace.root.name.encode() in read[1])
        looked_at: set[str] = set()
        for kind, path in ((kind, os.path.normpath(os.fsdecode(path))) for kind, path in inside):
            if any(f"{path}/".startswith(place) for place in places):
                looked_at |= {path, f"{path}/"} if kind != "stat" else {path}
            elif kind == "open" and any(place.startswith(f"{path}/") for place in places):
                looked_at.add(f"{path}/")
        return reply, sorted(path.removeprefix(root) for path in looked_at)

    def _places(self) -> list[str]:
        workspace = self._workspace
        return [
            str(path)
            for path in (workspace.dir, workspace.home, *(workspace.tree / name for name in self._build.settings.saves))
        ]

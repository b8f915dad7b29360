"""One launch of a Python game, in a fork of a process that has imported it, or has even loaded this save."""

import collections
import time
from collections.abc import Callable, Iterator, Sequence

from migrator.model import limits
from migrator.model.call import Call, Reply
from migrator.model.save import Save
from migrator.runtimes.protocol import Game, Start
from migrator.runtimes.python.fork_server import ForkServer
from migrator.runtimes.python.host import PythonGame, PythonHost
from migrator.runtimes.python.warm import Loaded
from migrator.runtimes.workspace import Workspace

SLOW_LOAD_SECONDS = 0.05
"""A quicker load costs about as much as the fork that would save it."""


class ForkedGame(PythonGame):
    def __init__(
        self,
        host: PythonHost,
        server: ForkServer,
        workspace: Workspace,
        start: Start,
        save: Save,
        with_threads: Callable[[], Game],
    ) -> None:
        """`with_threads` starts the launch again, in a process that has all of its threads."""
        assert server.warm
        super().__init__(host, server, server.warm.started)
        self._workspace, self._start, self._save, self._with_threads = workspace, start, save, with_threads
        self._history: list[Call | Save] = []
        self._additions, self._has_begun = server.warm.additions, False
        self._successor: Game | None = None

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        if self._successor:
            yield from self._successor.call(calls)
            return
        for done, reply in enumerate(self._replies(calls)):
            if reply.failure and reply.failure.kind in ("hang", "killed") and self.server.lacks_threads:
                yield from self._start_again().call(calls[done:])
                return
            self._history.append(calls[done])
            yield reply

    def swap_storage(self) -> None:
        self._history.append(self._workspace.restored)
        if self._successor:
            self._successor.swap_storage()

    def stop(self) -> None:
        if self._successor:
            self._successor.stop()
        else:
            super().stop()

    def _replies(self, calls: Sequence[Call]) -> Iterator[Reply]:
        if not self._has_begun:
            self._has_begun = True
            if calls[0].name.startswith("load") and not self._history:
                yield (reply := self._shared_load(calls[0]) or self._load(calls[0]))
                calls = [] if reply.failure else calls[1:]
            else:
                self._begin()
        yield from self.server.channel.call(calls) if calls else ()

    def _begin(self) -> None:
        start = self._start
        self.server.unwind(1)
        self.server.fork({"do": "begin", "clock": start.clock, "seed": start.import_seed, "ctx_seed": start.seed})

    def _shared_load(self, call: Call) -> Reply | None:
        loaded = self.server.loaded
        if not (loaded and loaded.key == (self._start, self._save.id, call) and loaded.put_back(self._workspace)):
            return None
        self.server.fork({"do": "go_on"})
        return loaded.reply

    def _load(self, call: Call) -> Reply:
        self._begin()
        began = time.perf_counter()
        [reply] = self.server.channel.call([call])
        is_slow = time.perf_counter() - began > SLOW_LOAD_SECONDS
        if is_slow and not reply.failure and self._workspace.checkout.additions(limits.SAVE_BYTES) == self._additions:
            loaded = Loaded.of((self._start, self._save.id, call), reply, self._workspace)
            if loaded and self.server.hold():
                self.server.loaded = loaded
                self.server.fork({"do": "go_on"})
        return reply

    def _start_again(self) -> Game:
        self._workspace.checkout.tidy(0)
        self._workspace.restore(self._save)
        game = self._successor = self._with_threads()
        for step in self._history:
            if isinstance(step, Save):
                self._workspace.restore(step)
                game.swap_storage()
            else:
                collections.deque(game.call([step]), 0)
        return game

"""One worker process, and the forks that stand on top of it."""

import functools
import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from migrator.model import limits
from migrator.model.digest import digest, key_of
from migrator.model.machine import PlayerMachine
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.channel import Channel
from migrator.runtimes.isolation.spawning import spawn_game
from migrator.runtimes.protocol import Context
from migrator.runtimes.python.warm import Loaded, Warm
from migrator.runtimes.workspace import Workspace

WORKER = Path(__file__).parent / "worker"

# The worker leaves neither its modules, its folder nor its names where the game could see them.
BOOTSTRAP = """
def boot():
    import sys
    del globals()["boot"], sys.path[0]
    folder, workspace, depth, kept = sys.argv[1:]
    sys.path.append(folder)
    from worker.serve import Server
    Renewal = None
    if kept:
        from worker.renewal import Renewal
    sys.path.pop()
    modules = [sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "worker"]
    Server(workspace, int(depth), Renewal).serve()
boot()
"""


def _copy_of_worker(cache: Path) -> Path:
    """In the cache, each Python can keep its bytecode for it, and need not compile it at every start."""

    def make(folder: Path) -> None:
        shutil.copytree(WORKER, folder / "worker", ignore=shutil.ignore_patterns("__pycache__"))

    return cached_folder(cache.absolute(), "workers", _worker_version(), make)


@functools.cache
def _worker_version() -> str:
    return key_of({path.name: digest(path.read_bytes()) for path in sorted(WORKER.glob("*.py"))})


class ForkServer:
    def __init__(
        self,
        python: Path,
        env: Mapping[str, str],
        workspace: Workspace,
        context: Context,
        made_for: object,
        machine: PlayerMachine,
        is_kept: bool = False,
    ) -> None:
        arguments = [str(_copy_of_worker(context.cache)), str(workspace.root), str(limits.OBSERVATION_DEPTH)]
        arguments.append("kept" if is_kept else "")
        command = [str(python), "-s", "-c", BOOTSTRAP, *arguments]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1 << 16}
        process = spawn_game(
            command, env, workspace, context.supervisor, confines_writes=True, cwd=workspace.private, **pipes
        )
        assert process.stdin and process.stdout
        self.channel = Channel(process, process.stdin, process.stdout, workspace, context.supervisor, context.timeout)
        self.made_for, self.machine = made_for, machine
        self.has_libraries, self.is_kept = False, is_kept
        self.standard: list[str] = []
        self.libraries: list[str] | None = None
        """What a kept process has imported ahead. None if it is to serve no further launch."""
        self.warm: Warm | None = None
        """Its first fork, if that has imported a game and waits to be forked in turn."""
        self.loaded: Loaded | None = None
        """A fork of that one, which has also loaded a save."""
        self.may_lack_threads, self.lacks_threads = True, False
        """Its forks go on without the thread that plays sound."""
        self._depth = 0

    def hold(self) -> bool:
        """Whether the last fork can be forked in turn. From then on it plays no more itself."""
        reply = self.channel.ask({"do": "hold", "may_lack_threads": self.may_lack_threads}, "start")
        answer = None if reply.failure else json.loads(reply.value)
        self.lacks_threads |= bool(answer and answer["lacks_threads"])
        return bool(answer)

    def fork(self, *then: dict[str, Any]) -> None:
        self.send({"do": "fork"}, *then)
        self._depth += 1

    def send(self, *requests: dict[str, Any]) -> None:
        self.channel.send(b"".join(json.dumps(request).encode() + b"\n" for request in requests))

    def unwind(self, depth: int) -> bool:
        """Ends the forks past this depth. False if the server is of no more use, or a game left processes behind."""
        channel = self.channel
        while channel.alive and self._depth > depth:
            if not channel.game_ended:
                channel.ask({"do": "stop", "depth": self._depth}, "stop")
            if not channel.game_ended:
                return False
            self._depth, channel.game_ended = self._depth - 1, False
        if depth < 2:
            self.loaded = None
        if depth == 0:
            self.warm, self.lacks_threads = None, False
        return channel.alive and not channel.spawned

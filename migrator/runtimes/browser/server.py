"""The game's own server. Each launch gets a new one, as what it holds in memory could hide what the save lacks."""

import contextlib
import os
import socket
import threading
import time
from pathlib import Path

from migrator.model.call import Failure, FailureKind
from migrator.runtimes import cleanup, machine
from migrator.runtimes.isolation.spawning import spawn_game
from migrator.runtimes.javascript.programs import guarded
from migrator.runtimes.processes import kill
from migrator.runtimes.protocol import Context, Start
from migrator.runtimes.setup import shell
from migrator.runtimes.workspace import Workspace

POLL_SECONDS = 0.01
VIRTUALENV = "MIGRATOR_VIRTUALENV"
"""Names the folder of a Python server's libraries, where it keeps their bytecode."""
IN_SERVER = Path(__file__).parent / "in_server"

_promised: set[int] = set()
"""Ports of servers that may not be listening yet. Two workspaces must never get the same one."""
_promising = threading.Lock()


def _free_port() -> int:
    with _promising:
        while True:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port: int = probe.getsockname()[1]
            if port not in _promised:
                _promised.add(port)
                return port


def _confined(env: dict[str, str], start: Start, workspace: Workspace) -> dict[str, str]:
    """Whichever of Python and Node the command starts loads the guard and the pins first."""
    env = env | machine.variables(start.machine)
    return guarded(env, workspace.root, IN_SERVER / "pins.cjs") | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(IN_SERVER), env.get("PYTHONPATH")])),
        "MIGRATOR_CLOCK": str(start.clock),
        "MIGRATOR_SEED": str(start.import_seed),
    }


class Server:
    def __init__(
        self,
        command: str,
        env: dict[str, str],
        start: Start,
        workspace: Workspace,
        context: Context,
        pinned: bool = True,
    ) -> None:
        """Unless it is `pinned`, it has the real clock and dice."""
        self.port = _free_port()
        self._workspace, self._context = workspace, context
        env = _confined(env, start, workspace) | {"PORT": str(self.port)} | ({} if pinned else {"MIGRATOR_CLOCK": ""})
        folders = [env[VIRTUALENV]] if VIRTUALENV in env else []
        self._process = spawn_game(shell(command), env, workspace, context.supervisor, more_folders=folders)

    def wait(self) -> Failure | None:
        """Until it listens, or why it does not."""
        deadline = time.monotonic() + self._context.timeout
        while time.monotonic() < deadline:
            status = self._process.poll()
            self._context.supervisor.check()
            if status is not None:
                return self._failure("exit", f"the server exited with status {status} before it listened on PORT")
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=0.2):
                return None
            time.sleep(POLL_SECONDS)
        return self._failure("hang", f"the server did not listen on 127.0.0.1:PORT in {self._context.timeout:g} s")

    def output(self) -> str:
        return self._workspace.recent_output().replace(str(self.port), "PORT")

    def stop(self) -> None:
        kill(self._process)
        self._process.wait()
        cleanup.kill_marked(self._workspace.root.name)
        _promised.discard(self.port)

    def _failure(self, kind: FailureKind, message: str) -> Failure:
        return Failure(kind, message, "start", output=self.output())

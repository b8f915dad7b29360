"""Starts a Node worker and connects to it."""

import contextlib
import secrets
import socket
from pathlib import Path

from migrator.model.errors import Unavailable
from migrator.runtimes.channel import Channel
from migrator.runtimes.isolation.spawning import spawn_game
from migrator.runtimes.javascript.programs import on_path, real_node
from migrator.runtimes.processes import TICK_SECONDS, kill
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

WORKER = Path(__file__).parent / "js" / "worker.cjs"
OPTIONS = ("--experimental-vm-modules", "--no-warnings")
FOR_REALMS = (
    "--no-maglev",  # A launch ends before this compiler's work pays off. Code that stays hot still gets the other.
    "--no-compilation-cache",  # Each realm's modules would be kept in it, and never found there.
    "--min-semi-space-size=16",  # Fewer collections, each of which copies the running realm.
)
"""With options for V8, Node has to compile its own modules anew. Only a process for many launches earns that back."""
STARTUP_SECONDS = 60


class StartingWorker:
    """A worker that is starting. A socket is the one private channel that Node can have on every platform."""

    def __init__(self, workspace: Workspace, context: Context, env: dict[str, str], for_realms: bool) -> None:
        self._workspace, self._context = workspace, context
        node = real_node(on_path("node"))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(TICK_SECONDS)
        self._token = secrets.token_hex(16)
        port = self._listener.getsockname()[1]
        command = [node, *OPTIONS, *(FOR_REALMS if for_realms else ()), str(WORKER), str(port), self._token]
        self.process = spawn_game(command, env, workspace, context.supervisor, more_ports=(port,))

    def connect(self) -> Channel:
        supervisor = self._context.supervisor
        with self._listener:
            for _ in range(int(STARTUP_SECONDS / TICK_SECONDS)):
                supervisor.check()
                with contextlib.suppress(OSError), self._listener.accept()[0] as connection:
                    connection.settimeout(1)
                    # Any program on the machine can reach the port, but only the worker knows the token.
                    if connection.recv(len(self._token) + 1).strip() == self._token.encode():
                        connection.settimeout(None)
                        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        streams = connection.makefile("wb"), connection.makefile("rb")
                        return Channel(self.process, *streams, self._workspace, supervisor, self._context.timeout)
                if self.process.poll() is not None:
                    break
        self.cancel()
        supervisor.check()
        raise Unavailable(
            f"Node did not start. Version 26 or later is needed.\n{self._workspace.recent_output()}".strip()
        )

    def cancel(self) -> None:
        kill(self.process)
        self.process.wait()
        self._listener.close()

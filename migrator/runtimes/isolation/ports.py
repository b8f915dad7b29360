"""Decides which of this machine's sockets a game may reach: its own, and those that the config lists."""

import base64
import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from migrator.runtimes import cleanup
from migrator.runtimes.isolation import check

Protocol = Literal["tcp", "udp", "unix"]
CHECK = "MIGRATOR_PORT_CHECK"
"""Where the kernel does not watch a game, the command that its worker runs to ask about a socket, as JSON."""


class Ports(NamedTuple):
    workspace: str
    listed: tuple[int | str, ...]

    def refusal(self, protocol: Protocol, target: int | str) -> str | None:
        """None if the game may go there, and empty if nothing is there.

        `target` is a port, a Unix socket's full path, or `@` and an abstract socket's name.
        """
        if target in self.listed:
            return None
        if isinstance(target, str) and not target.startswith("@"):
            path = os.path.realpath(target)
            listed = [os.path.realpath(name) for name in self.listed if isinstance(name, str)]
            if path.startswith(self.workspace + os.sep) or path in listed:
                return None
            return _message(target) if os.path.exists(path) else ""
        holders = {pid for pid, socket in _sockets(protocol) if _receives_at(socket, target)}
        if not holders:
            # A port with no socket may still be forwarded, as to a container. Programs probe routes with UDP.
            return None if protocol == "udp" and sys.platform != "darwin" else ""
        return None if all(map(self._is_the_games, holders)) else _message(f"port {target}")

    def check_command(self) -> str:
        package = os.path.dirname(os.path.dirname(os.path.dirname(cleanup.__file__)))
        paths = [package, *map(os.path.abspath, filter(None, sys.path))]
        # Encoded, as some workers can only pass it through a shell.
        settings = base64.urlsafe_b64encode(json.dumps([paths, self]).encode()).decode()
        return json.dumps([sys.executable, "-I", "-S", "-B", check.__file__, settings])

    def _is_the_games(self, pid: int | None) -> bool:
        import psutil

        try:
            process = psutil.Process(pid) if pid else None
            # A child may have been given other variables and another folder.
            while process and not cleanup.is_marked(process, os.path.basename(self.workspace)):
                process = process.parent()
        except psutil.Error, OSError:
            return False
        return process is not None


def _message(place: str) -> str:
    return f"migrator refuses a connection to {place}, which the game did not open. To allow it, list it in `ports`."


def _receives_at(socket: Any, target: int | str) -> bool:
    if isinstance(target, str):
        return bool(socket.laddr == target)
    return bool(socket.laddr) and socket.laddr.port == target and socket.status in ("LISTEN", "NONE")


def _sockets(protocol: Protocol) -> Iterator[tuple[int | None, Any]]:
    import psutil

    try:
        yield from ((socket.pid, socket) for socket in psutil.net_connections(protocol))
    except psutil.AccessDenied:
        # macOS shows a user only the sockets of that user's processes.
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                yield from ((process.pid, socket) for socket in process.net_connections(protocol))

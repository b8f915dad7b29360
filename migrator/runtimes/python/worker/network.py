"""Refuses connections off the machine, and where the kernel does not, those to ports that are not the game's."""

from __future__ import annotations

import errno
import json
import os
import sys
import weakref
from typing import Any, Callable

LOOKS_UP_HOST = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")
SOCK_DGRAM = 2


class Network:
    def __init__(self) -> None:
        self._port_check: list[str] = json.loads(os.environ.get("MIGRATOR_PORT_CHECK", "[]"))
        self._allowed: set[tuple[str, object]] = set()
        self._bound: weakref.WeakSet[Any] = weakref.WeakSet()
        self._guards_proactor = False

    def handlers(self) -> dict[str, Callable[[str, tuple[Any, ...]], None]]:
        """By audit event."""
        return {
            **dict.fromkeys(LOOKS_UP_HOST, lambda event, args: _check_host(args[0])),
            **dict.fromkeys(SENDS, lambda event, args: self._check(*args)),
            "socket.bind": self._bind,
        }

    def _bind(self, event: str, args: tuple[Any, ...]) -> None:
        if type(args[0]).__weakrefoffset__:
            self._bound.add(args[0])
        # Each event loop on Windows begins by binding a socket.
        proactor = getattr(sys.modules.get("asyncio.windows_events"), "IocpProactor", None)
        if proactor and not self._guards_proactor:
            self._guards_proactor = True
            self._guard_proactor(proactor)

    def _guard_proactor(self, proactor: Any) -> None:
        """It raises no audit event."""
        real_connect, real_sendto = proactor.connect, proactor.sendto

        def connect(own: Any, conn: Any, address: Any) -> Any:
            self._check(conn, address)
            return real_connect(own, conn, address)

        def sendto(own: Any, conn: Any, buf: Any, flags: int = 0, addr: Any = None) -> Any:
            self._check(conn, addr)
            return real_sendto(own, conn, buf, flags, addr)

        proactor.connect, proactor.sendto = connect, sendto

    def _check(self, socket: Any, address: Any) -> None:
        if isinstance(address, tuple):
            _check_host(address[0])
            if self._port_check and not self._holds(socket.type, address):
                self._ask("udp" if socket.type == SOCK_DGRAM else "tcp", address[1])
        elif address and self._port_check:
            name = os.fsdecode(address if isinstance(address, str) else bytes(address))
            self._ask("unix", name.replace("\0", "@") if name[0] == "\0" else os.path.abspath(name))

    def _holds(self, kind: int, address: tuple[Any, ...]) -> bool:
        """Saves starting a process, which on Windows every event loop would do."""
        for socket in list(self._bound):
            try:
                if (socket.type, socket.getsockname()[:2]) == (kind, address[:2]):
                    return True
            except OSError:
                pass  # It is closed.
        return False

    def _ask(self, protocol: str, target: object) -> None:
        import subprocess

        if (protocol, target) not in self._allowed:
            asked = subprocess.run([*self._port_check, protocol, str(target)], stdout=subprocess.PIPE)
            if asked.returncode:
                raise ConnectionRefusedError(errno.ECONNREFUSED, asked.stdout.decode())
            self._allowed.add((protocol, target))


def _check_host(host: Any) -> None:
    import ipaddress

    name = os.fsdecode(host) if isinstance(host, bytes) else host
    if name in (None, "", "localhost"):
        return
    try:
        address = ipaddress.ip_address(name)
        if address.is_loopback or address.is_unspecified:
            return
    except ValueError:
        pass
    raise OSError(errno.ENETUNREACH, f"migrator gives a game no network but loopback, so not {name!r}")

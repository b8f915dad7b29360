"""Judges the addresses that the kernel reports for one process and its children."""

import errno
import ipaddress
import os
import socket
import sys
from collections.abc import Callable

from migrator.runtimes.isolation.ports import Ports, Protocol
from migrator.runtimes.isolation.seccomp import Attempt, is_datagram


class Addresses:
    def __init__(self, ports: Ports, tell: Callable[[str], None]) -> None:
        self._ports, self._tell = ports, tell
        self._allowed: set[tuple[int, Protocol, int | str]] = set()
        """Finding who holds a port takes milliseconds, so each thread's answer is kept."""

    def error_for(self, attempt: Attempt) -> int:
        thread, descriptor, address = attempt
        family = int.from_bytes(address[:2], sys.byteorder)
        if family == socket.AF_UNIX and address[2:3] != b"\0":
            path = os.fsdecode(address[2:].partition(b"\0")[0])
            return self._check(thread, "unix", os.path.join(os.readlink(f"/proc/{thread}/cwd"), path))
        if family not in (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6) or _has_own_network(thread):
            return 0
        if family == socket.AF_UNIX:
            return self._check(thread, "unix", os.fsdecode(address[2:].replace(b"\0", b"@")))
        host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
        host = getattr(host, "ipv4_mapped", None) or host
        if not (host.is_loopback or host.is_unspecified):
            return errno.ENETUNREACH
        return self._check(thread, "udp" if is_datagram(thread, descriptor) else "tcp", int.from_bytes(address[2:4]))

    def _check(self, thread: int, protocol: Protocol, target: int | str) -> int:
        if (thread, protocol, target) in self._allowed:
            return 0
        refusal = self._ports.refusal(protocol, target)
        if refusal is None:
            self._allowed.add((thread, protocol, target))
            return 0
        if refusal:
            self._tell(refusal)
        return errno.ENOENT if isinstance(target, str) and target.startswith("/") else errno.ECONNREFUSED


def _has_own_network(thread: int) -> bool:
    return os.readlink(f"/proc/{thread}/ns/net") != os.readlink("/proc/thread-self/ns/net")

"""Has the Linux kernel hold each system call that names a file or a socket's address, until it is answered.

This covers C code and child processes, and unlike a network namespace it needs no privilege. See seccomp_unotify(2).
"""

import ctypes
import errno
import os
import select
import struct
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from migrator.runtimes.isolation import paths
from migrator.runtimes.reads import Reads


class Numbers(NamedTuple):
    architecture: int
    seccomp: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int


class Attempt(NamedTuple):
    thread: int
    descriptor: int
    address: bytes
    """A `struct sockaddr`."""


MACHINES = {
    "x86_64": Numbers(0xC000003E, 317, 42, 44, 46, 307),
    "aarch64": Numbers(0xC00000B7, 277, 203, 206, 211, 269),
}
PR_SET_NO_NEW_PRIVS, SET_MODE_FILTER = 38, 1
SPEC_ALLOW, NEW_LISTENER, WAIT_KILLABLE_RECV = 4, 8, 32
LOAD, JUMP_IF_EQUAL, JUMP_IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, NOTIFY, FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
IO_URING_SETUP, EMPTY_PATH, SET_FLAGS, STAY_ON_THIS_CORE = 425, 0x1000, 0x40082104, 1
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTIFICATION, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
MESSAGE, BUFFER = struct.Struct("QIQQ32x"), struct.Struct("QQ")
"""`struct mmsghdr`, which begins with `struct msghdr`, and `struct iovec`."""
MSGHDR_BYTES, ADDRESS_BYTES, MOST_ITEMS = 56, 128, 1024


def install() -> int | None:
    """For the calling thread and all that it starts. Gives the descriptor to `serve`, or None if there is no way."""
    if sys.platform != "linux" or sys.maxsize < 1 << 32 or os.uname().machine not in MACHINES or not _may_read_memory():
        return None
    numbers = MACHINES[os.uname().machine]
    instructions = _filter(numbers)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    flags = SPEC_ALLOW | NEW_LISTENER | WAIT_KILLABLE_RECV
    listener: int = libc.syscall(numbers.seccomp, SET_MODE_FILTER, flags, program)
    return listener if listener >= 0 else None


def _filter(numbers: Numbers) -> list[tuple[int, int, int, int]]:
    """Each instruction is an operation, how many to skip if it holds and if it does not, and an operand."""
    notify, allow = (RETURN, 0, 0, NOTIFY), (RETURN, 0, 0, ALLOW)
    bodies = {number: [notify] for number in (numbers.connect, numbers.sendmsg, numbers.sendmmsg)}
    # `send` is `sendto` with a null address. These are the halves of that argument.
    halves = [(LOAD, 0, 0, 48), (JUMP_IF_EQUAL, 0, 2, 0), (LOAD, 0, 0, 52), (JUMP_IF_EQUAL, 1, 0, 0)]
    bodies[numbers.sendto] = [*halves, notify, allow]
    # What goes through io_uring is never seen. Programs fall back on plain calls.
    bodies[IO_URING_SETUP] = [(RETURN, 0, 0, FAIL | errno.ENOSYS)]
    for number, call in paths.CALLS[os.uname().machine].items():
        has_no_path = [(LOAD, 0, 0, 16 + 8 * call.flags), (JUMP_IF_SET, 1, 0, EMPTY_PATH)] if call.flags else []
        bodies[number] = [*has_no_path, notify, allow]
    instructions = [(LOAD, 0, 0, 4), (JUMP_IF_EQUAL, 1, 0, numbers.architecture), allow, (LOAD, 0, 0, 0)]
    for number, body in bodies.items():
        instructions += [(JUMP_IF_EQUAL, 0, len(body), number), *body]
    return [*instructions, allow]


def is_available() -> bool:
    with ThreadPoolExecutor(1) as spent:
        listener = spent.submit(install).result()
    if listener is not None:
        os.close(listener)
    return listener is not None


def serve(listener: int, error_for: Callable[[Attempt], int], reads: Reads) -> None:
    """Answers until the last process has ended. `error_for` gives an `errno`, or 0 to let the call go on."""
    # An answer hands this core to the game, so only that call lets go of the interpreter's lock.
    poll, ioctl, answer = select.poll(), ctypes.PyDLL(None).ioctl, ctypes.CDLL(None).ioctl
    poll.register(listener, select.POLLIN)
    receive, send = ctypes.c_ulong(RECEIVE), ctypes.c_ulong(SEND)
    ioctl(listener, ctypes.c_ulong(SET_FLAGS), ctypes.c_ulong(STAY_ON_THIS_CORE))
    calls, reader = paths.CALLS[os.uname().machine], paths.PathReader()
    notification, zeros = ctypes.create_string_buffer(NOTIFICATION.size), bytes(NOTIFICATION.size)
    try:
        while poll.poll()[0][1] & select.POLLIN:
            notification.raw = zeros
            if ioctl(listener, receive, notification):
                continue  # The caller may be killed at any time.
            key, thread, _, call, _, _, *arguments = NOTIFICATION.unpack(notification)
            result = error = 0
            if call not in calls:
                try:
                    result, error = _answer(thread, call, arguments, error_for)
                except OSError, OverflowError, ValueError, struct.error:
                    error = errno.EACCES
            elif read := reader.read(thread, calls[call], arguments):
                reads.paths.append(read)
            is_gone = answer(listener, send, RESPONSE.pack(key, result, -error, 0 if result or error else CONTINUE))
            if call in calls and not (read or is_gone) and arguments[calls[call].path]:
                reads.is_watched = False
    finally:
        os.close(listener)


def is_datagram(thread: int, descriptor: int) -> bool:
    return os.getxattr(f"/proc/{thread}/fd/{descriptor}", "system.sockprotoname").startswith(b"UDP")


def _answer(thread: int, call: int, arguments: list[int], error_for: Callable[[Attempt], int]) -> tuple[int, int]:
    """The call's result and its error. With neither, it is carried out."""
    numbers = MACHINES[os.uname().machine]
    descriptor, pointer, count = arguments[0] & 0xFFFFFFFF, arguments[1], arguments[2] & 0xFFFFFFFF
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:

        def read(place: int, size: int) -> bytes:
            return os.pread(memory.fileno(), size, place) if place and size else b""

        if call == numbers.connect:
            places, sent = [(pointer, count)], 0
        elif call == numbers.sendto:
            places, sent = [(arguments[4], arguments[5] & 0xFFFFFFFF)], count
        elif call == numbers.sendmsg:
            name, size, buffers, count = MESSAGE.unpack(read(pointer, MSGHDR_BYTES).ljust(MESSAGE.size, b"\0"))
            lengths = BUFFER.iter_unpack(read(buffers, min(count, MOST_ITEMS) * BUFFER.size))
            places, sent = [(name, size)], sum(length for _, length in lengths)
        else:
            messages = MESSAGE.iter_unpack(read(pointer, min(count, MOST_ITEMS) * MESSAGE.size))
            places, sent = [(name, size) for name, size, _, _ in messages], count
        addresses = [read(place, min(size, ADDRESS_BYTES)) for place, size in places]
    error = next(filter(None, (error_for(Attempt(thread, descriptor, each)) for each in addresses if each)), 0)
    # A datagram to a closed port is lost without an error.
    return (sent, 0) if sent and error == errno.ECONNREFUSED and is_datagram(thread, descriptor) else (0, error)


def _may_read_memory() -> bool:
    """Some systems forbid a process to read even that of its own children."""
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return not scope.exists() or int(scope.read_text()) < 2

# mypy: ignore-errors
# ruff: noqa: F821, I001, UP004, UP024, UP031
"""Pins the clock and chance in Python 2.7, and keeps writes and connections inside the run."""

import __builtin__
import ctypes
import datetime
import errno
import functools
import gc
import io
import json
import os
import random
import re
import socket
import sys
import time

LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|0\.0\.0\.0|::1?|)$")
entropy = random.Random(0)


class Clock(object):
    now = 0.0
    was_read = False

    def read(self):
        self.was_read = True
        return self.now


clock = Clock()


def enter(start):
    clock.now = start["clock"]
    reseed(start["seed"])
    _pin_clock(start["clock"])
    _pin_chance()
    _move_home(os.environ["HOME"])
    _guard_writes(os.path.normcase(_native_path(start["room"])) + os.sep)
    _guard_network()


def reseed(seed):
    random.seed(seed)
    entropy.seed(seed + (1 << 32))
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)


def _swap(owner, name, function):
    """`function` gets the original first. Like a built-in, a partial does not become a method in a class."""
    if hasattr(owner, name):
        original = getattr(owner, name)
        setattr(
            owner, name, functools.update_wrapper(functools.partial(function, original), original, ["__name__"], [])
        )


def _pin_clock(began):
    real_time = time.time

    def seconds(original):
        # These wait until a time has come, and would wait for ever.
        waits = sys._getframe(1).f_globals.get("__name__", "").split(".")[0] in (
            "threading",
            "Queue",
            "multiprocessing",
        )
        return real_time() if waits else clock.read()

    _swap(time, "time", seconds)
    _swap(time, "clock", lambda original: clock.read() - began)
    for name in ("gmtime", "localtime", "ctime"):
        _swap(time, name, lambda original, when=None: original(clock.read() if when is None else when))
    _swap(time, "asctime", lambda original, when=None: original(when or time.localtime()))
    _swap(time, "strftime", lambda original, form, when=None: original(form, when or time.localtime()))
    # The type itself is changed, as a subclass would be pickled into saves. `today` asks `time.time`.
    methods = gc.get_referents(datetime.datetime.__dict__)[0]
    methods["now"] = classmethod(lambda kind, tz=None: kind.fromtimestamp(clock.read(), tz))
    methods["utcnow"] = classmethod(lambda kind: kind.utcfromtimestamp(clock.read()))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))


def _pin_chance():
    _swap(os, "urandom", lambda original, size: "".join(chr(entropy.getrandbits(8)) for _ in xrange(size)))
    random._urandom = os.urandom


def _move_home(home):
    """The user database ignores HOME."""
    if os.name == "posix":
        import pwd

        def moved(original, user):
            entry = list(original(user))
            entry[5] = home
            return pwd.struct_passwd(entry)

        for name in ("getpwuid", "getpwnam"):
            _swap(pwd, name, moved)


def _native_path(path):
    return path.encode(sys.getfilesystemencoding() or "utf-8") if isinstance(path, unicode) else path


def _guard_writes(workspace):
    def check(*paths):
        for path in paths:
            if isinstance(path, basestring) and os.path.normcase(path) not in (os.devnull, ":memory:", ""):
                real = os.path.realpath(_native_path(path))
                if not os.path.normcase(real).startswith(workspace):
                    raise IOError(errno.EACCES, "migrator refuses a write outside the run's own folders", real)

    def checking(written):
        def guarded(original, *arguments, **options):
            check(*written(*arguments, **options))
            return original(*arguments, **options)

        return guarded

    def opened(name=None, mode="r", *rest, **options):
        return [options.get("file", name)] if set(mode) & set("wa+") else []

    real_file = file

    class AnyFile(type):
        def __instancecheck__(cls, value):
            return isinstance(value, real_file)

    def open_file(self, *arguments, **options):
        check(*opened(*arguments, **options))
        real_file.__init__(self, *arguments, **options)

    __builtin__.file = AnyFile("file", (real_file,), {"__init__": open_file})
    for owner in (__builtin__, io):
        _swap(owner, "open", checking(opened))
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    _swap(os, "open", checking(lambda path, flags, *rest: [path] if flags & writing else []))
    for name in ("mkdir", "rmdir", "remove", "unlink", "chmod", "utime", "rename", "link", "symlink"):
        _swap(os, name, checking(lambda *arguments: arguments))
    try:
        import sqlite3
    except ImportError:
        return  # Python 2 is often built without it.
    _swap(sqlite3, "connect", checking(lambda database, *rest, **options: [database]))


def _guard_network():
    port_check, allowed = map(_native_path, json.loads(os.environ.get("MIGRATOR_PORT_CHECK", "[]"))), set()

    def check(host):
        if not LOOPBACK.match(host or ""):
            raise socket.error(errno.ENETUNREACH, "migrator gives a game no network but loopback, so not %r" % host)

    def ask(*target):
        """Where the kernel does not watch the game's connections, the verifier gives a command that judges them."""
        if port_check and target not in allowed:
            import subprocess

            asked = subprocess.Popen(port_check + list(target), stdout=subprocess.PIPE)
            refusal = asked.communicate()[0]
            if asked.returncode:
                raise socket.error(errno.ECONNREFUSED, refusal)
            allowed.add(target)

    def look_up(original, host, *rest):
        check(host)
        return original(host, *rest)

    def checked(original):
        def send(self, *arguments):
            address = arguments[-1]
            if isinstance(address, tuple):
                check(address[0])
                ask("udp" if self.type == socket.SOCK_DGRAM else "tcp", str(address[1]))
            else:
                ask("unix", address.replace("\0", "@") if address[:1] == "\0" else os.path.abspath(address))
            return original(self, *arguments)

        return send

    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        _swap(socket, name, look_up)
    for name in ("connect", "connect_ex"):
        setattr(socket.socket, name, checked(getattr(socket.socket, name)))
    # Each socket assigns this method to itself, which must have no effect.
    sendto = checked(lambda self, *arguments: self._sock.sendto(*arguments))
    socket.socket.sendto = property(lambda self: functools.partial(sendto, self), lambda self, method: None)

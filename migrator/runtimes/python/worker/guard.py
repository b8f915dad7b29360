"""Refuses writes and connections that lead outside the run."""

from __future__ import annotations

import errno
import os
import sys
from typing import Any, Callable

from .network import Network
from .standin import replace

WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr")
WINDOWS_DEVICES = ("nul", "nul:", "con", "conout$")

# For each audit event: where its paths are among the arguments, each with the place of its `dir_fd`.
CHANGES_ENTRY = {
    "os.mkdir": ((0, 2),),
    "os.remove": ((0, 1),),
    "os.rmdir": ((0, 1),),
    "os.rename": ((0, 2), (1, 3)),
    "os.link": ((0, 2), (1, 3)),
    "os.symlink": ((1, 2),),
    "shutil.rmtree": ((0, 1),),
}
CHANGES_TARGET = ("os.truncate", "os.chmod", "os.chown", "os.utime")
CHANGES_REGISTRY = ("winreg.CreateKey", "winreg.SetValue", "winreg.DeleteKey", "winreg.DeleteValue")


class Guard:
    def __init__(self, workspace: str, environment: str) -> None:
        self.written: set[str] = set()
        self.opened = 0
        self._workspace, self._environment = workspace + os.sep, os.path.realpath(environment) + os.sep
        self._handlers: dict[str, Callable[[str, tuple[Any, ...]], None]] = {
            "open": self._open,
            "sqlite3.connect": self._database,
            **dict.fromkeys(CHANGES_ENTRY, self._change_entry),
            **dict.fromkeys(CHANGES_TARGET, lambda event, args: self._write(args[0])),
            **dict.fromkeys(CHANGES_REGISTRY, _refuse_registry),
            **Network().handlers(),
        }

    def install(self) -> None:
        handlers = self._handlers

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](event, args)

        if hasattr(sys, "addaudithook"):
            sys.addaudithook(audit)
        else:
            _raise_audit_events(audit)

    def _open(self, event: str, args: tuple[Any, ...]) -> None:
        path, mode, flags = args
        self.opened += 1
        if flags & WRITING or any(letter in (mode or "") for letter in "wax+"):
            self._write(path)

    def _database(self, event: str, args: tuple[Any, ...]) -> None:
        name = os.fsdecode(args[0])
        if name.startswith("file:"):
            from urllib.parse import unquote, urlsplit

            if "mode=memory" in name:
                return
            name = unquote(urlsplit(name).path)
            name = name.lstrip("/") if os.name == "nt" else name
        if name not in ("", ":memory:"):
            self._write(name)

    def _change_entry(self, event: str, args: tuple[Any, ...]) -> None:
        for place, folder_place in CHANGES_ENTRY[event]:
            if len(args) <= folder_place or args[folder_place] in (None, -1):
                self._write(args[place], follow=False)

    def _write(self, path: Any, follow: bool = True) -> None:
        if isinstance(path, int) or _is_device(os.fsdecode(path)):
            return
        full = os.path.join(os.getcwd(), os.fsdecode(path))
        folder, name = os.path.split(full)
        real = self._real(full) if follow else os.path.normpath(os.path.join(self._real(folder), name))
        if "__pycache__" in real and real.startswith((self._workspace, self._environment)):
            return
        if not real.startswith(self._workspace):
            raise PermissionError(errno.EACCES, "migrator refuses a write outside the run's own folders", real)
        self.written.add(real)

    def _real(self, path: str) -> str:
        """The workspace's own path has no links, and each look at a path waits for the verifier."""
        if os.name == "nt" or not path.startswith(self._workspace) or os.path.normpath(path) != path:
            return os.path.realpath(path)
        part = path
        while len(part) > len(self._workspace):
            if os.path.islink(part):
                return os.path.realpath(path)
            part = os.path.dirname(part)
        return path


def _is_device(path: str) -> bool:
    # In any folder, and in the form \\.\NUL too.
    return (
        path.replace("/", "\\").rpartition("\\")[2].lower() in WINDOWS_DEVICES if os.name == "nt" else path in DEVICES
    )


def _refuse_registry(event: str, args: tuple[Any, ...]) -> None:
    raise PermissionError(errno.EACCES, "migrator refuses a write to the registry, where the real saves would be")


def _raise_audit_events(audit: Callable[[str, tuple[Any, ...]], None]) -> None:
    """Python 3.7 has no audit hooks, so the functions that would call them are wrapped."""
    import builtins
    import io
    import socket
    import sqlite3

    def wrap(module: Any, name: str, event: str, arguments: Callable[..., tuple[Any, ...]]) -> None:
        def audited(real: Any, *args: Any, **options: Any) -> Any:
            if not any(key.endswith("dir_fd") and value is not None for key, value in options.items()):
                audit(event, arguments(*args, **options))
            return real(*args, **options)

        replace(module, name, audited)

    for module in (builtins, io):
        wrap(module, "open", "open", lambda file, mode="r", *args, **options: (file, mode, 0))
    wrap(os, "open", "open", lambda path, flags, *args, **options: (path, None, flags))
    for name in ("rename", "replace", "link", "symlink"):
        wrap(os, name, "os." + name.replace("replace", "rename"), lambda src, dst, *args, **options: (src, dst))
    for name in ("mkdir", "remove", "unlink", "rmdir", "truncate", "chmod", "chown", "utime"):
        wrap(os, name, "os." + name.replace("unlink", "remove"), lambda path=".", *args, **options: (path,))
    for module in (sqlite3, sqlite3.dbapi2):
        wrap(module, "connect", "sqlite3.connect", lambda database, *args, **options: (database,))
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        wrap(socket, name, "socket.getaddrinfo", lambda host, *args, **options: (host,))

    def checked(real: Any, event: str) -> Any:
        def send(self: Any, *args: Any) -> Any:
            audit(event, (self, args[-1]))
            return real(self, *args)

        return send

    for name in ("bind", "connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, checked(getattr(socket.socket, name), "socket." + name.replace("_ex", "")))

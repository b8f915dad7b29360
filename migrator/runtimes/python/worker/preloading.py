"""Finds out, with no help from the kernel, whether a game's libraries can be imported ahead."""

from __future__ import annotations

import _thread
import builtins
import contextlib
import importlib
import io
import os
import random
import sys
from typing import Any, Iterator

from .footprint import has_children
from .libraries import is_standard, is_standard_file
from .runner import Runner
from .standin import StandIn

LOOKS = {
    os: ("stat", "lstat", "access", "listdir", "scandir", "readlink", "open"),
    os.path: ("exists", "lexists", "isfile", "isdir", "islink"),
    io: ("open",),
    builtins: ("open",),
}


def preload(runner: Runner, request: dict[str, Any]) -> bool:
    """False unless the libraries would have come out the same in any launch, and have left nothing running."""
    os.chdir(runner.tree)
    runner.clock.now = request["clock"]
    before, held, dice = set(sys.modules), (descriptors(), _thread._count()), random.getstate()
    for name in request["standard"]:
        # It may have been learnt from another version of Python.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    with paths_looked_at() as paths:
        for name in request["libraries"]:
            importlib.import_module(name)
    runner.note_preloaded(before)
    workspace = os.path.normcase(os.path.dirname(runner.tree))
    return (
        (descriptors(), _thread._count()) == held
        and random.getstate() == dice
        and all(map(is_standard_file, runner.clock.libraries))
        and not runner.clock.date_was_read
        and not any(os.path.normcase(path).startswith(workspace) for path in paths)
        and not (runner.guard.written or has_children())
    )


def standard_modules(before: set[str]) -> list[str]:
    """Those that have been imported since. A submodule is left out: a build that forgets to import it must fail."""
    new: list[Any] = [module for name, module in list(sys.modules.items()) if name not in before]
    names = (module.__spec__.name for module in new if is_standard(module))
    return [name for name in names if name not in before and "." not in name]


def descriptors(limit: int = 256) -> dict[int, tuple[int, int]]:
    found = {}
    for number in range(limit):
        try:
            status = os.fstat(number)
        except OSError:
            continue
        found[number] = status.st_dev, status.st_ino
    return found


@contextlib.contextmanager
def paths_looked_at() -> Iterator[set[str]]:
    """By Python code."""
    paths: set[str] = set()
    originals = [(module, name, getattr(module, name)) for module, names in LOOKS.items() for name in names]

    def look(real: Any, *args: Any, **options: Any) -> Any:
        path = args[0] if args else options.get("path", options.get("file", "."))
        # A library may have kept the stand-in.
        if originals and isinstance(path, (str, bytes, os.PathLike)):
            paths.add(os.path.abspath(os.fsdecode(path)))
        return real(*args, **options)

    for module, name, _ in originals:
        setattr(module, name, StandIn(module, name, look))
    try:
        yield paths
    finally:
        while originals:
            module, name, original = originals.pop()
            if getattr(getattr(module, name), "_replacement", None) is look:
                setattr(module, name, original)

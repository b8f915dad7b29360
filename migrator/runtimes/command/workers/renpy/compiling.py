"""Compiles each script once in a run, outside the game's folder, and names its statements by its content."""

from __future__ import annotations

import hashlib
import os
from typing import Any

from ....python.worker.clock import Clock
from .engine import FOLDER, around, renpy

SOURCES = (".rpy", ".rpym", "_ren.py")
OUR_VERSIONS = 10**8
"""Ren'Py names a statement by its file, the time of compiling and a count. Ours have a number below this instead."""


class Compiler:
    def __init__(self, clock: Clock, revision: str) -> None:
        with open(os.path.join(FOLDER, "builds")) as file:
            self.builds_clean = file.read() == "clean"
        self.sources: list[bytes] = []
        """The game's, but for translations."""
        self.committed: set[str] = set()
        """The scripts that came with a compiled file, in `game` or `old-game`."""
        self._clock, self._revision = clock, revision
        self._syntax = renpy.version.encode()
        """Stands for the statements that the scripts so far have defined."""
        os.makedirs(os.path.join(FOLDER, "compiled"), exist_ok=True)
        around(renpy.script.Script, "load_file")(self._load)

    def _load(self, real: Any, script: Any, folder: str | None, name: str) -> Any:
        if not folder:
            return real(script, folder, name)
        is_the_games = folder == renpy.config.gamedir
        source_name = name if name.endswith(SOURCES) else name[:-1]
        source = _read(folder, source_name) or _read(folder, source_name[: -len(".rpy")] + "_ren.py")
        stem = name[: -len("_ren.py")] + ".rpy" if name.endswith("_ren.py") else source_name
        compiled = [_read(each, stem + "c") for each in (folder, os.path.join(os.path.dirname(folder), "old-game"))]
        if is_the_games and not name.startswith("tl/"):
            self.sources.append(source)
        if is_the_games and any(compiled):
            self.committed.add(f"game/{source_name}")
        own = _digest(name.encode(), source, *compiled, self._revision.encode() * (is_the_games and self.builds_clean))
        path = os.path.join(FOLDER, "compiled", _digest(own, self._syntax).hex())
        if b"early" in source:
            self._syntax = _digest(self._syntax, source)
        if not name.endswith(SOURCES):
            return real(script, folder, name)
        if os.path.exists(path):
            return renpy.compat.pickle.loads(_read(path))
        found = self._compile(lambda: real(script, folder, name), script, int.from_bytes(own, "big"))
        if not renpy.parser.parse_errors:
            with open(path + ".new", "wb") as file:
                file.write(renpy.compat.pickle.dumps(found))
            os.replace(path + ".new", path)
        return found

    def _compile(self, load: Any, script: Any, number: int) -> Any:
        before = self._clock.now, script.serial, renpy.macapp
        # Newer versions count the time in hundredths. Inside a Mac app, none writes a compiled file.
        self._clock.now, script.serial, renpy.macapp = 1 + number % (OUR_VERSIONS // 100 - 1), 0, True
        try:
            return load()
        finally:
            self._clock.now, script.serial, renpy.macapp = before


def _read(*path: str) -> bytes:
    try:
        with open(os.path.join(*path), "rb") as file:
            return file.read()
    except OSError:
        return b""


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()

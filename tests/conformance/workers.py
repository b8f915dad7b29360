"""Every way in which a game is run, each with the same small game in its own language."""

import glob
import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from migrator.model import wire
from tests.conformance import csharp
from tests.renpy.support import COMMAND, RENPY

GAMES = Path(__file__).parent / "games"
AT_IMPORT = re.compile(r"^(#|//|--) at import$", re.MULTILINE)


@dataclass(frozen=True)
class Worker:
    name: str
    runtime: str
    language: str
    ending: str
    needs: str | None = None
    settings: dict = field(default_factory=dict)
    fork: bool = False
    more_source: str = ""
    more_files: dict = field(default_factory=dict)

    @property
    def adapter(self):
        return f"adapter.{self.ending}"

    def files(self, at_import=""):
        """`at_import` is source for the top level of the adapter, or that for each language."""
        folder = GAMES / self.language
        paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        files = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}
        added = at_import if isinstance(at_import, str) else at_import[self.language]
        files[self.adapter] = AT_IMPORT.sub(lambda _: added, files[self.adapter]) + self.more_source
        return files | self.more_files


NODE_ONLY = """
export const leave = () => process.exit(0);
export const crash = () => process.kill(process.pid, "SIGKILL");
"""
OTHER_LUAS = ("luajit", "lua5.1", "lua5.2", "lua5.3")
LUAS = ("lua", "love", *OTHER_LUAS)
WORKERS = [
    Worker("python", "python", "python", "py", fork=True),
    Worker("node", "node", "javascript", "mjs", "node"),
    Worker("browser", "browser", "javascript", "mjs", "chromium", more_files={"index.html": "<!doctype html>"}),
    Worker("lua", "command", "lua", "lua", "lua5.4", {"command": ["lua5.4", "{lua-worker}"]}),
    Worker(
        "love", "command", "lua", "lua", "love", {"command": ["love", "{love-worker}"]}, more_files={"main.lua": ""}
    ),
    *(Worker(name, "command", "lua", "lua", name, {"command": [name, "{lua-worker}"]}) for name in OTHER_LUAS),
    Worker("godot", "command", "godot", "gd", "godot3-server", {"command": ["godot3-server", "{godot-worker}"]}),
    Worker("python2", "command", "python", "py", None, {"command": ["python2.7", "{python2-worker}"]}),
    Worker("csharp", "command", "csharp", "cs", "dotnet", csharp.SETTINGS, more_files=csharp.FILES),
    Worker(
        "renpy",
        "command",
        "python",
        "py",
        RENPY,
        COMMAND,
        True,
        more_files={"game/script.rpy": "label start:\n return"},
    ),
]
# These differ from the above only in how a launch starts and ends, so they take only the tests of that.
VARIANTS = [
    Worker("python-unforked", "python", "python", "py"),
    Worker("node-process", "node", "javascript", "mjs", "node", more_source=NODE_ONLY),
]
HAS_OLD_PYTHON = shutil.which("python3.7") or glob.glob(os.path.expanduser("~/.pyenv/versions/3.7*"))
OLD_PYTHON = pytest.param(
    Worker("python-3.7", "python", "python", "py", settings={"python": "3.7"}, fork=True),
    id="python-3.7",
    marks=pytest.mark.skipif(not HAS_OLD_PYTHON, reason="Python 3.7 is not installed"),
)


def only(*names, old_python=False):
    return pytest.mark.parametrize("worker", parameters(names) + [OLD_PYTHON] * old_python, indirect=True)


def all_but(*names):
    return only(*(worker.name for worker in WORKERS + VARIANTS if worker.name not in names))


def parameters(names):
    workers = [worker for worker in WORKERS + VARIANTS if worker.name in names]
    assert len(workers) == len(names)
    return [pytest.param(worker, id=worker.name, marks=marks_of(worker)) for worker in workers]


def marks_of(worker):
    """LÖVE runs on LuaJIT, so it and Lua 5.4 stand for the other versions. Ren'Py's calls are the Python worker's."""
    needs = [pytest.mark.needs(worker.needs)] if worker.needs else []
    return needs + [pytest.mark.long] * (worker.name in (*OTHER_LUAS, "renpy"))


with_variants = all_but()


def given(value):
    """The options of a call whose one argument is this value."""
    return {"args": ("value",), "value": wire.encode(value)}

"""The three shipped workers, behind one face."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent, indent

import pytest

from migrator.runtimes.command.programs import installed
from tests.javascript.stage import Stage
from tests.support.repo import Repo

ROOT = Path(__file__).parents[2]
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@dataclass(frozen=True)
class Language:
    name: str
    ending: str
    command: tuple[str, ...]
    frame: str
    """An adapter around the body of its one function, `probe(ctx)`."""
    files: dict[str, str]

    def adapter(self, body):
        return self.frame % indent(dedent(body).strip("\n"), "    ")

    def example(self, folder):
        shutil.copytree(ROOT / "examples" / self.name, folder, dirs_exist_ok=True)
        return Repo(folder)


PROJECT = 'config_version=4\n\n[application]\nconfig/name="probe"\n'
LUA = Language("lua", "lua", ("lua5.4", "{lua-worker}"), "return {probe = function(ctx)\n%s\nend}", {})
GODOT = Language(
    "godot",
    "gd",
    ("godot3-server", "{godot-worker}"),
    "extends Node\nfunc probe(ctx):\n%s\n",
    {"project.godot": PROJECT},
)
PYTHON2 = Language(
    "python2",
    "py",
    ("python2.7", "{python2-worker}"),
    "# coding: utf-8\nimport os, sys, time\ndef probe(ctx):\n%s\n",
    {},
)


@cache
def _has_python2():
    program = installed("python2.7")
    return bool(program) and subprocess.run([program, "-c", ""], capture_output=True).returncode == 0


def require_python2():
    if not _has_python2():
        pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
        should_have = os.environ.get("CI") and any(pyenv.glob("versions/2.7*"))
        (pytest.fail if should_have else pytest.skip)("python2.7 is not on PATH")


class CommandStage(Stage):
    def run(self, command, adapter, files, **settings):
        return self.prepare(adapter, files, command=command, **settings)

    def probing(self, language, body, files=None, **settings):
        """`body` is the probe's source, or one for each language by its name."""
        if language is PYTHON2:
            require_python2()
        adapter = f"adapter.{language.ending}"
        source = language.adapter(body if isinstance(body, str) else body[language.name])
        return self.run(language.command, adapter, {adapter: source} | language.files | (files or {}), **settings)

"""The example story, and the engine that runs it."""

import shutil
from pathlib import Path

import pytest

from migrator.runtimes.command.programs import installed
from tests.support.repo import Repo

RENPY = installed("renpy") or "renpy"
COMMAND = {"command": ["renpy", "{renpy-worker}"]}
NEEDS_RENPY = pytest.mark.needs(RENPY)
EXAMPLE = Path(__file__).parents[2] / "examples" / "renpy"
ADAPTER, SCRIPT = "migrator_adapter.py", "game/script.rpy"
STORY = (EXAMPLE / SCRIPT).read_text("utf-8")


def example(folder):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    return Repo(folder)

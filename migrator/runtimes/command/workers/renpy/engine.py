"""The running Ren'Py, and how to tell its code from the game's."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, Callable

renpy: Any = sys.modules["renpy"]
FOLDER = os.environ["MIGRATOR_RENPY_FOLDER"]
"""The worker's own. It lasts for the whole run, and is no part of any save."""
TREE = renpy.config.basedir
GAME_FILES = (TREE + os.sep, "game/")
ENGINE_FILES = (os.path.dirname(renpy.__file__), "renpy/", "common/")
"""How the names of their files start, in frames and in statements."""


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Puts the decorated function in place of one of the engine's, which it gets as its first argument."""

    def replace(function: Callable[..., Any]) -> None:
        real = getattr(owner, name)
        setattr(owner, name, functools.wraps(real)(lambda *args, **options: function(real, *args, **options)))

    return replace


def skip(owner: Any, *names: str) -> None:
    """Not every version has each."""
    for name in names:
        if hasattr(owner, name):
            setattr(owner, name, lambda *args, **options: None)


def statement() -> Any:
    """The one that is running, or None."""
    contexts = renpy.game.contexts
    return renpy.game.script.namemap.get(contexts[-1].current) if contexts else None


def line_of(node: Any) -> str:
    return f"{node.filename}:{node.linenumber}"

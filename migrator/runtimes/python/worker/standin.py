"""Replacements for built-in functions that behave like them in every other way."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any, Callable


class StandIn:
    """Unlike a Python function, it does not become a method in a class, and it pickles as the original's name."""

    def __init__(self, module: Any, name: str, replacement: Callable[..., Any]) -> None:
        self.__wrapped__ = getattr(module, name)
        self.__module__, self.__name__, self.__qualname__ = module.__name__, name, name
        self._replacement = replacement

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._replacement(self.__wrapped__, *args, **options)

    def __reduce__(self) -> str:
        return self.__name__

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def replace(module: Any, name: str, replacement: Callable[..., Any]) -> None:
    """The replacement is called with the original, then the caller's arguments."""
    if hasattr(module, name):
        setattr(module, name, StandIn(module, name, replacement))


def library_is_importing(tree: str) -> str | None:
    """The file of the module that the running code is part of the import of, unless that is the game's."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code = frame.f_code
        if code.co_name == "<module>" and not code.co_filename.startswith("<"):
            return None if code.co_filename.startswith(tree) else code.co_filename
        frame = frame.f_back
    return None

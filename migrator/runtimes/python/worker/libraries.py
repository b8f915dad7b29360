"""Tells which libraries a game imports."""

from __future__ import annotations

import _ctypes
import builtins
import contextlib
import os
import sys
from types import ModuleType
from typing import Any, Iterator

from .reading import is_a, names_in_module

STANDARD = tuple(
    os.path.dirname(module.__file__ or "") + os.sep for module in (os, _ctypes) if hasattr(module, "__file__")
)


def is_standard(module: object) -> bool:
    spec = names_in_module(module).get("__spec__") if is_a(module, ModuleType) else None
    origin = getattr(spec, "origin", None)
    return type(origin) is str and (origin in ("built-in", "frozen") or is_standard_file(origin))


def is_standard_file(file: str) -> bool:
    return file.startswith(STANDARD) and "site-packages" not in file and "dist-packages" not in file


@contextlib.contextmanager
def libraries_asked_for(tree: str) -> Iterator[dict[str, None]]:
    """The modules that the game's import statements name, in order, but for its own and top-level standard ones."""
    asked: dict[str, None] = {}
    real = builtins.__import__

    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        result = real(name, globals, locals, fromlist, level)
        if not level and sys._getframe(1).f_code.co_filename.startswith(tree):
            for each in (name, *(f"{name}.{part}" for part in fromlist or ())):
                module = sys.modules.get(each)
                file = names_in_module(module).get("__file__") if is_a(module, ModuleType) else None
                if type(file) is str and not file.startswith(tree) and ("." in each or not is_standard(module)):
                    asked[each] = None
        return result

    builtins.__import__ = importing
    try:
        yield asked
    finally:
        if builtins.__import__ is importing:
            builtins.__import__ = real

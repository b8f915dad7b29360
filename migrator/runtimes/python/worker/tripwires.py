"""Notices when a launch takes hold of anything that has hidden state, and changes nothing that it gets."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from .chance import Chance
from .encoding import identity
from .libraries import is_standard_file
from .standin import StandIn

TRIPPED: list[str] = []
_FOLDER = os.path.dirname(__file__)
_HANDS_OVER = tuple(os.path.join(_FOLDER, name) for name in ("encoding.py", "preloading.py"))
"""The rest of the worker gives the game nothing that it looks up."""
_SEEDING = (Chance.reseed.__code__, Chance.end_import.__code__)
"""These use numpy's shared generator, which each launch seeds anew."""


class Tripwire(str):
    """A global's name. Python must compare it to find the value, whether for an attribute, an import or C code."""

    __slots__ = ()

    def __eq__(self, other: object) -> Any:
        equal = str.__eq__(self, other)
        if equal is True:
            _trip(self)
        return equal

    def __hash__(self) -> int:
        _trip(self)
        return str.__hash__(self)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str.__str__(self),)


def _trip(name: str) -> None:
    caller = frame = sys._getframe(1).f_back
    file = caller.f_code.co_filename if caller else ""
    if TRIPPED or (file.startswith(_FOLDER) and file not in _HANDS_OVER):
        return
    while frame and frame.f_code not in _SEEDING:
        frame = frame.f_back
    if not frame:
        TRIPPED.append(str.__str__(name))


def wire(names: dict[Any, Any], opaque: set[int]) -> None:
    """Gives each opaque value in these globals a tripwire for a name."""
    if not opaque.isdisjoint(map(identity, dict.values(names))):
        keys = (
            Tripwire(key) if identity(value) in opaque and type(key) is str else key for key, value in names.items()
        )
        refill(names, dict(zip(keys, names.values())))


def refill(target: dict[Any, Any], entries: dict[Any, Any]) -> None:
    # The target may be the globals of `builtins`.
    clear, update = dict.clear, dict.update
    clear(target)
    update(target, entries)


def watch_settings() -> list[StandIn]:
    """Lets through the common calls of some unlisted functions, which change nothing."""
    variables = dict(os.environ)
    checks: list[tuple[Any, str, Callable[..., bool]]] = [
        (sys.modules.get("locale"), "_setlocale", lambda category, name=None: name is None)
    ]
    checks.append((os, "getpid", _is_asked_by_python))
    # Before Python 3.9, `os.environ` holds the functions itself.
    for owner in (os, os.environ, getattr(os, "environb", None)):
        checks.append((owner, "putenv", lambda name, value: variables.get(os.fsdecode(name)) == os.fsdecode(value)))
        checks.append((owner, "unsetenv", lambda name: os.fsdecode(name) not in variables))
    return [_watch(*check) for check in checks if hasattr(check[0], check[1])]


def _is_asked_by_python() -> bool:
    """`logging` and `tempfile` ask for the process's number. A game could tell by it that it has run here before."""
    file = sys._getframe(3).f_code.co_filename
    return file.startswith((_FOLDER, "<frozen ")) or is_standard_file(file)


def _watch(owner: Any, name: str, changes_nothing: Callable[..., bool]) -> StandIn:
    def watched(real: Any, *args: Any) -> Any:
        result = real(*args)
        if not changes_nothing(*args):
            TRIPPED.append(name)
        return result

    standin = StandIn(owner if hasattr(owner, "__name__") else os, name, watched)
    setattr(owner, name, standin)
    return standin

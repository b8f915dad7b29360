"""What a worker knows of game objects: whether a result is the next game, and how to make a blank one."""

from __future__ import annotations

import collections
import sys
from types import MappingProxyType, SimpleNamespace
from typing import Any

CONSTRUCT = "<construct>"
SCALARS = (type(None), bool, int, float, str, bytes)
MAPS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter, MappingProxyType)
COLLECTIONS = (list, set, frozenset, collections.deque)


def is_next_game(result: Any, game: Any) -> bool:
    """A plain container may as well be a report of what the call did, so it must also look like the game."""
    kind = type(game)
    if kind in MAPS:
        return type(result) in MAPS and _has_most(result, game)
    if kind in SCALARS or not isinstance(result, kind):
        return False
    if kind is tuple:
        alike = [_is_alike(*pair) for pair in zip(result, game)]
        return not alike or 2 * sum(alike) > len(alike)
    if kind is SimpleNamespace:
        return _has_most(vars(result), vars(game))
    return kind not in COLLECTIONS or _has_most(result, game)


def construct(game: Any, tree: str) -> Any:
    kind = type(game)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    # A class from a script that was run, not imported, has no file to go by.
    if kind.__module__ == "builtins" or (file and not file.startswith(tree)):
        raise TypeError(f"the game is a {kind.__name__}, which is not a class that the game defines")
    return kind()


def _has_most(result: Any, game: Any) -> bool:
    return 2 * sum(part in result for part in game) > len(game)


def _is_alike(one: object, other: object) -> bool:
    kinds = {type(one), type(other)}
    return len(kinds) == 1 or type(None) in kinds or kinds == {int, float}

# mypy: ignore-errors
# ruff: noqa: F821
"""Whether what a call returned is the next game. The rule is that of the Python 3 worker."""

import collections

SCALARS = (type(None), bool, int, long, float, str, unicode)
MAPS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)
COLLECTIONS = (list, set, frozenset, collections.deque)
ALIKE = {long: int, float: int, unicode: str}


def is_next(result, game):
    """A plain container may as well be a report of what the call did, so it must also look like the game."""
    kind = getattr(game, "__class__", type(game))  # All instances of old-style classes have one type.
    if kind in MAPS:
        return type(result) in MAPS and _has_most(result, game)
    if kind in SCALARS or not isinstance(result, kind):
        return False
    if kind is tuple:
        alike = [_is_alike(*pair) for pair in zip(result, game)]  # noqa: B905
        return not alike or 2 * sum(alike) > len(alike)
    return kind not in COLLECTIONS or _has_most(result, game)


def _has_most(result, game):
    return 2 * sum(part in result for part in game) > len(game)


def _is_alike(*pair):
    kinds = {ALIKE.get(type(item), type(item)) for item in pair}
    return len(kinds) == 1 or type(None) in kinds

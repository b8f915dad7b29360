"""Pairs each field that only the old build has with the new field that holds its values."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from migrator.analysis.layout import Columns
from migrator.analysis.paths import (
    ANY_INDEX,
    ANY_KEY,
    BALANCES,
    OBSERVED_SOURCES,
    Path,
    Pattern,
    Tree,
    find_matches,
    get_value,
)
from migrator.analysis.renames.samples import Sample
from migrator.analysis.states import Games
from migrator.analysis.values import MISSING, is_empty, is_equal

WILDCARDS = (ANY_KEY, ANY_INDEX)


def infer_field_moves(samples: Sequence[Sample], new_games: Games) -> dict[Pattern, Pattern]:
    """Return the new pattern of each moved field. The old states of the `samples` have the ID renames applied.

    Fresh runs are asked first, so that a migration which crosses two fields does not explain itself.
    """
    layout = new_games.layout
    old = Games(layout, [tree for each in samples for tree in (each.control, each.played, each.old_initial) if tree])
    migrated = Games(layout, [each.migrated for each in samples if each.migrated])
    removed = [
        pattern for pattern in old.columns if _is_absent(pattern, old.columns, new_games.columns, migrated.columns)
    ]
    if not removed:
        return {}
    new_columns = migrated.columns | new_games.columns
    added = [
        pattern
        for pattern in new_columns
        if _is_absent(pattern, new_columns, old.columns, old.columns)
        and (pattern in new_games.columns or pattern[:-1] not in new_games.columns)
    ]
    moves: dict[Pattern, Pattern] = {}
    for old_side, new_side in (("played", "fresh"), ("control", "migrated")):
        paired = [each for each in samples if getattr(each, old_side) and getattr(each, new_side)]
        _pair_unique(
            moves,
            _group(removed, lambda pattern: _fingerprint(pattern, paired, old_side, "old_initial")),  # noqa: B023
            _group(added, lambda pattern: _fingerprint(pattern, paired, new_side, "new_initial")),  # noqa: B023
        )
    _pair_unique(moves, _group(removed, _get_name), _group(added, _get_name))
    return moves


def move_path(path: Path, source: Pattern, target: Pattern) -> Path:
    """Return the path at `target` that has the same IDs and indexes as `path` has at `source`."""
    keys = iter([key for key, part in zip(path, source, strict=False) if part in WILDCARDS])
    return (*(next(keys) if part in WILDCARDS else part for part in target), *path[len(source) :])


def _is_absent(pattern: Pattern, own: Columns, other: Columns, fallback: Columns) -> bool:
    """Return True if the other build lacks the field `pattern`, or has a record where this one has a scalar.

    `fallback` decides if no game in `other` has the record that would hold the field.
    """
    if len(pattern) < 2 or not any((pattern[0],) in columns for columns in (other, fallback)):
        return False
    holder = next((pattern[: end + 1] for end in range(len(pattern) - 1, 0, -1) if pattern[end] in WILDCARDS), ())
    columns = other if holder in other else fallback
    if pattern in columns:
        if pattern[-1] is not ANY_KEY:
            return False
        is_record = [all(type(value) is dict for value in each[pattern]) for each in (own, columns)]
        is_scalar = [not any(isinstance(value, dict | list) for value in each[pattern]) for each in (own, columns)]
        return is_scalar[0] and is_record[1]
    return pattern[-1] not in WILDCARDS


def _fingerprint(pattern: Pattern, samples: Sequence[Sample], side: str, initial_side: str) -> object:
    """Return a key that is equal for fields with equal values in every sample. None if those are all initial values."""
    entries, has_progress = [], False
    for number, sample in enumerate(samples):
        initial: Tree | None = getattr(sample, initial_side)
        for path, value in find_matches(getattr(sample, side), pattern):
            if pattern[0] == BALANCES and value == 0:
                continue
            initial_value = get_value(initial, path) if initial else MISSING
            has_progress = has_progress or not (
                is_empty(value) if initial_value is MISSING else is_equal(value, initial_value)
            )
            keys = [key for key, part in zip(path, pattern, strict=True) if part in WILDCARDS]
            entries.append(repr((number, keys, _canonicalize(value))))
    return (_get_source_kind(pattern), tuple(sorted(entries))) if has_progress else None


def _canonicalize(value: Any) -> Any:
    if isinstance(value, dict):
        return sorted((repr(key), _canonicalize(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_canonicalize, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _get_source_kind(pattern: Pattern) -> str:
    """An observed value may move between the sections of `observe`, and any other stays in its source."""
    return "observed" if pattern[0] in OBSERVED_SOURCES else pattern[0]


def _get_name(pattern: Pattern) -> object:
    if pattern[-1] in WILDCARDS or pattern[0] in OBSERVED_SOURCES:
        return None
    return pattern[0], pattern[-1], tuple(part for part in pattern if part in WILDCARDS)


def _group(patterns: Iterable[Pattern], get_key: Callable[[Pattern], object]) -> dict[object, list[Pattern]]:
    groups: dict[object, list[Pattern]] = {}
    for pattern in patterns:
        if (key := get_key(pattern)) is not None:
            groups.setdefault(key, []).append(pattern)
    return groups


def _pair_unique(
    moves: dict[Pattern, Pattern], old_groups: dict[object, list[Pattern]], new_groups: dict[object, list[Pattern]]
) -> None:
    """Add to `moves` each pair that is alone under its key. A field inside or around a moved one is not paired."""
    sources, targets = _Overlaps(moves), _Overlaps(moves.values())
    for key, old_patterns in sorted(old_groups.items(), key=lambda item: len(item[1][0])):
        olds = [each for each in old_patterns if each not in sources]
        news = [each for each in new_groups.get(key, ()) if each not in targets]
        if len(olds) == len(news) == 1 and _list_wildcards(olds[0]) == _list_wildcards(news[0]):
            moves[olds[0]] = news[0]
            sources.add(olds[0])
            targets.add(news[0])


def _list_wildcards(pattern: Pattern) -> list[Any]:
    return [part for part in pattern if part in WILDCARDS]


class _Overlaps:
    """Contains each pattern that is, holds or lies inside one of the added patterns."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._patterns: set[Pattern] = set()
        self._ancestors: set[Pattern] = set()
        for pattern in patterns:
            self.add(pattern)

    def add(self, pattern: Pattern) -> None:
        self._patterns.add(pattern)
        self._ancestors.update(pattern[:end] for end in range(len(pattern)))

    def __contains__(self, pattern: Pattern) -> bool:
        return pattern in self._ancestors or any(pattern[: end + 1] in self._patterns for end in range(len(pattern)))

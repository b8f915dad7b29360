"""Tells the fields of saved data from the keys of its maps."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from migrator.analysis.messages import format_id
from migrator.model.observation import Observation
from migrator.model.results import BuildMetadata

Path = tuple[str, ...]

ANY_KEY, ANY_ITEM = "\0key", "\0item"
GENERATED = re.compile(r"[-+\d.,:;/ TZ_]*\d[-+\d.,:;/ TZ_]*|[a-zA-Z]+[-_:#]\d+|(?=.*\d)[\da-fA-F-]{8,}")
"""Numbers, dates, coordinates, serial numbers and UUIDs."""


def spelt(path: Path) -> str:
    steps = ({ANY_KEY: ".*", ANY_ITEM: "[]"}.get(step, f".{step}") for step in path)
    return "".join(steps).removeprefix(".") or "(the whole save)"


def known_ids(builds: Iterable[BuildMetadata], observations: Iterable[Observation | None]) -> set[str]:
    listings: list[Iterable[Any]] = [ids for facts in builds if facts.catalog for ids in facts.catalog.sets.values()]
    listings += [ids for seen in set(observations) if seen for ids in seen.view.ids.values()]
    return {format_id(name) for ids in listings for name in ids}


def find_maps(builds: Sequence[Sequence[Any]], ids: Collection[str], path: Path = ()) -> set[Path]:
    """The places that hold a map. `builds` has the values that each build's saves hold at `path`."""
    objects = [[value for value in values if isinstance(value, dict)] for values in builds]
    below: dict[str, list[list[Any]]] = {}
    is_map = _is_map(objects, ids, is_top=not path)
    for number, values in enumerate(builds):
        for value in values:
            for step, _, item in _members(value, is_map):
                if isinstance(item, dict | list):
                    below.setdefault(step, [[] for _ in builds])[number].append(item)
    return ({path} if is_map else set()).union(*(find_maps(each, ids, (*path, step)) for step, each in below.items()))


def slots(value: Any, maps: Collection[Path], path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Every value below this one, as its path, what holds it, and its key or index there."""
    for step, key, item in _members(value, path in maps):
        yield (*path, step), value, key
        yield from slots(item, maps, (*path, step))


def kind_of(value: Any) -> type:
    return float if type(value) is int else type(value)


def _members(value: Any, is_map: bool) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(value, dict):
        yield from ((ANY_KEY if is_map else key, key, item) for key, item in value.items())
    elif isinstance(value, list):
        yield from ((ANY_ITEM, index, item) for index, item in enumerate(value))


def _is_map(builds: list[list[dict[str, Any]]], ids: Collection[str], is_top: bool) -> bool:
    keys = {key for objects in builds for each in objects for key in each}
    named = sum(key in ids or bool(GENERATED.fullmatch(key)) for key in keys)
    if is_top or named == len(keys):
        return 0 < named == len(keys)
    kinds = {kind_of(item) for objects in builds for each in objects for item in each.values() if item is not None}
    # Records of one build have some field in common. Maps need not.
    share_nothing = any(any(objects) and not set(objects[0]).intersection(*objects) for objects in builds)
    return len(kinds) <= 1 and (2 * named > len(keys) or share_nothing)

"""Chooses the tables that a snapshot keeps. A game has thousands, and few of them could be the catalog of its saves."""

from collections.abc import Iterable, Iterator
from typing import Any

from migrator.analysis.normalize import decode_files
from migrator.analysis.tables import Tables
from migrator.model import wire
from migrator.model.observation import Encoded
from migrator.model.results import BuildMetadata, CapturedState


def needed_tables(metadata: BuildMetadata, games: Iterable[CapturedState]) -> tuple[Encoded | None, Encoded | None]:
    """Of those at the start and those after a load: each that lists a name in these games, or is named like a field."""
    at_start, loaded = (
        {where: names for where, names in each.decode().items() if names} if each else {}
        for each in (metadata.tables, metadata.loaded_tables)
    )
    # The analysis reads a table as it was at the start, if it was there.
    loaded = {where: names for where, names in loaded.items() if where not in at_start}
    held, unfilled = _contents(games) if at_start or loaded else (set(), set())
    tables = Tables(metadata)
    alike = {tables.find_covering_table(field, set()) for field in unfilled}
    first, second = (
        {where: names for where, names in sorted(each.items()) if where in alike or not held.isdisjoint(names)}
        for each in (at_start, loaded)
    )
    return _encoded(first), _encoded(second)


def _contents(games: Iterable[CapturedState]) -> tuple[set[str], set[str]]:
    """Every text, and the fields that hold no name in some game. Only those find their table by its name."""
    held, unfilled = set[str](), set[str]()
    waiting = list(_trees(games))
    while waiting:
        field, value = waiting.pop()
        if isinstance(value, str):
            held.add(value)
        elif isinstance(value, dict):
            held.update(key for key in value if isinstance(key, str))
            waiting += value.items()
        elif isinstance(value, list | frozenset):
            waiting += ((None, item) for item in value)
        if isinstance(field, str) and _is_unfilled(value):
            unfilled.add(field)
    return held, unfilled


def _trees(games: Iterable[CapturedState]) -> Iterator[tuple[Any, Any]]:
    """A file that holds no record stands in the game's data as a field."""
    distinct = {(each.game, each.decoded, each.save and each.save.id): each for each in games}
    for found in distinct.values():
        for path, data in decode_files(found).items():
            yield path.rpartition("/")[2].partition(".")[0], data
        if found.game:
            yield "game", wire.decode(found.game.text, enums_by_name=True)


def _is_unfilled(value: Any) -> bool:
    if isinstance(value, dict):
        return not any(value.values())
    return value is None or (isinstance(value, list | frozenset) and not value)


def _encoded(tables: dict[str, list[str]]) -> Encoded | None:
    return Encoded.of(wire.encode(tables)) if tables else None

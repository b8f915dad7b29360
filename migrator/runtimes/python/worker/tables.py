"""Finds the collections of names that a game's code holds."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

from .encoding import identity
from .reading import Namespace, Reader, is_a, member_names, names_in_class

TABLES = "<tables>"
GAME = "<game>"
LEVELS = 5
LONGEST_NAME = 80
NAMING_FIELDS = ("id", "name", "slug", "key")
MOST_VISITS, VISITS_PER_CONTAINER = 400_000, 10
"""These bound the time that a game with a very large world takes."""


def tables(game: Any, reader: Reader, limit: int) -> dict[str, list[str]]:
    roots = [(name, Namespace(reader.names(module))) for name, module in reader.modules().items()]
    if not is_a(game, ModuleType):
        roots.append((GAME, game))
    found: dict[str, list[str]] = {}
    for where, candidates in Search(reader).run(roots):
        names = list(dict.fromkeys(name for name in candidates if len(name) <= LONGEST_NAME))
        # Half a table would read as names that were retired.
        if 0 < len(names) <= limit and where not in found:
            found[where] = names
            limit -= len(names)
    return dict(sorted(found.items()))


class Search:
    def __init__(self, reader: Reader) -> None:
        self._read = reader.read

    def run(self, level: list[tuple[str, Any]]) -> Iterator[tuple[str, list[str]]]:
        """A collection that several paths reach goes by the first: the shortest, in the module that defines it."""
        met: dict[int, Any] = {}
        visits = MOST_VISITS
        for depth in range(LEVELS + 1):
            deeper: list[tuple[str, Any]] = []
            for where, value in level:
                if visits <= 0:
                    return
                if identity(value) in met:
                    continue
                met[identity(value)] = value
                if is_a(value, type):
                    yield from _enum_tables(where, value)
                    continue
                holds, found = self._read(value)
                if not holds or len(found[1]) > visits:
                    continue
                visits -= len(found[1]) + VISITS_PER_CONTAINER
                shape, items = found
                pairs = list(enumerate(items) if shape in ("list", "set") else items)
                inner = [(key, item, self._contents(item)) for key, item in pairs]
                yield from self._tables(where, shape, inner, type(value) is Namespace)
                if depth < LEVELS:
                    deeper += self._steps(where, shape, inner)
            level = deeper

    def _contents(self, value: Any) -> Any:
        holds, found = (False, None) if type(value) is str or is_a(value, ModuleType) else self._read(value)
        return found if holds else None

    def _tables(self, where: str, shape: str, inner: list[Any], is_class: bool) -> Iterator[tuple[str, list[str]]]:
        ordered: Any = sorted if shape == "set" else list
        values = [item for _, item, _ in inner]
        if shape == "dict" or is_class:
            keys = _names(key for key, _, _ in inner)
            if not is_class:
                yield where, keys
            # Constants that spell out names are an enum in all but type.
            if all(key[:1].isupper() for key in keys) and keys and _all_names(values):
                yield where if is_class else f"{where}.*", _all_names(values)
        elif shape != "object":
            yield where, ordered(_all_names(values))
        if shape == "object":
            return
        contents = [found for _, _, found in inner if found]
        if shape == "dict":
            lists = [(kind, _all_names(items)) for kind, items in contents if kind in ("list", "set")]
            yield f"{where}.*", [name for kind, names in lists for name in (sorted(names) if kind == "set" else names)]
        records = [fields for fields in map(_naming_fields, contents) if fields]
        for field in NAMING_FIELDS:
            yield f"{where}.*.{field}", ordered(fields[field] for fields in records if field in fields)

    def _steps(self, where: str, shape: str, inner: list[Any]) -> Iterator[tuple[str, Any]]:
        steps = []
        for key, item, found in inner:
            if (found and found[1]) or is_a(item, type):
                # A record's name outlasts its place in a list.
                fields = _naming_fields(found) if found and shape in ("list", "set") else {}
                step = next((fields[field] for field in NAMING_FIELDS if field in fields), None) or _name(key)
                if step is None and type(key) is int and shape != "set" and key.bit_length() <= 64:
                    step = str(key)
                if step is not None and len(step) <= LONGEST_NAME:
                    steps.append((f"{where}.{step}", item))
        return iter(sorted(steps, key=lambda step: step[0]) if shape == "set" else steps)


def _enum_tables(where: str, kind: type) -> Iterator[tuple[str, list[str]]]:
    if issubclass(kind, enum.Enum):
        members = list(names_in_class(kind).get("_member_map_", {}).values())
        names = _names(member_names(member)[0] for member in members)
        yield where, _names(members)
        if names != _names(members):
            yield f"{where}.*.name", names


def _naming_fields(contents: Any) -> dict[str, str]:
    shape, items = contents
    if shape in ("list", "set"):
        return {}
    named = ((key, _name(value)) for key, value in items if type(key) is str and key in NAMING_FIELDS)
    return {key: name for key, name in named if name is not None}


def _name(value: Any) -> str | None:
    if is_a(value, enum.Enum):
        name, value = member_names(value)
        value = value if is_a(value, str) else name
    return str.__str__(value) if is_a(value, str) else None


def _names(values: Iterable[Any]) -> list[str]:
    return [name for name in map(_name, values) if name is not None]


def _all_names(values: Iterable[Any]) -> list[str]:
    """Empty unless each is a name or None."""
    names = []
    for value in values:
        name = _name(value)
        if name is not None:
            names.append(name)
        elif value is not None:
            return []
    return names

"""Infers a JSON Schema from real saves, and compares two that were inferred."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

from genson import SchemaBuilder  # type: ignore[import-untyped]
from msgspec import Struct

from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.layout import ANY_ITEM, ANY_KEY, Path, find_maps, spelt

Schema = dict[str, Any]
DIALECT = "https://json-schema.org/draft/2020-12/schema"


class Change(Struct, frozen=True):
    kind: Literal["added", "removed", "retyped"]
    field: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    certain: bool
    """False where other play could explain it: a field that only some saves have, or one that has several types."""


def infer(samples: Iterable[Any], maps: Collection[Path]) -> Schema:
    builder = SchemaBuilder(DIALECT)
    for sample in samples:
        builder.add_object(_folded(sample, maps, ()))
    return _unfolded(builder.to_schema())


def changes(before: Mapping[str, Document], after: Mapping[str, Document], ids: Collection[str]) -> list[Change]:
    """Each build's saves by scenario. One that only one build plays would pass for a change of format."""
    shared = [scenario for scenario in before if scenario in after]
    old, new = ([saves[scenario].data for scenario in shared or saves] for saves in (before, after))
    maps = find_maps([old, new], ids)
    return list(_compare(infer(old, maps), infer(new, maps), ()))


def _folded(value: Any, maps: Collection[Path], path: Path) -> Any:
    """genson would take each key of a map for a field, so it is shown one field that lists the values."""
    if isinstance(value, list):
        return [_folded(item, maps, (*path, ANY_ITEM)) for item in value]
    if not isinstance(value, dict):
        # That the scenarios' sums were whole says nothing of a player's.
        return 0.5 if type(value) is int else value
    if path in maps:
        return {ANY_KEY: [_folded(item, maps, (*path, ANY_KEY)) for item in value.values()]}
    return {key: _folded(item, maps, (*path, key)) for key, item in value.items()}


def _unfolded(schema: Schema) -> Schema:
    # What no save has filled in yet may come to hold anything.
    if schema.get("type") == "null":
        return {}
    fields = schema.get("properties", {})
    if ANY_KEY in fields:
        rest = {key: value for key, value in schema.items() if key not in ("properties", "required")}
        return rest | {"additionalProperties": _unfolded(fields[ANY_KEY].get("items", {}))}
    parts = {name: _unfolded(field) for name, field in fields.items()}
    schema = schema | ({"properties": parts} if fields else {})
    schema |= {"items": _unfolded(schema["items"])} if "items" in schema else {}
    choices = [each if each.get("type") == "null" else _unfolded(each) for each in schema.get("anyOf", ())]
    return schema | ({"anyOf": choices} if choices else {})


def _by_type(schema: Schema) -> dict[str, Schema]:
    """Null says only that nothing is there yet."""
    found = {}
    for choice in schema.get("anyOf", [schema]):
        names = choice.get("type", [])
        for name in [names] if isinstance(names, str) else names:
            found[name] = choice
    return {name: choice for name, choice in sorted(found.items()) if name != "null"}


def _compare(old: Schema, new: Schema, path: Path) -> Iterator[Change]:
    before, after = _by_type(old), _by_type(new)
    if before and after and before.keys() != after.keys():
        yield Change("retyped", spelt(path), tuple(before), tuple(after), before.keys().isdisjoint(after))
    for name, keyword, step in (("array", "items", ANY_ITEM), ("object", "additionalProperties", ANY_KEY)):
        if name in before and name in after:
            yield from _compare(before[name].get(keyword, {}), after[name].get(keyword, {}), (*path, step))
    if "object" in before and "object" in after:
        yield from _compare_fields(before["object"], after["object"], path)


def _compare_fields(old: Schema, new: Schema, path: Path) -> Iterator[Change]:
    had, has = old.get("properties", {}), new.get("properties", {})
    for name in had | has:
        field = spelt((*path, name))
        if name not in has:
            yield Change(
                "removed", field, tuple(_by_type(had[name])), (), bool(has) and name in old.get("required", ())
            )
        elif name not in had:
            yield Change("added", field, (), tuple(_by_type(has[name])), bool(had) and name in new.get("required", ()))
        else:
            yield from _compare(had[name], has[name], (*path, name))

"""A save as one piece of plain JSON data."""

import json
from collections.abc import Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any, NamedTuple

from migrator.analysis.messages import format_id
from migrator.model import wire
from migrator.model.save import Save


class Document(NamedTuple):
    data: Any
    """The one JSON file, an object that holds each of several by its name, or what `decode` returned."""
    files: dict[str, str]
    """The path in the save of each of those names. Empty for decoded data."""

    @property
    def parts(self) -> list[Any]:
        return list(self.data.values()) if len(self.files) > 1 else [self.data]


def from_files(save: Save, patterns: Sequence[str] = ()) -> Document | None:
    found = {
        path: data
        for path, content in sorted(save.files.items())
        if (not patterns or any(fnmatchcase(path, each) or fnmatchcase(_name(path), each) for each in patterns))
        and (data := _parsed(content)) is not None
    }
    names = [_name(path) for path in found]
    files = dict(zip(names if len(set(names)) == len(names) else found, found, strict=True))
    if len(files) > 1:
        return Document({name: found[path] for name, path in files.items()}, files)
    return Document(next(iter(found.values())), files) if files else None


def from_decoded(value: Any) -> Document:
    return Document(_plain(value), {})


def _name(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.removesuffix(".txt") if path.startswith("storage/") else name


def _parsed(content: bytes) -> Any:
    try:
        data = json.loads(content)
    except ValueError, RecursionError:
        return None
    return data if isinstance(data, dict | list) else None


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {format_id(key): _plain(item) for key, item in value.items() if item is not wire.UNDEFINED}
        case list() | tuple():
            return list(map(_plain, value))
        case frozenset():
            return list(map(_plain, sorted(value, key=repr)))
        case Decimal() | Fraction():
            return float(value)
        case bytes():
            return value.hex()
    return None if value is wire.UNDEFINED else value

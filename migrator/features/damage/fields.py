"""Finds the fields of a save without running anything: JSON or `key = value` lines, however they are wrapped."""

import copy
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from migrator.decoding import json_text
from migrator.decoding.data import MISFITS, Budget, PastLimit, Write, as_bytes, as_text, members
from migrator.decoding.wrappers import Frame, Layer, layers

GONE: Any = object()
"""Written to a field, it takes the field away."""

DEEPEST = 3
LINE = re.compile(rb"^[ \t]*([A-Za-z_\x80-\xff][\w\x80-\xff.-]*)[ \t]*[=:][ \t]*(\S[^\r\n]*)\r?\n?", re.MULTILINE)
DIGEST = re.compile(rb"[.:|\s]*(?:[0-9a-fA-F]{8,}|[A-Za-z0-9+/_-]{20,}={0,2})[.:|\s]*")
SIGNATURE = "signature"


@dataclass(frozen=True)
class Field:
    path: tuple[str, ...]
    value: Any
    write: Write
    """The whole content, with this value in the field."""

    @property
    def name(self) -> str:
        return ".".join(self.path)


def fields_of(content: bytes) -> list[Field]:
    """The outermost come first. There are none in a format that only the game can read."""
    return sorted(_read(content, (), bytes), key=lambda field: len(field.path))


def _read(content: bytes, path: tuple[str, ...], wrap: Write) -> list[Field]:
    with suppress(PastLimit):
        for reader in (_json, _lines):
            for layer in layers(Layer(content, wrap), Budget()):
                with suppress(*MISFITS):
                    if fields := list(reader(layer, path)):
                        return fields
    return []


def _json(layer: Layer, path: tuple[str, ...]) -> Iterator[Field]:
    body = json_text.found_in(layer)
    data, write = json_text.read(body.content, Budget())
    yield from _members(data, (), path, lambda changed: body.wrap(write(changed)))
    yield from _digests(body, path)


def _members(data: Any, keys: tuple[str | int, ...], path: tuple[str, ...], dump: Write) -> Iterator[Field]:
    for key, value in members(_inside(data, keys)):
        write, name = partial(_write_member, data, (*keys, key), dump), (*path, *map(str, (*keys, key)))
        yield Field(name, value, write)
        if isinstance(value, dict) and len(keys) + 1 < DEEPEST:
            yield from _members(data, (*keys, key), path, dump)
        elif isinstance(value, str) and len(value) > 8:
            yield from _read(as_bytes(value), name, partial(_as_text, write))


def _as_text(write: Write, content: bytes) -> bytes:
    return write(as_text(content))


def _write_member(data: Any, keys: tuple[str | int, ...], dump: Write, value: Any) -> bytes:
    changed = copy.deepcopy(data)
    if value is GONE:
        del _inside(changed, keys[:-1])[keys[-1]]
    else:
        _inside(changed, keys[:-1])[keys[-1]] = value
    return dump(changed)


def _inside(value: Any, keys: tuple[str | int, ...]) -> Any:
    for key in keys:
        value = value[key]
    return value


def _digests(layer: Layer, path: tuple[str, ...]) -> Iterator[Field]:
    """A digest that stands before or after the data. It can only be taken away."""
    for frame in reversed(layer.frames):
        if DIGEST.fullmatch(frame.before) or DIGEST.fullmatch(frame.after):
            yield Field((*path, SIGNATURE), None, partial(_unsigned, frame))


def _unsigned(frame: Frame, gone: Any) -> bytes:
    return frame.without()


def _lines(layer: Layer, path: tuple[str, ...]) -> Iterator[Field]:
    """Unlike the decoder, which must account for a whole file, it takes whichever lines it can read."""
    content, wrap = layer.content, layer.wrap

    def write(line: re.Match[bytes], value: Any) -> bytes:
        if value is GONE:
            return wrap(content[: line.start()] + content[line.end() :])
        text = json.dumps(value) if line[2].startswith(b'"') else str(value)
        return wrap(content[: line.start(2)] + text.encode() + content[line.end(2) :])

    # Binary data may look like lines here and there, and so may a sentence in a field.
    lines = list(LINE.finditer(content)) if b"\n" in content and b"\0" not in content else []
    for line in lines:
        try:
            value = json.loads(line[2])
        except ValueError:
            value = line[2].decode()
        yield Field((*path, line[1].decode()), value, partial(write, line))
    if lines:
        yield from _digests(layer, path)

"""Finds the format of some content, and of the strings inside it that hold more data."""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from importlib import import_module
from typing import Any

from migrator.decoding import json_text
from migrator.decoding.data import MISFITS, VALUE_BYTES, Budget, Decoded, as_bytes, as_text, members, origins, same
from migrator.decoding.wrappers import LONGEST_FRAME, Layer, layers

Format = Callable[[bytes, Budget], Decoded]
Plan = Decoded | dict[Any, Any]
"""A string's own decoding, or the plans of those members of a container that have one."""

MANY_NAMES = 2000
MARKS = {
    "renpy": re.compile(rb"(?s)PK\x03\x04.{26}(screenshot\.|extra_info)|\x80.{2,14}renpy\.persistent.{1,3}Persistent"),
    "archives": re.compile(rb"PK\x03\x04"),
    "databases": re.compile(rb"SQLite format 3\0"),
    "lua_source": re.compile(rb"\s*(\{|--|(return|local|do)\b)|(?s:.{0,1000}?)\w\s*=\s*\{"),
    "python_literals": re.compile(rb"\s*(\w+\s*=\s*)?[{[]"),
    "pickles": re.compile(rb"(?s)(\x80[\2-\5]|[]()}cFGIJKLMNSTUVX]).*\.\Z"),
}
"""These modules are slow to import, so they wait for content that starts like theirs."""
ENCODED = re.compile(
    r"""(?x) \s*[{[] | %[57]B | e30= | W10= | ey[AJ] | W[yz] | N[4o][A-Z]  # JSON, also in base64 or lz-string
    | x[\x01\x9c\xda] | \x1f\x8b | [\u1b60-\u1bff\u3680-\u37bf]  # zlib, gzip, lz-string's wide forms
    | (?=\S{16}|\S*\{) (?: e[AFJN] | ew[o0] | H4sI | gA[I-X] | JT[dV]  # other well-known starts in base64
        | \S{0,80}? (?: \{" | \b(?:eyJ|H4sI|N4I) )  # after a tag
        | (?![0-9a-fA-F]*$) [\w.:|+/-]{48} )  # any long code but a digest
    """
)
"""Spares the names and sentences of a save a try of every wrapper."""


def decode(
    content: bytes, budget: Budget, depth: int = 0, first: tuple[Format, ...] = (), in_string: bool = False
) -> Decoded | None:
    """None if only the game can read it. Raises `PastLimit`."""
    for layer, read in _readings(content, budget, first, in_string):
        if sum(len(frame.before) + len(frame.after) for frame in layer.frames) > LONGEST_FRAME:
            continue
        try:
            found = read(layer.content, budget)
        except MISFITS:
            continue
        # Garbage, once unwrapped, is now and then a number.
        if isinstance(found.data, dict | list) or layer.content is content or len(layer.content) > 16:
            return _opened_in(layer, found, budget, depth)
    return None


def _readings(
    content: bytes, budget: Budget, first: tuple[Format, ...], in_string: bool
) -> Iterator[tuple[Layer, Format]]:
    """The surest come first."""
    seen = []
    for layer in layers(Layer(content), budget):
        seen.append(layer)
        for read in (*first, json_text.read, json_text.read_lines):
            yield layer, read
        for name, mark in MARKS.items():
            if mark.match(layer.content):
                yield layer, import_module(f"migrator.decoding.{name}").read
        # A sentence with a colon in it is no setting.
        if not in_string and (b"=" in layer.content or b":" in layer.content):
            yield layer, import_module("migrator.decoding.key_values").read
    for layer in reversed(seen):
        try:
            yield json_text.found_in(layer), json_text.read
        except MISFITS:
            continue


def _opened_in(layer: Layer, found: Decoded, budget: Budget, depth: int) -> Decoded:
    raw = [found.data]
    data, plan = _opened(raw, budget, depth)
    return Decoded(data[0], lambda new: layer.wrap(found.write(_closed(new, data[0], raw[0], plan.get(0)))))


def _opened(raw: Any, budget: Budget, depth: int) -> tuple[Any, dict[Any, Plan]]:
    """The container, with what its strings hold in their place."""
    budget.spend(VALUE_BYTES * len(raw), depth)
    if _is_plain(raw.values() if type(raw) is dict else raw):
        _share_names(raw)
        return raw, {}
    plans: dict[Any, Plan] = {}
    data = raw
    for key, item in members(raw):
        kind = type(item)
        plan: Plan | None
        if kind is dict or kind is list:
            item, plan = _opened(item, budget, depth + 1)
        elif kind is bytes or (kind is str and ENCODED.match(item)):
            plan = decode(item if kind is bytes else as_bytes(item), budget, depth + 1, in_string=kind is str)
            if not plan or not isinstance(item := plan.data, dict | list):
                continue
        else:
            continue
        if plan:
            data = data if plans else raw.copy()
            data[key], plans[key] = item, plan
    return data, plans


def _is_plain(items: Collection[Any]) -> bool:
    """For a long list of numbers or of names, which is then not gone through."""
    if len(items) < 16 or (kinds := set(map(type, items))) & {dict, list, bytes}:
        return False
    return str not in kinds or (kinds == {str} and not any(map(ENCODED.match, items)))


def _share_names(raw: Any) -> None:
    """The same IDs stand in many saves, and a copy in each would fill the memory."""
    if len(raw) < MANY_NAMES or set(map(type, raw)) != {str}:
        return
    if type(raw) is list:
        raw[:] = map(sys.intern, raw)
    elif type(raw) is dict:
        shared = dict(zip(map(sys.intern, raw), raw.values(), strict=True))
        raw.clear()
        raw.update(shared)


def _closed(new: Any, old: Any, raw: Any, plan: Plan | None) -> Any:
    if not plan or not isinstance(new, dict | list):
        return new
    if same(new, old):
        return raw
    if isinstance(plan, Decoded):
        return plan.write(new) if isinstance(raw, bytes) else as_text(plan.write(new))
    if isinstance(new, dict) != isinstance(old, dict):
        return new
    closed = new.copy()
    for key, origin in origins(old, new).items():
        closed[key] = _closed(new[key], old[origin], raw[origin], plan.get(origin))
    return closed

"""Turns a game's values into the wire encoding, and back."""

from __future__ import annotations

import datetime
import enum
import json
import numbers
import os
import sys
from collections.abc import Iterable, Mapping, Set
from types import FunctionType, MethodType, ModuleType
from typing import Any

PLAIN = {str, int, bool, type(None)}
TEXT = {str}
identity = object.__hash__
"""As good as `id`, each call of which is an audit event, and so a call of the guard."""


class BadShape(Exception):
    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[object] = []

    def __str__(self) -> str:
        return f"{self.problem}, at {'.'.join(map(str, self.path[::-1][:8]))}"


class Member(int):
    """A member of an enum of whole numbers, from another build. Left alone, it goes back under its name."""

    name: str

    def __deepcopy__(self, memo: object) -> Member:
        return self

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        """No save may refer to the worker."""
        return int, (int(self),)


class Encoder:
    def __init__(self, max_depth: int) -> None:
        self._max_depth = max_depth
        self._open: list[int] = []

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in PLAIN:
            return value
        if kind is float:
            return value if value - value == 0 else tag("float", json.dumps(value))
        if identity(value) in self._open:
            raise BadShape("it contains itself")
        if len(self._open) >= self._max_depth:
            raise BadShape(f"it is nested past the limit of {self._max_depth} levels")
        self._open.append(identity(value))
        try:
            if kind is list:
                return self._sequence(value)
            return self._mapping(value) if kind is dict else self._other(value)
        finally:
            self._open.pop()

    def _child(self, key: object, value: Any) -> Any:
        try:
            return self.encode(value)
        except BadShape as error:
            error.path.append(key)
            raise

    def _sequence(self, items: list[Any]) -> list[Any]:
        if set(map(type, items)) <= PLAIN:
            return items
        return [self._child(index, item) for index, item in enumerate(items)]

    def _mapping(self, items: dict[Any, Any]) -> Any:
        if set(map(type, items)) <= TEXT and "$" not in items:
            if set(map(type, items.values())) <= PLAIN:
                return items
            return {key: self._child(key, item) for key, item in items.items()}
        return tag("map", [[self.encode(key), self._child(key, item)] for key, item in items.items()])

    def _other(self, value: Any) -> Any:
        if isinstance(value, Member) or _is_named_number(value):
            return tag("enum", [value.name, int(value)])
        if isinstance(value, enum.Enum):
            return self.encode(value.value if isinstance(value, (str, int)) else value.name or value.value)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, Mapping):
            return self._mapping(dict(value.items()))
        if isinstance(value, Set):
            members = self._sequence(list(value))
            # A view of a dict's keys has an order, and a catalog's order breaks ties.
            return members if hasattr(value, "mapping") or "keys" in type(value).__name__ else sorted_set(members)
        if isinstance(value, (bytes, bytearray, memoryview)):
            return tag("bytes", value.hex())
        if isinstance(value, numbers.Number):
            return self._number(value)
        if isinstance(value, (datetime.date, datetime.time)):
            return value.isoformat()
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, (type, FunctionType, MethodType, ModuleType)):
            return value.__name__
        if hasattr(type(value), "tolist"):
            return self.encode(value.tolist())
        fields = _fields(value)
        if isinstance(value, Iterable) and not _is_record(value):
            return self._sequence(list(value))
        return self._mapping(fields) if fields else repr(value)

    def _number(self, value: Any) -> Any:
        for module, name in (("decimal", "Decimal"), ("fractions", "Fraction")):
            if isinstance(value, getattr(sys.modules.get(module), name, ())):
                return tag(name.lower(), str(value))
        if isinstance(value, numbers.Integral):
            return int(value)
        return self.encode(float(value)) if isinstance(value, numbers.Real) else repr(value)


def _is_named_number(value: Any) -> bool:
    """A mix of flags has a name only from Python 3.11 on, so it is a number in all."""
    return isinstance(value, enum.Enum) and isinstance(value, int) and value.name in type(value).__members__


def _is_record(value: Any) -> bool:
    return any(hasattr(type(value), mark) for mark in ("__dataclass_fields__", "__attrs_attrs__", "__fields__"))


def _fields(value: Any) -> dict[str, Any]:
    """An object stands for its attributes, so renaming its class changes nothing."""
    fields = dict(getattr(value, "__dict__", {}))
    for cls in type(value).__mro__:
        for name in cls.__dict__.get("__slots__", ()):
            if not name.startswith("__") and hasattr(value, name):
                fields[name] = getattr(value, name)
    return fields


def sorted_set(members: list[Any]) -> dict[str, Any]:
    return tag("set", sorted(members, key=None if set(map(type, members)) <= TEXT else repr))


def tag(kind: str, value: Any) -> dict[str, Any]:
    return {"$": kind, "v": value}


def untag(node: dict[str, Any]) -> Any:
    if "$" not in node:
        return node
    kind, value = node["$"], node.get("v")
    if kind == "map":
        return {_hashable(key): item for key, item in value or ()}
    if kind == "set":
        return set(map(_hashable, value or ()))
    if kind == "enum":
        member = Member(node["v"][1])
        member.name = node["v"][0]
        return member
    import decimal
    import fractions

    makers: dict[str, Any] = {"int": int, "float": float, "bytes": bytes.fromhex, "undefined": lambda _: None}
    makers.update(decimal=decimal.Decimal, fraction=fractions.Fraction)
    return makers[kind](value)


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return frozenset(value) if isinstance(value, set) else value

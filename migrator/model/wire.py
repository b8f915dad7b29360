"""The encoding that all workers speak: JSON, with `{"$": type, "v": value}` for what JSON would lose."""

import json
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any


class Undefined:
    """JavaScript's `undefined`, which is not `null`."""

    def __repr__(self) -> str:
        return "undefined"


UNDEFINED = Undefined()


class Member(str):
    """A member of an enum of whole numbers. It stands for its name, which outlasts a change of its number."""

    number: int

    def __new__(cls, name: str, number: int) -> Member:
        member = super().__new__(cls, name)
        member.number = number
        return member


def decode(text: bytes, enums_by_name: bool = False) -> Any:
    return json.loads(text, object_hook=partial(_untag, enums_by_name) if b'"$"' in text else None)


def encode(value: Any) -> bytes:
    return json.dumps(tagged(value), separators=(",", ":")).encode()


def hashable(value: Any) -> Any:
    """The value in a form that can be an ID, a key or a member of a set."""
    if isinstance(value, list):
        return tuple(map(hashable, value))
    if isinstance(value, dict):
        return tuple(sorted(((key, hashable(item)) for key, item in value.items()), key=repr))
    return value


def _untag(enums_by_name: bool, node: dict[str, Any]) -> Any:
    if "$" not in node:
        return node
    value: Any = node.get("v")
    match node["$"]:
        case "map":
            return {hashable(key): item for key, item in value}
        case "set":
            return frozenset(map(hashable, value))
        case "int":
            return int(value)
        case "float":
            return float(value)
        case "decimal":
            return Decimal(value)
        case "fraction":
            return Fraction(value)
        case "bytes":
            return bytes.fromhex(value)
        case "enum":
            name, number = value
            return Member(name, int(number)) if enums_by_name else int(number)
        case "undefined":
            return UNDEFINED
    raise ValueError(f"unknown type tag {node['$']!r}")


def tagged(value: Any) -> Any:
    """A decoded value as strict JSON data again."""
    match value:
        case Member():
            return {"$": "enum", "v": [str(value), value.number]}
        case dict() if "$" not in value and all(type(key) is str for key in value):
            return {key: tagged(item) for key, item in value.items()}
        case dict():
            return {"$": "map", "v": [[tagged(key), tagged(item)] for key, item in value.items()]}
        case list() | tuple():
            return list(map(tagged, value))
        case frozenset():
            return {"$": "set", "v": sorted(map(tagged, value), key=repr)}
        case int() if abs(value) > 2**53:
            return {"$": "int", "v": str(value)}
        case float() if value - value != 0:
            return {"$": "float", "v": json.dumps(value)}
        case Decimal() | Fraction():
            return {"$": type(value).__name__.lower(), "v": str(value)}
        case bytes():
            return {"$": "bytes", "v": value.hex()}
        case Undefined():
            return {"$": "undefined"}
    return value

# mypy: ignore-errors
# ruff: noqa: F821, UP031
"""Python 2 values in the workers' encoding, and back. `str` is text wherever it is UTF-8."""

import collections
import datetime
import decimal
import fractions
import inspect
import json


class BadShape(Exception):
    pass


class Member(int):
    """A member of an enum of whole numbers, from another build. Left alone, it goes back under its name."""

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        """No save may refer to the worker."""
        return int, (int(self),)


def printable(text):
    return text.decode("utf-8", "replace") if isinstance(text, str) else text


def encode(value, max_depth, path=(), parents=()):
    members = getattr(type(value), "__members__", None)  # As enum34 and aenum have them.
    is_enum = members is not None and isinstance(members, collections.Mapping)
    if isinstance(value, Member) or (is_enum and isinstance(value, (int, long)) and value.name in members):
        return {"$": "enum", "v": [printable(value.name), int(value)]}
    if is_enum:
        plain = value.value if isinstance(value, (basestring, int, long)) else value.name or value.value
        return encode(plain, max_depth, path, parents)
    if value is None or isinstance(value, (bool, unicode)):
        return value
    if isinstance(value, (int, long)):
        return int(value)
    if isinstance(value, (str, bytearray)):
        is_text = isinstance(value, str) and printable(value).encode("utf-8") == value
        return printable(value) if is_text else {"$": "bytes", "v": str(value).encode("hex")}
    if isinstance(value, float):
        return value if value - value == 0 else {"$": "float", "v": json.dumps(value)}
    if isinstance(value, (decimal.Decimal, fractions.Fraction)):
        return {"$": "decimal" if isinstance(value, decimal.Decimal) else "fraction", "v": str(value)}
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return value.__name__
    if id(value) in parents or len(path) >= max_depth:
        problem = "contains itself" if id(value) in parents else "is nested past the limit of %d levels" % max_depth
        raise BadShape("it %s, at %s" % (problem, ".".join("%s" % (printable(key),) for key in path[:8])))
    parents += (id(value),)

    def child(key, item):
        return encode(item, max_depth, path + (key,), parents)  # noqa: RUF005

    if isinstance(value, collections.Set):
        return {"$": "set", "v": sorted(child("member", member) for member in value)}
    if not isinstance(value, collections.Mapping):
        if hasattr(value, "__iter__"):
            return [child(index, item) for index, item in enumerate(value)]
        fields = dict(getattr(value, "__dict__", {}))
        slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
        fields.update((name, getattr(value, name)) for name in slots if name[:2] != "__" and hasattr(value, name))
        if not fields:
            return printable(repr(value))
        value = fields
    entries = [[child("key", key), child(key, item)] for key, item in value.items()]
    if all(isinstance(key, unicode) and key != "$" for key, _ in entries):
        return collections.OrderedDict(entries)
    return {"$": "map", "v": entries}


def decode(line):
    return _native(json.loads(line))


def _native(node):
    if isinstance(node, unicode):
        return node if any(ord(letter) > 127 for letter in node) else str(node)
    if isinstance(node, list):
        return map(_native, node)
    if not isinstance(node, dict):
        return node
    if "$" not in node:
        return {_native(key): _native(item) for key, item in node.items()}
    makers = {
        "map": lambda entries: {_key(key): item for key, item in entries},
        "set": lambda members: set(map(_key, members)),
        "bytes": lambda digits: digits.decode("hex"),
        "enum": lambda pair: _member(*pair),
        "undefined": lambda nothing: None,
    }
    makers.update(int=int, float=float, decimal=decimal.Decimal, fraction=fractions.Fraction)
    return makers[node["$"]](_native(node.get("v")))


def _member(name, number):
    if isinstance(number, long):
        return number  # Too large for an `int`.
    member = Member(number)
    member.name = name
    return member


def _key(value):
    return tuple(map(_key, value)) if isinstance(value, list) else value

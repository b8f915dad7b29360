"""Reads a game's values without running its code.

`isinstance`, `getattr`, `len` and even hashing a class may all end in the game, so only the built-in types' own
functions are used.
"""

from __future__ import annotations

import collections
import datetime
import enum
import gc
import json
import os
import sys
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Callable, Tuple

from .encoding import Member, identity, tag

Contents = Tuple[str, Any]
"""A shape, and its items: values for a `list` or `set`, and pairs for a `dict` or `object`."""
Way = Tuple[bool, Callable[[Any], Any]]
"""Whether values of a type hold others, and what gives their contents or else their wire encoding."""

LEFT_OUT: Any = object()
HEAP_TYPE = 1 << 9
LONGEST_INT_BITS = 10_000
"""Python refuses to print one that is much longer."""

bases_of = type.__dict__["__mro__"].__get__
names_in_class = type.__dict__["__dict__"].__get__
name_of_class = type.__dict__["__name__"].__get__
names_in_module = names_in_class(ModuleType)["__dict__"].__get__
flags_of = type.__dict__["__flags__"].__get__


class Namespace:
    """Names and their values, gathered from a module or a class."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names


class Reader:
    def __init__(self, tree: str, adapter: ModuleType | None, constants: bool) -> None:
        self._tree, self._adapter, self._constants = os.path.join(tree, ""), adapter, constants
        self._ways: dict[int, Way] = {}

    def read(self, value: Any) -> tuple[bool, Any]:
        """Whether it holds other values, and its contents or else its wire encoding, which may be LEFT_OUT."""
        kind = type(value)
        try:
            holds, read = self._ways.get(identity(kind)) or self._ways.setdefault(identity(kind), self._choose(kind))
            found = read(value)
        except Exception:
            return False, LEFT_OUT
        return holds and found is not LEFT_OUT, found

    def modules(self) -> dict[str, ModuleType]:
        """The game's own. From Python 3.8 on, each comes after those that it imported."""
        found: dict[int, tuple[str, ModuleType]] = {}
        for name, module in list(sys.modules.items()):
            if is_a(module, ModuleType) and module is not self._adapter and self._is_own_module(module):
                found.setdefault(identity(module), (name, module))
        return dict(found.values())

    def names(self, owner: Any) -> dict[str, Any]:
        """Of a module or a class. A class stands for its own data, in the module that defines it."""
        is_module = is_a(owner, ModuleType)
        everything = dict(names_in_module(owner) if is_module else names_in_class(owner))
        home = everything.get("__name__" if is_module else "__module__")
        found = {}
        for key, value in everything.items():
            name = str.__str__(key) if is_a(key, str) else None
            if name is None or name[:2] == name[-2:] == "__" or (name.isupper() and not self._constants):
                continue
            if is_a(value, type):
                if self._constants and issubclass(value, enum.Enum) and self.is_own_class(value):
                    found[name] = value
                elif _home_of(value) == home and is_module and not issubclass(value, (enum.Enum, tuple)):
                    data = self.names(value)
                    if data:
                        found[name] = Namespace(data)
            elif not is_a(value, ModuleType) and self.read(value)[1] is not LEFT_OUT:
                found[name] = value
        return found

    def is_own_class(self, kind: type) -> bool:
        home = _home_of(kind)
        module = sys.modules.get(home)
        if is_a(module, ModuleType) and names_in_module(module).get("__file__"):
            return self._is_own_module(module)
        # A class from a script that was run, not imported, has no file to go by.
        return bool(flags_of(kind) & HEAP_TYPE) and (module is None or home in ("builtins", "__main__"))

    def _is_own_module(self, module: Any) -> bool:
        file = names_in_module(module).get("__file__")
        return type(file) is str and file.startswith(self._tree) and "site-packages" not in file[len(self._tree) :]

    def _choose(self, kind: type) -> Way:
        if issubclass(kind, enum.Enum) or kind is Member:
            return False, self._member
        for base, read in _scalars():
            if _descends(kind, base):
                return False, read
        if kind is Namespace:
            return True, lambda value: ("object", value.names.items())
        if issubclass(kind, ModuleType):
            return True, lambda value: ("object", self.names(value).items()) if self._is_own_module(value) else LEFT_OUT
        if issubclass(kind, type):
            return False, lambda value: LEFT_OUT
        is_own = self.is_own_class(kind)
        container = _container(kind, is_own)
        if container:
            return True, container
        if is_own or issubclass(kind, SimpleNamespace) or _inherited(kind, "__dataclass_fields__") is not None:
            attributes = _attributes(kind)
            return True, lambda value: ("object", attributes(value).items())
        return False, lambda value: LEFT_OUT

    def _member(self, member: Any) -> Any:
        """As the encoder has it."""
        fields = _attributes(type(member))(member)
        if type(member) is Member:
            return tag("enum", [fields["name"], int.__int__(member)])
        name, value = fields.get("_name_"), fields.get("_value_")
        if is_a(member, int):
            is_named = name in names_in_class(type(member))["_member_map_"]
            return tag("enum", [name, int.__int__(member)]) if is_named else int.__int__(member)
        holds, encoded = self.read(value if is_a(member, str) or not name else name)
        return LEFT_OUT if holds else encoded


def is_a(value: Any, kind: Any) -> bool:
    return issubclass(type(value), kind)


def member_names(member: Any) -> tuple[Any, Any]:
    """An enum member's name and value."""
    fields = _attributes(type(member))(member)
    return fields.get("_name_"), fields.get("_value_")


def _descends(kind: type, base: type) -> bool:
    """`issubclass` would ask an abstract base, which asks the game's subclasses of it."""
    return any(each is base for each in bases_of(kind))


def _home_of(kind: type) -> str:
    home = names_in_class(kind).get("__module__")
    return home if type(home) is str else ""


def _inherited(kind: type, name: str) -> Any:
    return next((names_in_class(base)[name] for base in bases_of(kind) if name in names_in_class(base)), None)


def _attributes(kind: type) -> Callable[[Any], dict[Any, Any]]:
    """What reads the `__dict__` and the slots of this type's instances."""
    own_dict, slots = None, []
    for base in bases_of(kind):
        names = names_in_class(base)
        if own_dict is None and is_a(names.get("__dict__"), (GetSetDescriptorType, MemberDescriptorType)):
            own_dict = names["__dict__"].__get__
        if "__slots__" in names:
            slots += [item for item in names.items() if type(item[1]) is MemberDescriptorType and item[0][:2] != "__"]

    def read(value: Any) -> dict[Any, Any]:
        found = own_dict(value) if own_dict else {}
        if slots or type(found) is not dict:
            found = {name: item for name, item in dict.items(found) if type(name) is str}
        for name, slot in slots:
            try:
                found[name] = slot.__get__(value)
            except AttributeError:
                continue  # It was never set.
        return found

    return read


def _container(kind: type, is_own: bool) -> Callable[[Any], Any] | None:
    if kind is list or kind is tuple:
        return lambda value: ("list", value)
    if issubclass(kind, dict):
        return _dict_with(_attributes(kind)) if is_own else lambda value: ("dict", dict.items(value))
    if kind is MappingProxyType:
        return lambda value: ("dict", dict.items(gc.get_referents(value)[0]))
    fields = _inherited(kind, "_fields")
    if issubclass(kind, tuple) and type(fields) is tuple:
        return lambda value: ("object", list(zip(fields, tuple.__iter__(value))))
    bases: list[Any] = [list, tuple, collections.deque, set, frozenset]
    base = next((base for base in bases if issubclass(kind, base)), None)
    shape = "set" if base in (set, frozenset) else "list"
    return (lambda value: (shape, list(base.__iter__(value)))) if base else None


def _dict_with(attributes: Callable[[Any], dict[Any, Any]]) -> Callable[[Any], Contents]:
    """A game's subclass of `dict` may keep data in both."""

    def read(value: Any) -> Contents:
        items, more = dict.items(value), attributes(value)
        if not more:
            return "dict", items
        keys = {key for key, _ in items if type(key) is str}
        return "dict", [*items, *(item for item in more.items() if type(item[0]) is str and item[0] not in keys)]

    return read


def _scalars() -> list[tuple[type, Callable[[Any], Any]]]:
    found: list[tuple[type, Callable[[Any], Any]]] = [
        (type(None), lambda value: None),
        (bool, bool),
        (str, str.__str__),
        (int, lambda value: int.__int__(value) if int.bit_length(value) <= LONGEST_INT_BITS else LEFT_OUT),
        (float, lambda value: _float(float.__float__(value))),
        (bytes, lambda value: tag("bytes", bytes.hex(value))),
        (bytearray, lambda value: tag("bytes", bytearray.hex(value))),
        (datetime.datetime, lambda value: _moment(datetime.datetime, value)),
        (datetime.time, lambda value: _moment(datetime.time, value)),
        (datetime.date, datetime.date.isoformat),
        (datetime.timedelta, datetime.timedelta.total_seconds),
    ]
    # Only a module that is loaded can have made a value.
    for module, name, read in (
        ("decimal", "Decimal", lambda kind, value: tag("decimal", kind.__str__(value))),
        ("fractions", "Fraction", _fraction),
        ("numpy", "integer", lambda kind, value: kind.item(value)),
        ("numpy", "bool_", lambda kind, value: kind.item(value)),
        ("numpy", "floating", lambda kind, value: _float(float(kind.item(value)))),
    ):
        loaded = sys.modules.get(module)
        kind = names_in_module(loaded).get(name) if is_a(loaded, ModuleType) else None
        if kind is not None:
            found.append((kind, MethodType(read, kind)))
    return found


def _float(value: float) -> Any:
    return value if value - value == 0 else tag("float", json.dumps(value))


def _fraction(kind: type, value: Any) -> Any:
    parts = _attributes(kind)(value)
    return tag("fraction", str(kind(parts["_numerator"], parts["_denominator"])))


def _moment(kind: Any, value: Any) -> Any:
    """A time zone that is written in Python may be the game's, so the time then goes without it."""
    zone = kind.tzinfo.__get__(value)
    if zone is None or type(zone) is datetime.timezone or _home_of(type(zone)) in ("", "zoneinfo"):
        return kind.isoformat(value)
    parts = ("year", "month", "day", "hour", "minute", "second", "microsecond")
    return kind(*(getattr(kind, part).__get__(value) for part in parts if hasattr(kind, part))).isoformat()

"""Finds every object of the process, and which of them lead to state that cannot be seen."""

from __future__ import annotations

import _random
import collections
import copyreg
import ctypes
import gc
import sys
import weakref
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, Callable, Iterable

from . import natives
from .encoding import identity
from .reading import HEAP_TYPE, flags_of, name_of_class, names_in_class, names_in_module

SCALARS = frozenset(map(identity, (str, int, float, bool, bytes, type(None), CodeType)))
CELL = type(gc.get_referents((lambda held: lambda: held)(0).__closure__)[0])
CONTAINERS = frozenset(map(identity, (dict, list, set, tuple, weakref.ref, CELL)))
_dict_of = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_void_p)(
    ("PyObject_GenericGetDict", ctypes.pythonapi)
)
_dict_offset = type.__dict__["__dictoffset__"].__get__


def class_dict(kind: type) -> dict[str, Any]:
    names: dict[str, Any] = gc.get_referents(names_in_class(kind))[0]
    return names


class Survey:
    """An object is opaque if it is native and not listed, or holds an opaque one other than in a module's globals."""

    def __init__(self, left_out: Iterable[object], harmless: Iterable[object]) -> None:
        self.objects: dict[str, list[Any]] = collections.defaultdict(list)
        """Those that can change, by how they are compared."""
        self.readers: list[tuple[Callable[[Any], object], Any]] = []
        self.namespaces: dict[int, dict[Any, Any]] = {identity(sys.modules): sys.modules}
        self.opaque: set[int] = set()
        self.found: dict[int, Any] = {identity(each): each for each in (self, *left_out)}
        self._holders: dict[int, list[int]] = {}
        self._visitors: dict[int, Callable[[Any], Iterable[Any]]] = {}
        self._streams = {identity(part) for stream in (sys.stdin, sys.stdout, sys.stderr) for part in _layers(stream)}
        # A bare container that nothing in Python holds is the interpreter's own, like a class's list of subclasses.
        self._pending = [sys.modules, *(each for each in gc.get_objects() if identity(type(each)) not in CONTAINERS)]
        self._walk()
        self._spread({*self.namespaces, *map(identity, harmless)})

    def _walk(self) -> None:
        pending, found, holders, visitors = self._pending, self.found, self._holders, self._visitors
        while pending:
            value = pending.pop()
            key, kind = identity(value), type(value)
            if key in found:
                continue
            found[key] = value
            visit = visitors.get(identity(kind)) or visitors.setdefault(identity(kind), self._choose(kind))
            for held in visit(value):
                if identity(type(held)) not in SCALARS:
                    holders.setdefault(identity(held), []).append(key)
                    pending.append(held)

    def _spread(self, barriers: set[int]) -> None:
        pending = list(self.opaque)
        while pending:
            for holder in self._holders.get(pending.pop(), ()):
                if holder not in self.opaque and holder not in barriers:
                    self.opaque.add(holder)
                    pending.append(holder)

    def _choose(self, kind: type) -> Callable[[Any], Iterable[Any]]:
        """What files an object of this type, and gives all that it holds."""
        exact = {FunctionType: self._function, BuiltinFunctionType: self._builtin, dict: self._dict}
        bases = natives.native_bases(kind)
        names = {name_of_class(base) for base in bases}
        if not all(map(natives.is_listed_type, bases)):
            return self._unseen
        if type(kind) is type and kind in exact:
            return exact[kind]
        if issubclass(kind, BuiltinFunctionType):
            return self._builtin
        if issubclass(kind, type):
            return self._class
        if issubclass(kind, ModuleType):
            return self._module
        if "_abc_data" in names:
            return lambda value: ()
        own = name_of_class(bases[0])
        if kind is bases[0] and own.endswith(("tuple", "frozenset", "_descriptor")):
            return gc.get_referents
        if own in natives.STATE_READERS:
            return lambda value: self._read(natives.STATE_READERS[own], value)
        if bases[0] in natives.STREAM_READERS:
            return lambda value: (
                self._read(natives.STREAM_READERS[bases[0]], value)
                if identity(value) in self._streams
                else self._unseen(value)
            )
        if issubclass(kind, _random.Random):
            return lambda value: self._instance(value, "generators")
        if issubclass(kind, (tuple, BaseException)) or names <= natives.TRANSPARENT:
            groups = ("dicts",) if issubclass(kind, dict) else ("caches",) if own == "_lru_cache_wrapper" else ()
            return lambda value: self._instance(value, *groups)
        return self._unseen

    def _unseen(self, value: Any) -> Iterable[Any]:
        self.opaque.add(identity(value))
        return ()

    def _read(self, reader: Callable[[Any], object], value: Any) -> Iterable[Any]:
        self.readers.append((reader, value))
        return self._instance(value)

    def _instance(self, value: Any, *groups: str) -> Iterable[Any]:
        kind = type(value)
        held: list[Any] = [kind]
        if _dict_offset(kind):
            # Made now, or it would appear when first asked for. The odd key parts it from the object's own storage.
            attributes = _dict_of(ctypes.py_object(value), None)
            if sys.version_info >= (3, 13):
                dict.__setitem__(attributes, self, None)
                dict.__delitem__(attributes, self)
            held.append(attributes)
        for group in ("holders", *groups):
            self.objects[group].append(value)
        if issubclass(kind, weakref.ref):
            held.append(weakref.ref.__call__(value))
        return held + gc.get_referents(value)

    def _dict(self, value: dict[Any, Any]) -> Iterable[Any]:
        self.objects["dicts"].append(value)
        if value is copyreg.dispatch_table:
            # An entry is found there only with its class in hand.
            return [part for entry in value.items() if not _is_unlisted(entry[0]) for part in entry]
        return gc.get_referents(value)

    def _function(self, value: FunctionType) -> Iterable[Any]:
        self.objects["functions"].append(value)
        self.namespaces[identity(value.__globals__)] = value.__globals__
        return gc.get_referents(value)

    def _builtin(self, value: Any) -> Iterable[Any]:
        if not natives.is_listed_function(value):
            return self._unseen(value)
        self.objects["functions"].append(value)
        return gc.get_referents(value)

    def _module(self, value: ModuleType) -> Iterable[Any]:
        names = names_in_module(value)
        self.objects["modules"].append(value)
        self.namespaces[identity(names)] = names
        return type(value), names

    def _class(self, value: type) -> Iterable[Any]:
        if _is_unlisted(value):
            return self._unseen(value)
        if not flags_of(value) & HEAP_TYPE:
            return ()
        self.objects["classes"].append(value)
        self.objects["holders"].append(value)
        return [type(value), *gc.get_referents(value)]


def _layers(stream: Any) -> list[Any]:
    buffer = getattr(stream, "buffer", None)
    return [stream, buffer, getattr(buffer, "raw", None)]


def _is_unlisted(value: Any) -> bool:
    return issubclass(type(value), type) and natives.is_native(value) and not natives.is_listed_type(value)

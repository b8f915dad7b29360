"""Remembers what every object holds, and puts that back."""

from __future__ import annotations

import _random
import collections
import ctypes
import gc
import io
from itertools import chain, compress
from operator import is_not
from typing import Any, Callable, Iterable

from .encoding import identity
from .reading import name_of_class
from .survey import Survey, class_dict
from .tripwires import refill

BATCH = 64
POINTER_BYTES = ctypes.sizeof(ctypes.c_void_p)
END = {"": object()}
"""Follows each container, so that an item which has moved to the next one shows."""
_full_name = type.__dict__["__qualname__"].__get__
Contents = Callable[[Any], Iterable[Any]]
PutBack = Callable[[Any, Any], None]


class Changed(Exception):
    """The process cannot be shown to be as it was."""


class Batch:
    """Objects that are compared together, by the identity of all that they hold."""

    def __init__(self, objects: list[Any], contents: Contents, put_back: PutBack | None, by_body: bool) -> None:
        """`by_body` is for objects whose own bytes change whenever their contents do. Those are faster to read."""
        self._objects, self._contents, self._put_back = objects, contents, put_back
        self._all = [part for each in objects for part in (each, END)] if put_back else objects
        self._bodies = list(map(_body, objects)) if by_body else None
        self._before = self._summary()
        # Also keeps each of them alive, so that no address is used again.
        self._each = [tuple(contents([each])) for each in objects]

    def restore(self) -> None:
        if self._summary() == self._before:
            return
        for each, before in self._suspects():
            if self._differs(each, before):
                if self._put_back:
                    self._put_back(each, before)
                if self._differs(each, before):
                    raise Changed(f"a library's {name_of_class(type(each))} has changed")
        self._before = self._summary()

    def _suspects(self) -> Iterable[tuple[Any, tuple[Any, ...]]]:
        pairs = zip(self._objects, self._each)
        if not self._bodies:
            return pairs
        read = io.BytesIO(self._before).read
        return compress(pairs, [body.raw != read(len(body)) for body in self._bodies])

    def _summary(self) -> bytes:
        return b"".join(self._bodies) if self._bodies else _addresses(tuple(self._contents(self._all)))

    def _differs(self, each: Any, before: tuple[Any, ...]) -> bool:
        now = tuple(self._contents([each]))
        return len(now) != len(before) or any(map(is_not, now, before))


class Heap:
    def __init__(self, survey: Survey) -> None:
        objects = survey.objects
        self._kept = survey.found
        self._classes = {identity(class_dict(kind)): kind for kind in objects["classes"]}
        self._caches = [(cache, cache.cache_info()) for cache in objects["caches"]]
        self._generators = [(each, _random.Random.getstate(each)) for each in objects["generators"]]
        self._readings = [(read, each, read(each)) for read, each in survey.readers]
        ways: dict[str, tuple[Contents, PutBack | None, bool]] = {
            "dicts": (_entries, self._put_dict_back, _dicts_count_changes()),
            "functions": (_referents, None, True),
            "holders": (_referents, _put_items_back, False),
            "classes": (_names, None, False),
            "modules": (_types, None, False),
        }
        self._batches = [
            Batch(objects[group][first : first + BATCH], *way)
            for group, way in ways.items()
            for first in range(0, len(objects[group]), BATCH)
        ]

    def restore(self) -> None:
        """Raises `Changed` for what it cannot put back."""
        for cache, before in self._caches:
            if cache.cache_info() != before:
                if any((before.hits, before.misses, before.currsize)):
                    raise Changed("a library's cache has been used")
                cache.cache_clear()
        for generator, state in self._generators:
            _random.Random.setstate(generator, state)
        for batch in self._batches:
            batch.restore()

    def check_readings(self) -> None:
        for read, each, before in self._readings:
            if read(each) != before:
                raise Changed(f"a library's {name_of_class(type(each))} has changed")

    def _put_dict_back(self, target: dict[Any, Any], before: tuple[Any, ...]) -> None:
        half = len(before) // 2
        entries = dict(zip(before[:half], before[half:]))
        owner = self._classes.get(identity(target))
        if owner is not None:
            # Through the class, which has slots and caches to keep in step.
            for name in target.keys() - entries.keys():
                type.__delattr__(owner, name)
            for name, value in entries.items():
                if target.get(name, END) is not value:
                    type.__setattr__(owner, name, value)
        elif not issubclass(type(target), collections.OrderedDict):
            refill(target, entries)


def _put_items_back(target: Any, before: tuple[Any, ...]) -> None:
    if type(target) is list:
        target[:] = before[::-1]  # The collector lists them from the end.
    elif type(target) is set:
        target.clear()
        target.update(before)


def _entries(dicts: list[Any]) -> Iterable[Any]:
    return chain.from_iterable(chain(map(dict.keys, dicts), map(dict.values, dicts)))


def _referents(objects: list[Any]) -> Iterable[Any]:
    return gc.get_referents(*objects)


def _names(classes: list[type]) -> Iterable[Any]:
    return chain(map(name_of_class, classes), map(_full_name, classes))


def _types(objects: list[Any]) -> Iterable[Any]:
    return map(type, objects)


def _body(value: Any) -> Any:
    """A live view of its memory, past the reference count."""
    size = (dict if issubclass(type(value), dict) else type(value)).__basicsize__ - object.__basicsize__
    return (ctypes.c_char * size).from_address(id(value) + object.__basicsize__)


def _dicts_count_changes() -> bool:
    """Up to Python 3.13, a dict has a version. See PEP 509."""
    sample = {0: 0}
    before = bytes(_body(sample))
    sample[0] = 1
    return bytes(_body(sample)) != before


def _addresses(items: tuple[Any, ...]) -> bytes:
    """Comparing the items themselves would take 1 for True, and run the game's code."""
    return ctypes.string_at(id(items) + tuple.__basicsize__, len(items) * POINTER_BYTES)

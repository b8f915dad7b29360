"""Takes a process back to what it was before the game's import, or says why it cannot.

A launch can leave something in three places:
- Python objects. Each one from before is put back or compared, and none of the game's may be left.
- Native code. What `natives` lists keeps nothing. All else can be reached only through a tripwire.
- The operating system, which is reached through native code. Listed code can leave open files, so those are compared.
"""

from __future__ import annotations

import _abc  # type: ignore[import-not-found]
import _struct
import codecs
import functools
import gc
import io
import os
import sys
import weakref
from types import BuiltinFunctionType
from typing import Any

from . import tripwires
from .encoding import identity
from .heap import Changed, Heap
from .libraries import is_standard
from .natives import all_classes
from .preloading import descriptors, preload, standard_modules
from .reading import name_of_class, names_in_class
from .runner import Runner
from .survey import Survey

IS_SUPPORTED = (
    sys.implementation.name == "cpython" and sys.version_info < (3, 16) and "t" not in getattr(sys, "abiflags", "")
)
"""The list of native code holds for these."""
MAY_REMAIN = frozenset(map(identity, (dict, list, set, tuple, frozenset, weakref.ref, BuiltinFunctionType)))
"""The interpreter's own bookkeeping is made of these. Anything of the game's in them would be of another type."""
CACHE = type(functools.lru_cache()(len))


class Renewal:
    """Answers the requests of a process that is kept from one launch to the next."""

    def __init__(self, runner: Runner, left_out: list[object]) -> None:
        self._runner, self._guard, self._left_out = runner, runner.guard, left_out

    def keep(self, request: dict[str, Any]) -> bool:
        """Imports libraries ahead, and notes the state to go back to. False if the process is unfit for that."""
        if not (IS_SUPPORTED and preload(self._runner, request)):
            return False
        compile("", "", "exec")  # The first use makes the classes of `ast`.
        watched = tripwires.watch_settings()
        # The standard library's caches only save time, and an empty one can be put back.
        for cache in [each for each in gc.get_objects() if type(each) is CACHE]:
            if is_standard(sys.modules.get(getattr(cache, "__module__", ""))):
                cache.cache_clear()
        self._abstract = [kind for kind in all_classes() if "_abc_impl" in names_in_class(kind)]
        self._clear_native_caches()
        self._collects = gc.isenabled()
        gc.collect()
        gc.disable()
        survey = Survey([self, tripwires.TRIPPED, *self._left_out], watched)
        for names in survey.namespaces.values():
            tripwires.wire(names, survey.opaque)
        self._modules, self._descriptors = set(sys.modules), descriptors()
        self._recursion_limit, self._opened = sys.getrecursionlimit(), self._guard.opened
        self._heap = Heap(survey)
        del survey
        gc.freeze()
        self._make_ready()
        return True

    def start(self, request: dict[str, Any]) -> dict[str, Any]:
        imported = self._runner.start(request)
        # A variable may have been set only while a library was imported.
        in_order = imported["in_order"] and "putenv" not in tripwires.TRIPPED
        return {**imported, "in_order": in_order}

    def renew(self, request: dict[str, Any]) -> dict[str, Any]:
        """Unless it is clean, the process must be ended. `standard` is what the next one should import ahead."""
        gc.disable()
        sys.setrecursionlimit(self._recursion_limit)
        tripped, standard = tripwires.TRIPPED[:], standard_modules(self._modules)
        if standard:
            return {"obstacle": "the game imported more of the standard library", "standard": standard}
        if tripped:
            return {"obstacle": f"the game used `{tripped[0]}`"}
        try:
            self._drop_game()
        except Changed as error:
            return {"obstacle": str(error)}
        self._make_ready()
        return {"obstacle": ""}

    def _make_ready(self) -> None:
        # Windows cannot remove a folder that a process works in.
        if os.getcwd() != self._runner.tree:
            os.chdir(self._runner.tree)
        if self._collects:
            gc.enable()
        tripwires.TRIPPED.clear()

    def _clear_native_caches(self) -> None:
        reset = _abc._reset_caches
        for kind in self._abstract:
            reset(kind)
        _struct._clearcache()  # type: ignore[attr-defined]
        if sys.version_info >= (3, 10):
            codecs.register(_no_codec)
            codecs.unregister(_no_codec)

    def _drop_game(self) -> None:
        # A new descriptor gets the lowest free number.
        if descriptors(max(self._descriptors) + self._guard.opened - self._opened + 2) != self._descriptors:
            raise Changed("the game left a file open")
        new = gc.get_objects()
        if any(issubclass(type(each), io.FileIO) and not io.FileIO.closed.__get__(each) for each in new):
            raise Changed("the game left a file open")
        # In one cycle they all go at once, so that no weak reference among them calls back.
        new.append(new)
        self._heap.restore()
        self._clear_native_caches()
        del new
        setprofile, collect = sys.setprofile, gc.collect  # A tripwire is Python code too.
        setprofile(_forbid_code)
        collect()
        setprofile(None)
        self._heap.check_readings()
        for kind in map(type, gc.get_objects()):
            if identity(kind) not in MAY_REMAIN:
                raise Changed(f"a {name_of_class(kind)} of the game's is still alive")


def _no_codec(name: str) -> None:
    """Removing a search function empties the cache of codecs."""


def _forbid_code(frame: object, event: str, argument: object) -> None:
    """A killed process runs no finalizer, and one that ran here could write to the save."""
    if event == "call":
        os._exit(1)

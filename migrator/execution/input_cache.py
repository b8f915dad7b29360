"""Cache entries that hold only while the files which they depended on are unchanged."""

import os
import threading

import msgspec

from migrator.cache import Store
from migrator.model.build import Build
from migrator.model.digest import digest
from migrator.runtimes.inputs import Inputs, Read, Stamp, Stamps

MOST_VARIANTS = 4
"""For one key, so that an edit which is undone, or a change of branch, finds its results again."""
VARIANTS = msgspec.msgpack.Decoder(list[tuple[str, bytes]])


class InputCache:
    """An entry holds its latest values, each with the name of its inputs, which many entries share."""

    def __init__(self, store: Store, stamps: Stamps) -> None:
        self._store, self._stamps = store, stamps
        self._lock = threading.Lock()
        self._names: dict[int, tuple[Inputs, str]] = {}
        self._holding: dict[tuple[str, str], bool] = {}
        self._used: dict[str, dict[int, Inputs]] = {}
        self._new: set[str] = set()
        self._more: dict[Read, Stamp] = {}

    def get(self, key: str, build: Build) -> bytes | None:
        return next((value for name, value in self._variants(key) if self._holds(name, build)), None)

    def put(self, key: str, value: bytes, inputs: Inputs, alone: bool = False) -> None:
        if id(inputs) not in self._names:
            packed = msgspec.msgpack.encode(inputs)
            self._store.put(digest(packed), packed)
            self._names[id(inputs)] = inputs, digest(packed)
        name = self._names[id(inputs)][1]
        others = [each for each in self._variants(key) if each[0] != name and not alone]
        self._store.put(key, msgspec.msgpack.encode([(name, value), *others][:MOST_VARIANTS]))

    def use(self, inputs: Inputs, build: Build) -> None:
        with self._lock:
            self._used.setdefault(build.id, {})[id(inputs)] = inputs
            self._new.update([build.id] if build.is_new else [])

    def depend_on(self, read: Read) -> None:
        """The run as a whole does, though no launch looked there."""
        self._more[read] = self._stamps.outside(read)

    def absent(self, build: Build) -> set[Read]:
        return {read for inputs in self._used.get(build.id, {}).values() for read in inputs.absent}

    def of_run(self, new: Build, with_launches: bool = True) -> Inputs:
        """What the verifier itself has read of the new build, and all that the results so far depended on.

        Without `with_launches`, the files that the game read in its tree are left out.
        """
        used = [inputs for each in self._used.values() for inputs in each.values()]
        outside = {read: stamp for inputs in used for read, stamp in inputs.outside.items()} | self._more
        own = [inputs for name in self._new for inputs in self._used[name].values() if with_launches]
        if (with_launches and not own) or any(inputs.tree is None for inputs in own):
            return Inputs(new.id, outside)
        reads = {read for inputs in own for read in inputs.tree or ()}
        reads.update((kind, os.fsencode(path)) for kind, path in new.tree.asked)
        return Inputs(new.id, outside, {read: self._stamps.in_tree(new).of(read) for read in reads})

    def _variants(self, key: str) -> list[tuple[str, bytes]]:
        return VARIANTS.decode(entry) if (entry := self._store.get(key)) else []

    def _holds(self, name: str, build: Build) -> bool:
        if (name, build.id) not in self._holding:
            packed = self._store.get(name)
            inputs = msgspec.msgpack.decode(packed, type=Inputs) if packed else None
            holds = inputs is not None and self._stamps.hold(inputs, build)
            if inputs and holds:
                self.use(inputs, build)
            self._holding[name, build.id] = holds
        return self._holding[name, build.id]

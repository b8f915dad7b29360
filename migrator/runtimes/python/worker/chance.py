"""Seeds every source of chance: `random`, `os.urandom` (so `uuid` and `secrets`), and numpy."""

from __future__ import annotations

import os
import random
import sys
import weakref
from types import FrameType
from typing import Any

from .standin import library_is_importing, replace

NUMPY = "numpy.random"
SPENT_BITS = 0x7FFF_FFFF
"""The Mersenne Twister never reads these bits of its first word again, so they can carry a mark."""
UNSEEDED = 0x1005_EED5
_seed, _getstate, _setstate = random.Random.seed, random.Random.getstate, random.Random.setstate


class Chance:
    def __init__(self, tree: str) -> None:
        self.importing = False
        self._tree = tree
        self._current = 0
        self._entropy: random.Random | None = None
        self._library_entropy = random.Random(0)
        self._unseeded: weakref.WeakKeyDictionary[random.Random, object] = weakref.WeakKeyDictionary()
        """Generators that the game left to the system to seed, each with its state at that time."""
        self._unseeded_numpy: list[tuple[Any, str]] = []
        self._undrawn: object = None

    def pin(self) -> None:
        replace(os, "urandom", lambda real, size: self._bytes(size))
        replace(os, "getrandom", lambda real, size, flags=0: self._bytes(size))
        random._urandom = os.urandom  # type: ignore[attr-defined]
        chance = self

        def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
            chance._unseeded.pop(self, None)
            if a is not None:
                _seed(self, a, version)
            elif self is not shared and chance._called_by_game():
                _seed(self, f"{chance._current} {len(chance._unseeded)}" if chance.importing else os.urandom(16))
                chance._unseeded[self] = _getstate(self)
            else:
                _seed(self, os.urandom(16))

        # An unseeded generator that is saved must be unseeded again once it is loaded, or a load would change the dice.
        def getstate(self: random.Random) -> Any:
            version, words, gauss = _getstate(self)
            if self in chance._unseeded:
                words = (words[0] & ~SPENT_BITS | UNSEEDED, *words[1:])
            return version, words, gauss

        def setstate(self: random.Random, state: Any) -> None:
            _setstate(self, state)
            if state[1][0] & SPENT_BITS == UNSEEDED:
                chance._unseeded.setdefault(self, _getstate(self))
            else:
                chance._unseeded.pop(self, None)

        shared = random._inst
        for method in (seed, getstate, setstate):
            setattr(random.Random, method.__name__, method)
        random.seed = shared.seed
        sys.meta_path.insert(0, self)

    def reseed(self, seed: int, plays: bool = True) -> None:
        """A call that only saves or looks must find the game's own generators as they were left."""
        self._current, self._entropy = seed, None
        random.seed(seed)
        for rank, generator in enumerate(list(self._unseeded) if plays else ()):
            _seed(generator, f"{seed} {rank}")
        if NUMPY in sys.modules:
            sys.modules[NUMPY].seed(seed)
            for rank, (generator, _) in enumerate(self._unseeded_numpy if plays else ()):
                generator.bit_generator.state = type(generator.bit_generator)([seed, rank]).state

    def begin_import(self, seed: int) -> None:
        self.reseed(seed)
        self.importing, self._undrawn = True, random.getstate()

    def end_import(self) -> bool:
        """Whether the import drew on chance, so that another seed would have given another game."""
        self.importing = False
        numpy = sys.modules.get(NUMPY)
        return (
            self._entropy is not None
            or random.getstate() != self._undrawn
            or any(_getstate(generator) != state for generator, state in self._unseeded.items())
            or any(repr(generator.bit_generator.state) != state for generator, state in self._unseeded_numpy)
            or (numpy is not None and numpy.random() != numpy.RandomState(self._current).random_sample())
        )

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """As an import hook: seeds numpy at the moment that it is imported."""
        if name != NUMPY:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: Any) -> None:
                execute(module)
                module.seed(self._current)
                replace(module, "default_rng", self._default_rng)

            spec.loader.exec_module = execute_and_seed
        return spec

    def _default_rng(self, real: Any, seed: Any = None) -> Any:
        if seed is not None or not self.importing or library_is_importing(self._tree):
            return real(seed)
        generator = real([self._current, len(self._unseeded_numpy)])
        self._unseeded_numpy.append((generator, repr(generator.bit_generator.state)))
        return generator

    def _bytes(self, size: int) -> bytes:
        # What a library draws on import must not shift the game's numbers, as it may have been imported ahead.
        if library_is_importing(self._tree):
            source = self._library_entropy
        else:
            source = self._entropy = self._entropy or random.Random(f"entropy {self._current}")
        return source.getrandbits(size * 8).to_bytes(size, "little") if size else b""

    def _called_by_game(self) -> bool:
        frame: FrameType | None = sys._getframe(2)
        while frame and frame.f_code.co_filename in (random.__file__, "<string>"):
            frame = frame.f_back
        return frame is not None and frame.f_code.co_filename.startswith(self._tree)

"""Which points of the random games differ most from the others. Only those are worth the cost of judging."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from msgspec.structs import replace

from migrator.analysis.values import is_empty
from migrator.decoding.cached import data_of
from migrator.model.observation import RUNNING_GAME, Observation
from migrator.model.recipe import Recipe
from migrator.model.save import Save

MOST_VALUES = 12
"""At one place in the state. Past that they are taken for generated names."""
TOKEN = re.compile(rb"\b(?:[A-Za-z_]{1,30}\d?|\d)\b")
SAVED_BYTES = 100_000
IN_SAVE = "in the save"


class Novelty:
    def __init__(self, wanted: dict[str, dict[str, int]]) -> None:
        self._wanted = {("id", kind, name): want for kind, names in wanted.items() for name, want in names.items()}
        self._seen: Counter[Hashable] = Counter()
        self._values: dict[Hashable, set[Any]] = {}
        self._points: list[tuple[Recipe, set[Hashable]]] = []

    def missing(self) -> Iterator[tuple[str, int]]:
        return ((trait[2], want) for trait, want in self._wanted.items() if trait not in self._seen)

    def note(self, recipe: Recipe, observation: Observation, save: Save | None = None) -> bool:
        """True if the game shows something here that it never has."""
        traits = {*self._traits(observation), *_words(save), *self._unobserved(observation, save)}
        is_new = not traits <= self._seen.keys()
        self._seen.update(traits)
        if is_new or save:
            self._points.append((recipe, traits))
        return is_new

    def picks(self, count: int, routes: tuple[str, ...]) -> list[Recipe]:
        """Each in turn shows the most that the earlier ones do not, where the wanted and the rare count most."""
        worth = {trait: self._worth(trait, times) for trait, times in self._seen.items()}
        points, picks = list(self._points), list[Recipe]()
        while points and len(picks) < count:
            # Whole numbers, so that the order of a set cannot change a sum.
            best = max(points, key=lambda point: sum(map(worth.__getitem__, point[1])))
            points.remove(best)
            first = len(picks) % len(routes)
            is_wanted = any(worth[trait] > 10**6 for trait in best[1])
            picks += [replace(best[0], route=route) for route in (routes if is_wanted else routes[first : first + 1])]
            worth |= {trait: worth[trait] // 1000 for trait in best[1]}
        return list(dict.fromkeys(picks))

    def _worth(self, trait: Any, times: int) -> int:
        if trait in self._wanted:
            return self._wanted[trait] * 10**6
        return (10**5 if trait[0] == IN_SAVE else 10**6) // times

    def _traits(self, observation: Observation) -> Iterator[Hashable]:
        view = observation.view
        for kind, counts in view.ids.items():
            for name, count in counts.items():
                yield "id", kind, str(name)
                yield "count", kind, str(name), _size(count)
        yield from (("balance", name, _size(value)) for name, value in view.balances.items())
        yield from self._in_state(view.state, ())

    def _unobserved(self, observation: Observation, save: Save | None) -> Iterator[Hashable]:
        """The wanted IDs of sets that `observe` does not give, wherever the game or its save holds them."""
        view = observation.view
        if wanted := [trait for trait in self._wanted if trait[1] not in view.ids]:
            held = {*_names(view.state.get(RUNNING_GAME)), *_names(data_of(save).parts if save else None)}
            yield from (trait for trait in wanted if trait[2] in held)

    def _in_state(self, value: Any, place: tuple[Any, ...]) -> Iterator[Hashable]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from self._in_state(item, (*place, key if self._is_usual((*place, "keys"), key) else None))
        elif isinstance(value, list | frozenset):
            yield "length", place, _size(len(value))
            for item in value if isinstance(value, list) else sorted(value, key=repr):
                yield from self._in_state(item, place)
        else:
            shown = repr(value) if isinstance(value, str | bool) or value is None else _size(value)
            yield "state", place, shown if self._is_usual(place, shown) else None

    def _is_usual(self, place: Hashable, value: Any) -> bool:
        known = self._values.setdefault(place, set())
        if len(known) < MOST_VALUES:
            known.add(value)
        return value in known


def _size(number: Any) -> int | None:
    """Small numbers are told apart, and large ones by their magnitude."""
    try:
        whole = int(number)
    except TypeError, ValueError, OverflowError:
        return None
    return max(whole, -1) if whole < 4 else 2 + whole.bit_length()


def _names(value: Any) -> Iterator[str]:
    """A key that holds nothing is only a place for a name."""
    if isinstance(value, dict):
        yield from (str(key) for key, item in value.items() if not is_empty(item))
        value = list(value.values())
    if isinstance(value, list | frozenset):
        yield from (name for item in value for name in _names(item))
    elif isinstance(value, str):
        yield value


def _words(save: Save | None) -> Iterator[Hashable]:
    """Neighbouring words in the files, for what the game remembers and `observe` does not show."""
    for content in save.files.values() if save else ():
        yield from ((IN_SAVE, *pair) for pair in itertools.pairwise(TOKEN.findall(content[:SAVED_BYTES])))

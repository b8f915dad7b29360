"""Makes a recipe as short as it can be and still show what it showed.

Each candidate costs a verification, so they are tried in batches, which share the builds' start-up and the cores.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from migrator.model.recipe import Recipe

Sieve = Callable[[list[Recipe]], list[Recipe]]
"""Keeps the candidates that still show it, in order."""

EXHAUSTIVE = 5
MOST_FOR_RUNS = 14


def shrink(recipe: Recipe, sieve: Sieve, starts: Sequence[str]) -> Recipe:
    """Delta debugging. What is left is then searched for any shorter choice of its moves."""
    recipe = _first(sieve, [replace(recipe, start=start) for start in starts[:1] if start != recipe.start]) or recipe
    size = (len(recipe.actions) + 3) // 4
    while size:
        spans = [range(first, first + size) for first in range(0, len(recipe.actions), size)]
        kept = sieve([_without(recipe, span) for span in spans])
        spare = [span for span in spans if _without(recipe, span) in kept]
        together = [_without(recipe, itertools.chain(*spare[:count])) for count in range(len(spare), 1, -1)]
        recipe = _first(sieve, together) or (kept[0] if kept else recipe)
        size = min(size, (len(recipe.actions) + 3) // 4) if kept else size // 2
    while shorter := _first(sieve, _parts(recipe)):
        recipe = shorter
    simpler = itertools.takewhile(recipe.start.__ne__, starts)
    return _first(sieve, [replace(recipe, start=start) for start in simpler]) or recipe


def _parts(recipe: Recipe) -> list[Recipe]:
    """Shortest first. Some moves can only go together, such as entering a shop and leaving it."""
    places = range(len(recipe.actions))
    gaps: Iterable[Iterable[int]] = ()
    if len(places) <= EXHAUSTIVE:
        gaps = (gap for count in places for gap in itertools.combinations(places, count + 1))
    elif len(places) <= MOST_FOR_RUNS:
        gaps = (places[first:end] for first in places for end in range(first + 1, len(places) + 1))
    return sorted(dict.fromkeys(_without(recipe, gap) for gap in gaps), key=lambda each: len(each.actions))


def _without(recipe: Recipe, places: Iterable[int]) -> Recipe:
    gone = set(places)
    return replace(recipe, actions=tuple(action for place, action in enumerate(recipe.actions) if place not in gone))


def _first(sieve: Sieve, candidates: list[Recipe]) -> Recipe | None:
    done, batch = 0, 2
    while done < len(candidates):
        if kept := sieve(candidates[done : done + batch]):
            return kept[0]
        done, batch = done + batch, batch * 2
    return None

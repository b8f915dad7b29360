"""The explanation for a field that was merged with others, split up, or renamed and converted at once."""

import itertools
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from migrator.analysis.comparison import STEPS, Comparison, Difference
from migrator.analysis.context import ReleaseContext
from migrator.analysis.conversions import Conversion, fit_conversion
from migrator.analysis.diff import Transition
from migrator.analysis.paths import ANY_KEY, GAME, Index, Path, Tree, get_value, walk_leaves
from migrator.analysis.values import MISSING, is_empty, is_equal, is_finite, is_sum_zero, subtract
from migrator.model.results import LOAD

MAX_FIELD_COUNT = 12
"""The number of removed values, and of added ones, up to which equations are searched."""


class Equation(NamedTuple):
    """The converted sum of the old values equals the sum of the new ones. A single value need not be a number."""

    old_paths: tuple[Path, ...]
    new_paths: tuple[Path, ...]
    conversion: Conversion = Conversion()

    def holds_for(self, old: Tree, new: Tree) -> bool:
        old_values = [get_value(old, path) for path in self.old_paths]
        new_values = [get_value(new, path) for path in self.new_paths]
        values = old_values + new_values
        if all(map(is_finite, values)):
            return is_sum_zero(map(self.conversion.convert, old_values), new_values)
        return len(values) == 2 and MISSING not in values and is_equal(*values)

    def measure_excess(self, old: Transition, new: Transition) -> Any:
        """Return how much more the step adds to the new values than to the old ones. None if one is no number."""
        total: Any = 0
        for paths, transition, sign in ((self.old_paths, old, self.conversion.factor), (self.new_paths, new, -1)):
            for path in paths:
                if not (numbers := transition.get_change(path).numbers):
                    return None
                total = subtract(total, Conversion(sign).convert(subtract(numbers[1], numbers[0])))
        return total


def is_restructured(difference: Difference, comparison: Comparison) -> bool:
    """Return True if each value of a removed field is part of an equation that fresh runs and this save satisfy."""
    if (comparison.kind != LOAD and comparison.kind not in STEPS) or difference.expected.after is MISSING:
        return False
    equations = _find_equations(comparison.context, comparison.save_key.route)
    if not equations:
        return False
    paths = [path for path, _ in walk_leaves(difference.expected.after, difference.path)]
    return all(path in equations and _is_satisfied(equations[path], comparison) for path in paths)


def _is_satisfied(equation: Equation, comparison: Comparison) -> bool:
    """A step may also change the new values just as it does in the fresh run."""
    expected, actual, fresh = comparison.expected, comparison.actual, comparison.fresh
    if equation.holds_for(expected.after, actual.after):
        return True
    if comparison.compares_states or fresh is None:
        return False
    excesses = [equation.measure_excess(expected, each) for each in (actual, fresh)]
    return None not in excesses and is_equal(*excesses)


@lru_cache(maxsize=8)
def _find_equations(context: ReleaseContext, route: str) -> dict[Path, Equation]:
    """Return the equation of each removed value, where just one holds between all old plays and their fresh runs."""
    pairs = [
        (context.read_old(case.play, route)[LOAD].after, context.read_new(run.play, route)[LOAD].after)
        for case in context.cases
        if case.save_key.route == route and (run := context.fresh_runs.get(case.fresh_key))
    ]
    if not pairs:
        return {}
    old_trees, new_trees = zip(*pairs, strict=True)
    old_initial = context.get_old_initial(route) or {}
    equations: dict[Path, Equation] = {}
    for source in old_trees[0].keys() & new_trees[0].keys() - {GAME}:
        removed = [
            path
            for path in _list_exclusive_paths(context, source, old_trees, new_trees)
            if not all(_is_default(get_value(tree, path), get_value(old_initial, path)) for tree in old_trees)
        ]
        added = _list_exclusive_paths(context, source, new_trees, old_trees) if removed else []
        if max(len(removed), len(added)) > MAX_FIELD_COUNT:
            continue
        candidates = [
            each for each in _list_candidates(removed, added, pairs) if all(each.holds_for(*pair) for pair in pairs)
        ]
        # Values that rise in proportion also have a factor, so a sum or an equal value goes first.
        unscaled = {path for each in candidates if each.conversion.factor == 1 for path in each.old_paths}
        candidates = [each for each in candidates if each.conversion.factor == 1 or each.old_paths[0] not in unscaled]
        for equation in candidates:
            paths = {*equation.old_paths, *equation.new_paths}
            if all(other is equation or paths.isdisjoint((*other.old_paths, *other.new_paths)) for other in candidates):
                equations |= dict.fromkeys(equation.old_paths, equation)
    return equations


def _is_default(value: Any, initial_value: Any) -> bool:
    return is_empty(value) or is_equal(value, initial_value)


def _list_exclusive_paths(
    context: ReleaseContext, source: str, trees: Sequence[Tree], others: Sequence[Tree]
) -> list[Path]:
    """Return the path of each scalar outside maps that all `trees` have, some of them non-empty, and no other has."""

    def walk(node: Any, other: Any, path: Path) -> Iterator[Path]:
        if isinstance(node, dict) and isinstance(other, dict):
            if not context.layout.is_map(context.layout.get_pattern(path)):
                for key, child in node.items():
                    yield from walk(child, other.get(key, MISSING), (*path, key))
        elif other is MISSING or isinstance(node, list) != isinstance(other, list) or isinstance(node, dict):
            yield from (leaf for leaf, _ in itertools.islice(walk_leaves(node, path), MAX_FIELD_COUNT + 1))

    def is_exclusive(path: Path) -> bool:
        values = [get_value(tree, path) for tree in trees]
        is_scalar = not any(value is MISSING or isinstance(value, dict | list) for value in values)
        is_absent = all(get_value(tree, path) is MISSING for tree in others)
        return is_scalar and is_absent and not all(map(is_empty, values))

    paths = walk(trees[0][source], others[0][source], (source,))
    return [path for path in paths if ANY_KEY not in context.layout.get_pattern(path) and is_exclusive(path)]


def _list_candidates(removed: list[Path], added: list[Path], pairs: list[tuple[Tree, Tree]]) -> Iterator[Equation]:
    for old_path, new_path in itertools.product(removed, added):
        values = [(get_value(old, old_path), get_value(new, new_path)) for old, new in pairs]
        is_numeric = all(is_finite(value) for pair in values for value in pair)
        conversion = fit_conversion(values) if is_numeric else None
        # An offset would pair any two counters that rise in step.
        if conversion and not conversion.offset and type(old_path[-1]) is not Index:
            yield Equation((old_path,), (new_path,), conversion)
        else:
            yield Equation((old_path,), (new_path,))
    for size in (2, 3):
        yield from (Equation(group, (path,)) for group in itertools.combinations(removed, size) for path in added)
        yield from (Equation((path,), group) for group in itertools.combinations(added, size) for path in removed)

"""The explanation for values that the old build itself makes random."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from migrator.analysis.comparison import EARNED_IDS, REFERENCES, STRUCTURE, UNITS, Comparison, Difference
from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import Change, Mismatch, diff_transitions
from migrator.analysis.explanations.bookkeeping import parse_timestamp
from migrator.analysis.layout import Layout
from migrator.analysis.paths import ANY_KEY, ORDER, Path, Pattern, get_value, has_wildcard
from migrator.analysis.transitions import get_transition
from migrator.analysis.values import MISSING, get_type_name, is_empty
from migrator.model.results import LOAD, SaveRuns
from migrator.model.save_key import SaveKey


@dataclass
class Variation:
    """How one step of one save differs between runs of the same build."""

    by_path: dict[Path, list[Change]] = field(default_factory=dict)
    by_pattern: dict[Pattern, list[Change]] = field(default_factory=dict)
    """For the collections in which chance decides which members the step adds, removes or changes."""

    def get_changes(self, path: Path, layout: Layout) -> list[Change]:
        """Return the changes that were seen at `path`, or at other members of its collection. Empty if none varies."""
        return self.by_pattern.get(layout.get_pattern(path)) or self.by_path.get(path, [])

    def is_in_random_container(self, path: Path, layout: Layout) -> bool:
        """Return True if chance decides whether a container that holds `path` exists, or which members it has."""
        if path[-1] is ORDER and (*layout.get_pattern(path[:-1]), ANY_KEY) in self.by_pattern:
            return True
        return any(self.get_changes(path[:end], layout) for end in range(2, len(path)))


def is_nondeterministic(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the old build gives another value here under another seed, or in another process.

    The actual value must have a type that the old build gives, and is no reset. A value that the save held and the load
    rolled again is not explained. Where a fresh run is the expectation, it is that run which must vary.
    """
    if comparison.kind in (STRUCTURE, REFERENCES):
        return False
    layout, path = comparison.context.layout, difference.path
    if comparison.kind in (UNITS, EARNED_IDS):
        fresh_key = comparison.fresh_run.save_key if comparison.kind == EARNED_IDS and comparison.fresh_run else None
        variation = _find_fresh_variation(comparison.context, comparison.save_key.route, fresh_key)
        return bool(variation.get_changes(path, layout)) or variation.is_in_random_container(path, layout)
    if is_unstable(difference, comparison):
        return _is_plausible(difference, comparison, [difference.expected], False)
    variation = find_seeded_variation(comparison)
    if comparison.compares_states and is_rerolled(difference, comparison):
        return False
    if changes := variation.get_changes(path, layout):
        return _is_plausible(difference, comparison, changes, True)
    return variation.is_in_random_container(path, layout)


def is_rerolled(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the save held the value, and the old build's load replaces it with a random one."""
    variation, layout = find_seeded_variation(comparison), comparison.context.layout
    changes = variation.get_changes(difference.path, layout)
    if not (changes or variation.is_in_random_container(difference.path, layout)):
        return False
    saved = get_value(comparison.played, difference.path) if comparison.played else difference.expected.after
    if parse_timestamp(saved) is not None:
        return False
    if is_empty(saved) and is_empty(difference.expected.after if comparison.kind != LOAD else saved):
        return False
    # A random amount that the load adds or takes is no new roll of the value.
    directions = {Change(saved, change.after).direction for change in variation.by_path.get(difference.path, changes)}
    return not (directions - {0} in ({1}, {-1}) and Change(saved, difference.actual.after).direction in directions)


def is_unstable(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the value differs between two identical runs, as an address or the real time does."""
    if "unstable" not in comparison.memo:
        case, fresh_run = comparison.case, comparison.fresh_run
        repeats = [case.repeated_control] if case and case.repeated_control else []
        paths = set(_vary_control(comparison, repeats).by_path)
        if comparison.is_own_save and fresh_run and fresh_run.repeated_play:
            context, route = comparison.context, comparison.save_key.route
            first, second = (
                context.read_new(play, route).get(comparison.step) for play in (fresh_run.play, fresh_run.repeated_play)
            )
            if first and second:
                paths.update(path for path, _, _ in diff_transitions(first, second, context.reader.list_sources(route)))
        comparison.memo["unstable"] = paths
    return difference.path in comparison.memo["unstable"]


def find_seeded_variation(comparison: Comparison) -> Variation:
    if "variation" not in comparison.memo:
        comparison.memo["variation"] = _vary_control(
            comparison, comparison.case.seeded_controls if comparison.case else ()
        )
    variation: Variation = comparison.memo["variation"]
    return variation


def _vary_control(comparison: Comparison, other_runs: Iterable[SaveRuns]) -> Variation:
    case, context = comparison.case, comparison.context
    if not (case and case.control):
        return Variation()
    route, save = case.save_key.route, case.play.save
    control = get_transition(context.read_old, case.control, route, save, comparison.step)
    mismatches: list[Mismatch] = []
    for runs in other_runs:
        other = get_transition(context.read_old, runs, route, save, comparison.step)
        if control and other:
            mismatches += diff_transitions(control, other, context.reader.list_sources(route))
    return _build_variation(mismatches, context.layout)


@lru_cache(maxsize=8)
def _find_fresh_variation(context: ReleaseContext, route: str, save_key: SaveKey | None) -> Variation:
    """Return how the fresh run `save_key` differs between seeds, or all those of `route` if `save_key` is None."""
    mismatches: list[Mismatch] = []
    for run in context.fresh_runs.values():
        if run.save_key.route == route and save_key in (None, run.save_key):
            played = context.read_new(run.play, route)[LOAD]
            for other in (context.read_new(play, route)[LOAD] for play in run.seeded_plays if play.save):
                mismatches += diff_transitions(played, other, context.reader.list_sources(route))
    return _build_variation(mismatches, context.layout)


def _build_variation(mismatches: Iterable[Mismatch], layout: Layout) -> Variation:
    variation = Variation()
    changes_by_pattern: dict[Pattern, list[Change]] = {}
    for path, first, second in mismatches:
        variation.by_path.setdefault(path, []).extend((first, second))
        pattern = layout.get_pattern(path)
        if has_wildcard(pattern):
            changes_by_pattern.setdefault(pattern, []).extend((first, second))
    paths = Counter(map(layout.get_pattern, variation.by_path))
    for pattern, changes in changes_by_pattern.items():
        is_selective = any(each.is_constant or (each.before is MISSING and is_empty(each.after)) for each in changes)
        if is_selective and paths[pattern] > 1:
            variation.by_pattern[pattern] = changes
    return variation


def _is_plausible(
    difference: Difference, comparison: Comparison, changes: list[Change], checks_direction: bool
) -> bool:
    """Return True if the actual value has a type that `changes` have, and is reset or reversed only if one of them
    is.
    """
    summary_key = id(changes), "summary"
    if summary_key not in comparison.memo or not checks_direction:
        comparison.memo[summary_key] = (
            {get_type_name(change.after) for change in changes},
            {change.direction for change in changes},
            any(is_empty(change.after) and not is_empty(change.before) for change in changes),
        )
    types, directions, has_loss = comparison.memo[summary_key]
    actual = difference.actual
    if not comparison.compares_states and actual.is_constant:
        return directions not in ({1}, {-1}) or not checks_direction
    if get_type_name(actual.after) not in types:
        return False
    if (
        not (comparison.compares_states or not checks_direction)
        and directions in ({1}, {-1})
        and actual.direction not in directions
    ):
        return False
    context, route = comparison.context, comparison.save_key.route
    was_progress = not context.is_initial_value(
        route, difference.path, difference.expected.after if comparison.compares_states else actual.before
    )
    if not (was_progress and context.is_initial_value(route, difference.path, actual.after)):
        return True
    if is_empty(actual.after) and not comparison.compares_states:
        return bool(has_loss)
    return any(context.is_initial_value(route, difference.path, change.after) for change in changes)

"""The explanations that rest on what old builds do: a loader that is fixed, and a change that they make too."""

from dataclasses import dataclass, field
from typing import Any

from migrator.analysis.comparison import DETOURS, REFERENCES, STEPS, STRUCTURE, UNITS, Comparison, Difference
from migrator.analysis.diff import Change, Transition, diff_transitions, is_same_change
from migrator.analysis.explanations.randomness import is_rerolled
from migrator.analysis.paths import ANY_KEY, BALANCES, IDS, STATE, Path, Pattern, get_value, has_wildcard
from migrator.analysis.transitions import get_transition, has_unsaved_states, list_round_trips
from migrator.analysis.values import MISSING, Counts, is_empty, is_equal, is_finite, is_nan, is_sum_zero
from migrator.model.results import LOAD


@dataclass
class OldDrift:
    """What the old build's own round trips change."""

    by_path: dict[Path, list[Difference]] = field(default_factory=dict)
    values: set[tuple[Pattern, str]] = field(default_factory=set)
    patterns: set[Pattern] = field(default_factory=set)


def is_loader_fixed(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the new loader restores exactly what the old game had before it saved.

    The control's later steps then start from a wrong state. Such a step must match the old game that was never saved,
    or else the fresh run.
    """
    case, context, route = comparison.case, comparison.context, comparison.save_key.route
    if not (case and case.control and case.migrated and comparison.played):
        return False
    if comparison.kind == LOAD:
        return _is_restored(difference.path, difference.actual.after, comparison)
    if comparison.kind not in STEPS:
        return False
    if "fixed paths" not in comparison.memo:
        control = context.read_expected(case.control.main, route, case.play.save)[LOAD]
        migrated = context.read_migrated(case.migrated.main, route, case.play.save)[LOAD]
        mismatches = diff_transitions(control, migrated, context.reader.list_sources(route))
        comparison.memo["fixed paths"] = {
            path for path, _, actual in mismatches if _is_restored(path, actual.after, comparison)
        }
    if not comparison.memo["fixed paths"]:
        return False
    unsaved = context.read_expected(case.play, route).get(comparison.step)
    if unsaved and is_same_change(unsaved.get_change(difference.path), difference.actual):
        return True
    if unsaved and is_same_change(unsaved.get_change(difference.path), difference.expected):
        return False
    return difference.fresh is not None and is_same_change(difference.fresh, difference.actual)


def is_preexisting(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the old build's own round trip makes the same change, or the latest release makes it to this save.

    That never explains an ID, observed `state`, a reset, a repeated reward or a reroll.
    """
    if comparison.kind in DETOURS:
        is_known = _is_same_drift(difference, comparison)
    else:
        is_known = _is_made_by_latest_release(difference, comparison)
    return is_known and not _is_never_preexisting(difference, comparison)


def find_old_drift(comparison: Comparison) -> OldDrift:
    """Return the differences in the old build's round trips of the same kind: of whole states, or of steps."""
    if "old drift" not in comparison.memo:
        drift, case, context = OldDrift(), comparison.case, comparison.context
        route = comparison.save_key.route
        cases = [case] if case else [each for each in context.cases if each.save_key.route == route]
        for each in cases:
            assert each.control
            has_played = has_unsaved_states(each.play) or comparison.compares_states
            unsaved = context.read_old(each.play, route) if has_played else None
            for trip in list_round_trips(context.read_old, each.control, route, each.play.save, unsaved):
                if (trip.step == LOAD) != comparison.compares_states:
                    continue
                for path, expected, actual in diff_transitions(*trip[2:], context.reader.list_sources(route)):
                    old = Difference(each.save_key, comparison.kind, path, expected, actual, None)
                    drift.by_path.setdefault(path, []).append(old)
                    drift.patterns.add(comparison.get_pattern(old))
                    drift.values.add(_describe_drift(old, comparison))
        comparison.memo["old drift"] = drift
    result: OldDrift = comparison.memo["old drift"]
    return result


def is_reset_value(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a value of progress is back at a new game's value."""
    context, route, path = comparison.context, comparison.save_key.route, difference.path
    if isinstance(get_value(comparison.actual.after, path[:-1]), Counts) and path[0] != BALANCES:
        # A member of a list is no value with an initial state. If it is an ID, its loss has a rule of its own.
        return False
    if difference.is_order or not context.is_initial_value(route, path, difference.actual.after):
        return False
    if not comparison.compares_states and context.is_initial_value(route, path, difference.actual.before):
        return False
    is_old = comparison.kind not in DETOURS
    return not context.is_initial_value(route, path, difference.due, is_old) and not context.is_initial_value(
        route, path, difference.due
    )


def is_overwritten(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the load replaces a saved number in a collection's records, as when it restarts their timers.

    All records then get one value, where they had several or where that value stands in a top-level field.
    """
    pattern, value = comparison.get_pattern(difference), difference.actual.after
    if not (has_wildcard(pattern[:-1]) and is_finite(value) and value and not is_empty(difference.expected.after)):
        return False
    if "overwritten" not in comparison.memo:
        pairs: dict[Pattern, set[tuple[str, str]]] = {}
        for each in comparison.differences:
            pairs.setdefault(comparison.get_pattern(each), set()).add(
                (repr(each.expected.after), repr(each.actual.after))
            )
        columns = comparison.context.layout.get_columns(comparison.expected.after)
        top_level = {
            repr(values[0]) for path, values in columns.items() if is_finite(values[0]) and not has_wildcard(path)
        }
        results = {key: {actual for _, actual in each} for key, each in pairs.items()}
        comparison.memo["overwritten"] = {
            key for key, each in results.items() if len(each) == 1 and (len(pairs[key]) > 1 or each <= top_level)
        }
    return pattern in comparison.memo["overwritten"]


def _is_restored(path: Path, value: Any, comparison: Comparison) -> bool:
    played = comparison.played
    return bool(played and path[0] in played) and is_equal(get_value(played, path), value) and value is not MISSING


def _describe_drift(difference: Difference, comparison: Comparison) -> tuple[Pattern, str]:
    values = "" if difference.is_order else repr((difference.due, difference.actual.after))
    return comparison.get_pattern(difference), values


def _is_same_drift(difference: Difference, comparison: Comparison) -> bool:
    drift = find_old_drift(comparison)
    if _describe_drift(difference, comparison) in drift.values:
        return True
    numbers = Change(difference.due, difference.actual.after).numbers
    for old in drift.by_path.get(difference.path, ()):
        old_numbers = Change(old.due, old.actual.after).numbers
        if numbers and old_numbers and is_sum_zero([numbers[1], old_numbers[0]], [numbers[0], old_numbers[1]]):
            return True
        if is_equal(old.actual.after, difference.actual.after) and not numbers:
            return True
    return False


def _is_made_by_latest_release(difference: Difference, comparison: Comparison) -> bool:
    case, context, route = comparison.case, comparison.context, comparison.save_key.route
    if not (case and case.in_latest_release) or comparison.kind == REFERENCES:
        return False
    checkpoints = context.read_migrated(case.in_latest_release, route, case.play.save)
    latest: Transition | None = checkpoints.get(comparison.step)
    if latest is None or difference.path[0] not in latest.after:
        return False
    if comparison.kind in (LOAD, *STEPS) and case.control:
        control = get_transition(context.read_old, case.control, route, case.play.save, comparison.step)
        if control and not is_equal(get_value(control.after, difference.path), difference.expected.after):
            # Today's `expect` asks for a change that the latest release could not know of.
            return False
    if comparison.kind in (STRUCTURE, UNITS):
        # The migration was due in that release only if its own games have the new form.
        release = context.reader.results.latest_release
        plays = [
            each.play
            for each in (release.cases if release else ())
            if each.fresh_key and each.fresh_key == case.fresh_key
        ]
        if not (plays and plays[0].played and difference.fresh):
            return False
        own_value = get_value(context.read_new(plays[0], route)[LOAD].after, difference.path)
        if own_value is MISSING or (comparison.kind == UNITS and not is_equal(own_value, difference.fresh.after)):
            return False
    change = latest.get_change(difference.path)
    if comparison.compares_states:
        return is_equal(change.after, difference.actual.after)
    return is_same_change(change, difference.actual)


def _is_never_preexisting(difference: Difference, comparison: Comparison) -> bool:
    if difference.path[0] in (IDS, STATE) or is_nan(difference.actual.after):
        return True
    if (
        comparison.get_pattern(difference)[-1] is ANY_KEY
        and comparison.is_about_id(difference)
        and (is_empty(difference.due) != is_empty(difference.actual.after) or difference.due == 1)
    ):
        return True
    if comparison.kind in DETOURS and not comparison.compares_states:
        has_same_start = is_equal(difference.expected.before, difference.actual.before)
        if has_same_start and difference.expected.is_constant and difference.actual.direction > 0:
            return True
    if comparison.kind in STEPS and (difference.excess or 0) > 0:
        if "awards an ID" not in comparison.memo:
            gains = (each for each in comparison.differences if each.expected.is_constant and each.actual.direction > 0)
            comparison.memo["awards an ID"] = any(map(comparison.is_about_id, gains))
        if difference.expected.is_constant or comparison.memo["awards an ID"]:
            return True
    if difference.actual.after is not MISSING and is_reset_value(difference, comparison):
        return True
    if comparison.kind in DETOURS and comparison.compares_states:
        return is_rerolled(difference, comparison) or is_overwritten(difference, comparison)
    return False

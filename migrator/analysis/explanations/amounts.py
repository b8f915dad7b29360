"""The explanations for numbers: a conversion to another unit, and a new rate."""

from migrator.analysis.comparison import STEPS, Comparison, Difference
from migrator.analysis.conversions import Conversion
from migrator.analysis.diff import Change
from migrator.analysis.paths import format_path, get_value
from migrator.analysis.payouts import is_held_payout
from migrator.analysis.transitions import get_transition
from migrator.analysis.values import is_empty, is_equal, is_sum_zero, multiply, subtract
from migrator.model.results import LOAD, RESUME, SECOND_RESUME


def is_converted(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the factor or offset of all fresh values, or the factor of all payouts, gives the actual value."""
    if comparison.kind != LOAD and comparison.kind not in STEPS:
        return False
    expected, actual = difference.expected.numbers, difference.actual.numbers
    if not (expected and actual):
        return False
    context = comparison.context
    conversions = [context.get_conversion(difference.path)]
    if context.payout_factors and (factor := context.payout_factors.get(format_path(difference.path))):
        conversions.append(Conversion(factor))
    pairs = list(zip(expected, actual, strict=True))[comparison.compares_states :]
    return any(conversion and all(conversion.holds_for(*pair) for pair in pairs) for conversion in conversions)


def is_new_rate(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the step moves a number as it does in the control, and by just as much as in the fresh run.

    That is by the same amount or in the same proportion. A load counts as a step if the old one moves the number too.
    """
    changes = get_step_changes(difference, comparison)
    if changes is None or not have_same_direction(changes):
        return False
    if comparison.kind in STEPS and _is_overwrite(difference, comparison):
        return False
    if is_held_payout(difference, comparison) or _starts_paying_for_progress(difference, comparison):
        return False
    actual, fresh = changes[1].numbers, changes[2].numbers
    assert actual and fresh
    if is_sum_zero([actual[1], fresh[0]], [actual[0], fresh[1]]):
        return True
    return bool(actual[0] and fresh[0]) and is_sum_zero(
        [multiply(actual[1], fresh[0])], [multiply(fresh[1], actual[0])]
    )


def _is_overwrite(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the step empties the number, or takes fresh runs from different values to one. That is no rate.

    A step of the old build that does so too, such as a refill, is not meant.
    """
    if is_empty(difference.actual.after) and not is_empty(difference.expected.after):
        return True

    def has_one_result(changes: list[Change]) -> bool:
        return len({repr(change.after) for change in changes}) == 1 < len({repr(change.before) for change in changes})

    control_changes, fresh_changes = _list_changes_in_all_saves(difference, comparison)
    return has_one_result(fresh_changes) and not has_one_result(control_changes)


def _starts_paying_for_progress(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a resume that added one amount to every save now adds more, and to each save another amount.

    That is what rewards that are paid on every resume look like.
    """
    if comparison.kind not in (RESUME, SECOND_RESUME) or (difference.excess or 0) <= 0:
        return False

    def has_one_amount(changes: list[Change]) -> bool:
        amounts = [subtract(numbers[1], numbers[0]) for change in changes if (numbers := change.numbers)]
        return all(is_equal(amount, amounts[0]) for amount in amounts)

    control_changes, fresh_changes = _list_changes_in_all_saves(difference, comparison)
    return len(control_changes) > 1 and has_one_amount(control_changes) and not has_one_amount(fresh_changes)


def _list_changes_in_all_saves(difference: Difference, comparison: Comparison) -> list[list[Change]]:
    """Return how the step moves the number in each control, and in each fresh run."""
    if "all steps" not in comparison.memo:
        context, route, step = comparison.context, comparison.save_key.route, comparison.step
        runs = [run for run in context.fresh_runs.values() if run.save_key.route == route]
        cases = [case for case in context.cases if case.save_key.route == route]
        comparison.memo["all steps"] = (
            [
                get_transition(context.read_old, case.control, route, case.play.save, step)
                for case in cases
                if case.control
            ],
            [get_transition(context.read_new, run.runs, route, run.play.save, step) for run in runs if run.runs],
        )
    return [
        [change for each in transitions if each and (change := each.get_change(difference.path)).direction]
        for transitions in comparison.memo["all steps"]
    ]


def get_step_changes(difference: Difference, comparison: Comparison) -> tuple[Change, Change, Change] | None:
    """Return what the step changes in the control, the migrated state and the fresh run. None without a fresh run."""
    if difference.fresh is None:
        return None
    if comparison.kind in STEPS:
        return difference.expected, difference.actual, difference.fresh
    if comparison.kind != LOAD or not (comparison.played and comparison.fresh_run):
        return None
    fresh_played = comparison.context.read_new(comparison.fresh_run.play, comparison.save_key.route)[LOAD].after
    saved = get_value(comparison.played, difference.path)
    fresh = Change(get_value(fresh_played, difference.path), difference.fresh.after)
    return Change(saved, difference.expected.after), Change(saved, difference.actual.after), fresh


def have_same_direction(changes: tuple[Change, Change, Change]) -> bool:
    """Return True if all three changes move a number in the same direction."""
    return changes[0].direction != 0 and changes[0].direction == changes[1].direction == changes[2].direction

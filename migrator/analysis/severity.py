"""Gives each reported difference a rule and a severity. That decides how it is shown, and never whether it is."""

from typing import NamedTuple

from migrator.analysis import rules
from migrator.analysis.comparison import (
    DETOURS,
    EARNED_IDS,
    REFERENCES,
    ROLLBACK,
    ROUND_TRIP,
    STEPS,
    STRUCTURE,
    UNITS,
    UPGRADE_PATH,
    Comparison,
    Difference,
)
from migrator.analysis.diff import Change, diff_transitions, is_same_change
from migrator.analysis.explanations.amounts import get_step_changes, have_same_direction
from migrator.analysis.explanations.new_content import is_added, is_earned_by_fresh_run, is_payment
from migrator.analysis.explanations.old_behavior import find_old_drift, is_reset_value
from migrator.analysis.explanations.randomness import is_rerolled
from migrator.analysis.paths import (
    ANY_KEY,
    BALANCES,
    GAME,
    OTHER_SLOTS,
    SAVE,
    STATE,
    Pattern,
    format_path,
    get_value,
    has_wildcard,
)
from migrator.analysis.rules import Rule
from migrator.analysis.values import MISSING, Counts, get_saved_type, is_empty, is_equal, is_nan, to_number
from migrator.model.report import Severity
from migrator.model.results import CONTINUED_PLAY, LOAD, RESUME

REMOVED_FIELDS = "(removed fields)"
ADDED_FIELDS = "(added fields)"
MISSING_FIELDS = "(missing fields)"
NEW_DEFAULTS = "(new defaults)"
REORDERED_LISTS = "(reordered lists)"
MOVING_VALUES = "(values that steps change)"
UNCONVERTED_VALUES = "(unconverted values)"
RUNNING_GAME = "(running game)"
OLD_NAMES = "(old names)"
UNEARNED_IDS = "(IDs that continued play does not earn)"
DETOUR_RULES = {ROUND_TRIP: rules.RELOAD_DRIFT, UPGRADE_PATH: rules.CHAIN_DIVERGED, ROLLBACK: rules.ROLLBACK_UNSAFE}


class Label(NamedTuple):
    rule: Rule
    severity: Severity
    title: str = ""
    """The finding that holds all differences with this title, whatever their paths."""


def classify_difference(difference: Difference, comparison: Comparison) -> Label:
    if comparison.kind in DETOURS:
        rule = DETOUR_RULES[comparison.kind]
        if _is_detour_error(difference, comparison):
            return Label(rule, "error")
        return Label(rule, "review", f"({comparison.kind})")
    if comparison.kind == REFERENCES:
        return _classify_reference(difference, comparison)
    rule = _select_rule(difference, comparison)
    if comparison.kind == STRUCTURE:
        return _classify_structure(difference, comparison, rule)
    if comparison.kind == UNITS:
        is_scaled = format_path(difference.path) in comparison.context.payout_factors
        return Label(rule, "error") if is_scaled else Label(rule, "review", UNCONVERTED_VALUES)
    if comparison.kind == EARNED_IDS:
        return Label(rule, "error") if difference.is_observed else Label(rule, "review", UNEARNED_IDS)
    if rule in (rules.OBSERVATION_DROPPED, rules.ID_ORPHANED) or _is_error(difference, comparison, rule):
        return Label(rule, "error")
    return Label(rule, "review", _select_title(difference, comparison))


def is_removed_field(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the value is gone, and so is its field or key from every new game that could have it."""
    context, route, pattern = comparison.context, comparison.save_key.route, comparison.get_pattern(difference)
    if difference.actual.after is not MISSING:
        return False
    if pattern[-1] is ANY_KEY:
        old_initial = context.get_old_initial(route)
        is_default = bool(old_initial) and is_equal(get_value(old_initial, difference.path), difference.due)
        return (is_default or is_empty(difference.due)) and difference.path[-1] not in context.reader.new_games.ids
    return not has_wildcard(pattern[-1:]) and pattern not in context.reader.new_games.columns


def _select_rule(difference: Difference, comparison: Comparison) -> Rule:
    path, context = difference.path, comparison.context
    if (
        difference.is_observed
        and len(path) == 2
        and path not in context.reader.new_games.columns
        and difference.is_loss
        and context.reader.new_games.trees
        and not context.renames.find_old_field(path)
    ):
        return rules.OBSERVATION_DROPPED
    if not comparison.is_about_id(difference) or _is_list_turned_into_map(difference, comparison):
        is_balance = context.is_balance(path, difference.due, difference.actual.after)
        return rules.BALANCE_CHANGED if is_balance else rules.STATE_CHANGED
    excess = difference.excess
    if difference.is_loss or (excess is not None and excess < 0):
        return rules.ID_LOST
    collection = get_value(comparison.actual.after, path[:-1])
    is_list = isinstance(collection, Counts) and collection.order is not None
    is_repeated = (is_list and difference.actual.after > 1) or _is_second_copy(difference)
    if is_repeated and comparison.kind not in DETOURS and _holds_old_name(difference, comparison):
        return rules.ID_ORPHANED
    return rules.ID_DUPLICATED if is_repeated else rules.ID_GAINED


def _is_list_turned_into_map(difference: Difference, comparison: Comparison) -> bool:
    """Return True if an ID of a saved list is now a key of a map, whose values need not be counts."""
    expected, actual = (
        get_value(each.after, difference.path[:-1]) for each in (comparison.expected, comparison.actual)
    )
    is_map = (get_saved_type(expected), get_saved_type(actual)) == ("list", "map")
    return not difference.is_observed and is_map and difference.path[-1] in actual and not is_empty(difference.due)


def _holds_old_name(difference: Difference, comparison: Comparison) -> bool:
    """Return True if an ID counts twice only because the migrated save has it under its old name too."""
    case, context = comparison.case, comparison.context
    assert case and case.migrated
    loaded = context.read_new(case.migrated.main, comparison.save_key.route, case.play.save)[LOAD].after
    old_ids = context.renames.find_old_ids(comparison.get_pattern(difference), difference.path[-1])
    return any(not is_empty(get_value(loaded, (*difference.path[:-1], name))) for name in old_ids)


def _is_second_copy(difference: Difference) -> bool:
    """Return True if an ID that was due once is there twice: in a list of IDs, or as a second record."""
    if difference.due is MISSING:
        return str(difference.path[-1]).endswith("#2")
    return difference.due == 1 and type(difference.actual.after) is int and difference.actual.after > 1


def _is_error(difference: Difference, comparison: Comparison, rule: Rule) -> bool:
    """Return True if a difference of the load or of a later step harms the player whatever was intended."""
    if is_nan(difference.actual.after):
        return True
    if difference.is_order:
        return _is_observed_sequence(difference)
    if difference.is_observed:
        return not _may_be_intended(difference, comparison)
    if _is_list_turned_into_map(difference, comparison):
        return False
    if rule is rules.ID_LOST and _has_moved(difference, comparison):
        return False
    is_step = comparison.kind in STEPS
    if is_removed_field(difference, comparison) or (is_step and not difference.expected.is_constant):
        return False
    if is_step and is_empty(difference.expected.before) and not is_empty(difference.actual.before):
        # The value came from the migration, and is no progress that the old save held.
        return False
    if comparison.kind == CONTINUED_PLAY and (comparison.follows_load_error or not _is_fresh_like_control(difference)):
        # The scenario may now make other moves.
        return False
    if difference.path[0] == GAME and comparison.save_key.route not in comparison.context.reader.opaque_routes:
        return rule is rules.ID_LOST and difference.fresh is not None and not is_empty(difference.fresh.after)
    if rule is rules.ID_DUPLICATED:
        return _is_second_copy(difference) and (not is_step or difference.due == 1)
    if (
        rule is rules.ID_LOST
        and difference.is_loss
        and (isinstance(difference.due, dict) or not is_empty(difference.due))
    ):
        return True
    if is_step and rule is rules.BALANCE_CHANGED and is_repeated_payment(difference, comparison):
        return True
    return is_reset_value(difference, comparison)


def _has_moved(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the actual state holds the ID in a collection where the expected state does not."""
    if "moved to" not in comparison.memo:
        expected, actual = (
            comparison.context.layout.count_ids(each.after) for each in (comparison.expected, comparison.actual)
        )
        collections = (pattern for pattern in actual if pattern[-1] is ANY_KEY and pattern[0] == SAVE)
        comparison.memo["moved to"] = {
            name for pattern in collections for name in actual[pattern].keys() - expected.get(pattern, ())
        }
    return difference.path[-1] in comparison.memo["moved to"]


def is_repeated_payment(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a resume raises a number that it raises neither in the control nor in the fresh run."""
    if comparison.kind != RESUME or difference.fresh is None or difference.actual.direction <= 0:
        return False
    has_same_start = is_equal(difference.expected.before, difference.actual.before)
    is_constant = difference.expected.is_constant and difference.fresh.is_constant
    return has_same_start and is_constant and not _is_late_reward(difference, comparison)


def _may_be_intended(difference: Difference, comparison: Comparison) -> bool:
    """Return True for the observed differences that ask only for a review."""
    changes = get_step_changes(difference, comparison)
    if changes and have_same_direction(changes):
        has_same_start = is_equal(changes[0].before, changes[2].before)
        return not (has_same_start and is_same_change(changes[0], changes[2]))
    if comparison.kind not in STEPS:
        return False
    if difference.fresh is None and difference.expected.direction == difference.actual.direction != 0:
        return True
    if _is_late_reward(difference, comparison):
        return True
    return comparison.kind == CONTINUED_PLAY and not _is_fresh_like_control(difference)


def _is_late_reward(difference: Difference, comparison: Comparison) -> bool:
    """Return True for an ID that the step awards, a fresh run earns and a new game lacks, and for its payment."""
    if "late rewards" not in comparison.memo:
        context, route = comparison.context, comparison.save_key.route
        comparison.memo["late rewards"] = [
            each.path
            for each in comparison.differences
            if comparison.is_about_id(each) and all(map(is_empty, (*each.expected, each.actual.before)))
            if is_earned_by_fresh_run(each, comparison)
            and not context.is_initial_value(route, each.path, each.actual.after)
        ]
        comparison.memo["late reward paths"] = set(comparison.memo["late rewards"])
    if difference.path in comparison.memo["late reward paths"]:
        return True
    if comparison.is_about_id(difference):
        return False
    if not comparison.memo["late rewards"]:
        return difference.actual.direction > 0 and _sets_new_guard(comparison)
    return is_payment(difference, comparison, "late rewards") or difference.actual.direction > 0


def _sets_new_guard(comparison: Comparison) -> bool:
    """Return True if the step awards no ID, and sets a new field to the fresh run's value, as a new bonus does."""
    if "new guard" not in comparison.memo:
        differences = comparison.differences
        comparison.memo["new guard"] = not any(map(comparison.is_about_id, differences)) and any(
            is_empty(each.actual.before) and is_added(each, comparison) and is_earned_by_fresh_run(each, comparison)
            for each in differences
        )
    return bool(comparison.memo["new guard"])


def _is_observed_sequence(difference: Difference) -> bool:
    """Return True if a reordered list is observed state that holds other items than IDs, such as rolls of a die."""
    return bool(difference.path[0] == STATE) and not all(isinstance(item, str) for item in difference.actual.after)


def _is_fresh_like_control(difference: Difference) -> bool:
    fresh = difference.fresh
    if fresh is None or not is_same_change(difference.expected, fresh):
        return False
    return fresh.numbers is not None or is_equal(fresh.after, difference.expected.after)


def _is_detour_error(difference: Difference, comparison: Comparison) -> bool:
    if difference.is_order:
        return _is_observed_sequence(difference)
    if is_nan(difference.actual.after) or (comparison.compares_states and is_rerolled(difference, comparison)):
        return bool(difference.path[0] != OTHER_SLOTS)
    is_old_drift = comparison.get_pattern(difference) in find_old_drift(comparison).patterns
    if difference.is_observed:
        is_tick = is_old_drift and difference.path[0] == BALANCES and not is_reset_value(difference, comparison)
        return not is_tick or (not comparison.compares_states and difference.expected.is_constant)
    if not comparison.compares_states or difference.path[0] == OTHER_SLOTS:
        return False
    if comparison.is_about_id(difference):
        is_duplicated = _select_rule(difference, comparison) is rules.ID_DUPLICATED and _is_second_copy(difference)
        return is_duplicated or (
            difference.is_loss and (isinstance(difference.due, dict) or not is_empty(difference.due))
        )
    is_reset = is_reset_value(difference, comparison) and _is_saved_progress(difference, comparison)
    return not is_old_drift and (is_reset or _is_paid_on_every_load(difference, comparison))


def _is_paid_on_every_load(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a round trip, in which no time passes, raises a balance that the old build has too."""
    context, path = comparison.context, difference.path
    if comparison.kind != ROUND_TRIP or comparison.expected.clock != comparison.actual.clock:
        return False
    is_old_balance = context.is_balance(path, difference.actual.after) and path in context.renamed_old_games.columns
    return is_old_balance and (difference.excess or 0) > 0


def _is_saved_progress(difference: Difference, comparison: Comparison) -> bool:
    """Return False if an upgrade path lacks only a value that the direct load adds to the old save."""
    case, context, route = comparison.case, comparison.context, comparison.save_key.route
    if comparison.kind != UPGRADE_PATH or not (case and case.control):
        return True
    control = context.read_expected(case.control.main, route, case.play.save)[LOAD].after
    value = get_value(control, difference.path)
    return value is not MISSING and not context.is_initial_value(route, difference.path, value, is_old=True)


def _classify_reference(difference: Difference, comparison: Comparison) -> Label:
    context, path, pattern = comparison.context, difference.path, comparison.get_pattern(difference)
    if path[0] == OTHER_SLOTS:
        # The game migrates that slot when it loads it.
        return Label(rules.STALE_ID, "warning")
    if difference.actual.after is MISSING:
        if path[0] == GAME or context.is_initial_value(comparison.save_key.route, path, difference.due, is_old=True):
            return Label(rules.STATE_CHANGED, "review", MISSING_FIELDS)
        return Label(
            rules.STATE_CHANGED if not context.is_balance(path, difference.due) else rules.BALANCE_CHANGED, "error"
        )
    name = get_referenced_id(difference, comparison)
    if name is None:
        return Label(rules.ID_ORPHANED, "review", OLD_NAMES)
    is_known = bool(context.renames.ids.get_rename(pattern, name)) or context.index.is_delisted(name)
    is_held = not context.is_initial_value(comparison.save_key.route, path, difference.actual.after, is_old=True)
    is_id = is_known or (pattern[-1] is ANY_KEY and context.index.is_id(name))
    if difference.is_observed or (is_id and is_held):
        return Label(rules.ID_ORPHANED, "error")
    return Label(rules.ID_ORPHANED, "review", OLD_NAMES)


def get_referenced_id(difference: Difference, comparison: Comparison) -> object:
    """Return the removed ID that a references difference is about, or None if it is about a field."""
    value, context = difference.actual.after, comparison.context
    pattern = comparison.get_pattern(difference)
    if isinstance(value, str) and (context.renames.ids.get_rename(pattern, value) or context.index.is_removed(value)):
        return value
    return difference.path[-1] if pattern[-1] is ANY_KEY else None


def _classify_structure(difference: Difference, comparison: Comparison, rule: Rule) -> Label:
    if is_nan(difference.actual.after):
        return Label(rule, "error")
    results = comparison.context.reader.results
    if difference.path[-1] in results.unread_fields and comparison.get_pattern(difference)[-1] is not ANY_KEY:
        return Label(rules.STATE_CHANGED, "warning", MISSING_FIELDS)
    return Label(rules.STATE_CHANGED, "review", MISSING_FIELDS)


def _select_title(difference: Difference, comparison: Comparison) -> str:
    context, route, path = comparison.context, comparison.save_key.route, difference.path
    if comparison.kind != LOAD:
        return MOVING_VALUES
    if path[0] == GAME:
        return RUNNING_GAME
    if difference.is_order:
        return REORDERED_LISTS
    if is_removed_field(difference, comparison):
        return REMOVED_FIELDS
    if difference.due is MISSING and not comparison.is_about_id(difference):
        return ADDED_FIELDS
    if context.is_initial_value(route, path, difference.actual.after) and context.is_initial_value(
        route, path, difference.due, is_old=True
    ):
        return NEW_DEFAULTS
    if Change(difference.due, difference.actual.after).numbers and comparison.get_pattern(
        difference
    ) in _find_moving_patterns(comparison):
        return MOVING_VALUES
    return ""


def _find_moving_patterns(comparison: Comparison) -> set[Pattern]:
    """Return the patterns of the numbers that the old build's own load or resume changes."""
    if "moving patterns" not in comparison.memo:
        case, context, route = comparison.case, comparison.context, comparison.save_key.route
        assert case and case.control
        patterns = set(find_old_drift(comparison).patterns)
        control = context.read_old(case.control.main, route, case.play.save)
        if RESUME in control:
            resumed = control[RESUME]._replace(before=None)
            mismatches = diff_transitions(control[LOAD], resumed, context.reader.list_sources(route))
            patterns.update(
                context.layout.get_pattern(path)
                for path, _, change in mismatches
                if to_number(change.after) is not None
            )
        comparison.memo["moving patterns"] = patterns
    result: set[Pattern] = comparison.memo["moving patterns"]
    return result

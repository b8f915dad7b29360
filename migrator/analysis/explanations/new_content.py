"""The explanations for what is new to the game: a field, a reward, or another collection for an ID."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from migrator.analysis.comparison import STEPS, Comparison, Difference
from migrator.analysis.diff import Change
from migrator.analysis.explanations.amounts import get_step_changes
from migrator.analysis.paths import (
    ANY_KEY,
    FILES,
    GAME,
    Index,
    Path,
    Pattern,
    Tree,
    format_path,
    get_value,
    has_wildcard,
)
from migrator.analysis.payouts import sum_payouts
from migrator.analysis.values import MISSING, get_type_name, is_empty, is_equal, is_sum_zero
from migrator.model.results import LOAD

BESIDE_CONTROL = (LOAD, *STEPS)


def is_added(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the field or key is new to the game, and its value has a type that new games have there."""
    if comparison.kind not in BESIDE_CONTROL or difference.is_order or difference.path[0] == FILES:
        return False
    if not all(value is MISSING or value == 0 for value in difference.expected):
        return False
    context, path, pattern = comparison.context, difference.path, comparison.get_pattern(difference)
    if path[0] == GAME and comparison.save_key.route not in context.reader.opaque_routes:
        # An ID that every running game of the new build has there is its content, such as a table of renames.
        games = [tree for tree in context.reader.new_games.trees if get_value(tree, path[:-1]) is not MISSING]
        names = [path[-1], *context.renames.find_old_ids(pattern, path[-1])]
        if any(games and all(get_value(tree, (*path[:-1], name)) == 1 for tree in games) for name in names):
            return True
    initial = context.get_new_initial(comparison.save_key.route)
    actual_type = get_type_name(difference.actual.after)
    if pattern not in context.renamed_old_games.columns and _is_in_new_field(pattern, comparison):
        values = context.reader.new_games.columns.get(pattern, [])
        if (pattern, "types") not in comparison.memo:
            comparison.memo[pattern, "types"] = set(map(get_type_name, values)) - {"NaN"}
        return actual_type in comparison.memo[pattern, "types"]
    if not (initial and has_wildcard(pattern)):
        return False
    # A key of a map, or an item of a list, that every new game starts with.
    initial_value = get_value(initial, path)
    if initial_value is MISSING or get_type_name(initial_value) != actual_type or actual_type == "NaN":
        return False
    if difference.expected.after is not MISSING:
        return False
    old_initial = context.get_old_initial(comparison.save_key.route)
    new_keys = [key for key, part in zip(path, pattern, strict=True) if part is ANY_KEY]
    if pattern[-1] is ANY_KEY or not old_initial:
        return any(context.index.is_new(key) and not context.renames.find_old_ids(pattern, key) for key in new_keys)
    return get_value(old_initial, path) is MISSING


def is_renamed(difference: Difference, comparison: Comparison) -> bool:
    """Return True for the renames that `Renames.apply` cannot make: of a number in a plain list, or to another
    collection.
    """
    expected, actual = difference.expected.after, difference.actual.after
    if comparison.kind == LOAD and type(expected) is int and type(difference.path[-1]) is Index:
        renames = (each.get(expected) for each in comparison.context.renames.ids.by_pattern.values())
        return any(rename and rename.replacements == (actual,) for rename in renames)
    return _is_moved_id(difference, comparison)


def _is_moved_id(difference: Difference, comparison: Comparison) -> bool:
    """Return True if an ID has left one collection for another with the same value, as it has in the fresh run."""
    if comparison.kind != LOAD or not (comparison.fresh and comparison.is_about_id(difference)):
        return False
    if "moved IDs" not in comparison.memo:
        comparison.memo["moved IDs"] = set(_list_moved_paths(comparison))
    return difference.path in comparison.memo["moved IDs"]


def is_new_reward(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the player gains, once, an ID that is new to the game and that the fresh run earns, or its
    payment.
    """
    if comparison.kind not in BESIDE_CONTROL:
        return False
    if "rewards" not in comparison.memo:
        comparison.memo["rewards"] = [each.path for each in comparison.differences if _is_new_id(each, comparison)]
        comparison.memo["reward paths"] = set(comparison.memo["rewards"])
    if difference.path in comparison.memo["reward paths"]:
        return True
    return bool(comparison.memo["rewards"]) and is_payment(difference, comparison, "rewards")


def is_payment(difference: Difference, comparison: Comparison, memo_key: str) -> bool:
    """Return True if a gain is the known payout of the IDs at `comparison.memo[memo_key]`, or ends at the fresh
    value.
    """
    excess = difference.excess
    if excess is None or excess <= 0 or difference.is_order:
        return False
    if (memo_key, "payouts") not in comparison.memo:
        comparison.memo[memo_key, "payouts"] = sum_payouts([path[-1] for path in comparison.memo[memo_key]], comparison)
    payouts = comparison.memo[memo_key, "payouts"]
    fresh = difference.fresh
    # The fresh run's value is the one before the step, since the step may harm new players too.
    changes = get_step_changes(difference, comparison)
    control, own = (changes[0].numbers, changes[2].numbers) if changes else (None, None)
    actual = difference.actual.numbers
    if control and own and actual and is_sum_zero([actual[1], control[0]], [own[0], control[1]]):
        return True
    payout = payouts.get(format_path(difference.path)) if payouts else None
    if not payout or is_sum_zero([excess], [payout]):
        return bool(payout)
    # The step may pay at a new rate beside the reward.
    if fresh is None or comparison.compares_states or not fresh.direction == difference.expected.direction != 0:
        return False
    rate = fresh.numbers
    return bool(actual and rate and is_sum_zero([actual[1], rate[0]], [actual[0], rate[1], payout]))


def is_earned_by_fresh_run(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a fresh run ends with the actual value: this scenario's, or any for a save without one."""
    context, route = comparison.context, comparison.save_key.route
    if difference.fresh is not None:
        values = [difference.fresh.after]
    elif comparison.fresh_run is None:
        runs = (run for run in context.fresh_runs.values() if run.save_key.route == route)
        values = [
            get_value(each.after, difference.path)
            for run in runs
            for each in context.read_new(run.play, route).values()
        ]
    else:
        values = []
    actual = difference.actual.after
    # A record may hold the time or the turn at which it was earned.
    is_record = isinstance(actual, dict | list | str)
    return any(
        is_equal(actual, value) or (is_record and get_type_name(value) == get_type_name(actual)) for value in values
    )


def _is_new_id(difference: Difference, comparison: Comparison) -> bool:
    context, name = comparison.context, difference.path[-1]
    pattern = comparison.get_pattern(difference)
    if pattern[-1] is not ANY_KEY or not all(map(is_empty, (*difference.expected, difference.actual.before))):
        return False
    if difference.actual.after is MISSING or not context.index.is_new(name):
        return False
    is_replacement = any(old in context.old_games.ids for old in context.renames.find_old_ids(pattern, name))
    return not is_replacement and is_earned_by_fresh_run(difference, comparison)


def _is_in_new_field(pattern: Pattern, comparison: Comparison) -> bool:
    """Return False for a member of a collection that the old build has too, though none of its saves fills it."""
    old_columns = comparison.context.renamed_old_games.columns
    first_new = next(end for end in range(1, len(pattern) + 1) if pattern[:end] not in old_columns)
    return not has_wildcard(pattern[first_new - 1 : first_new])


def _list_moved_paths(comparison: Comparison) -> Iterator[Path]:
    assert comparison.fresh
    context = comparison.context
    trees: list[Tree] = [comparison.expected.after, comparison.actual.after, comparison.fresh.after]
    losses = [each for each in comparison.differences if each.is_loss and comparison.is_about_id(each)]
    control, migrated, fresh = (context.layout.count_ids(tree) for tree in trees)
    collections = [pattern for pattern in migrated if pattern[-1] is ANY_KEY and not has_wildcard(pattern[:-1])]
    empty: Counter[Any] = Counter()
    for loss in losses:
        name = loss.path[-1]
        if name in context.reader.new_games.ids_by_pattern.get(comparison.get_pattern(loss), empty):
            continue
        for pattern in collections:
            is_held = [name in ids.get(pattern, empty) for ids in (control, migrated, fresh)]
            path = (*pattern[:-1], name)
            is_equal_value = Change(loss.expected.after, get_value(trees[1], path)).is_constant
            if pattern[0] == loss.path[0] and is_held == [False, True, True] and is_equal_value:
                yield from (loss.path, path)

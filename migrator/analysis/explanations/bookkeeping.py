"""The explanations for values that are no progress: ignored fields, the format's version, and timestamps."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from migrator.analysis.comparison import DETOURS, REFERENCES, STRUCTURE, TIME_AWAY, UNITS, Comparison, Difference
from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import Change
from migrator.analysis.paths import (
    ANY_KEY,
    GAME,
    OTHER_SLOTS,
    SAVE,
    Path,
    Tree,
    find_matches,
    format_path,
    format_subject,
    get_value,
    has_wildcard,
)
from migrator.analysis.values import MISSING, is_equal, is_finite
from migrator.model.results import LOAD

VERSION_NAME = re.compile(
    r"(?i:_*(v|schema|format|rev|revision|build)|(.*[\W_])?ver(sion)?([\W_].*)?)|.*Ver(sion.*)?|version[A-Z].*"
)
ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
TIME_UNITS = (1, 1000)
"""Per second: a timestamp counts seconds or milliseconds."""


def is_ignored(difference: Difference, comparison: Comparison) -> bool:
    """Return True if `[ignore]` covers the path. It does not cover what `observe` returns."""
    reader = comparison.context.reader
    if difference.is_observed or not reader.policy.ignore:
        return False
    paths = [difference.path]
    if old_field := comparison.context.renames.find_old_field(comparison.get_pattern(difference)):
        paths.append(old_field)
    return any(reader.is_ignored(spell(path)) for path in paths for spell in (format_subject, format_path))


def is_bookkeeping(difference: Difference, comparison: Comparison) -> bool:
    return _is_version(difference, comparison) or _is_clock(difference, comparison)


def parse_timestamp(value: Any) -> float | None:
    """Return an ISO date and time in seconds since 1970, or None for any other value."""
    if not (isinstance(value, str) and ISO_TIME.match(value)):
        return None
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def is_clock_value(value: Any, clock: float) -> bool:
    """Return True if `value` is the time `clock`, as far as whole seconds or milliseconds can hold it."""
    if (seconds := parse_timestamp(value)) is not None:
        return abs(seconds - clock) < 1
    return is_finite(value) and any(int(clock * unit) - 1 <= value <= clock * unit + 1 for unit in TIME_UNITS)


def _is_clock(difference: Difference, comparison: Comparison) -> bool:
    """Both values are their own state's clock, or they are just as far apart as the two clocks."""
    expected, actual = difference.expected.after, difference.actual.after
    clocks = comparison.expected.clock, comparison.actual.clock
    if clocks[0] == clocks[1] and comparison.compares_states:
        return False
    if comparison.kind == TIME_AWAY and difference.expected.is_constant:
        return False
    if is_clock_value(expected, clocks[0]) and is_clock_value(actual, clocks[1]):
        return True
    if clocks[0] == clocks[1] or not (type(expected) in (int, float) and type(actual) in (int, float)):
        return False
    for unit in TIME_UNITS:
        is_timestamp = clocks[0] * unit / 2 < expected < clocks[0] * unit * 2
        if is_timestamp and abs(actual - expected - (clocks[1] - clocks[0]) * unit) < 1:
            return True
    return False


def _is_version(difference: Difference, comparison: Comparison) -> bool:
    """The field holds the format's version, and now has the value of a new game's."""
    if difference.path[0] not in (SAVE, OTHER_SLOTS, GAME) or comparison.kind == STRUCTURE:
        return False
    versions = _find_version_fields(comparison.context, comparison.save_key.route)
    path = (SAVE, *difference.path[2:]) if difference.path[0] == OTHER_SLOTS else difference.path
    if path not in versions:
        return False
    if comparison.kind in (UNITS, REFERENCES) or versions[path] is MISSING:
        return True
    values = [difference.actual.after]
    if not comparison.compares_states and comparison.kind not in DETOURS:
        values.append(difference.expected.after)
    return any(is_equal(value, versions[path]) for value in values)


@lru_cache(maxsize=8)
def _find_version_fields(context: ReleaseContext, route: str) -> dict[Path, Any]:
    """Return the version fields with their value in a new game, which is `MISSING` if no new game is known.

    They are the config's `version_field`, and those of the fields that all games of each build share which are named
    like a version. With no such name, it is the one shared field whose number rose.
    """
    runs = [run for run in context.fresh_runs.values() if run.save_key.route == route]
    initial = context.get_new_initial(route)
    new_trees = [context.read_new(run.play, route)[LOAD].after for run in runs] or ([initial] if initial else [])
    cases = [case for case in context.cases if case.save_key.route == route]
    old_trees = [
        context.read_old(case.control.main, route, case.play.save)[LOAD].after
        for case in [each for each in cases if each.scripted] or cases[:1]
        if case.control
    ]
    paths = [
        path
        for tree in (new_trees or old_trees)[:1]
        for pattern in context.layout.get_columns(tree)
        if pattern[1:] and pattern[0] in (SAVE, GAME) and ANY_KEY not in pattern
        if not has_wildcard(pattern) or VERSION_NAME.fullmatch(str(pattern[-1]))
        for path, value in find_matches(tree, pattern)
        if not isinstance(value, dict | list)
    ]

    def get_shared_value(trees: list[Tree], initial_state: Tree | None, path: Path) -> Any:
        values = [get_value(tree, path) for tree in trees] or [MISSING]
        if (initial_value := get_value(initial_state, path)) is not MISSING:
            values.append(initial_value)
        return values[0] if all(is_equal(value, values[0]) for value in values) else None

    old_initial = context.get_old_initial(route) if any(case.scripted for case in cases) else None
    pairs = {
        path: (get_shared_value(old_trees, old_initial, path), get_shared_value(new_trees, initial, path))
        for path in paths
    }
    shared = {path: pair for path, pair in pairs.items() if None not in pair}
    configured = context.reader.results.new.version_field
    named = [path for path in paths if configured and f".{format_path(path)}".endswith(f".{configured}")]
    named += [path for path in shared if isinstance(path[-1], str) and VERSION_NAME.fullmatch(path[-1])]
    risen = [
        path
        for path, pair in shared.items()
        if path[0] == SAVE and pair[0] is not MISSING and Change(*pair).direction > 0
    ]
    return {path: pairs[path][1] for path in named or (risen if len(risen) == 1 else ())}

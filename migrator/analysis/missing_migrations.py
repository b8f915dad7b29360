"""The comparisons that find a migration which was never written: structure, references, units and earned IDs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from migrator.analysis.comparison import EARNED_IDS, REFERENCES, STRUCTURE, UNITS, Comparison
from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import Change, Mismatch
from migrator.analysis.paths import (
    ANY_KEY,
    FILES,
    GAME,
    SAVE,
    Path,
    Pattern,
    Tree,
    find_matches,
    get_child,
    get_value,
    has_wildcard,
)
from migrator.analysis.renames.fields import move_path
from migrator.analysis.states import Games
from migrator.analysis.transitions import get_resumed
from migrator.analysis.values import MISSING, Counts, get_saved_type, is_empty, is_equal, is_nan, to_number
from migrator.model.results import CONTINUED_PLAY, LOAD


def compare_with_new_games(load: Comparison) -> Iterator[Comparison]:
    """Yield the comparisons of the migrated save of `load` with what the new build's own games are like."""
    context, case = load.context, load.case
    assert case and case.migrated
    route, main = case.save_key.route, case.migrated.main
    checkpoints = context.read_migrated(main, route, case.play.save)
    resumed = get_resumed(checkpoints)
    assert resumed
    after_resume = replace(load, when="after resuming", actual=resumed, memo={})
    yield replace(after_resume, kind=STRUCTURE, mismatches=list(_diff_structure(load, resumed.after)))
    if not main.failure:
        yield replace(after_resume, kind=REFERENCES, mismatches=list(_find_old_references(load)))
    yield replace(load, kind=UNITS, mismatches=list(_find_unconverted(load)), memo={})
    if CONTINUED_PLAY in checkpoints:
        actual = checkpoints[CONTINUED_PLAY]._replace(before=None)
        mismatches = list(_find_unearned_ids(load, actual.after))
        yield replace(load, kind=EARNED_IDS, when="after continued play", actual=actual, mismatches=mismatches, memo={})


@lru_cache(maxsize=4)
def _find_required_structure(
    context: ReleaseContext, route: str
) -> tuple[dict[Pattern, dict[Any, Any]], dict[Pattern, Any]]:
    """Return the keys and the fixed lengths that every new game has, and that the old build's games need not have.

    The keys come with an example value, by the pattern of their record. A fixed length comes as an example list.
    """
    initial = context.get_new_initial(route)
    runs = [run for run in context.fresh_runs.values() if run.save_key.route == route]
    trees = [context.read_new(run.play, route)[LOAD].after for run in runs]
    resumed = (get_resumed(context.read_new(run.runs.main, route, run.play.save)) for run in runs if run.runs)
    trees += [each.after for each in resumed if each]
    old_initial = context.get_old_initial(route)
    old_columns = context.renamed_old_games.columns
    sources = {SAVE, GAME}.intersection(context.reader.list_sources(route))
    keys: dict[Pattern, dict[Any, Any]] = {}
    lengths: dict[Pattern, Any] = {}
    for pattern, values in Games(context.layout, [initial, *trees] if initial else trees).columns.items():
        has_initial = bool(pattern and initial and pattern[0] in initial)
        if not pattern or pattern[0] not in sources or not (has_initial or len(runs) > 1):
            continue
        is_map = context.layout.is_map(pattern)
        if all(isinstance(value, list | Counts) for value in values):
            sizes = [{_get_length(each) for each in column} for column in (values, old_columns.get(pattern, []))]
            is_in_initial = has_initial and pattern in context.layout.get_columns(initial or {})
            if is_in_initial and len(sizes[0]) == len(sizes[1]) == 1 and sizes[0] != sizes[1]:
                lengths[pattern] = values[0]
            continue
        records = values if is_map else [value for value in values if isinstance(value, dict)]
        if not records or not all(isinstance(each, dict) for each in records) or (is_map and not has_initial):
            continue
        if is_map and (has_wildcard(pattern) or not isinstance(get_value(initial, pattern), dict)):
            continue
        for key in set(records[0]).intersection(*records):
            may_be_null = any(record[key] is None for record in records)
            if has_wildcard(pattern) or not old_initial or pattern[0] not in old_initial:
                old_values = [get_child(each, key) for each in old_columns.get(pattern, [])]
            else:
                old_values = [get_value(old_initial, (*pattern, key))]
            if all(each is MISSING or (each is None and not may_be_null) for each in old_values):
                keys.setdefault(pattern, {})[key] = None if may_be_null else records[0][key]
        if pattern in keys:
            keys[pattern] = {key: keys[pattern][key] for key in records[0] if key in keys[pattern]}
    return keys, lengths


@lru_cache(maxsize=4)
def _find_changed_types(context: ReleaseContext) -> dict[Pattern, Any]:
    """Return an example of each saved value that has one type in all new games, and another in all old ones."""
    examples = {}
    for pattern, values in context.reader.new_games.columns.items():
        if pattern[:1] == (SAVE,) and pattern[1:] and (old_values := context.renamed_old_games.columns.get(pattern)):
            new, old = (list(filter(None, column)) for column in (values, old_values))
            if new and old and get_saved_type(new[0]) != get_saved_type(old[0]):
                new_types = set(map(get_saved_type, new))
                if len(new_types) == 1 and new_types.isdisjoint(map(get_saved_type, old)):
                    examples[pattern] = new[0]
    return examples


def list_missing_fields(context: ReleaseContext) -> Iterator[Any]:
    """Yield each field that every new game has, and that some migrated save of the release lacks."""
    for case in context.cases:
        route = case.save_key.route
        resumed = case.migrated and get_resumed(context.read_migrated(case.migrated.main, route, case.play.save))
        for pattern, examples in _find_required_structure(context, route)[0].items() if resumed else ():
            if resumed and not context.layout.is_map(pattern):
                for record in context.layout.get_columns(resumed.after).get(pattern, ()):
                    if isinstance(record, dict):
                        yield from examples.keys() - record.keys()


def _get_length(value: Any) -> int | None:
    if isinstance(value, Counts):
        return sum(value.values())
    return len(value) if isinstance(value, list) else None


def _diff_structure(load: Comparison, migrated: Tree) -> Iterator[Mismatch]:
    """Yield each key that is missing, null or NaN, and each wrong type or length, unless the load has that path."""
    keys, lengths = _find_required_structure(load.context, load.save_key.route)
    known_paths = {path for path, _, _ in load.mismatches}
    for pattern, examples in keys.items():
        for path, record in find_matches(migrated, pattern):
            for key, example in examples.items() if isinstance(record, dict) or record == [] else ():
                value = get_child(record, key)
                is_absent = value is MISSING or ((value is None or is_nan(value)) and example is not None)
                if is_absent and not is_equal(value, example) and (*path, key) not in known_paths:
                    yield (*path, key), Change(MISSING, example), Change(MISSING, value)
    for pattern, example in _find_changed_types(load.context).items():
        for path, value in find_matches(migrated, pattern):
            if not is_empty(value) and get_saved_type(value) != get_saved_type(example) and path not in known_paths:
                yield path, Change(MISSING, example), Change(MISSING, value)
    for pattern, example in lengths.items():
        for path, value in find_matches(migrated, pattern):
            if _get_length(value) not in (None, _get_length(example)):
                yield path, Change(MISSING, example), Change(MISSING, value)


def _find_old_references(load: Comparison) -> Iterator[Mismatch]:
    """Yield each removed ID and each moved field that remains after the resume."""
    context, case = load.context, load.case
    assert case and case.migrated
    route = case.save_key.route
    resumed = get_resumed(context.read_new(case.migrated.main, route, case.play.save))
    assert resumed
    mismatches = [*_find_old_ids(context, resumed.after), *_find_old_fields(context, resumed.after)]
    sources = set(context.reader.list_sources(route)) - {FILES}
    return (mismatch for mismatch in mismatches if mismatch[0][0] in sources)


def _find_old_ids(context: ReleaseContext, resumed: Tree) -> Iterator[Mismatch]:
    index, renames = context.index, context.renames.ids
    for pattern, names in context.layout.count_ids(resumed).items():
        own_ids = index.new_games.ids_by_pattern.get(pattern, ())
        suspects = (names.keys() - own_ids) & index.old_games.ids
        old_ids = {
            name for name in suspects - renames.current if renames.get_rename(pattern, name) or index.is_removed(name)
        }
        for path, value in find_matches(resumed, pattern) if old_ids else ():
            if pattern[-1] is ANY_KEY and path[-1] in old_ids:
                yield path, Change(MISSING, MISSING), Change(MISSING, value)
            elif isinstance(value, str) and value in old_ids:
                rename = renames.get_rename(pattern, value)
                yield path, Change(MISSING, rename.replacements[0] if rename else MISSING), Change(MISSING, value)


def _find_old_fields(context: ReleaseContext, resumed: Tree) -> Iterator[Mismatch]:
    """Yield each field that is not at its new path, and each one that holds progress under a name that was removed."""
    moves, columns = context.renames.fields, context.layout.get_columns(resumed)
    for source, target in moves.items():
        for path, value in find_matches(resumed, source) if source in columns else ():
            new_path = move_path(path, source, target)
            if not isinstance(get_value(resumed, new_path[:-1]), dict) or new_path[-1] not in get_value(
                resumed, new_path[:-1]
            ):
                yield new_path, Change(MISSING, value), Change(MISSING, MISSING)
    new_columns = context.reader.new_games.columns
    for pattern in columns:
        is_unknown = pattern not in new_columns and pattern[:-1] in new_columns and pattern not in moves
        if is_unknown and pattern[0] == SAVE and isinstance(pattern[-1], str) and context.index.is_removed(pattern[-1]):
            for path, value in find_matches(resumed, pattern):
                if not is_empty(value):
                    yield path, Change(MISSING, MISSING), Change(MISSING, value)


def _find_unconverted(load: Comparison) -> Iterator[Mismatch]:
    """Yield each number that the load leaves as it is, though new games have it by one factor."""
    sources = load.context.reader.list_sources(load.save_key.route)
    assert load.case and load.case.control
    control = load.context.read_old(load.case.control.main, load.save_key.route, load.case.play.save)[LOAD].after
    for pattern, conversion in load.context.conversions.items():
        if conversion.factor == 1 or pattern[0] not in sources:
            continue
        matches: list[tuple[Path, Any]] = [(pattern, get_value(load.expected.after, pattern))]
        for path, value in find_matches(load.expected.after, pattern) if has_wildcard(pattern) else matches:
            number = to_number(value)
            is_declared = not is_equal(value, get_value(control, path))
            if number and not is_declared and is_equal(value, get_value(load.actual.after, path)):
                yield path, Change(MISSING, conversion.convert(number)), Change(MISSING, value)


def _find_unearned_ids(load: Comparison, migrated: Tree) -> Iterator[Mismatch]:
    """Yield each ID that the fresh run earns and keeps, and that the migrated game lacks after the same scenario.

    An ID that the old play earned too is left to the other comparisons, which have the control to go by.
    """
    context, fresh_run, route = load.context, load.fresh_run, load.save_key.route
    if not (fresh_run and fresh_run.runs and load.played):
        return
    continued = context.read_new(fresh_run.runs.main, route, fresh_run.play.save).get(CONTINUED_PLAY)
    if continued is None:
        return
    fresh = context.read_new(fresh_run.play, route)[LOAD].after
    count_ids = context.layout.count_ids
    initial = context.get_new_initial(route) or {}
    for pattern, names in count_ids(fresh).items():
        if pattern[-1] is not ANY_KEY or pattern[0] not in context.reader.list_sources(route):
            continue
        earned = names.keys() & count_ids(continued.after).get(pattern, {}).keys()
        for tree in (migrated, load.played, *([initial] if initial else [])):
            earned -= count_ids(tree).get(pattern, {}).keys()
        earned = set(filter(context.index.is_id, earned))
        for path, value in find_matches(fresh, pattern) if earned else ():
            if path[-1] in earned and get_value(migrated, path[:-1]) is not MISSING:
                yield path, Change(MISSING, value), Change(MISSING, get_value(migrated, path))

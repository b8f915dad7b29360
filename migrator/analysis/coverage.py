"""Counts the fields and IDs that the saves of a run cover, and names what they do not."""

from collections.abc import Iterator
from typing import Any

from migrator.analysis.analysis import Analysis
from migrator.analysis.generated_saves import ID_EDITS
from migrator.analysis.id_sets import list_id_sets
from migrator.analysis.layout import Columns
from migrator.analysis.normalize import list_undecoded_files
from migrator.analysis.paths import ANY_KEY, GAME, OBSERVED_SOURCES, SAVE, Pattern, format_subject
from migrator.analysis.resets import is_initial
from migrator.analysis.values import is_empty
from migrator.model.report import Coverage, Gap, Reach
from migrator.model.results import CONTINUED_PLAY, LOAD

MAX_NAMES = 8
PLAYED, EDITED = "played", "edited"


def summarize_coverage(analysis: Analysis) -> Reach | None:
    """Return what was compared in the saved data and the running game, or None if neither was read."""
    columns = [context.old_games.columns for context in analysis.contexts if context.cases]
    sources = [source for source in (SAVE, GAME) if any((source,) in each for each in columns)]
    if not (sources and analysis.migrated_cases):
        return None
    fields, ids = _classify_fields(analysis, sources[0]), _classify_ids(analysis)
    variants = (variant.description for release in analysis.results.releases for variant in release.variants)
    return Reach(
        read=tuple("saved data" if source == SAVE else "running game" for source in sources),
        fields=sum(map(len, fields.values())),
        fields_played=len(fields.get(PLAYED, ())),
        fields_edited=len(fields.get(EDITED, ())),
        ids=sum(map(len, ids.values())),
        ids_played=len(ids.get(PLAYED, ())),
        ids_edited=len(ids.get(EDITED, ())),
        edited_saves=sum(bool(save.kept_items) for save in analysis.generated_saves),
        played_on=sum(
            CONTINUED_PLAY in case.migrated.main.states for _, case in analysis.migrated_cases if case.migrated
        ),
        machines=tuple(dict.fromkeys(variants)),
        gaps=(*_list_general_gaps(analysis), *_create_gaps("field", fields), *_create_gaps("ID", ids)),
    )


def count_catalog_ids(analysis: Analysis) -> Iterator[Coverage]:
    """Yield, for each set of the new catalog, how many of its IDs some old save holds."""
    for set_name, listing in analysis.reader.new_tables.catalog.items():
        held = {
            name
            for context in analysis.contexts
            if context.cases
            for name in context.renamed_old_games.ids & listing.keys()
        }
        yield Coverage(set_name, len(listing), len(held))


def list_observed_names(analysis: Analysis) -> dict[str, tuple[str, ...]]:
    trees = analysis.reader.new_games.trees
    return {
        section: tuple({str(name): None for tree in trees for name in tree.get(section, ())})
        for section in OBSERVED_SOURCES
    }


def list_covered_names(analysis: Analysis) -> dict[str, tuple[str, ...]]:
    """Return the observed names that held progress in some old save that was compared."""
    names: dict[str, dict[str, None]] = {section: {} for section in OBSERVED_SOURCES}
    for context, case in analysis.migrated_cases:
        assert case.control and case.migrated
        route = case.save_key.route
        control = context.read_expected(case.control.main, route, case.play.save)[LOAD].after
        for section in OBSERVED_SOURCES if case.migrated.main.loaded else ():
            for name, value in control.get(section, {}).items():
                if not is_initial(value, (section, name), context.get_new_initial(route)):
                    names[section][str(name)] = None
    return {section: tuple(each) for section, each in names.items()}


def _list_general_gaps(analysis: Analysis) -> Iterator[Gap]:
    results, generated = analysis.results, analysis.generated_saves
    states = {case.save_key.route: case.play.played for case in results.cases}.values()
    undecoded = [path for state in states if state for path in list_undecoded_files(state)]
    yield from _create_gaps("file", {"that cannot be decoded (write `decode`)": undecoded})
    if any(save.result.edit.items for save in generated) and not any(save.kept_items for save in generated):
        is_written = any(save.result.control for save in generated)
        reason = "that keeps no edit, as where saves are signed" if is_written else "whose saves cannot be edited"
        yield from _create_gaps("build", {reason: [save.result.save_key.revision for save in generated]})
    continued = {
        run.save_key.scenario for run in results.fresh_runs if run.runs and CONTINUED_PLAY in run.runs.main.states
    }
    not_continued = [name for name in results.new.scenarios if name not in continued]
    yield from _create_gaps("scenario", {"not played on (start from `ctx.game` where there is one)": not_continued})
    if "resume" not in results.new.functions:
        yield from _create_gaps(
            "step", {"that the adapter lacks, so a reward paid again on coming back goes unseen": ["resume"]}
        )
    # A worker that cannot read the running game may not see all of its clocks either.
    reads_clock = any(case.migrated and case.migrated.main.read_clock for _, case in analysis.migrated_cases)
    if results.new.tables is None and not reads_clock:
        yield from _create_gaps("step", {"that needs the pinned clock, which the game never read": ["time away"]})


def _create_gaps(what: Any, names_by_reason: dict[str, list[str]]) -> Iterator[Gap]:
    for reason, names in names_by_reason.items():
        if reason not in (PLAYED, EDITED) and (distinct := list(dict.fromkeys(names))):
            yield Gap(reason, what, len(distinct), tuple(distinct[:MAX_NAMES]))


def _classify_fields(analysis: Analysis, source: str) -> dict[str, list[str]]:
    """Return the fields of the old saves by what is known of them. A map of counts, or a list, is one field."""
    tried, settled = set[str](), set[str]()
    for save in analysis.generated_saves:
        for names, items in ((tried, save.result.edit.items), (settled, save.settled_items)):
            names.update(format_subject(save.context.layout.get_pattern(save.get_path(item))) for item in items)
    statuses: dict[str, str] = {}
    for context in (each for each in analysis.contexts if each.cases):
        trees = {id(tree[source]): tree for tree in context.old_games.trees if source in tree}.values()
        columns = [context.layout.get_columns(tree) for tree in trees]
        for pattern in _list_field_patterns(context.old_games.columns, source):
            name, values = format_subject(pattern), [each.get(pattern, []) for each in columns]
            if context.reader.is_ignored(name):
                status = "ignored by the config"
            elif not is_empty(values) and (len(values) == 1 or any(each != values[0] for each in values)):
                status = PLAYED
            elif name in tried:
                status = EDITED if name in settled else "refused when edited"
            else:
                status = "never filled" if is_empty(values) else "with one value in every game"
            if statuses.get(name) != PLAYED:
                statuses[name] = status
    fields: dict[str, list[str]] = {}
    for name, status in statuses.items():
        fields.setdefault(status, []).append(name)
    return fields


def _list_field_patterns(columns: Columns, source: str) -> list[Pattern]:
    parents = {pattern[:-1] for pattern in columns}
    leaves = (pattern for pattern in columns if pattern[1:] and pattern[0] == source and pattern not in parents)
    return [pattern[:-1] if pattern[-1] is ANY_KEY else pattern for pattern in leaves]


def _classify_ids(analysis: Analysis) -> dict[str, list[str]]:
    contexts = [context for context in analysis.contexts if context.cases]
    listed = {name: None for context in contexts for id_set in list_id_sets(context) for name in id_set.old_table}
    held = set[Any]().union(*(context.old_games.ids for context in contexts))
    saves = [save for save in analysis.generated_saves if save.result.edit.kind in ID_EDITS]
    tried = {item.value for save in saves for item in save.result.edit.items}
    kept = {item.value for save in saves for item in save.kept_items}
    settled = {item.value for save in saves for item in save.settled_items}
    ids: dict[str, list[str]] = {}
    for name in listed:
        if name in held or name in settled:
            status = PLAYED if name in held else EDITED
        elif name in tried:
            status = "not reached in a default run" if name in kept else "refused when edited"
        else:
            status = "in no save"
        ids.setdefault(status, []).append(str(name))
    return ids

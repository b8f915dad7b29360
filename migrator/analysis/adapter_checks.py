"""The checks of the adapter and the config: what they no longer cover, and renames that rest on little."""

from collections.abc import Iterator

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.context import ReleaseContext
from migrator.analysis.id_sets import list_id_sets
from migrator.analysis.messages import format_id, format_ids, format_list, format_value, to_evidence
from migrator.analysis.paths import ANY_KEY, BALANCES, GAME, IDS, OBSERVED_SOURCES, SAVE, format_path, get_value
from migrator.analysis.renames.ids import get_set_name
from migrator.analysis.resets import list_fields
from migrator.analysis.transitions import get_resumed
from migrator.analysis.values import is_finite
from migrator.model.errors import did_you_mean, nearest
from migrator.model.report import Violation
from migrator.model.save_key import SaveKey


def check_adapter(analysis: Analysis) -> Iterator[Violation]:
    functions = analysis.results.new.functions
    for route in (name.removeprefix("save_") for name in functions if name.startswith("save_")):
        if f"load_{route}" not in functions:
            message = f"The adapter has `save_{route}` and no `load_{route}`, so it is no route, and is not checked."
            yield rules.OBSERVATION_DROPPED.create_violation(f"route/{route}", message, severity="warning")
    for context in analysis.contexts:
        if context.cases:
            yield from _check_dropped_functions(context)
            yield from _check_dropped_names(context)
            yield from _check_guessed_renames(context)
    yield from _check_uncovered_ids(analysis)
    yield from _check_declared_renames(analysis)
    yield from _check_left_behind(analysis)


def _check_dropped_functions(context: ReleaseContext) -> Iterator[Violation]:
    old, new, create = context.release.metadata, context.reader.results.new, rules.OBSERVATION_DROPPED.create_violation
    key = SaveKey(old.name)
    for route in dict.fromkeys(case.save_key.route for case in context.cases if case.scripted):
        if route not in new.routes:
            message = f"{old.name} has the route `{route}`, and the new adapter does not, so nothing loads those saves."
            yield create(f"route/{route}", message, SaveKey(old.name, route=route), evidence={"route": route})
    if "observe" in old.functions and "observe" not in new.functions:
        message = f"{old.name}'s adapter has `observe`, and the new one does not, so only the saved data is compared."
        yield create("observe", message, key, severity="warning")
    if "resume" in old.functions and "resume" not in new.functions:
        message = f"{old.name}'s adapter has `resume`, and the new one does not, so a reward paid twice would not show."
        yield create("resume", message, key)
    for name in context.index.old_tables.catalog:
        if name not in context.index.new_tables.catalog and (IDS, name) in context.reader.new_games.columns:
            message = f"{old.name}'s catalog lists `{name}`, and the new one does not, so removed IDs may go unnoticed."
            yield create(f"catalog/{name}", message, key, severity="warning")


def _check_dropped_names(context: ReleaseContext) -> Iterator[Violation]:
    """Yield each name that the old adapter observes and the new one does not, even if no save holds anything there."""
    release, new_columns = context.release, context.reader.new_games.columns
    if not (release.other_adapter and context.fresh_runs and (IDS,) in new_columns):
        return
    for pattern in context.renamed_old_games.columns:
        if (
            len(pattern) == 2
            and pattern[0] in OBSERVED_SOURCES
            and pattern not in new_columns
            and pattern not in release.still_observed
        ):
            section, name = pattern
            message = f"{release.name} observes `{name}` under `{section}`, and the new adapter does not."
            rule = rules.OBSERVATION_DROPPED
            yield rule.create_violation(
                format_id(name), message, SaveKey(release.name), evidence={"section": section}, cause=rule.name
            )


def _check_guessed_renames(context: ReleaseContext) -> Iterator[Violation]:
    key, rule = SaveKey(context.release.name), rules.PAIRING_GUESSED
    seen_ids = set[object]()
    for pattern, renames in context.renames.ids.by_pattern.items():
        set_name = get_set_name(pattern)
        renames = {old: rename for old, rename in renames.items() if old not in seen_ids}
        seen_ids.update(renames)
        guesses = [
            f"{format_ids([old])} → {format_ids(each.replacements)}"
            for old, each in renames.items()
            if each.basis == "guessed"
        ]
        if guesses and pattern[0] != GAME:
            message = (
                f"In {set_name}, {format_list(guesses, 4)}: guessed, as no scenario tells them apart. "
                f"Add a scenario that holds only some of them, or list them under [renames.{set_name}]."
            )
            yield rule.create_violation(set_name, message, key, evidence={"guesses": len(guesses)})
        for old, rename in renames.items():
            if rename.rival is not None:
                message = (
                    f"The migration turns {format_ids([old])} into {format_ids(rename.replacements)}, "
                    "but new players hold "
                    f"{format_ids([rename.rival])} in the scenarios where old saves hold it. "
                    f"Declare the right one under [renames.{set_name}]."
                )
                candidates = list(map(to_evidence, (*rename.replacements, rename.rival)))
                evidence = {"set": set_name, "old_id": to_evidence(old), "candidate_ids": candidates}
                seen = f"{format_id(old)} -> {format_id(rename.replacements[0])}"
                yield rule.create_violation(
                    f"{set_name}/{format_id(old)}", message, key, severity="review", evidence=evidence, seen=seen
                )


def _check_uncovered_ids(analysis: Analysis) -> Iterator[Violation]:
    """Yield each ID that has left the adapter's catalog, and that no played or edited save holds."""
    removed = [
        (context, set_name, name)
        for context in analysis.contexts
        if context.cases and not any(_is_blocked(analysis, case.save_key) for case in context.release.cases)
        for set_name, listing in context.index.old_tables.catalog.items()
        if set_name in context.index.new_tables.catalog
        for name in listing
        if name not in context.index.new_tables.catalog[set_name] and context.index.is_delisted(name)
    ]
    if not removed:
        return
    tested = {
        item.value
        for save in analysis.generated_saves
        if save.result.edit.kind == "removed ID"
        for item in save.settled_items
    }
    for context, set_name, name in removed:
        if name in tested or any(name in other.old_games.ids for other in analysis.contexts):
            continue
        rename = context.renames.ids.everywhere.get(name)
        status = f"became {format_ids(rename.replacements)}" if rename else "was removed"
        message = (
            f"In {set_name}, {format_ids([name])} {status}, but no save holds it, played or edited, "
            "so nothing tests its migration."
        )
        new_ids = list(map(to_evidence, rename.replacements if rename else ()))
        yield rules.ID_UNCOVERED.create_violation(
            f"{set_name}/{format_id(name)}",
            f"{message} Add a scenario that earns it.",
            SaveKey(context.release.name),
            evidence={"set": set_name, "old_id": to_evidence(name), "new_ids": new_ids},
            group=f"{set_name}/*",
            cause=f"{rules.ID_UNCOVERED.name}/{set_name}",
        )


def _is_blocked(analysis: Analysis, save_key: SaveKey) -> bool:
    return save_key in analysis.obstacles and analysis.obstacles[save_key].blocks


def _check_declared_renames(analysis: Analysis) -> Iterator[Violation]:
    """Yield each entry of `[renames]` that names a set or a replacement which no build knows."""
    if not (analysis.policy.renames and analysis.valid_fresh_runs):
        return
    contexts, rule = analysis.contexts or [analysis.latest_context], rules.RENAME_UNKNOWN
    names = {each.name for context in contexts for each in list_id_sets(context)}
    names |= {name.rpartition(".")[2] for name in names} | analysis.reader.new_tables.catalog.keys()
    for set_name, pairs in analysis.policy.renames.items():
        if set_name not in names and not any(old in context.old_games.ids for context in contexts for old in pairs):
            message = f"[renames] has the set `{set_name}`, which no build knows.{did_you_mean(set_name, names)}"
            yield rule.create_violation(set_name, message)
        elif set_name in analysis.reader.new_tables.catalog:
            catalogs = [analysis.reader.new_tables.catalog, *(context.index.old_tables.catalog for context in contexts)]
            known = {name for catalog in catalogs for listing in catalog.values() for name in listing}
            for old, new in ((old, new) for old, replacements in pairs.items() for new in replacements):
                if new not in known and format_id(new) not in pairs:
                    message = (
                        f"[renames] makes {format_ids([new])} the replacement of `{old}`, but no catalog lists it."
                    )
                    yield rule.create_violation(
                        f"{set_name}/{old}", message + nearest(format_id(new), map(format_id, known))
                    )


def _check_left_behind(analysis: Analysis) -> Iterator[Violation]:
    """Yield one note for all the balances and IDs of which a fresh run has more than the migrated save."""
    has_findings = {save.save_key for save in analysis.saves if save.violations}
    latest_cases = {case.save_key.scenario: (context, case) for context, case in analysis.migrated_cases}
    behind: dict[str, str] = {}
    for context, case in latest_cases.values():
        fresh_run, route = context.fresh_runs.get(case.fresh_key), case.save_key.route
        if not (case.migrated and fresh_run and fresh_run.runs) or case.save_key in has_findings:
            continue
        migrated = get_resumed(context.read_migrated(case.migrated.main, route, case.play.save))
        fresh = get_resumed(context.read_new(fresh_run.runs.main, route, fresh_run.play.save))
        if not (migrated and fresh):
            continue
        for source in (IDS, BALANCES) if IDS in fresh.after else (SAVE,):
            for path, value in list_fields(context.layout, fresh.after.get(source), (source,)):
                held = get_value(migrated.after, path)
                if (
                    is_finite(value)
                    and is_finite(held)
                    and value > held
                    and not context.reader.is_ignored(format_path(path))
                ):
                    behind.setdefault(
                        format_path(path), f"`{format_path(path)}` ({format_value(value)} against {format_value(held)})"
                    )
                elif value != held:
                    own_ids = context.layout.count_ids(migrated.after).get((*path, ANY_KEY), ())
                    for name in context.layout.count_ids(fresh.after).get((*path, ANY_KEY), ()):
                        if name not in own_ids and context.index.is_new(name):
                            behind.setdefault(
                                f"{format_path(path)}/{format_id(name)}", f"{format_ids([name])} in {format_path(path)}"
                            )
    if behind:
        message = f"New players end the same scenarios with more than migrated ones: {format_list([*behind.values()])}."
        yield rules.LEFT_BEHIND.create_violation("*", message, evidence={"subjects": list(behind)[:100]})

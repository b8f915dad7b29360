"""Decides whether a save can prove anything. One that cannot is unproven, and gets no other finding."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from migrator.analysis.diff import Transition
from migrator.analysis.failures import is_game_failure
from migrator.analysis.messages import describe_failure, format_ids
from migrator.analysis.normalize import decode_files
from migrator.analysis.paths import ANY_KEY, GAME, OBSERVED_SOURCES, Tree
from migrator.analysis.resets import ProgressLoss, is_initial, list_fields, measure_loss
from migrator.analysis.states import Games, StateReader
from migrator.analysis.tables import Tables
from migrator.analysis.transitions import has_unsaved_states
from migrator.analysis.values import is_empty
from migrator.model import call
from migrator.model.call import Failure
from migrator.model.results import (
    BuildMetadata,
    CapturedState,
    FreshRun,
    LoadResult,
    Release,
    SaveCase,
    ScenarioResult,
)


class Obstacle(NamedTuple):
    """Why a save is not compared."""

    reason: str
    failure: Failure | None = None
    blocks: bool = True
    """False for a scenario or a route that adds only what the old build lacks, which is just a note."""
    subject: str | None = None


def find_obstacle(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    return (
        find_old_build_obstacle(case, release, reader)
        or _check_supported(case, release, reader)
        or _check_fresh_run(case, reader)
        or _check_adapter_fits(case, reader)
        or _check_launches(case)
        or _check_expect(case, release)
        or _check_readable(case, reader)
    )


def find_old_build_obstacle(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    """Return what is wrong with a save before the new build has loaded it."""
    return (
        _check_lent_scenario(case, release, reader)
        or _check_foreign_ids(case, release, reader)
        or _check_old_load(case, release, reader)
    )


def is_refused(case: SaveCase, release: Release, reader: StateReader) -> bool:
    """Return True if the new build takes nothing from this save: its load fails, or starts a new game."""
    if not (case.migrated and case.control and case.control.main.loaded):
        return False
    if failure := case.migrated.main.failure:
        return failure.kind in ("error", "exit") and failure.step.startswith(("start", "load"))
    return _measure_migration(case, release, reader).is_total


def is_editable(case: SaveCase, release: Release, reader: StateReader) -> bool:
    """Return False if the save crashes the new build or is reset by it, as each edit of it would be."""
    if not (case.migrated and case.control and case.control.main.loaded):
        return not (case.migrated and case.migrated.main.failure)
    if case.migrated.main.failure:
        return False
    loss = _measure_migration(case, release, reader)
    return not (loss.is_reset or loss.is_total)


def _measure_migration(case: SaveCase, release: Release, reader: StateReader) -> ProgressLoss:
    assert case.control and case.migrated
    control = reader.read_loaded(case.control.main, case)
    assert control
    route = case.save_key.route
    return measure_load(reader, route, control, case.migrated.main, release.metadata, reader.results.new)


def measure_load(
    reader: StateReader, route: str, saved: Tree, load: LoadResult, old: BuildMetadata, new: BuildMetadata
) -> ProgressLoss:
    """Return what `load`, in the build `new`, loses of the state `saved`, which is from the build `old`."""
    if not load.loaded:
        return ProgressLoss([], [])
    loaded = Transition(None, reader.read_state(load.loaded, route))
    loaded = loaded._replace(clock=load.loaded.save.clock) if load.loaded.save else loaded
    new_initial = reader.read_initial(new, route) or _infer_initial_state(reader, route, new)
    return measure_loss(
        reader.layout, reader.list_sources(route), saved, loaded, reader.read_initial(old, route), new_initial
    )


def describe_stray_files(play: ScenarioResult) -> str:
    files = format_ids(play.stray, 3)
    return (
        f"the save was written inside the game's tree, to {files}. List that folder or file under `saves` in the config"
    )


def list_foreign_ids(
    state: CapturedState | None, old: BuildMetadata, new: BuildMetadata, reader: StateReader, route: str
) -> list[Any]:
    """Return the IDs that only the new catalog lists, in a state of the old build. No player had such a save."""
    if not (state and old.catalog and new.catalog):
        return []
    held = Games(reader.layout, [reader.read_state(state, route)]).ids
    old_ids = {name for listing in old.catalog.sets.values() for name in listing}
    return [
        name
        for set_name in old.catalog.sets
        for name in new.catalog.sets.get(set_name, ())
        if name in held and name not in old_ids
    ]


def _infer_initial_state(reader: StateReader, route: str, build: BuildMetadata) -> Tree | None:
    """Return the state that all different saves load as, if there is one. It is then a new game."""
    results = reader.results
    if build is results.new:
        pairs = [(case.control, case.migrated) for case in results.cases if case.save_key.route == route]
        loads = [(control.main.loaded, runs.main.loaded) for control, runs in pairs if control and runs]
    else:
        cases = [case for case in results.cases if (case.save_key.revision, case.save_key.route) == (build.name, route)]
        loads = [(case.play.played, case.control.main.loaded) for case in cases if case.control]
    trees = [
        (reader.read_state(before, route), reader.read_state(after, route))
        for before, after in loads
        if before and after
    ]
    before_count, after_count = (len({id(pair[side]) for pair in trees}) for side in (0, 1))
    return trees[0][1] if after_count == 1 < before_count else None


def _list_played_cases(release: Release) -> list[SaveCase]:
    return [case for case in release.cases if case.scripted and case.play.save and not case.play.failure]


def _get_fresh_run(case: SaveCase, reader: StateReader) -> FreshRun | None:
    return next((run for run in reader.results.fresh_runs if run.save_key == case.fresh_key), None)


def _check_lent_scenario(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    """An old build may be unable to play a scenario, or to save by a route, of the new build's adapter."""
    failure, scenario, route = case.play.failure, case.save_key.scenario, case.save_key.route
    if not (case.borrowed and failure and failure.repeatable and (played := _list_played_cases(release))):
        return None
    if failure.step.startswith("save") and all(other.save_key.route != route for other in played):
        subject = f"route/{route}"
        reason = f"{release.name} cannot save by the `{route}` route: {describe_failure(failure)}"
        is_lacking = not release.borrowed and route not in release.half_routes
    else:
        subject = f"scenario/{scenario}"
        reason = f"{release.name} cannot play `{scenario}`: {describe_failure(failure)}"
        is_lacking = _adds_only_new_content(case, played, release, reader)
    if is_lacking or subject in release.lacks:
        return Obstacle(reason, failure, False, subject)
    advice = "Make the adapter serve that build too. If it has no such thing, say so under [[revisions]]: "
    return Obstacle(f'{reason}. {advice}lacks = ["{subject}"]', failure, True, subject)


def _adds_only_new_content(case: SaveCase, played: list[SaveCase], release: Release, reader: StateReader) -> bool:
    """Return True if all that the scenario adds to the `played` ones is IDs and fields that the old build lacks."""
    added = set(_list_progress(case, reader)).difference(*(_list_progress(other, reader) for other in played))
    old_games = Games(reader.layout, reader.list_old_trees(release.metadata, played))
    old_tables = Tables(release.metadata)

    def is_lacking(path: tuple[Any, ...], name: Any) -> bool:
        is_new_id = (
            name is not None and name in reader.new_tables and bool(old_tables.by_name) and name not in old_tables
        )
        return is_new_id or path not in old_games.columns

    return bool(added) and all(is_lacking(*each) for each in added)


def _list_progress(case: SaveCase, reader: StateReader) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield each field in which the fresh run of `case` holds progress, with each of its IDs or with None."""
    fresh_run, route = _get_fresh_run(case, reader), case.save_key.route
    tree = fresh_run and reader.read_played(fresh_run.play, route)
    if not tree:
        return
    initial = reader.read_initial(reader.results.new, route)
    sources = OBSERVED_SOURCES if "observe" in reader.results.new.functions else reader.list_sources(route)
    for path, value in (
        field for source in sources if source in tree for field in list_fields(reader.layout, tree[source], (source,))
    ):
        if not is_initial(value, path, initial):
            names = reader.layout.count_ids(tree).get((*path, ANY_KEY)) or [None]
            yield from ((path, name) for name in names)


def _check_foreign_ids(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    def list_ids(each: SaveCase) -> list[Any]:
        state = each.play.played if each.borrowed else None
        return list_foreign_ids(state, release.metadata, reader.results.new, reader, each.save_key.route)

    if not case.play.failure and (names := list_ids(case)) and not all(map(list_ids, _list_played_cases(release))):
        reason = f"`{case.save_key.scenario}` plays with {format_ids(names)}, which {release.name} lacks"
        return Obstacle(reason, None, False, f"scenario/{case.save_key.scenario}")
    return None


def _check_old_load(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    name, play, route = release.name, case.play, case.save_key.route
    if play.failure or not play.save:
        cause = describe_failure(play.failure) if play.failure else "it left none"
        return Obstacle(f"{name} cannot make a save: {cause}", play.failure)
    if play.needs_stray:
        return Obstacle(f"In {name}, {describe_stray_files(play)}")
    if case.control is None:
        return Obstacle(f"{name} has not loaded its own save")
    load = case.control.main
    advice = "" if play.save.files else " `save` left no file in `ctx.dir`, the home folder or the `saves` folders"
    if not load.loaded or (load.failure and not load.resumed):
        cause = describe_failure(load.failure) if load.failure else "nothing was observed"
        return Obstacle(f"{name} cannot load its own save: {cause}{advice and '.' + advice}", load.failure)
    played = reader.read_played(play, route)
    assert played is not None
    loss = measure_load(reader, route, played, load, release.metadata, release.metadata)
    if not has_unsaved_states(play):
        initial, loaded = reader.read_initial(release.metadata, route), reader.read_loaded(load, case)
        is_new_game = (
            initial is not None
            and loaded is not None
            and all(initial.get(each) == loaded.get(each) for each in reader.list_sources(route))
        )
        return (
            Obstacle(f"{name} finds no progress in the save of `{case.save_key.scenario}`")
            if is_new_game or loss.is_total
            else None
        )
    if loss.is_total or (advice and loss.lost):
        advice = advice or (
            " Check that `load` returns the loaded game; if it does, this build's saving or loading is broken, "
            f"and it loses {format_ids(loss.lost, 4)}"
        )
        return Obstacle(f"{name}'s own load restores none of the progress.{advice}")
    return None


def _check_supported(case: SaveCase, release: Release, reader: StateReader) -> Obstacle | None:
    if release.unsupported and is_refused(case, release, reader):
        return Obstacle(f"{release.name} is older than `oldest`, and the new build refuses its saves", blocks=False)
    return None


def _check_fresh_run(case: SaveCase, reader: StateReader) -> Obstacle | None:
    new, scenario = reader.results.new, case.save_key.scenario
    if new.failure:
        return Obstacle(f"The new build cannot be run: {describe_failure(new.failure)}", new.failure, subject=new.name)
    if not case.scripted or case.save_key.route not in new.routes:
        return None
    fresh_run = _get_fresh_run(case, reader)
    if fresh_run is None:
        reason = f"The new adapter has no `scenario_{scenario}`, so there is no fresh run to compare with. "
        reason += f"Put it back; if it was renamed, add `scenario_{scenario} = ...` with its new name"
        return Obstacle(reason, subject=f"scenario/{scenario}")
    play = fresh_run.play
    if play.needs_stray:
        return Obstacle(f"In the new build, {describe_stray_files(play)}", subject=new.name)
    if play.save or _fails_in_game_code(case, play, new):
        return None
    cause = describe_failure(play.failure) if play.failure else "nothing was observed"
    return Obstacle(
        f"The new build cannot play and save `{scenario}`: {cause}", play.failure, subject=f"scenario/{scenario}"
    )


def _fails_in_game_code(case: SaveCase, fresh_play: ScenarioResult, new: BuildMetadata) -> bool:
    """Return True if the game's own code fails in the fresh play or on this save, which is then compared without it."""
    if fresh_play.failure and is_game_failure(fresh_play.failure, new):
        return True
    usual = {
        error.message for _, load in (case.control.list_launches() if case.control else ()) for error in load.errors
    }
    launches = case.migrated.list_launches() if case.migrated else ()
    failures = [each for _, load in launches for each in (load.failure, *load.errors) if each]
    return any(each.message not in usual and is_game_failure(each, new) for each in failures)


def _check_adapter_fits(case: SaveCase, reader: StateReader) -> Obstacle | None:
    """The adapter may get no more out of the new build's own game than out of this save."""
    fresh_run, new = _get_fresh_run(case, reader), reader.results.new
    if not (fresh_run and fresh_run.runs and case.migrated and case.play.played):
        return None
    failure, own_failure = case.migrated.main.failure, fresh_run.runs.main.failure
    opening = "The adapter no longer fits the new build"
    # An assertion in the adapter is a check of the game, which fits well enough to fail it.
    if (
        failure
        and own_failure
        and failure.message == own_failure.message
        and (not (failure.message.startswith("AssertionError") or is_game_failure(own_failure, new)))
    ):
        return Obstacle(
            f"{opening}: on its own saves too, {describe_failure(own_failure)}", own_failure, subject=new.name
        )

    def observes_progress(state: CapturedState | None) -> bool:
        tree = reader.read_state(state, case.save_key.route) if state else {}
        return any(not is_empty(tree.get(source)) for source in OBSERVED_SOURCES)

    if (
        "observe" in new.functions
        and observes_progress(case.play.played)
        and not any(observes_progress(run.play.played) for run in reader.results.fresh_runs)
    ):
        return Obstacle(f"{opening}: `observe` shows nothing of its own games either", subject=new.name)
    return None


def _check_launches(case: SaveCase) -> Obstacle | None:
    control_launches = dict(case.control.list_launches()) if case.control else {}
    for name, load in case.migrated.list_launches() if case.migrated else ():
        if load.failure and load.failure.kind == "unavailable":
            return Obstacle(describe_failure(load.failure), load.failure)
        own_failure = control_launches[name].failure if name in control_launches else None
        if load.failure and own_failure and name != "load after another save":
            reason = f"{case.save_key.revision} fails at its own save's {name} too: {describe_failure(own_failure)}"
            return Obstacle(reason, own_failure)
    return None


def _check_expect(case: SaveCase, release: Release) -> Obstacle | None:
    failure = release.expect_failures.get(f"{case.save_key.scenario}/{case.save_key.route}")
    return Obstacle(f"On a save from {release.name}, {describe_failure(failure)}", failure) if failure else None


def _check_readable(case: SaveCase, reader: StateReader) -> Obstacle | None:
    """Without `observe`, either the whole save must be decoded or the whole running game must be read."""
    states = [runs.main.loaded for runs in (case.control, case.migrated) if runs and runs.main.loaded]
    if len(states) < 2 or all(state.observation for state in states):
        return None
    games = [reader.normalizer.normalize_state(state, case.save_key.route).get(GAME) for state in states]
    is_whole = all(games) and not any(call.UNREAD.encode() in state.game.text for state in states if state.game)
    if is_whole:
        return None
    advice = "Define `observe` or `decode` in the adapter"
    if files := [path.partition("/")[2] for path in reader.list_differing_files(case)]:
        reason = f"{format_ids(files, 3)} cannot be decoded and the two builds write different bytes there, "
        reason += (
            f"and the running game cannot be read whole. {advice}, or list a file that holds no progress under [ignore]"
        )
        return Obstacle(reason)
    if all(games) or all(decode_files(state) for state in states):
        return None
    return Obstacle(f"Neither the save of {case.save_key.revision} nor its running game can be read. {advice}")

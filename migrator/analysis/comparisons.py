"""Makes the comparisons of states and steps for a save: load, later steps, round trips, upgrade paths and rollbacks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from migrator.analysis.comparison import ROLLBACK, ROUND_TRIP, TIME_AWAY, UPGRADE_PATH, Comparison
from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import Mismatch, diff_transitions, diff_values
from migrator.analysis.normalize import decode_files
from migrator.analysis.paths import FILES, GAME, Tree
from migrator.analysis.running_game import align_held_ids
from migrator.analysis.transitions import (
    OTHER_SAVE,
    OWN_SAVE,
    RELOAD,
    SECOND_LOAD,
    RoundTrip,
    get_transition,
    list_round_trips,
)
from migrator.analysis.values import MISSING
from migrator.model.results import (
    CHECKPOINTS,
    CONTINUED_PLAY,
    LOAD,
    RESUME,
    SECOND_RESUME,
    FreshRun,
    LoadResult,
    Rollback,
    SaveCase,
)

STEP_PHRASES = {
    LOAD: "after loading",
    RESUME: "after resuming",
    SECOND_RESUME: "after a second resume",
    CONTINUED_PLAY: "after continued play",
}
ROUND_TRIP_PHRASES = {
    OWN_SAVE: "after saving and loading",
    RELOAD: "after saving and loading again",
    SECOND_LOAD: "after a second load",
    OTHER_SAVE: "after a load that follows another save",
}


def compare_steps(context: ReleaseContext, case: SaveCase, fresh_run: FreshRun | None) -> Iterator[Comparison]:
    """Yield the comparison of the load and of each later step that both builds took. The load comes first."""
    assert case.control and case.migrated
    route, save = case.save_key.route, case.play.save
    for step in (*CHECKPOINTS, *{**case.control.absences, **case.migrated.absences}):
        expected = get_transition(context.read_expected, case.control, route, save, step)
        actual = get_transition(context.read_migrated, case.migrated, route, save, step)
        if not (expected and actual):
            continue
        fresh = None
        if fresh_run and fresh_run.runs:
            fresh = get_transition(context.read_new, fresh_run.runs, route, fresh_run.play.save, step)
        mismatches = list(diff_transitions(expected, actual, context.reader.list_sources(route)))
        if step == LOAD:
            mismatches += _diff_held_ids(context, route, expected.after, actual.after)
            mismatches += _diff_undecoded_files(context, case, case.control.main, case.migrated.main)
        kind, when = (step, STEP_PHRASES[step]) if step in CHECKPOINTS else (TIME_AWAY, f"after {step} away")
        yield Comparison(context, case.save_key, kind, when, expected, actual, mismatches, step, fresh, case, fresh_run)


def compare_migrated_round_trips(context: ReleaseContext, case: SaveCase) -> Iterator[Comparison]:
    assert case.control and case.migrated
    route, save = case.save_key.route, case.play.save
    for trip in list_round_trips(context.read_migrated, case.migrated, route, save):
        if trip.kind != OTHER_SAVE or not carries_state_between_loads(context, case):
            yield _compare_round_trip(
                Comparison(context, case.save_key, ROUND_TRIP, "", *trip[2:], (), case=case), trip
            )


def compare_own_round_trips(context: ReleaseContext, fresh_run: FreshRun) -> Iterator[Comparison]:
    """Yield the round trips of the new build's own save. `context` is that of the latest release."""
    assert fresh_run.runs
    key = fresh_run.save_key
    case = next((each for each in context.cases if each.fresh_key == key), None)
    unsaved = context.read_new(fresh_run.play, key.route)
    for trip in list_round_trips(context.read_new, fresh_run.runs, key.route, fresh_run.play.save, unsaved):
        comparison = Comparison(context, key, ROUND_TRIP, "", *trip[2:], (), case=case, fresh_run=fresh_run)
        yield _compare_round_trip(comparison, trip)


def compare_upgrade_paths(context: ReleaseContext, case: SaveCase) -> Iterator[Comparison]:
    assert case.migrated
    route, save = case.save_key.route, case.play.save
    direct = context.read_migrated(case.migrated.main, route, save)
    for chain in case.chains:
        arrival = context.read_migrated(chain.arrival, route, save) if chain.arrival else {}
        for step in (LOAD, RESUME):
            if step in direct and step in arrival:
                mismatches = list(diff_transitions(direct[step], arrival[step], context.reader.list_sources(route)))
                create = partial(Comparison, context, case.save_key, UPGRADE_PATH, STEP_PHRASES[step])
                yield create(direct[step], arrival[step], mismatches, step, case=case, via=chain.via)


def compare_rollback(context: ReleaseContext, rollback: Rollback) -> Iterator[Comparison]:
    key = rollback.save_key
    case = next((each for each in context.cases if each.save_key == key), None)
    before, after = (context.read_new(result, key.route) for result in (rollback.before, rollback.after))
    for step in (LOAD, RESUME):
        if step in before and step in after:
            mismatches = list(diff_transitions(before[step], after[step], context.reader.list_sources(key.route)))
            when = f"{STEP_PHRASES[step]}, once {key.revision} has opened {describe_origin(rollback)}"
            yield Comparison(context, key, ROLLBACK, when, before[step], after[step], mismatches, step, case=case)


def describe_origin(rollback: Rollback) -> str:
    origins = {"new": "a new save", "migrated": "a migrated save"}
    return origins.get(rollback.origin, "a migrated save from a tab that stayed open")


def carries_state_between_loads(context: ReleaseContext, case: SaveCase) -> bool:
    """Return True if the old build, too, loads the save differently after another one. Its players then restart it."""
    assert case.control
    route = case.save_key.route
    trips = list_round_trips(context.read_old, case.control, route, case.play.save)
    sources = context.reader.list_sources(route)
    return any(any(diff_transitions(*trip[2:], sources)) for trip in trips if trip.kind == OTHER_SAVE)


def _compare_round_trip(comparison: Comparison, trip: RoundTrip) -> Comparison:
    sources = comparison.context.reader.list_sources(comparison.save_key.route)
    when = ROUND_TRIP_PHRASES[trip.kind]
    if trip.step != LOAD:
        when += " and continued play" if trip.step == CONTINUED_PLAY else " and resuming"
    mismatches = list(diff_transitions(trip.expected, trip.actual, sources))
    return replace(comparison, when=when, step=trip.step, mismatches=mismatches)


def _diff_held_ids(context: ReleaseContext, route: str, control: Tree, migrated: Tree) -> Iterator[Mismatch]:
    if route in context.reader.opaque_routes or GAME not in control or GAME not in migrated:
        return iter(())
    initial_states = context.get_old_initial(route), context.get_new_initial(route)
    old_initial, new_initial = ((tree or {}).get(GAME, MISSING) for tree in initial_states)
    if MISSING in (old_initial, new_initial) or not (old_initial and new_initial):
        # The fresh run then shows which new IDs are content.
        old_initial = new_initial = MISSING
    return diff_values(*align_held_ids(control[GAME], migrated[GAME], old_initial, new_initial), (GAME,))


def _diff_undecoded_files(
    context: ReleaseContext, case: SaveCase, control: LoadResult, migrated: LoadResult
) -> Iterator[Mismatch]:
    """Compare what the two loads do to each file of the save that cannot be decoded."""
    save = case.play.save
    if not (save and case.play.played and case.adapter):
        return iter(())
    decoded = decode_files(case.play.played)
    paths = [path for path, content in save.files.items() if content and path not in decoded]
    paths = [path for path in paths if not context.reader.normalizer.is_obsolete_file(path)]

    def describe_files(result: LoadResult) -> dict[str, str]:
        after_load = (result.files_after_load or save).files
        after_save = result.loaded.save.files if result.loaded and result.loaded.save else after_load
        statuses = {}
        for path in paths:
            is_kept = after_load.get(path, b"").startswith(save.files[path]) or save.files[path] in after_load.values()
            if path in after_save or save.files[path] in after_save.values():
                statuses[path.partition("/")[2]] = "kept" if is_kept else "overwritten by the load"
        return statuses

    expected, actual = describe_files(control), describe_files(migrated)
    return diff_values(
        expected,
        {
            name: expected.get(name, "kept") if status == "kept" else status
            for name, status in actual.items()
            if name in expected
        },
        (FILES,),
    )

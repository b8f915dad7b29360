"""The new build loads the old saves."""

from functools import partial

from msgspec.structs import replace

from migrator.decoding import read_save
from migrator.execution.plans import Plans, get_continuation
from migrator.execution.scheduler import Pending
from migrator.model.call import Call
from migrator.model.results import CONTINUED_PLAY, FreshRun, LoadResult, RunResults, SaveCase, SaveRuns
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.pipeline.launcher import Launcher, find_largest_play, measure_play, with_cases
from migrator.pipeline.scenarios import SaveFilter


def migrate_saves(launcher: Launcher, results: RunResults, is_selected: SaveFilter) -> RunResults:
    """Equal saves are loaded once."""
    fresh_runs = {run.save_key: run for run in results.fresh_runs}
    distinct: dict[object, Pending[SaveRuns]] = {}
    runs: dict[SaveKey, Pending[SaveRuns]] = {}
    with launcher.scheduler.phase("migrating"):
        for release in results.releases:
            for case in release.cases:
                route, save = case.save_key.route, case.play.save
                # Whether an unsupported release's saves count at all depends on how the new build takes them.
                if save and can_migrate(results, case) and (is_selected(case.save_key) or release.unsupported):
                    continuation = select_continuation(case, fresh_runs[case.fresh_key] if case.fresh_key else None)
                    if (route, save.id, continuation) not in distinct:
                        distinct[route, save.id, continuation] = launcher.on_new(
                            results, route, partial(_migrate, save, continuation)
                        )
                    runs[case.save_key] = distinct[route, save.id, continuation]
    results = with_cases(results, {key: {"migrated": each.result} for key, each in runs.items()})
    return _with_lost_logs(launcher, _without_harmless_writes(launcher, results))


def can_migrate(results: RunResults, case: SaveCase) -> bool:
    new, route = results.new, case.save_key.route
    can_load = route in new.routes or (not case.scripted and new.has("load", route))
    return can_load and not new.failure and case.control is not None and case.control.main.resumed is not None


def select_continuation(case: SaveCase, fresh_run: FreshRun | None) -> Call | None:
    """Return the call for continued play on the migrated save, if the control has played on too."""
    if not (case.control and CONTINUED_PLAY in case.control.main.states):
        return None
    return get_continuation(fresh_run.play if fresh_run and fresh_run.play.save else case.play)


def with_loads_after_other_saves(launcher: Launcher, results: RunResults, thorough: bool) -> RunResults:
    """Load the smallest save of each route after the largest, for the oldest build, the latest release and the last."""
    releases = [release for release in results.releases if release.cases]
    sampled = [
        each
        for each in releases
        if thorough or any(each is one for one in (results.latest_release, releases[0], releases[-1]))
    ]
    cases = [case for release in sampled for case in release.cases if case.adapter and _is_sound(case.control)]
    cases.sort(key=lambda case: -measure_play(case.play))
    smallest = {(case.save_key.revision, case.save_key.route): case for case in cases}
    loads = []
    with launcher.scheduler.phase("loading one save after another"):
        for case in cases if thorough else smallest.values():
            revision, route = case.save_key.revision, case.save_key.route
            old_plays = (
                each.play
                for each in results.cases
                if (each.save_key.revision, each.save_key.route) == (revision, route)
            )
            new_plays = (run.play for run in results.fresh_runs if run.save_key.route == route)
            old_save, new_save, save = (
                find_largest_play(old_plays).save,
                find_largest_play(new_plays).save,
                case.play.save,
            )
            if save and old_save and new_save and _is_sound(case.migrated):
                control = launcher.on_old(results, case, partial(Plans.load_after_other, save=save, other=old_save))
                migrated = launcher.on_new(results, route, partial(Plans.load_after_other, save=save, other=new_save))
                loads.append((case, control, migrated))
    changes = {
        case.save_key: {
            "control": replace(case.control, after_other_save=control.result),
            "migrated": replace(case.migrated, after_other_save=migrated.result),
        }
        for case, control, migrated in loads
        if case.control and case.migrated and not control.result.failure
    }
    return with_cases(results, changes)


def _migrate(save: Save, continuation: Call | None, plans: Plans) -> SaveRuns:
    return plans.add_reloads(plans.run_save(save, continuation))


def _is_sound(runs: SaveRuns | None) -> bool:
    return runs is not None and not any(load.failure for _, load in runs.list_launches())


def _without_harmless_writes(launcher: Launcher, results: RunResults) -> RunResults:
    """A load may have rewritten only settings. Then the old build still finds all of the progress."""
    initial_games = {_get_game(LoadResult({"load": state})) for state in results.new.initial_states.values()}
    with launcher.scheduler.phase("migrating"):
        reloads = [
            (
                case,
                runs,
                launcher.on_old(results, case, partial(Plans.load_and_resume, save=runs.main.files_after_load)),
            )
            for case in results.cases
            if case.adapter and (runs := case.migrated) and runs.main.overwrites_save and runs.main.files_after_load
            if runs.main.failure or _get_game(runs.main) in initial_games or not initial_games
        ]
    changes = {
        case.save_key: {"migrated": replace(runs, main=replace(runs.main, overwrites_save=False))}
        for case, runs, reload in reloads
        if case.control and _get_game(reload.result) == _get_game(case.control.main)
    }
    return with_cases(results, changes)


def _with_lost_logs(launcher: Launcher, results: RunResults) -> RunResults:
    """Where a refused save is saved over, its own build shows whether it needs the logs that are gone."""
    cases = [case for release in results.releases if release.unsupported for case in release.cases]
    loads = []
    with launcher.scheduler.phase("migrating"):
        for case in cases:
            save, resave = case.play.save, case.migrated and case.migrated.resave
            if case.adapter and save and resave and (lost := save.lost_in(resave)) and _are_logs(lost, save):
                rest = save.with_files({name: content for name, content in save.files.items() if name not in lost})
                loads.append((case, launcher.on_old(results, case, partial(Plans.load_and_resume, save=rest))))
    whole = (case for case, load in loads if case.control and _get_game(load.result) == _get_game(case.control.main))
    return with_cases(results, {case.save_key: {"outlasts_resave": True} for case in whole})


def _are_logs(names: list[str], save: Save) -> bool:
    """A load alone cannot show that a file holds no progress, as the game may read it later."""
    return all(name.endswith(".log") for name in names) and set(names) <= set(read_save(save).undecoded)


def _get_game(load: LoadResult) -> object:
    """Return what `load` shows of the game itself, or else of the files that it saves."""
    state = load.loaded
    return state and (state.observation or state.game or (state.save and state.save.id))

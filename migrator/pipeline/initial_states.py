"""Finds what each build has before any progress is made: its initial state, and its tables."""

from functools import partial

from msgspec.structs import replace

from migrator.execution.plans import Plans
from migrator.model.results import BuildMetadata, CapturedState, RunResults, SaveCase
from migrator.pipeline.launcher import Launcher, find_largest_play, measure_play, with_releases


def with_initial_states(launcher: Launcher, results: RunResults) -> RunResults:
    """Some games read their tables only when they load a save, so each build also loads its largest one."""
    new, fresh_runs = results.new, results.fresh_runs
    cases = sorted((case for case in results.cases if case.play.save), key=lambda case: measure_play(case.play))
    keys = [*(run.save_key for run in fresh_runs), *(case.save_key for case in results.cases)]
    routes = dict.fromkeys(key.route for key in keys if new.has("load", key.route))
    # With players' saves alone, the new build has none of its own to load.
    samples = [(run.save_key.route, run.play) for run in fresh_runs if run.play.save]
    samples = samples or [(case.save_key.route, case.play) for case in cases if case.save_key.route in routes]
    largest: dict[str, dict[str, SaveCase]] = {}
    for case in cases:
        if case.adapter and case.control:
            largest.setdefault(case.save_key.revision, {})[case.save_key.route] = case
    with launcher.scheduler.phase("playing"):
        new_states = {}
        for route in routes:
            sample = find_largest_play(run.play for run in fresh_runs if run.save_key.route == route)
            new_states[route] = launcher.on_new(results, route, partial(Plans.find_initial_state, sample=sample))
        route, play = max(samples, key=lambda each: measure_play(each[1]), default=("", None))
        new_tables = (
            launcher.on_new(results, route, partial(Plans.read_loaded_tables, save=play.save))
            if play and play.save
            else None
        )
        old_states, old_tables = {}, {}
        for name, by_route in largest.items():
            for route, case in by_route.items():
                old_states[name, route] = launcher.on_old(
                    results, case, partial(Plans.find_initial_state, sample=case.play)
                )
            case = max(by_route.values(), key=lambda each: measure_play(each.play))
            assert case.play.save
            old_tables[name] = launcher.on_old(results, case, partial(Plans.read_loaded_tables, save=case.play.save))
    new = _with_states(new, {route: each.result for route, each in new_states.items()})
    changes = {}
    for release in (each for each in results.releases if each.name in largest):
        states = {route: old_states[release.name, route].result for route in largest[release.name]}
        metadata = replace(_with_states(release.metadata, states), loaded_tables=old_tables[release.name].result)
        changes[release.name] = {"metadata": metadata}
    return with_releases(replace(results, new=replace(new, loaded_tables=new_tables and new_tables.result)), changes)


def _with_states(metadata: BuildMetadata, states: dict[str, CapturedState | None]) -> BuildMetadata:
    return replace(
        metadata, initial_states=metadata.initial_states | {route: each for route, each in states.items() if each}
    )

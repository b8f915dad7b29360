"""Makes the one further round of launches: those that could explain a difference which the first round left."""

from collections.abc import Callable
from dataclasses import replace as replace_field
from functools import partial
from typing import Any

from msgspec.structs import replace

from migrator.analysis.failures import OUTSIDE_TREE, parse_frames
from migrator.analysis.further_runs import CaseKey, FurtherRuns
from migrator.execution.plans import Plans, get_continuation
from migrator.execution.scheduler import Pending
from migrator.model.call import Failure
from migrator.model.results import CONTINUED_PLAY, FreshRun, RunResults, SaveCase, SaveRuns, Seed
from migrator.pipeline.current_adapter import with_current_resume
from migrator.pipeline.launcher import Launcher, with_releases

PROBE_SEEDS = range(1, 3)
"""These show whether a save's runs depend on the seed at all."""
FURTHER_SEEDS = range(3, 17)
"""For a save whose runs do. A value that changes in one run of five shows in 97% of cases."""


def make_further_runs(launcher: Launcher, results: RunResults, requested: FurtherRuns) -> RunResults:
    results = with_current_resume(launcher, results, requested.current_adapter)
    cases = {
        key: case for key, case in _list_cases(results).items() if case.adapter and case.control and case.play.save
    }
    repeating = replace_field(launcher, builds=launcher.builds.repeated())
    changes: dict[CaseKey, dict[str, Pending[Any]]] = {key: {} for key in _list_cases(results)}
    old_traces: dict[CaseKey, Pending[tuple[Failure, ...]]] = {}
    with launcher.scheduler.phase("explaining differences"):
        for key, case in cases.items():
            if key in requested.control_reloads:
                changes[key]["control"] = launcher.on_old(results, case, partial(_add_reloads, case))
            if key in requested.seeded_controls:
                job = partial(_run_again, case, key in requested.seeded_absences)
                changes[key]["repeated_control"] = repeating.on_old(results, case, job)
        for key, case in _list_cases(results).items():
            if not key[1] and key[0] in requested.traced_loads and case.play.save:
                changes[key]["caught_exceptions"] = launcher.on_new(
                    results, key[0].route, partial(_trace_load, case, results)
                )
                if case.adapter:
                    old_traces[key] = launcher.on_old(results, case, partial(_trace_load, case, results))
            latest = results.latest_release
            release = next(each for each in results.releases if each.name == key[0].revision)
            if (
                key in requested.latest_loads
                and latest
                and latest.name in release.later
                and key[0].route in latest.metadata.routes
            ):
                build = launcher.old[latest.name].own
                job = partial(_run_again, case, False)
                changes[key]["in_latest_release"] = launcher.on(
                    build, latest.metadata, key[0].route, partial(_get_main, job)
                )
        fresh_runs = [_extend_fresh_run(launcher, repeating, results, run, requested) for run in results.fresh_runs]
    values = {key: {name: pending.result for name, pending in fields.items()} for key, fields in changes.items()}
    for key, pending in old_traces.items():
        # What the old build catches too is no cause of the reset.
        usual = {failure.message for failure in pending.result}
        values[key]["caught_exceptions"] = tuple(
            each for each in values[key]["caught_exceptions"] if each.message not in usual
        )
    seeded = run_seeded_controls(
        launcher,
        results,
        {key: cases[key] for key in cases if key in requested.seeded_controls},
        requested.seeded_absences,
    )
    for key, runs in seeded.items():
        values[key]["seeded_controls"] = runs
    return _with_changes(replace(results, fresh_runs=tuple(finish() for finish in fresh_runs)), values)


def run_seeded_controls(
    launcher: Launcher, results: RunResults, cases: dict[CaseKey, SaveCase], with_absences: set[CaseKey]
) -> dict[CaseKey, tuple[SaveRuns, ...]]:
    """Return the control of each case under other seeds: a few, and more if either build's result depends on them."""
    controls: dict[CaseKey, list[Pending[SaveRuns]]] = {key: [] for key in cases}
    migrated: dict[CaseKey, list[Pending[SaveRuns]]] = {key: [] for key in cases}
    jobs = {key: partial(_run_again, case, key in with_absences) for key, case in cases.items()}

    def depends_on_seed(runs: SaveRuns | None, others: list[Pending[SaveRuns]]) -> bool:
        return bool(runs) and any(not _is_same_result(runs, each.result) for each in others)

    with launcher.scheduler.phase("trying other seeds"):
        for key, case in cases.items():
            controls[key] += (launcher.on_old(results, case, jobs[key], Seed(later=number)) for number in PROBE_SEEDS)
    with launcher.scheduler.phase("trying other seeds"):
        for key, case in cases.items():
            if case.migrated and not depends_on_seed(case.control, controls[key]):
                migrated[key] += (
                    launcher.on_new(results, key[0].route, jobs[key], Seed(later=number)) for number in PROBE_SEEDS
                )
    with launcher.scheduler.phase("trying other seeds"):
        for key, case in cases.items():
            if depends_on_seed(case.control, controls[key]) or depends_on_seed(case.migrated, migrated[key]):
                controls[key] += [
                    launcher.on_old(results, case, jobs[key], Seed(later=number)) for number in FURTHER_SEEDS
                ]
    return {key: tuple(each.result for each in pending) for key, pending in controls.items()}


def _list_cases(results: RunResults) -> dict[CaseKey, SaveCase]:
    cases = {(case.save_key, ""): case for case in results.cases}
    variants = (variant for release in results.releases for variant in release.variants)
    return cases | {(variant.case.save_key, variant.description): variant.case for variant in variants}


def _with_changes(results: RunResults, changes: dict[CaseKey, dict[str, Any]]) -> RunResults:
    def update(case: SaveCase, description: str) -> SaveCase:
        return replace(case, **changes[case.save_key, description])

    fields = {
        release.name: {
            "cases": tuple(update(case, "") for case in release.cases),
            "variants": tuple(replace(each, case=update(each.case, each.description)) for each in release.variants),
        }
        for release in results.releases
    }
    return with_releases(results, fields)


def _add_reloads(case: SaveCase, plans: Plans) -> SaveRuns:
    assert case.control
    return plans.add_reloads(case.control)


def _run_again(case: SaveCase, with_absences: bool, plans: Plans) -> SaveRuns:
    """Take the save of `case` through the steps that its control took."""
    assert case.control and case.play.save
    has_continued = CONTINUED_PLAY in case.control.main.states and case.play.script
    continuation = get_continuation(case.play) if has_continued else None
    if continuation and continuation.name not in plans.metadata.functions:
        continuation = None
    return plans.run_save(case.play.save, continuation, with_absences)


def _get_main(job: Callable[[Plans], SaveRuns], plans: Plans) -> object:
    main = job(plans).main
    return None if main.failure else main


def _is_same_result(runs: SaveRuns | None, other: SaveRuns) -> bool:
    assert runs
    pairs = [(runs.main, other.main), *((runs.absences.get(name), load) for name, load in other.absences.items())]
    return all(
        first is not None
        and [_describe(each) for each in first.states.values()] == [_describe(each) for each in second.states.values()]
        for first, second in pairs
    )


def _describe(state: Any) -> object:
    return state.observation, state.game, state.save and state.save.id


def _trace_load(case: SaveCase, results: RunResults, plans: Plans) -> tuple[Failure, ...]:
    """Return the exceptions that the build catches on the save of `case`, and not on the fresh run's save."""

    def identify(failure: Failure) -> object:
        frames = [frame for frame in parse_frames(failure.traceback) if not OUTSIDE_TREE.search(frame[0])]
        return failure.message, frames[:1]

    assert case.play.save
    caught = plans.trace_load(case.play.save)
    own_saves = [run.play.save for run in results.fresh_runs if run.save_key == case.fresh_key and run.play.save]
    usual = [
        identify(each) for save in own_saves if caught and plans.runner.build.is_new for each in plans.trace_load(save)
    ]
    return tuple(failure for failure in caught if identify(failure) not in usual)


def _extend_fresh_run(
    launcher: Launcher, repeating: Launcher, results: RunResults, run: FreshRun, requested: FurtherRuns
) -> Callable[[], FreshRun]:
    """Submit the further launches of `run`, and return the function that gives it with their results."""
    script, route = run.play.script, run.save_key.route
    if script is None:
        return lambda: run
    numbers = PROBE_SEEDS if run.save_key in requested.seeded_plays else ()
    plays = [
        launcher.on_new(results, route, partial(Plans.play, script=script, goes_on=False), Seed(each, each))
        for each in numbers
    ]
    repeat = (
        repeating.on_new(results, route, partial(Plans.play, script=script))
        if run.save_key in requested.repeated_plays
        else None
    )
    return lambda: replace(
        run, seeded_plays=tuple(each.result for each in plays), repeated_play=repeat and repeat.result
    )

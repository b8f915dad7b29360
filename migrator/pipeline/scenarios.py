"""Scenarios as a source of saves: each build plays them, saves, and loads its own saves."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import partial

from msgspec.structs import replace

from migrator.analysis.failures import is_game_failure
from migrator.execution.outcomes import is_wholly_decoded
from migrator.execution.plans import Plans, create_script, get_continuation, survey_build
from migrator.execution.scheduler import BuildRunner, Pending
from migrator.model.build import Build
from migrator.model.call import Failure
from migrator.model.errors import Unavailable, UsageError
from migrator.model.results import BuildMetadata, FreshRun, Release, RunResults, SaveCase, ScenarioResult, Script
from migrator.model.save_key import SaveKey
from migrator.pipeline.builds import OldBuild
from migrator.pipeline.launcher import Launcher, find_largest_play, with_plan_options, with_releases

SaveFilter = Callable[[SaveKey], bool]


def play_scenarios(
    launcher: Launcher, is_selected: SaveFilter, check_adapter: Callable[[BuildMetadata], None]
) -> RunResults:
    """The new build goes first, as its saves decide the steps of all launches.

    `check_adapter` may refuse its adapter.
    """
    builds, scheduler = launcher.builds, launcher.scheduler
    scheduler.broken |= {old.own.id: Unavailable(old.missing) for old in builds.old if old.missing}
    scheduler.plan_environments(builds.runnable)
    with scheduler.phase("playing"):
        survey = launcher.submit(builds.new, partial(_survey_new, launcher, is_selected, check_adapter))
    plays = {key: pending.result for key, pending in survey.result[1].items()}
    for play in plays.values():
        _refuse_wrong_shape(play.failure, builds.new)
    new = _with_plan_options(launcher, survey.result[0], plays)
    with scheduler.phase("playing"):
        fresh_runs = [
            launcher.on(builds.new, new, key.route, partial(load_fresh_run, key, play)) for key, play in plays.items()
        ]
        runnable = [old.own for old in builds.old if not old.own.settings.skip]
        surveys = {old.name: launcher.submit(old, partial(_survey_old, launcher, new, is_selected)) for old in runnable}
    releases = tuple(map(_create_release, builds.old))
    results = RunResults(
        new, _get_results(fresh_runs), releases, builds.gaps, builds.notes, unreadable=builds.unreadable
    )
    changes = {
        name: {"metadata": each.result[0], "cases": _get_results(each.result[1])} for name, each in surveys.items()
    }
    results = with_releases(results, changes)

    with scheduler.phase("playing"):
        lent = {each.name: _play_lent(launcher, results, each, is_selected) for each in results.runnable_releases}
    fresh_keys = {(key.scenario, key.route): key for key in plays}
    cases = {
        release.name: tuple(
            replace(case, fresh_key=fresh_keys.get((case.save_key.scenario, case.save_key.route)))
            for case in (*release.cases, *_get_results(lent[release.name]))
        )
        for release in results.runnable_releases
    }
    return _with_half_routes(launcher, with_releases(results, {name: {"cases": each} for name, each in cases.items()}))


def play_case(save_key: SaveKey, script: Script, plans: Plans) -> SaveCase:
    play = plans.play(script)
    control = plans.run_save(play.save, get_continuation(play)) if play.save else None
    return SaveCase(save_key, play, control, borrowed=plans.runner.build.borrowed)


def play_fresh_run(save_key: SaveKey, script: Script, plans: Plans) -> FreshRun:
    return load_fresh_run(save_key, plans.play(script), plans)


def load_fresh_run(save_key: SaveKey, play: ScenarioResult, plans: Plans) -> FreshRun:
    runs = plans.add_reloads(plans.run_save(play.save, get_continuation(play))) if play.save else None
    return FreshRun(save_key, play, runs)


def _survey_new(
    launcher: Launcher, is_selected: SaveFilter, check_adapter: Callable[[BuildMetadata], None], runner: BuildRunner
) -> tuple[BuildMetadata, dict[SaveKey, Pending[ScenarioResult]]]:
    build = runner.build
    patterns = build.settings.helpers
    helpers = [
        path for path in (build.tree.files if patterns else ()) if any(fnmatchcase(path, each) for each in patterns)
    ]
    metadata = replace(survey_build(runner), adapter_files=(build.adapter, *helpers))
    _refuse_wrong_shape(metadata.failure, build)
    if metadata.failure:
        return metadata, {}
    check_adapter(metadata)
    return metadata, {
        key: launcher.on(build, metadata, key.route, partial(Plans.play, script=create_script(key.scenario)))
        for key in filter(is_selected, _list_save_keys(metadata.name, metadata))
    }


def _with_plan_options(launcher: Launcher, new: BuildMetadata, plays: dict[SaveKey, ScenarioResult]) -> BuildMetadata:
    """Check on each route's largest save that an extra call to `save` changes nothing. With no such save, it may."""
    samples = {
        route: find_largest_play(play for key, play in plays.items() if key.route == route) for route in new.routes
    }
    opaque_routes = [
        route
        for route, play in samples.items()
        if play.played and play.save and not (play.played.decoded or is_wholly_decoded(play.save))
    ]
    new = replace(new, opaque_routes=tuple(opaque_routes))
    with launcher.scheduler.phase("playing"):
        checks = {
            route: launcher.on(
                launcher.builds.new,
                new,
                route,
                partial(Plans.is_save_pure, save=play.save, continuation=get_continuation(play)),
            )
            for route, play in samples.items()
            if play.save
        }
    return replace(
        new, impure_save_routes=tuple(route for route in samples if not (route in checks and checks[route].result))
    )


def _survey_old(
    launcher: Launcher, new: BuildMetadata, is_selected: SaveFilter, runner: BuildRunner
) -> tuple[BuildMetadata, list[Pending[SaveCase]]]:
    metadata = with_plan_options(survey_build(runner), new)
    keys = () if metadata.failure else filter(is_selected, _list_save_keys(metadata.name, metadata))
    jobs = {key: partial(play_case, key, create_script(key.scenario)) for key in keys}
    return metadata, [launcher.on(runner.build, metadata, key.route, job) for key, job in jobs.items()]


def _play_lent(
    launcher: Launcher, results: RunResults, release: Release, is_selected: SaveFilter
) -> list[Pending[SaveCase]]:
    """The new build's adapter plays the scenarios and routes that this build's own lacks."""
    if not launcher.old[release.name].lent or results.new.failure:
        return []

    def play_lent_case(key: SaveKey, plans: Plans) -> SaveCase:
        return replace(play_case(key, create_script(key.scenario), plans), adapter="lent")

    own_keys = set(_list_save_keys(release.name, release.metadata))
    keys = [key for key in _list_save_keys(release.name, results.new) if key not in own_keys and is_selected(key)]
    build, metadata = launcher.select_build(results, release.name, lent=True)
    return [launcher.on(build, metadata, key.route, partial(play_lent_case, key)) for key in keys]


def _with_half_routes(launcher: Launcher, results: RunResults) -> RunResults:
    """A build whose own code gets to read a new route's save had that route, though the adapter cannot save by it."""
    saves = {run.save_key: run.play.save for run in results.fresh_runs}

    def has_loader(case: SaveCase, plans: Plans) -> bool:
        save = case.fresh_key and saves[case.fresh_key]
        failure = plans.load_and_save(save)[1] if save else None
        is_loaded = failure is None or failure.step.startswith("save") or is_game_failure(failure, results.new)
        return bool(save) and is_loaded

    with launcher.scheduler.phase("playing"):
        failed = (case for case in results.cases if case.adapter == "lent" and case.play.failure and case.play.played)
        routes = {(case.save_key.revision, case.save_key.route): case for case in failed}
        checks = {key: launcher.on_old(results, case, partial(has_loader, case)) for key, case in routes.items()}
    half_routes = {
        name: tuple(route for (other, route), each in checks.items() if other == name and each.result)
        for name, _ in checks
    }
    return with_releases(results, {name: {"half_routes": each} for name, each in half_routes.items()})


def _create_release(old: OldBuild) -> Release:
    build = old.own
    return Release(
        BuildMetadata(build.name),
        borrowed=build.borrowed,
        other_adapter=bool(old.missing or build.settings.skip) or old.has_other_adapter,
        skip=build.settings.skip,
        lacks=build.settings.lacks,
        later=build.revision.later,
        released=build.revision.released,
        role=old.role,
        unsupported=old.unsupported,
        unfetched=bool(old.missing),
    )


def _list_save_keys(revision: str, adapter: BuildMetadata) -> list[SaveKey]:
    return [SaveKey(revision, scenario, route) for scenario in adapter.scenarios for route in adapter.routes]


def _get_results[Result](pending: Iterable[Pending[Result]]) -> tuple[Result, ...]:
    return tuple(each.result for each in pending)


def _refuse_wrong_shape(failure: Failure | None, build: Build) -> None:
    if failure and failure.kind == "shape":
        problem = failure.message.rstrip(".?") + ("?" if failure.message.endswith("?") else ".")
        raise UsageError(
            f"`{failure.step}` in {build.adapter} returned a value of the wrong shape: {problem} "
            "Correct it; docs/adapter.md has the shapes."
        )

"""Plays a scenario again in other environments, in the old build and the new, where the game may depend on them."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from migrator.execution.plans import DAY, Plans
from migrator.model.build import Build
from migrator.model.machine import WINDOWS, PlayerMachine
from migrator.model.results import (
    EnvironmentVariant,
    FreshRun,
    Release,
    RunResults,
    SaveCase,
    SaveRuns,
    ScenarioResult,
    Script,
)
from migrator.model.save import Save
from migrator.model.save_key import MAIN_ROUTE
from migrator.pipeline.language import looks_at_language
from migrator.pipeline.launcher import Launcher, measure_play, with_releases

LANGUAGE = "de-DE"
WEEKS = 52


def with_variants(launcher: Launcher, results: RunResults, thorough: bool) -> RunResults:
    latest = results.latest_release
    releases = results.runnable_releases if thorough else [latest] if latest else []
    planned = [
        each
        for release in releases
        for each in _plan_variants(release, launcher.builds.new, thorough, thorough and release is latest)
    ]
    fresh_scripts = {run.save_key: run.play.script for run in results.fresh_runs}
    with launcher.scheduler.phase("trying other machines"):
        controls = [launcher.on_old(results, case, partial(_play_and_load, script)) for case, _, script in planned]
        fresh_runs = []
        for case, _, script in planned:
            # The fresh run of a recipe makes its moves under their new names.
            fresh_script = case.fresh_key and fresh_scripts[case.fresh_key]
            job = partial(_play_and_load, replace(script, calls=(fresh_script or script).calls))
            fresh_runs.append(launcher.on_new(results, MAIN_ROUTE, job))
    with launcher.scheduler.phase("trying other machines"):
        migrated = [launcher.on_new(results, MAIN_ROUTE, partial(_load, each.result[0].save)) for each in controls]
    variants: dict[str, list[EnvironmentVariant]] = {}
    for (case, description, _), control, fresh_run, runs in zip(planned, controls, fresh_runs, migrated, strict=True):
        assert case.fresh_key
        other = replace(case, play=control.result[0], control=control.result[1], migrated=runs.result, chains=())
        variant = EnvironmentVariant(description, other, FreshRun(case.fresh_key, *fresh_run.result))
        variants.setdefault(case.save_key.revision, []).append(variant)
    return with_releases(results, {name: {"variants": tuple(each)} for name, each in variants.items()})


def _plan_variants(
    release: Release, new: Build, every_scenario: bool, every_week: bool
) -> Iterator[tuple[SaveCase, str, Script]]:
    """Yield each variant of the largest save, with its description. A time zone and a language are tried together."""
    cases = [
        case
        for case in sorted(release.cases, key=lambda case: -measure_play(case.play))
        if case.save_key.route == MAIN_ROUTE and case.fresh_key and case.adapter and case.play.script and case.play.save
        if case.control and not case.control.main.failure
    ]
    max_count = None if every_scenario else 1
    for case in (each for each in cases[:max_count] if each.migrated):
        script, save = case.play.script, case.play.save
        assert script and save and case.control and case.migrated
        if reads_clock := case.control.main.read_clock or case.migrated.main.read_clock:
            # A zone whose date is not UTC's at the moment of the save.
            zone = "Pacific/Honolulu" if save.clock % DAY < 10 * 3600 else "Pacific/Kiritimati"
            yield (
                case,
                f"in the time zone {zone} and the language {LANGUAGE}",
                replace(script, machine=PlayerMachine(zone, LANGUAGE)),
            )
        elif looks_at_language(new):
            yield case, f"in the language {LANGUAGE}", replace(script, machine=PlayerMachine(language=LANGUAGE))
        for week in range(1, WEEKS + 1) if every_week and reads_clock and case is cases[0] else ():
            yield case, f"{week} weeks later in the year", replace(script, clock=script.clock + week * 7 * DAY)
    non_ascii = [case for case in cases if case.play.save and _has_non_ascii_text(case.play.save)]
    for case in non_ascii[:max_count] if new.runtime == "python" else ():
        if case.migrated and case.play.script:
            yield (
                case,
                f"with Windows' default encoding, {WINDOWS.encoding}",
                replace(case.play.script, machine=WINDOWS),
            )


def _play_and_load(script: Script, plans: Plans) -> tuple[ScenarioResult, SaveRuns | None]:
    play = plans.play(script, goes_on=False)
    return play, _load(play.save, plans)


def _load(save: Save | None, plans: Plans) -> SaveRuns | None:
    return plans.run_save(save, with_absences=False) if save else None


def _has_non_ascii_text(save: Save) -> bool:
    return any(not content.isascii() and b"\0" not in content for content in save.files.values())

"""Asks the adapter's `expect` what each old state should become."""

from functools import partial
from typing import Any

from migrator.analysis.analysis import Analysis
from migrator.analysis.expectations import build_observation
from migrator.analysis.paths import GAME, SAVE
from migrator.analysis.states import StateReader
from migrator.execution.plans import Plans
from migrator.model.observation import Observation
from migrator.model.results import LoadResult, RunResults, SaveCase, ScenarioResult
from migrator.pipeline.launcher import Launcher, with_releases
from migrator.pipeline.migrating import can_migrate


def with_expectations(launcher: Launcher, results: RunResults, analysis: Analysis) -> RunResults:
    """Give `expect` each old state that it has not seen. `analysis` is one of the same saves."""
    if "expect" not in results.new.functions or results.new.failure:
        return results
    calls = []
    with launcher.scheduler.phase("migrating"):
        for release, context in zip(results.releases, analysis.contexts, strict=True):
            for case in (*release.cases, *(variant.case for variant in release.variants)):
                arguments = _list_arguments(case, context.reader) if can_migrate(results, case) else []
                if unseen := [each for each in arguments if each.id not in release.expected]:
                    job = partial(Plans.expect, observations=unseen, revision=release.name)
                    calls.append((case.save_key, launcher.on_new(results, case.save_key.route, job)))
    changes: dict[str, dict[str, Any]] = {
        release.name: {"expected": dict(release.expected), "expect_failures": dict(release.expect_failures)}
        for release in results.releases
    }
    for key, pending in calls:
        changes[key.revision]["expected"].update(pending.result.observations)
        if pending.result.failure:
            changes[key.revision]["expect_failures"][f"{key.scenario}/{key.route}"] = pending.result.failure
    return with_releases(results, changes)


def _list_arguments(case: SaveCase, reader: StateReader) -> list[Observation]:
    assert case.control
    route = case.save_key.route
    launches: list[LoadResult | ScenarioResult] = [case.play, case.control.main, *case.control.absences.values()]
    if "observe" in reader.results.new.functions:
        return list(
            {state.observation: None for each in launches for state in each.states.values() if state.observation}
        )
    sources = {SAVE, GAME}.intersection(reader.list_sources(route))
    trees = [
        tree
        for each in launches
        for tree in reader.read_checkpoints(each, route, None if each is case.play else case.play.save).values()
    ]
    return list(
        {
            build_observation(reader, tree, source)[0]: None
            for tree in trees
            for source in sorted(sources)
            if source in tree
        }
    )

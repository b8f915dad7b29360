"""Gives jobs to the builds of a run, and puts their results into a new copy of the run's results."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from migrator.execution.plans import Plans
from migrator.execution.scheduler import BuildRunner, Pending, Scheduler
from migrator.model.build import Build
from migrator.model.results import DEFAULT_SEED, BuildMetadata, RunResults, SaveCase, ScenarioResult, Seed
from migrator.model.save_key import SaveKey
from migrator.pipeline.builds import Builds, OldBuild


@dataclass(frozen=True)
class Launcher:
    scheduler: Scheduler
    builds: Builds
    absences: dict[str, float]
    wrap: Callable[[BuildRunner], BuildRunner] = field(default=lambda runner: runner)

    @cached_property
    def old(self) -> dict[str, OldBuild]:
        return {old.own.name: old for old in self.builds.old}

    def submit[Result](self, build: Build, job: Callable[[BuildRunner], Result]) -> Pending[Result]:
        return self.scheduler.submit(build, lambda runner: job(self.wrap(runner)))

    def on[Result](
        self,
        build: Build,
        metadata: BuildMetadata,
        route: str,
        job: Callable[[Plans], Result],
        seed: Seed = DEFAULT_SEED,
    ) -> Pending[Result]:
        return self.submit(build, lambda runner: job(Plans(runner, metadata, route, self.absences, seed)))

    def on_new[Result](
        self, results: RunResults, route: str, job: Callable[[Plans], Result], seed: Seed = DEFAULT_SEED
    ) -> Pending[Result]:
        return self.on(self.builds.new, results.new, route, job, seed)

    def on_old[Result](
        self, results: RunResults, case: SaveCase, job: Callable[[Plans], Result], seed: Seed = DEFAULT_SEED
    ) -> Pending[Result]:
        """Run `job` in the build of `case`, with the adapter that loads its save."""
        build, metadata = self.select_build(results, case.save_key.revision, case.adapter == "lent")
        return self.on(build, metadata, case.save_key.route, job, seed)

    def select_build(self, results: RunResults, revision: str, lent: bool) -> tuple[Build, BuildMetadata]:
        """Return the old build `revision` with its own adapter, or if `lent` with the new build's."""
        old = self.old[revision]
        if lent and old.lent:
            return old.lent, with_plan_options(BuildMetadata(revision, results.new.functions), results.new)
        return old.own, next(release.metadata for release in results.releases if release.name == revision)


def with_plan_options(old: BuildMetadata, new: BuildMetadata) -> BuildMetadata:
    """Return `old` with what makes its launches take the same steps as the new build's."""
    return replace(old, impure_save_routes=new.impure_save_routes, opaque_routes=new.opaque_routes)


def measure_play(play: ScenarioResult) -> int:
    """Return a size by which the save with the most progress is chosen."""
    observation = play.played and play.played.observation
    return (len(observation.text) if observation else 0) + (sum(map(len, play.save.files.values())) if play.save else 0)


def find_largest_play(plays: Iterable[ScenarioResult]) -> ScenarioResult:
    return max(plays, key=measure_play, default=ScenarioResult())


def with_cases(results: RunResults, changes: Mapping[SaveKey, Mapping[str, Any]]) -> RunResults:
    """Return `results` with other values for some fields of some cases."""
    revisions = {key.revision for key in changes}
    cases = {
        release.name: {
            "cases": tuple(
                replace(each, **changes[each.save_key]) if each.save_key in changes else each for each in release.cases
            )
        }
        for release in results.releases
        if release.name in revisions
    }
    return with_releases(results, cases)


def with_releases(results: RunResults, changes: Mapping[str, Mapping[str, Any]]) -> RunResults:
    releases = (replace(each, **changes[each.name]) if each.name in changes else each for each in results.releases)
    return replace(results, releases=tuple(releases))

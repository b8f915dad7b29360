"""`migrator show`: all that was observed of one scenario's saves, and the saves themselves."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from migrator.analysis.expectations import build_observation
from migrator.analysis.messages import describe_failure
from migrator.analysis.paths import GAME, SAVE
from migrator.analysis.states import StateReader
from migrator.analysis.validity import describe_stray_files
from migrator.features.folders import claim
from migrator.files import write_file
from migrator.model.build import WORKING_TREE
from migrator.model.call import Failure
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.model.observation import Observation
from migrator.model.recipe import Recipe
from migrator.model.request import Request
from migrator.model.results import LOAD, RESUME, LoadResult, Release, RunResults, SaveCase, SaveRuns, ScenarioResult
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.pipeline.builds import Builds
from migrator.pipeline.expectations import with_expectations
from migrator.pipeline.migrating import migrate_saves
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import REPLAYS, Machine, open_project
from migrator.pipeline.replays import source as replays
from migrator.pipeline.scenarios import SaveFilter
from migrator.pipeline.selection import Selection
from migrator.pipeline.snapshots.loading import FROZEN_SUFFIX

NEW_BUILD = "."
"""In place of a revision: the new build alone."""
OBSERVE = "observe"
SOURCE_NAMES = {SAVE: "saved data", GAME: "running game"}


@dataclass(frozen=True)
class Moment:
    route: str
    run: str
    """`control`, `migrated`, or `twin` for the fresh run."""
    step: str
    observation: Observation | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class Showing:
    builds: dict[str, str]
    """For each run, the build that loads."""
    source: str | None
    """Of the observations: `OBSERVE`, `saved data` or `running game`. None where nothing shows every game."""
    moments: list[Moment]
    folder: Path
    files: list[str]


def show(
    path: str | os.PathLike[str], request: Request, route: str | None, keep: Path | None, machine: Machine
) -> Showing:
    """The request names one old build and one scenario."""
    (revision,), (scenario,) = request.old, request.scenarios
    if keep:
        claim(keep)
    is_alone = revision in (NEW_BUILD, WORKING_TREE)

    def wanted(save_key: SaveKey) -> bool:
        return save_key.scenario == scenario and route in (None, save_key.route)

    def plays(save_key: SaveKey) -> bool:
        """A frozen save is told from the one that its scenario makes today."""
        return scenario in (save_key.scenario, save_key.scenario + FROZEN_SUFFIX) and route in (None, save_key.route)

    with open_project(path, machine, request.timeout) as project:
        all_recipes = {replays.scenario_of(file): file for file in project.files_under(REPLAYS)}
        recipes = {file: replays.recipes_of(project)[file]} if (file := all_recipes.get(scenario)) else {}
        selection = Selection(project, replace(request, old=()) if is_alone else request)
        # The new build follows a recipe only as the fresh run of an old one.
        builds = Builds(selection.new, ()) if is_alone and not recipes else selection.builds()
        if not is_alone and (skip := builds.old[0].own.settings.skip) and not builds.old[0].snapshots:
            raise UsageError(f"The config skips {revision}: {skip}")
        # The scenarios say what each ID in a recipe became.
        pipeline = Pipeline(project, builds) if recipes else Pipeline(project, builds, plays)
        results = _migrate_selected(pipeline, recipes, wanted)
        _check_names(results, builds, all_recipes, scenario, route)
        if not (recipes or "observe" in results.new.functions or results.new.failure):
            # Together, the scenarios tell which fields are ID sets and balances.
            pipeline = Pipeline(project, builds)
            results = _migrate_selected(pipeline, recipes, wanted)
        reader = pipeline.analyze(results).reader
    results = _narrowed(replace(results, releases=()) if is_alone else results, wanted)
    source = _select_source(reader, results)
    moments = list(_MomentReader(reader, source).list_moments(results))
    routes = [moment.route for moment in moments]
    moments.sort(key=lambda moment: routes.index(moment.route))
    folder = keep or Path(tempfile.mkdtemp(prefix="migrator-show-"))
    files = [file for name, save in _saves(results) if save for file in _write(save, folder, name)]
    loaders = {"control": revision, "migrated": builds.new.name, "twin": builds.new.name}
    return Showing(loaders, source and SOURCE_NAMES.get(source, source), moments, folder, files)


def _migrate_selected(pipeline: Pipeline, recipes: Mapping[str, Recipe], is_selected: SaveFilter) -> RunResults:
    results = replays.with_replays(pipeline.launcher, pipeline.played, recipes, pipeline.project.config.policy)
    results = migrate_saves(pipeline.launcher, results, is_selected)
    return with_expectations(pipeline.launcher, results, pipeline.analyze(results))


def _select_source(reader: StateReader, results: RunResults) -> str | None:
    """Return `OBSERVE`, or else `SAVE` or `GAME` if every loaded game in `results` has that source."""
    if "observe" in results.new.functions or results.new.failure:
        return OBSERVE
    saves = [(case.save_key, case.control) for case in results.cases]
    saves += [(run.save_key, run.runs) for run in results.fresh_runs]
    trees = [reader.read_state(runs.main.loaded, key.route) for key, runs in saves if runs and runs.main.loaded]
    return next((source for source in SOURCE_NAMES if all(tree.get(source) for tree in trees)), None)


def _narrowed(results: RunResults, wanted: SaveFilter) -> RunResults:
    releases = tuple(
        replace(old, cases=tuple(each for each in old.cases if wanted(each.save_key))) for old in results.releases
    )
    paired = {case.fresh_key for release in releases for case in release.cases}
    fresh_runs = tuple(
        fresh_run for fresh_run in results.fresh_runs if wanted(fresh_run.save_key) or fresh_run.save_key in paired
    )
    return replace(results, releases=releases, fresh_runs=fresh_runs)


def _check_names(
    results: RunResults, chosen: Builds, replayed: Iterable[str], scenario: str, route: str | None
) -> None:
    builds = [results.new, *(release.metadata for release in results.releases)]
    for metadata in builds:
        if metadata.failure and metadata.failure.kind == "unavailable":
            raise Unavailable(f"{metadata.name} cannot be run: {describe_failure(metadata.failure)}.")
    if any(metadata.failure for metadata in builds):
        return
    frozen = [save for old in chosen.old for snapshot in old.snapshots for save in snapshot.manifest.saves]
    made = [case.save_key for case in results.cases] + [fresh_run.save_key for fresh_run in results.fresh_runs]
    scenarios = {*replayed, *(name for metadata in builds for name in metadata.scenarios)}
    scenarios |= {each.scenario for each in frozen} | {each.scenario for each in made}
    if all(save_key.scenario != scenario for save_key in made):
        if unreadable := next(iter(results.unreadable), None):
            raise Unavailable(f"The snapshot {unreadable.folder} cannot be read: {unreadable.reason}.")
        if unplayed := next((each for each in results.violations if each.save_key.scenario == scenario), None):
            raise Unavailable(unplayed.message)
    if scenario not in scenarios:
        raise UsageError(f"There is no scenario `{scenario}`.{did_you_mean(scenario, scenarios)}")
    routes = {name for metadata in builds for name in metadata.routes} | {each.route for each in frozen}
    if route and route not in routes:
        raise UsageError(f"There is no route `{route}`.{did_you_mean(route, routes)}")


@dataclass(frozen=True)
class _MomentReader:
    reader: StateReader
    source: str | None

    def list_moments(self, results: RunResults) -> Iterator[Moment]:
        for run_name, build in [*(("control", old.metadata) for old in results.releases), ("twin", results.new)]:
            if build.failure:
                yield Moment("", run_name, "start", failure=build.failure)
        for release in results.releases:
            for case in release.cases:
                route = case.save_key.route
                yield from self._list_play(route, "control", case.play)
                yield from self._list_loads(route, "control", case.control, case.play.save)
                yield from self._list_expectation(release, case)
                yield from self._list_loads(route, "migrated", case.migrated, case.play.save)
        for run in results.fresh_runs:
            yield from self._list_play(run.save_key.route, "twin", run.play)
            yield from self._list_loads(run.save_key.route, "twin", run.runs, run.play.save)

    def _list_play(self, route: str, run_name: str, play: ScenarioResult) -> Iterator[Moment]:
        observation = self._read_observations(play, route, None).get(LOAD)
        if observation or play.failure:
            yield Moment(route, run_name, "live", observation, play.failure)
        if play.needs_stray:
            yield Moment(route, run_name, "save", failure=Failure("unavailable", describe_stray_files(play), "save"))

    def _list_loads(self, route: str, run_name: str, runs: SaveRuns | None, save: Save | None) -> Iterator[Moment]:
        if not runs:
            return
        for name, load in runs.list_launches():
            for checkpoint, observation in self._read_observations(load, route, save).items():
                step = checkpoint if name == LOAD else f"{name}, resumed" if checkpoint == RESUME else name
                yield Moment(route, run_name, step, observation)
            failures = (*load.errors, load.failure, load.continued_play_failure)
            yield from (Moment(route, run_name, name, failure=each) for each in failures if each)

    def _list_expectation(self, release: Release, case: SaveCase) -> Iterator[Moment]:
        key = case.save_key
        loaded = case.control and self._read_observations(case.control.main, key.route, case.play.save).get(LOAD)
        expected = release.expected.get(loaded.id) if loaded else None
        failure = release.expect_failures.get(f"{key.scenario}/{key.route}")
        if expected or failure:
            yield Moment(key.route, "control", "load, after expect", expected, failure)

    def _read_observations(
        self, result: LoadResult | ScenarioResult, route: str, save: Save | None
    ) -> dict[str, Observation]:
        """Return the observation at each checkpoint of a launch that started from `save`."""
        if self.source == OBSERVE:
            return {name: state.observation for name, state in result.states.items() if state.observation}
        return {
            name: build_observation(self.reader, tree, self.source)[0]
            for name, tree in self.reader.read_checkpoints(result, route, save).items()
            if self.source and self.source in tree
        }


def _saves(results: RunResults) -> Iterator[tuple[str, Save | None]]:
    for case in (case for release in results.releases for case in release.cases):
        yield f"{case.save_key.route}/old", case.play.save
        yield f"{case.save_key.route}/migrated", case.migrated.resave if case.migrated else None
    yield from ((f"{fresh_run.save_key.route}/twin", fresh_run.play.save) for fresh_run in results.fresh_runs)


def _write(save: Save, folder: Path, prefix: str) -> Iterator[str]:
    for name, content in save.files.items():
        file = folder / prefix / name
        if not file.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"The save's file {prefix}/{name} leads outside {folder}.")
        if name.endswith("/"):
            file.mkdir(parents=True, exist_ok=True)
        else:
            write_file(file, content)
            yield f"{prefix}/{name}"

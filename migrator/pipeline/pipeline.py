"""The sequence of a verification, which every command takes as far as it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from migrator.analysis.analysis import Analysis
from migrator.analysis.further_runs import list_further_runs
from migrator.analysis.report import build_report
from migrator.execution.scheduler import BuildRunner
from migrator.model.errors import UsageError, did_you_mean
from migrator.model.recipe import Recipe
from migrator.model.report import Report, Violation
from migrator.model.request import Request
from migrator.model.results import BuildMetadata, RunResults
from migrator.pipeline import chains, formats, ignored_files, invariants
from migrator.pipeline.builds import Builds
from migrator.pipeline.current_adapter import with_current_observations
from migrator.pipeline.edits.source import with_generated_saves
from migrator.pipeline.expectations import with_expectations
from migrator.pipeline.further_runs import make_further_runs
from migrator.pipeline.initial_states import with_initial_states
from migrator.pipeline.launcher import Launcher
from migrator.pipeline.migrating import migrate_saves, with_loads_after_other_saves
from migrator.pipeline.project import Project
from migrator.pipeline.replays import source as replays
from migrator.pipeline.scenarios import SaveFilter, play_scenarios
from migrator.pipeline.source_strings import with_source_strings
from migrator.pipeline.variants import with_variants


@dataclass(frozen=True)
class Verification:
    analysis: Analysis
    report: Report

    @property
    def results(self) -> RunResults:
        return self.analysis.results


@dataclass(frozen=True)
class Pipeline:
    project: Project
    builds: Builds
    plays: SaveFilter = lambda save_key: True
    """Selects the scenarios' saves that are made."""
    needs_saves: bool = True
    """If True, an adapter that can make no save, and is given none, is refused."""
    wrap: Callable[[BuildRunner], BuildRunner] = lambda runner: runner
    absences: dict[str, float] = field(default_factory=dict)
    """Beside the config's."""
    as_played: bool = False
    """If True, no save is edited and no other environment is tried. For commands that verify many times over."""
    checks_formats: bool = True
    """Against the game's schemas and its version number."""
    announces: bool = False
    """If True, crashes are shown as progress before the further round."""

    @cached_property
    def launcher(self) -> Launcher:
        return Launcher(self.project.scheduler, self.builds, self.absences | self.project.config.absences, self.wrap)

    @cached_property
    def played(self) -> RunResults:
        """The saves of scenarios and snapshots, each with its control and its fresh run."""
        results = play_scenarios(self.launcher, self.plays, self._check_adapter)
        if any(old.snapshots for old in self.builds.old):
            from migrator.pipeline.snapshots.loading import with_snapshots

            results = with_snapshots(self.launcher, results, self.plays)
        return with_initial_states(self.launcher, with_current_observations(self.launcher, results))

    def analyze(self, results: RunResults, previous: Analysis | None = None) -> Analysis:
        return Analysis(results, self.project.config.policy, previous)

    def verify(
        self, request: Request, recipes: Mapping[str, Recipe] | None = None, is_selected: SaveFilter | None = None
    ) -> Verification:
        """`recipes` replace the game's own. `is_selected` replaces the request's choice of the saves to migrate."""
        launcher, scheduler, is_selected = self.launcher, self.project.scheduler, is_selected or request.wants
        recipes = replays.recipes_of(self.project) if recipes is None else recipes
        results = replays.with_replays(launcher, self.played, recipes, self.project.config.policy)
        _check_scenarios(results, request, {replays.scenario_of(path) for path in recipes})

        results = migrate_saves(launcher, results, is_selected)
        results = chains.with_upgrade_paths(launcher, results, request.chains)
        if request.rollback:
            results = chains.with_rollbacks(launcher, results, is_selected)
        if not self.as_played:
            results = with_loads_after_other_saves(launcher, results, request.thorough)
            results = with_variants(launcher, results, request.thorough)
        results = replace(results, violations=(*results.violations, *self._check_other_inputs(results)))

        with scheduler.phase("analyzing"):
            analysis = self.analyze(results)
            results = with_source_strings(launcher, results, analysis)
        results = with_expectations(launcher, results, analysis)
        if not self.as_played:
            results = with_generated_saves(launcher, self.analyze(results, analysis), request.thorough)

        with scheduler.phase("analyzing"):
            analysis = self.analyze(results, analysis)
            further_runs = list_further_runs(analysis)
        if further_runs:
            if self.announces:
                errors = build_report(analysis, request).errors
                scheduler.progress.announce(each for each in errors if "error" in each.evidence)
            results = with_expectations(launcher, make_further_runs(launcher, results, further_runs), analysis)
            analysis = self.analyze(results, analysis)
        with scheduler.phase("analyzing"):
            return Verification(analysis, build_report(analysis, request))

    def _check_other_inputs(self, results: RunResults) -> list[Violation]:
        return [
            *invariants.check_invariants(self.launcher, results),
            *ignored_files.violations(self.project, self.builds.new),
            *(formats.violations(self.launcher, results) if self.checks_formats else ()),
        ]

    def _check_adapter(self, metadata: BuildMetadata) -> None:
        """Where saves come from players, the adapter need not make any."""
        functions, builds = set(metadata.functions), self.builds
        has_saves = builds.unreadable or any(each.manifest.player for old in builds.old for each in old.snapshots)
        if has_saves and not metadata.scenarios:
            lacking = [] if any(name.partition("_")[0] == "load" for name in functions) else ["load"]
        else:
            lacking = [] if metadata.routes else [name for name in ("save", "load") if name not in functions]
            lacking += [] if metadata.scenarios else ["scenario_<name>"]
        if lacking and self.needs_saves and builds.new.read(builds.new.adapter) == b"" and "load" in functions:
            raise UsageError(
                "There is no adapter, and no save to check. If the page saves by itself, make one with "
                "`migrator record REV` or `migrator snapshot add FILE --rev REV`. "
                "Or run `migrator init` to write an adapter."
            )
        if lacking and self.needs_saves:
            names = ", ".join(f"`{name}`" for name in lacking)
            raise UsageError(
                f"The adapter {builds.new.adapter} lacks {names}. docs/adapter.md says what each function does."
            )


def _check_scenarios(results: RunResults, request: Request, replayed: set[str]) -> None:
    known = {*results.new.scenarios, *(case.save_key.scenario for case in results.cases), *replayed}
    for name in request.scenarios:
        if name not in known and not results.new.failure:
            raise UsageError(f"There is no scenario `{name}`.{did_you_mean(name, known)}")

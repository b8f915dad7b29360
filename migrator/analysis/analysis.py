"""Takes every save of a run through its comparisons, and collects what they report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from migrator.analysis import comparisons, loading, rules
from migrator.analysis.context import ReleaseContext
from migrator.analysis.failures import is_game_failure
from migrator.analysis.generated_saves import GeneratedSave
from migrator.analysis.messages import describe_saves, format_list
from migrator.analysis.missing_migrations import compare_with_new_games
from migrator.analysis.normalize import Normalizer
from migrator.analysis.outcomes import Outcome, decide_comparison
from migrator.analysis.paths import GAME, SAVE, Tree, format_path, get_value
from migrator.analysis.resets import ProgressLoss, list_fields
from migrator.analysis.states import StateReader
from migrator.analysis.validity import Obstacle, find_obstacle, measure_load
from migrator.analysis.values import MISSING
from migrator.analysis.violations import list_violations
from migrator.model.report import Violation
from migrator.model.results import BuildMetadata, FreshRun, Release, RunResults, SaveCase, ScenarioResult
from migrator.model.save_key import SaveKey
from migrator.model.settings import Policy

MIN_SHARED_FIELDS = 1 / 4
"""The share of the old fields that the new build must have. Below it the format was rewritten, and needs `observe`."""


@dataclass
class SaveAnalysis:
    save_key: SaveKey
    outcomes: list[Outcome] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    is_reset: bool = False
    """True if one `save-reset` violation stands for all of the reported differences."""


class Analysis:
    def __init__(self, results: RunResults, policy: Policy, previous: Analysis | None = None) -> None:
        """`previous` is an analysis of the same saves with fewer runs. Its normalized states are used again."""
        self.results, self.policy = results, policy
        self.reader: StateReader = (
            previous.reader.with_results(results) if previous else StateReader(results, policy, Normalizer(results))
        )
        self.obstacles: dict[SaveKey, Obstacle] = {}
        self.contexts = [self._create_context(release) for release in results.releases]
        """One for each old build, in order."""

    @cached_property
    def latest_context(self) -> ReleaseContext:
        """That of the latest release with saves. A commit since then may have brought a fault, so it is no baseline."""
        contexts = [each for each in self.contexts if each.cases]
        contexts = [each for each in contexts if each.release.released] or contexts
        return contexts[-1] if contexts else ReleaseContext(self.reader, Release(BuildMetadata("")), ())

    @cached_property
    def migrated_cases(self) -> list[tuple[ReleaseContext, SaveCase]]:
        """Every old save that can prove something, and that the new build was given."""
        return [(context, case) for context in self.contexts for case in context.cases if case.migrated]

    @cached_property
    def valid_fresh_runs(self) -> list[FreshRun]:
        return [run for run in self.results.fresh_runs if self._is_valid(run)]

    @cached_property
    def saves(self) -> list[SaveAnalysis]:
        saves = [
            self._analyze_case(context, case, context.fresh_runs.get(case.fresh_key))
            for context, case in self.migrated_cases
        ]
        saves += map(self._analyze_fresh_run, self.valid_fresh_runs)
        by_key = {save.save_key: save for save in saves}
        for context in self.contexts:
            for variant in context.release.variants:
                usual = by_key.get(variant.case.save_key)
                if usual and not find_obstacle(variant.case, context.release, context.reader):
                    fresh_run = variant.fresh_run if variant.fresh_run.play.save else None
                    saves.append(
                        _without_repeats(
                            self._analyze_case(context, variant.case, fresh_run, variant.description), usual
                        )
                    )
            saves += self._analyze_rollbacks(context)
        return saves

    @cached_property
    def generated_saves(self) -> list[GeneratedSave]:
        return [GeneratedSave(each, context) for context in self.contexts for each in context.release.generated_saves]

    def _create_context(self, release: Release) -> ReleaseContext:
        reader = self.reader
        if self.results.fresh_runs and _has_enums(case.play for case in release.cases) != self._new_build_has_enums:
            reader = self._reader_by_number
        obstacles = {case.save_key: find_obstacle(case, release, reader) for case in release.cases}
        self.obstacles |= {key: obstacle for key, obstacle in obstacles.items() if obstacle}
        return ReleaseContext(reader, release, [case for case in release.cases if not obstacles[case.save_key]])

    @cached_property
    def _new_build_has_enums(self) -> bool:
        return _has_enums(run.play for run in self.results.fresh_runs)

    @cached_property
    def _reader_by_number(self) -> StateReader:
        return StateReader(self.results, self.policy, self.reader.normalizer, enums_by_name=False)

    @cached_property
    def _usual_errors(self) -> set[str]:
        return {message for case in self.results.cases for message in loading.list_uncaught_errors(case.control)}

    def _analyze_case(
        self, context: ReleaseContext, case: SaveCase, fresh_run: FreshRun | None, variant: str = ""
    ) -> SaveAnalysis:
        assert case.control and case.migrated
        key, saves = case.save_key, describe_saves(case.save_key)
        save = SaveAnalysis(key)
        usual_errors = self._usual_errors
        if fresh_run and loading.list_uncaught_errors(case.control):
            # A page that has always thrown something may word it otherwise now.
            usual_errors = usual_errors | loading.list_uncaught_errors(fresh_run.runs)
        save.violations += loading.check_launches(case.migrated, case.control, key, saves, usual_errors, variant)
        save.violations += loading.check_chains(case)
        if not case.migrated.main.loaded:
            return save
        load, *others = comparisons.compare_steps(context, case, fresh_run)
        loss = (
            measure_load(
                context.reader,
                key.route,
                load.expected.after,
                case.migrated.main,
                context.release.metadata,
                self.results.new,
            )
            if load.mismatches
            else None
        )
        if loss and loss.is_reset:
            save.outcomes, save.is_reset = [Outcome(load, reported=load.differences)], True
            save.violations.append(
                loading.describe_reset(key, saves, case.migrated.main, loss, case.caught_exceptions, variant)
            )
            return save
        if load.mismatches and (
            unproven := self._check_shared_fields(context, key, load.expected.after, load.actual.after)
        ):
            save.outcomes = [Outcome(load, reported=load.differences)]
            save.violations.append(unproven)
            return save
        others += compare_with_new_games(load) if not case.migrated.main.failure else ()
        others += comparisons.compare_migrated_round_trips(context, case)
        others += comparisons.compare_upgrade_paths(context, case)
        has_load_error = False
        for comparison in (load, *others):
            comparison.variant, comparison.follows_load_error = variant, has_load_error
            save.outcomes.append(decide_comparison(comparison))
            violations = list(list_violations(save.outcomes[-1]))
            save.violations += violations
            if comparison is load:
                has_load_error = any(each.severity == "error" for each in violations)
        return save

    def _analyze_fresh_run(self, run: FreshRun) -> SaveAnalysis:
        assert run.runs
        save, context = SaveAnalysis(run.save_key), self.latest_context
        usual_errors = loading.list_uncaught_errors(run.runs) if self._usual_errors else set()
        save.violations += loading.check_launches(
            run.runs, None, run.save_key, "the new build's own saves", usual_errors
        )
        if loss := self._measure_own_reset(run):
            save.is_reset = True
            save.violations.append(loading.describe_reset(run.save_key, "its own saves", run.runs.main, loss))
            return save
        save.outcomes = list(map(decide_comparison, comparisons.compare_own_round_trips(context, run)))
        save.violations += (violation for outcome in save.outcomes for violation in list_violations(outcome))
        return save

    def _analyze_rollbacks(self, context: ReleaseContext) -> Iterator[SaveAnalysis]:
        routes = {case.save_key.route for case in context.cases}
        for rollback in context.release.rollbacks:
            if (
                rollback.save_key.route in routes
                and rollback.before.loaded
                and not loading.is_rollback_untried(rollback)
            ):
                outcomes = list(map(decide_comparison, comparisons.compare_rollback(context, rollback)))
                violations = [violation for outcome in outcomes for violation in list_violations(outcome)]
                yield SaveAnalysis(
                    rollback.save_key, outcomes, [*loading.check_rollback(context, rollback), *violations]
                )

    def _measure_own_reset(self, run: FreshRun) -> ProgressLoss | None:
        played, new = self.reader.read_played(run.play, run.save_key.route), self.results.new
        if not (played and run.runs):
            return None
        loss = measure_load(self.reader, run.save_key.route, played, run.runs.main, new, new)
        return loss if loss.is_reset else None

    def _is_valid(self, run: FreshRun) -> bool:
        """A load that works in no build may be the adapter's fault, unless it fails in the game's own code."""
        if not (run.runs and run.play.save) or run.play.needs_stray:
            return False
        failures = [load.failure for _, load in run.runs.list_launches() if load.failure]
        if any(failure.kind == "unavailable" for failure in failures):
            return False
        if failures and run.play.save.files and is_game_failure(failures[0], self.results.new):
            return True
        cases = [case for case in self.results.cases if case.fresh_key == run.save_key and case.control]
        obstacles = [self.obstacles.get(case.save_key) for case in cases]
        if not obstacles or not all(obstacle and obstacle.blocks for obstacle in obstacles):
            return True
        played, new = self.reader.read_played(run.play, run.save_key.route), self.results.new
        assert played is not None
        return (
            not failures and not measure_load(self.reader, run.save_key.route, played, run.runs.main, new, new).is_total
        )

    def _check_shared_fields(
        self, context: ReleaseContext, key: SaveKey, control: Tree, migrated: Tree
    ) -> Violation | None:
        """Return an `unproven` violation if the format was rewritten, and the adapter has no `observe`."""
        source = next((each for each in (SAVE, GAME) if each in control and each in migrated), None)
        if source is None or "observe" in self.results.new.functions:
            return None
        paths = [path for path, _ in list_fields(context.layout, control[source], (source,))]
        unmatched = [format_path(path) for path in paths if get_value(migrated, path) is MISSING]
        shared_count = len(paths) - len(unmatched)
        if shared_count >= MIN_SHARED_FIELDS * len(paths):
            return None
        reason = (
            f"Cannot compare {key.revision} with the new build: only {shared_count} of {len(paths)} save "
            "fields exist in both. "
            f"Unmatched fields: {format_list(unmatched, 5)}. Define `observe(game)` in the adapter"
        )
        return rules.create_unproven(key.revision, reason, key)


def _has_enums(plays: Iterable[ScenarioResult]) -> bool:
    states = [state for play in plays for state in play.states.values()]
    return any(value.has_enums for state in states for value in (state.observation, state.game) if value)


def _without_repeats(variant: SaveAnalysis, usual: SaveAnalysis) -> SaveAnalysis:
    """Leave out the violations that the save shows just alike in the default environment."""
    known = {(each.rule, each.subject, each.seen) for each in usual.violations}
    variant.violations = [each for each in variant.violations if (each.rule, each.subject, each.seen) not in known]
    return variant

"""A quick look at a broken build. Most breaks show in the first save that it loads, and need no whole verification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.report import build_report
from migrator.execution import steps
from migrator.execution.plans import Plans, create_script, get_continuation
from migrator.execution.scheduler import BuildRunner
from migrator.model.call import Call
from migrator.model.request import Request
from migrator.model.results import FreshRun, LoadResult, Release, SaveCase, SaveRuns
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.pipeline.migrating import select_continuation

MutantResult = Literal["caught", "survived", "harmless", "void", "beside", "quiet", "open", "unreached"]
"""`void` cannot be run and `beside` changes new games. `quiet` changes nothing seen, and `open` is not yet decided."""

MAX_ANALYZED_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Sample:
    route: str
    save: Save
    load: LoadResult
    """The unbroken build's main launch on `save`."""
    continuation: Call | None
    case: SaveCase | None = None
    release: Release | None = None


class Screen:
    def __init__(self, analysis: Analysis) -> None:
        self._results, self._policy = analysis.results, analysis.policy
        self._is_observed = "observe" in self._results.new.functions
        self._loads_repeat = self._plays_repeat = True
        self._passes_alone: dict[Sample, bool] = {}
        # The oldest save goes through every step, and the largest has the most to lose.
        ranked: list[tuple[int, Sample]] = []
        for context in analysis.contexts:
            samples = []
            for case in context.cases:
                if (save := case.play.save) and case.migrated:
                    continuation = select_continuation(case, context.fresh_runs.get(case.fresh_key))
                    samples.append(
                        Sample(case.save_key.route, save, case.migrated.main, continuation, case, context.release)
                    )
            ranked += enumerate(sorted(samples, key=_measure_sample, reverse=True))
        own = [
            Sample(run.save_key.route, run.play.save, run.runs.main, get_continuation(run.play))
            for run in analysis.valid_fresh_runs
            if run.play.save and run.runs
        ]
        ranked += enumerate(sorted(own, key=_measure_sample, reverse=True))
        distinct: dict[tuple[str, str], Sample] = {}
        for _, sample in sorted(ranked, key=lambda entry: entry[0]):
            if not sample.load.failure:
                distinct.setdefault((sample.route, sample.save.id), sample)
        self.samples = list(distinct.values())
        leading = {sample for rank, sample in ranked if rank < len(self._results.new.routes)}
        self._richest = [sample for sample in self.samples if sample in leading]

    def calibrate(self, runner: BuildRunner) -> None:
        """Run the unbroken build again. Where its results differ even then, a difference shows no break."""
        new = self._results.new
        for sample in self._richest[:1]:
            load = Plans(runner, new, sample.route).run_main(sample.save, sample.continuation)
            self._loads_repeat = _summarize_load(load) == _summarize_load(sample.load)
        for route in new.routes[:1]:
            fresh_runs = [_play_scenario(name, Plans(runner, new, route)) for name in new.scenarios]
            self._plays_repeat = not self.changes_new_games(fresh_runs)

    def result(self, runner: BuildRunner, is_repeat: bool) -> MutantResult:
        """A repeat that changes nothing is never counted, so the richest saves are enough for one."""
        new = self._results.new
        started = runner.launch([steps.catalog()] if new.catalog else [], moment="play")
        if started.failure:
            return "void"
        if started.catalog != new.catalog:
            return "beside"
        differing_count, is_changed = 0, False
        for index, sample in enumerate(self._richest if is_repeat else self.samples):
            plans = Plans(runner, new, sample.route)
            load = plans.run_main(sample.save, sample.continuation)
            if _summarize_load(load) != _summarize_load(sample.load):
                differing_count += 1
                is_changed |= self._loads_repeat or _summarize_observed(load) != _summarize_observed(sample.load)
                if result := self._analyze_sample(sample, load, plans):
                    return result
                if differing_count == MAX_ANALYZED_SAMPLES or (load.failure and load.failure.kind == "hang"):
                    break
            for scenario in new.scenarios if index == 0 and sample.route in new.routes else ():
                if self._is_play_changed(_play_scenario(scenario, plans)):
                    return "beside"
        return "open" if is_changed else "quiet"

    def changes_new_games(self, fresh_runs: Sequence[FreshRun]) -> bool:
        unbroken = {run.save_key: self._identify_play(run) for run in self._results.fresh_runs}
        pairs = ((self._identify_play(run), unbroken.get(run.save_key)) for run in fresh_runs)
        return self._plays_repeat and any(actual and expected and actual != expected for actual, expected in pairs)

    def _is_play_changed(self, fresh_run: FreshRun) -> bool:
        return bool(fresh_run.play.failure) or self.changes_new_games([fresh_run])

    def _identify_play(self, fresh_run: FreshRun) -> str | None:
        """With no `observe` it is the save's ID, since a running game may hold the migration's own tables."""
        played = fresh_run.play.played
        if played is None:
            return None
        content = played.observation if self._is_observed else played.save
        return content.id if content else None

    def _analyze_sample(self, sample: Sample, load: LoadResult, plans: Plans) -> MutantResult | None:
        """Analyze `load` alone, with a fresh run of the broken build. Return None if that does not decide the break."""
        key = sample.case.fresh_key if sample.case else None
        if not (key and key.scenario in plans.metadata.scenarios):
            return None
        if "expect" in plans.metadata.functions and not self._is_observed:
            return None  # The arguments of `expect` depend on the layout, which other results may change.
        fresh_run = _play_scenario(key.scenario, plans)
        if self._is_play_changed(fresh_run):
            return "beside"
        if sample not in self._passes_alone:
            self._passes_alone[sample] = not self._has_error(sample, sample.load, self._results.fresh_runs)
        if not (fresh_run.play.save and self._passes_alone[sample]):
            return None
        if not load.failure:
            own_load = plans.run_main(fresh_run.play.save, get_continuation(fresh_run.play))
            fresh_run = replace(fresh_run, runs=SaveRuns(own_load))
        fresh_runs = [fresh_run if run.save_key == key else run for run in self._results.fresh_runs]
        return "caught" if self._has_error(sample, load, fresh_runs) else None

    def _has_error(self, sample: Sample, load: LoadResult, fresh_runs: Sequence[FreshRun]) -> bool:
        """Return True if `load` shows an error. A review finding needs the further round of a whole verification."""
        case, release, latest = sample.case, sample.release, self._results.latest_release
        assert case and release
        # The other saves only pair the IDs.
        cases = tuple(
            replace(each, migrated=SaveRuns(load) if each is case else None, chains=()) for each in release.cases
        )
        narrowed = replace(release, cases=cases, rollbacks=(), generated_saves=(), variants=())
        results = replace(self._results, fresh_runs=tuple(fresh_runs), releases=(narrowed,), violations=())
        errors = build_report(Analysis(results, self._policy), Request(scenarios=(case.save_key.scenario,))).errors
        if latest and latest.name in release.later and not case.in_latest_release:
            # The latest release may make the same change, which is then preexisting.
            value_rules = rules.BALANCE_CHANGED.name, rules.STATE_CHANGED.name
            errors = tuple(error for error in errors if error.rule not in value_rules)
        return any(each.scenario and each.revision == release.name for error in errors for each in error.sightings)


def _play_scenario(scenario: str, plans: Plans) -> FreshRun:
    return FreshRun(SaveKey(plans.metadata.name, scenario, plans.route), plans.play(create_script(scenario)))


def _summarize_observed(load: LoadResult) -> object:
    observations = {checkpoint: state.observation for checkpoint, state in load.states.items()}
    return load.failure, load.continued_play_failure, load.errors, observations


def _summarize_load(load: LoadResult) -> object:
    """Saves go by their IDs, as equal ones from two schedulers are two objects."""
    states = [(state.game, state.save and state.save.id) for state in load.states.values()]
    return _summarize_observed(load), states, load.files_after_load and load.files_after_load.id


def _measure_sample(sample: Sample) -> int:
    observation = sample.load.loaded.observation if sample.load.loaded else None
    return len(observation.text) if observation else sum(map(len, sample.save.files.values()))

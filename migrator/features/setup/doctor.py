"""`migrator doctor`: tries each adapter function on each revision. It checks the adapter, not the migration."""

import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.diff import diff_values
from migrator.analysis.gaps import check_run
from migrator.analysis.messages import build_failure_evidence, describe_failure, format_ids
from migrator.analysis.normalize import Normalizer
from migrator.analysis.paths import IDS, format_subject
from migrator.analysis.validity import describe_stray_files, measure_load
from migrator.execution import steps
from migrator.execution.results import Outcome
from migrator.execution.scheduler import BuildRunner
from migrator.features.setup import booting
from migrator.features.setup.surveying import Survey, survey
from migrator.features.setup.timing import START, TimedRunner, Timing
from migrator.features.setup.unused_urls import unused_urls
from migrator.model.call import Failure
from migrator.model.observation import Observation
from migrator.model.request import Request
from migrator.model.results import BuildMetadata, FreshRun, LoadResult, RunResults, SaveCase, ScenarioResult
from migrator.model.save_key import SaveKey
from migrator.pipeline.expectations import with_expectations
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Machine, open_project
from migrator.pipeline.replays import moves
from migrator.pipeline.selection import Selection

Kind = Literal["fails", "unproven", "not repeatable", "slow", "unused", "missing", "note"]

SLOW_SECONDS = 1
SLOW_START_SECONDS = 3
OPTIONAL = {
    "resume": "Without it, a reward that is paid again when the player comes back goes unseen.",
    "observe": "Without it, only what migrator finds by itself is compared, and most differences ask for a review.",
    "catalog": "Without it, the game's own tables stand for one where they are found, and payouts are inferred.",
    "new": "Without it, the initial state is inferred.",
}


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    revision: str
    message: str
    evidence: dict[str, str] | None = None


@dataclass(frozen=True)
class Diagnosis:
    revisions: list[str]
    seconds: dict[str, dict[str, float]]
    """For each function, the revisions in which it worked, and its longest call there."""
    symptoms: list[Symptom]
    found: Survey | None

    @property
    def exit_code(self) -> int:
        kinds = {symptom.kind for symptom in self.symptoms}
        return 1 if kinds & {"fails", "not repeatable"} else 3 if "unproven" in kinds else 0


def doctor(path: str | os.PathLike[str], request: Request, machine: Machine) -> Diagnosis:
    with open_project(path, machine, request.timeout) as project:
        builds, scheduler, timings = Selection(project, request).builds(), project.scheduler, list[Timing]()
        pipeline = Pipeline(project, builds)
        first = _run_adapter(pipeline)
        # A hang is not worth waiting for twice.
        hung = {save_key for save_key, failure in _failures(first) if not failure.repeatable}
        wrap = partial(_rerun, _hung_at_start(first), timings)
        timed = Pipeline(project, builds.repeated(), lambda save_key: save_key not in hung, wrap=wrap)
        with scheduler.renamed("repeating and timing"):
            second = _run_adapter(timed)
            with scheduler.phase("playing"):
                old = [(timed.launcher.old[release.name].own, release.metadata) for release in second.runnable_releases]
                rest = [
                    timed.launcher.submit(build, partial(_try_the_rest, metadata))
                    for build, metadata in [(timed.builds.new, second.new), *old]
                    if not metadata.failure
                ]
        others = [symptom for each in rest for symptom in each.result]
        analysis = pipeline.analyze(first)
        found = survey(analysis)
        seconds = _seconds(timings, first.new)
        of_new = {function: each.get(builds.new.name, 0) for function, each in seconds.items()}
        if boots := booting.advice(builds.new, booting.profiles(timed.launcher, first, of_new)):
            others.append(Symptom("slow", builds.new.name, boots))
        is_complete = not (request.old or first.gaps or any(_failures(first)))
        is_complete &= len(first.runnable_releases) == len(first.releases) and not first.new.failure
        unused = list(unused_urls(scheduler, builds.runnable, is_complete))
    revisions = [*(release.name for release in first.releases), first.new.name]
    symptoms = [*_broken(analysis), *others, *_unrepeatable(first, second), *_slow(seconds)]
    told = " ".join(symptom.message for symptom in symptoms)
    symptoms += [Symptom("unused", "", message) for entry, message in unused if f"`{entry}`" not in told]
    symptoms += _missing(first.new)
    symptoms.sort(key=lambda symptom: ["", *revisions].index(symptom.revision))
    return Diagnosis(revisions, seconds, symptoms, found)


def _run_adapter(pipeline: Pipeline) -> RunResults:
    """Let each build play, save and load its own saves, and call `expect`."""
    return with_expectations(pipeline.launcher, pipeline.played, pipeline.analyze(pipeline.played))


@dataclass(frozen=True)
class _StuckRunner(BuildRunner):
    """Stands for a build that hung as it started."""

    failure: Failure

    def launch(self, *args: object, **options: object) -> Outcome:
        return Outcome(failure=self.failure)


def _rerun(stuck: dict[str, Failure], timings: list[Timing], runner: BuildRunner) -> BuildRunner:
    if failure := stuck.get(runner.build.name):
        return _StuckRunner(runner.scheduler, runner.slot, runner.build, failure)
    return TimedRunner(runner.scheduler, runner.slot, runner.build, timings)


def _hung_at_start(results: RunResults) -> dict[str, Failure]:
    builds = [results.new, *(old.metadata for old in results.releases)]
    return {
        metadata.name: metadata.failure for metadata in builds if metadata.failure and metadata.failure.kind == "hang"
    }


def _try_the_rest(metadata: BuildMetadata, runner: BuildRunner) -> list[Symptom]:
    """The functions that playing and loading need not call."""
    failures: list[Failure | None] = []
    if "new" in metadata.functions:
        look = steps.look("blank", metadata.functions, runner.can_inspect)
        failures.append(runner.launch([steps.new(), *look]).failure)
    if runner.build.is_new and moves.can_explore(metadata):
        failures += [_try_a_move(runner, start) for start in moves.starts_of(metadata)[:1]]
    return [_failing(metadata.name, failure) for failure in failures if failure]


def _try_a_move(runner: BuildRunner, start: str) -> Failure | None:
    asking = moves.ask(0)
    listing = runner.launch([moves.begin(start), asking])
    if listing.failure or not (legal := moves.legal(listing.values[asking.label])):
        return listing.failure
    return runner.launch([moves.begin(start), moves.make(legal[0], seed=0, repeats=0)]).failure


def _saves(results: RunResults) -> list[FreshRun | SaveCase]:
    return [*results.fresh_runs, *results.cases]


def _list_launches(save: FreshRun | SaveCase) -> dict[str, ScenarioResult | LoadResult]:
    runs = save.runs if isinstance(save, FreshRun) else save.control
    return {"play": save.play, **dict(runs.list_launches() if runs else ())}


def _list_observations(results: RunResults) -> dict[tuple[SaveKey, str, str], Observation]:
    """Return each result of `observe` by save, launch and checkpoint."""
    return {
        (save.save_key, name, checkpoint): state.observation
        for save in _saves(results)
        for name, launch in _list_launches(save).items()
        for checkpoint, state in launch.states.items()
        if state.observation
    }


def _find_unstable_subjects(first: RunResults, second: RunResults) -> list[tuple[str, str]]:
    """Return the revision and the subject of each observed value that differs between two identical runs."""
    normalizer, repeated = Normalizer(first), _list_observations(second)
    subjects: dict[tuple[str, str], None] = {}
    for key, observation in _list_observations(first).items():
        if repeated.get(key, observation) != observation:
            expected, actual = (normalizer.normalize_view(each.view) for each in (observation, repeated[key]))
            for path, _, _ in diff_values(expected, actual):
                subjects[key[0].revision, format_subject(path[:2] if path[0] == IDS else path)] = None
    return list(subjects)


def _failures(results: RunResults) -> Iterator[tuple[SaveKey, Failure]]:
    for save in _saves(results):
        yield from ((save.save_key, launch.failure) for launch in _list_launches(save).values() if launch.failure)


def _failing(revision: str, failure: Failure) -> Symptom:
    kind: Kind = "unproven" if failure.kind == "unavailable" else "fails"
    return Symptom(kind, revision, describe_failure(failure) + ".", build_failure_evidence(failure))


def _broken(analysis: Analysis) -> Iterator[Symptom]:
    """Each failing call, and then whatever else would leave a save unproven."""
    results = analysis.results
    excused = {save_key for save_key, obstacle in analysis.obstacles.items() if not obstacle.blocks}
    # Until the config names the folder, all that fails only follows from that.
    strays = {each.save_key: each.play for each in _saves(results) if each.play.needs_stray}
    excused |= strays.keys()
    yield from (
        Symptom("unproven", key.revision, f"Here {describe_stray_files(play)}.") for key, play in strays.items()
    )
    failures = [(save_key.revision, failure) for save_key, failure in _failures(results) if save_key not in excused]
    builds = [results.new, *(old.metadata for old in results.releases if not old.skip)]
    failures += [(metadata.name, metadata.failure) for metadata in builds if metadata.failure]
    failures += [(old.metadata.name, failure) for old in results.releases for failure in old.expect_failures.values()]
    yield from (_failing(revision, failure) for revision, failure in failures)
    for violation in check_run(analysis, Request()):
        if violation.rule == rules.NOT_CHECKED.name:
            yield Symptom("note", violation.save_key.revision, violation.message)
        elif violation.rule == rules.UNPROVEN.name and not (
            "error" in violation.evidence or violation.save_key in strays
        ):
            yield Symptom("unproven", violation.save_key.revision, violation.message)
    for run in results.fresh_runs:
        route = run.save_key.route
        played = analysis.reader.read_played(run.play, route)
        if played and run.runs and run.save_key not in strays:
            loss = measure_load(analysis.reader, route, played, run.runs.main, results.new, results.new)
            if loss.is_reset:
                message = f"The route `{route}` restores none of the progress: {format_ids(loss.lost)} would be lost."
                yield Symptom("fails", run.save_key.revision, message)


def _unrepeatable(first: RunResults, second: RunResults) -> Iterator[Symptom]:
    advice = "It may hold an object's address, a process ID or the real time."
    for revision, subject in _find_unstable_subjects(first, second):
        yield Symptom("not repeatable", revision, f"`{subject}` differs between two identical runs. {advice}")
    for one, other in zip(
        *([each.new, *(old.metadata for old in each.releases)] for each in (first, second)), strict=True
    ):
        if one.catalog and other.catalog and one.catalog != other.catalog:
            yield Symptom("not repeatable", one.name, f"`catalog` differs between two identical runs. {advice}")
    known = {save_key for save_key, _ in _failures(first)}
    for save_key, failure in _failures(second):
        if save_key not in known:
            yield Symptom("not repeatable", save_key.revision, f"Only on the second run, {describe_failure(failure)}.")


def _seconds(timings: list[Timing], new: BuildMetadata) -> dict[str, dict[str, float]]:
    order = {name: rank for rank, name in enumerate([START, *new.functions])}
    seconds: dict[str, dict[str, float]] = {}
    for timing in sorted(timings, key=lambda timing: (order.get(timing.function, len(order)), timing.function)):
        known = seconds.setdefault(timing.function, {})
        known[timing.revision] = max(timing.seconds, known.get(timing.revision, 0))
    return seconds


def _slow(seconds: dict[str, dict[str, float]]) -> Iterator[Symptom]:
    for function, by_revision in seconds.items():
        what, slow = ("Starting the game", SLOW_START_SECONDS) if function == START else (f"`{function}`", SLOW_SECONDS)
        message = f"{what} takes up to {max(by_revision.values()):.1f} s, and runs many times in a verification."
        yield from (Symptom("slow", name, message) for name, took in by_revision.items() if took > slow)


def _missing(new: BuildMetadata) -> Iterator[Symptom]:
    if new.failure:
        return
    for name, cost in OPTIONAL.items():
        if name not in new.functions:
            slips = difflib.get_close_matches(name, new.functions, n=1, cutoff=0.8)
            slip = "".join(f" Is `{other}` meant to be it?" for other in slips)
            yield Symptom("missing", new.name, f"The adapter has no `{name}`.{slip} {cost}")
    for verb, partner in (("save", "load"), ("load", "save")):
        for name in new.functions:
            other = partner + name.removeprefix(verb)
            if (name == verb or name.startswith(f"{verb}_")) and other not in new.functions:
                yield Symptom("missing", new.name, f"`{name}` has no `{other}`, so it is no route and is never called.")

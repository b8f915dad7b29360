"""`migrator damage`: what a broken save costs the player."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.paths import BALANCES, IDS
from migrator.execution.plans import Plans
from migrator.features.damage.damages import damages_of
from migrator.features.damage.loading import load_damaged, load_whole
from migrator.features.damage.outcomes import list_violations
from migrator.features.damage.parts import parts_of
from migrator.features.damage.progress import ProgressReader, list_progress
from migrator.features.pacing import announce, batches, not_reached, within
from migrator.features.reporting import judged, not_begun, placed
from migrator.model.budget import Budget
from migrator.model.damage import DamageResult, DamageTest
from migrator.model.observation import View
from migrator.model.report import Finding, Report, Violation
from migrator.model.request import Request
from migrator.model.results import RunResults
from migrator.model.save import Save
from migrator.model.save_key import MAIN_ROUTE, SaveKey
from migrator.pipeline.pipeline import Pipeline, Verification
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import count

BATCH = max(16, os.cpu_count() or 1)
LIKELIEST = ("missing", "cut-short", "future-version", "unsigned", "altered", "garbled", "without", "empty")
"""`missing` leads, as it also shows which parts of a save are worth keeping."""


def damage(project: Project, request: Request, budget: Budget | None = None) -> Report:
    budget = budget or Budget()
    with within(project, budget):
        budget.check()
        pipeline = Pipeline(project, Selection(project, request).builds(), as_played=True)
        return _damage(pipeline, pipeline.verify(request), request, budget)
    return not_begun("damage", request, budget)


def _damage(pipeline: Pipeline, verification: Verification, request: Request, budget: Budget) -> Report:
    project, analysis, results = pipeline.project, verification.analysis, verification.results
    entries = [entry for entry in project.config.policy.accept if entry.rule == rules.DAMAGE_UNSAFE.name]
    base = placed(project, pipeline.builds, verification.report)
    report_of = partial(judged, base, ["damage"], entries=entries, request=request)
    violations = [each for found in verification.report.findings for each in _inherited(found, project.config.signed)]
    tests: list[tuple[DamageTest, ProgressReader]] = []
    planned, unreached, planning = _tests(project, analysis, request), [], budget.share(1 / 3)
    for test, reader, untried in planned:
        tests.append((test, reader))
        violations += [
            rules.NOT_CHECKED.create_violation(f"{topic}/{test.save_key.route}", note, test.save_key)
            for topic, note in untried.items()
        ]
        # Making the damaged copies of a large save takes time too.
        if not planning.left and next(planned, None):
            unreached.append(f"the real saves after the first {len(tests)}")
            break
    _load_all(pipeline, results, tests, budget, report_of)
    if left := [each.damage.kind for test, _ in tests for each in test.results if not each.tried]:
        kinds = ", ".join(f"{number} {kind}" for kind, number in Counter(left).items())
        unreached.insert(0, f"{count(len(left), 'damaged save')} ({kinds})")
    violations += [each for test, _ in tests for each in list_violations(_as_tried(test))]
    violations += [not_reached(budget, ", nor ".join(unreached))] if unreached else []
    for route in () if unreached else results.new.routes or [MAIN_ROUTE]:
        if not any(test.results for test, _ in tests if test.save_key.route == route):
            message = f"No save of the `{route}` route holds any progress and loads, so none could be damaged."
            if "observe" not in results.new.functions:
                message += " If its games cannot be read, give the adapter an `observe`."
            violations.append(rules.create_unproven(route, message))
    report = report_of(violations)
    counts = [len(_as_tried(test).results) for test, _ in tests]
    scope = f"{count(sum(counts), 'damaged save')}, made from {count(sum(map(bool, counts)), 'real one')}"
    accepted = sum(bool(finding.accepted) for finding in report.findings)
    exceptions = f", but for {count(accepted, 'accepted outcome')}" if accepted else ""
    summaries = {
        "failed": f"{count(len(report.errors), 'unsafe outcome')}, in {scope}.",
        "unproven": f"not everything could be tried. No harm was found in {scope}{exceptions}.",
        "passed": f"the game is safe with all {scope}{exceptions}.",
    }
    return replace(report, saves=sum(counts), summary=summaries[report.verdict])


def _load_all(
    pipeline: Pipeline,
    results: RunResults,
    tests: list[tuple[DamageTest, ProgressReader]],
    budget: Budget,
    report_of: Callable[[list[Violation]], Report],
) -> None:
    """Each damage once, to the largest save that can take it, before any is done to another save."""
    project, repeats, ranked = pipeline.project, Counter[tuple[str, str]](), []
    for test, reader in sorted(tests, key=lambda pair: -_size(pair[0].save)):
        for result in test.results:
            repeats[key := (test.save_key.route, result.damage.phrase)] += 1
            ranked.append(((repeats[key], LIKELIEST.index(result.damage.kind)), test, reader, result))
    ranked.sort(key=lambda entry: entry[0])

    def load(result: DamageResult, reader: ProgressReader, plans: Plans) -> None:
        if budget.left:
            load_damaged(result, reader, plans)

    begun: set[int] = set()
    with within(project, budget):
        for batch in batches(project, budget, ranked, BATCH, "damaged saves"):
            touched = {id(test): (test, reader) for _, test, reader, _ in batch}
            with project.scheduler.phase("damaging saves"):
                for test, reader in (pair for name, pair in touched.items() if name not in begun):
                    pipeline.launcher.on_new(results, test.save_key.route, partial(load_whole, test, reader))
                for _, test, reader, result in batch:
                    pipeline.launcher.on_new(results, test.save_key.route, partial(load, result, reader))
            begun.update(touched)
            latest = {id(result) for *_, result in batch}
            found = (list_violations(_as_tried(test, latest)) for test, _ in touched.values())
            announce(project, report_of(list(itertools.chain(*found))).errors)


def _as_tried(test: DamageTest, only: set[int] | None = None) -> DamageTest:
    """`only` picks some results by identity. The rule reads each beside those of the missing parts."""
    chosen = (each for each in test.results if only is None or id(each) in only or each.damage.kind == "missing")
    return replace(test, results=[each for each in chosen if each.tried])


def _inherited(finding: Finding, signed: bool) -> Iterator[Violation]:
    """Of all that the whole saves show, what matters here: they cannot be made, or they do not load."""
    refused = rules.RULES[finding.rule].about == "loading" and finding.severity in ("error", "review")
    is_unproven = finding.blocks and finding.severity not in ("error", "review")
    for sighting in finding.sightings if refused or is_unproven else ():
        save_key = SaveKey(sighting.revision, sighting.scenario, sighting.route)
        if refused and signed:
            message = f"An honest save does not load. {finding.message}"
            yield rules.DAMAGE_UNSAFE.create_violation(
                f"refused/{save_key.route}/honest", message, save_key, evidence=finding.evidence
            )
        else:
            yield rules.UNPROVEN.create_violation(finding.subject, finding.message, save_key, evidence=finding.evidence)


def _tests(
    project: Project, analysis: Analysis, request: Request
) -> Iterator[tuple[DamageTest, ProgressReader, dict[str, str]]]:
    """Each of the new build's saves, and the largest old one in each format that has been released."""
    new = analysis.results.new
    readers = {route: ProgressReader(analysis, route) for route in new.routes}
    own = [
        (run.save_key, run.play.save, run.runs)
        for run in analysis.valid_fresh_runs
        if request.includes(run.save_key.scenario)
    ]
    old = [(case.save_key, case.play.save, case.migrated) for _, case in reversed(analysis.migrated_cases)]
    seen: set[object] = set()
    sampled: set[tuple[str, str]] = set()
    for save_key, save, runs in [*own, *sorted(old, key=lambda entry: -_size(entry[1]))]:
        is_old = save_key.revision != new.name
        if not save or (save_key.route, save.id) in seen or (is_old and (save_key.revision, save_key.route) in sampled):
            continue
        if not (runs and save_key.route in readers):
            continue
        reader = readers[save_key.route]
        intact, initial = reader.read_load(runs.main, save), reader.read_initial(save)
        if intact.failure or not (intact.loaded and any(list_progress(intact.loaded, initial, save.clock))):
            continue
        sampled.add((save_key.revision, save_key.route))
        damages, untried = damages_of(save, View(intact.loaded[IDS], intact.loaded[BALANCES], {}))
        shape = (save_key.route, frozenset(damage.phrase for damage in damages))
        if is_old and shape in seen:
            continue
        seen |= {(save_key.route, save.id), shape}
        has_signature = any(damage.kind == "unsigned" for damage in damages)
        signed = project.config.signed and (has_signature or not is_old)
        if signed and not has_signature:
            untried["signature"] = (
                f"No signature was found in the `{save_key.route}` route's save, so none was taken off."
            )
        names = tuple(part.name for part in parts_of(save))
        test = DamageTest(save_key, save, names, intact, initial, signed, list(map(DamageResult, damages)))
        yield test, reader, {} if is_old else untried


def _size(save: Save | None) -> int:
    return sum(map(len, save.files.values())) if save else 0

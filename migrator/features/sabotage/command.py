"""`migrator sabotage`: whether a broken migration would be noticed."""

import dataclasses
import difflib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.execution.scheduler import BuildRunner
from migrator.features.pacing import announce, batches, not_reached, within
from migrator.features.reporting import judged, not_begun, placed
from migrator.features.sabotage.breaks import Break
from migrator.features.sabotage.haste import ImpatientScheduler
from migrator.features.sabotage.screening import MutantResult, Screen
from migrator.features.sabotage.syntax import Source
from migrator.features.sabotage.targets import changed_breaks, named_breaks, position
from migrator.model.budget import Budget
from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import UsageError
from migrator.model.report import Location, Report, Violation
from migrator.model.request import Request
from migrator.pipeline.builds import Builds
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline, Verification
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import count, names

NOT_COUNTED: dict[MutantResult, str] = {
    "harmless": "only ran a step again, to no effect",
    "void": "kept the game from starting",
    "beside": "changed new games too",
}
BATCH = max(8, os.cpu_count() or 1)


def sabotage(
    project: Project,
    request: Request,
    files: Sequence[str] = (),
    since: str | None = None,
    budget: Budget | None = None,
) -> Report:
    """`files` replaces the config's. With neither, the changed lines are those that differ from `since`."""
    budget = budget or Budget()
    with within(project, budget):
        budget.check()
        return _sabotage(project, request, files, since, budget)
    return not_begun("sabotage", request, budget)


def _sabotage(project: Project, request: Request, files: Sequence[str], since: str | None, budget: Budget) -> Report:
    selection = Selection(project, request)
    builds, patterns = selection.builds(), files or project.config.sabotage.files
    earlier = [selection.old(project.history.revision(since))] if since else builds.old
    readable = [old.own for old in earlier if not old.missing]
    targets = named_breaks(builds.new, patterns) if patterns else None
    pipeline = Pipeline(project, builds)
    control = pipeline.verify(request)
    if not control.report.passed:
        summary = "the unbroken build must pass `migrator verify` first, so nothing was broken."
        return replace(located(project, builds, control.report), command="sabotage", summary=summary)
    command = [
        "sabotage",
        *(word for name in files for word in ("--file", name)),
        *(["--since", since] if since else []),
    ]
    entries = [entry for entry in project.config.policy.accept if entry.rule == rules.SABOTAGE_SURVIVED.name]
    report_of = partial(judged, placed(project, builds, control.report), command, entries=entries, request=request)
    screen = Screen(control.analysis)
    saves = [(sample.route, sample.save) for sample in screen.samples]
    with within(project, budget):
        budget.check()
        targets = targets or changed_breaks(pipeline, control.report, readable[:1] + readable[-1:], saves)
    if targets is None:
        summary = "the time ran out, so nothing was broken."
        return replace(report_of([not_reached(budget, "the end of finding the migration's code")]), summary=summary)
    results: dict[Break, MutantResult] = dict.fromkeys(sorted(targets.breaks, key=position), "unreached")
    with within(project, budget):
        budget.check()
        if results:
            with ImpatientScheduler(pipeline, saves) as scheduler:
                hasty = Pipeline(dataclasses.replace(project, scheduler=scheduler), builds)
                for result in _try(hasty, control, screen, request, targets.breaks, results, budget):
                    announce(project, report_of(list(_survivors(results))).errors if result == "survived" else ())
    tally = Counter(results.values())
    violations = [*_survivors(results), *_doubts(tally, targets.unparsed, bool(patterns))]
    if left := Counter(each.source.path for each, result in results.items() if result == "unreached"):
        where = names([f"{path} ({number})" for path, number in left.most_common()])
        violations.append(not_reached(budget, f"{count(left.total(), 'break')}, in {where}"))
    report = report_of(violations)
    content = f" Left alone as the game's content: {names(targets.content)}." if targets.content else ""
    return replace(report, summary=_summary(tally, report, bool(patterns)) + content)


def _try(
    pipeline: Pipeline,
    control: Verification,
    screen: Screen,
    request: Request,
    breaks: list[Break],
    results: dict[Break, MutantResult],
    budget: Budget,
) -> Iterator[MutantResult]:
    """Enters each result as soon as it is certain, and yields those that took a verification."""
    project, builds, scheduler = pipeline.project, pipeline.builds, pipeline.project.scheduler
    screened: dict[Break, MutantResult] = {}
    survivors: list[Break] = []
    shifts: dict[object, list[Break]] = {}
    for each in (each for each in breaks if each.kind == "shift-version"):
        shifts.setdefault((each.source, each.node.id), []).append(each)

    def alike(each: Break) -> list[Break]:
        return shifts[each.source, each.node.id] if each.kind == "shift-version" else [each]

    def look(each: Break, runner: BuildRunner) -> None:
        budget.check()
        screened[each] = screen.result(runner, each.kind == "repeat-step")
        if screened[each] not in ("quiet", "open"):
            results[each] = screened[each]

    with scheduler.phase("trying breaks"):
        scheduler.submit(builds.repeated().new, screen.calibrate)
    for batch in batches(project, budget, breaks, BATCH, "breaks"):
        with scheduler.phase("trying breaks"):
            for each in dict.fromkeys(other for one in batch for other in alike(one) if other not in screened):
                if Source(each.source.path, each.content).root.has_error:
                    results[each] = screened[each] = "void"
                else:
                    scheduler.submit(_broken(builds.new, each), partial(look, each))
        for each in [each for each in batch if results[each] == "unreached"]:
            # Of two shifts, one runs a step on more saves, as a repeat does.
            repeats = each.kind == "repeat-step" or any(screened[other] == "caught" for other in alike(each))
            if repeats and screened[each] == "quiet":
                results[each] = "harmless"
            elif any(each.is_within(other) for other in survivors if other.kind in ("skip-step", "drop-entry")):
                del results[each]
            else:
                budget.check()
                with scheduler.renamed("verifying breaks"):
                    broken = dataclasses.replace(builds, new=_broken(builds.new, each))
                    results[each] = _verified(project, broken, control, screen, request, screened[each] == "open")
                survivors += [each] if results[each] == "survived" else []
                yield results[each]


def _verified(
    project: Project, builds: Builds, control: Verification, screen: Screen, request: Request, shows: bool
) -> MutantResult:
    """Where the break `shows` in a played save, those may be enough to catch it, with no edits and other machines."""
    for as_played in (True, False)[not shows :]:
        try:
            verification = Pipeline(project, builds, as_played=as_played).verify(request)
        except UsageError:
            return "void"  # The break made the adapter return nonsense.
        if screen.changes_new_games(verification.results.fresh_runs):
            return "beside"
        if any(finding.scenarios for finding in (*verification.report.errors, *verification.report.reviews)):
            return "caught"
    results: dict[str, MutantResult] = {"failed": "caught", "passed": "survived", "unproven": "void"}
    return results[verification.report.verdict]


def _broken(build: Build, each: Break) -> Build:
    return dataclasses.replace(build, overlay={**build.overlay, each.source.path: each.content})


def _survivors(results: dict[Break, MutantResult]) -> Iterator[Violation]:
    alike: Counter[str] = Counter()
    for each, result in results.items():
        path = each.source.path
        # No line number, so that an acceptance outlives edits elsewhere in the file.
        identity = key_of(path, each.function, each.phrase, each.source.text(each.node).split())
        alike[identity] += 1
        if result == "survived":
            owner = re.sub(r"\W", "_", each.function or posixpath.basename(path).partition(".")[0])
            subject = f"{owner}:{each.kind}:{key_of(identity, alike[identity])[:6]}"
            message = (
                f"{path}:{each.line}: {each.phrase} goes unnoticed. "
                "A scenario is missing, a value needs `observe` to be checked strictly, or the code is useless."
            )
            evidence = {"file": path, "line": each.line, "kind": each.kind, "diff": _diff(each)}
            yield rules.SABOTAGE_SURVIVED.create_violation(
                subject, message, evidence=evidence, location=Location(path, each.line)
            )


def _diff(each: Break) -> str:
    before, after = (text.decode(errors="replace").splitlines() for text in (each.source.content, each.content))
    path = each.source.path
    return "\n".join(difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", n=1, lineterm="")) + "\n"


def _doubts(tally: Counter[MutantResult], unparsed: list[str], named: bool) -> Iterator[Violation]:
    for path in unparsed:
        message = f"{path} has changed, but cannot be parsed. Name the migration's files with --file."
        yield rules.create_unproven(path, message)
    if not (tally["caught"] or tally["survived"] or tally["unreached"]) and (named or tally["void"]):
        message = "No break could be counted, so nothing was shown. Name the files that hold the migration."
        yield rules.create_unproven("run", message)


def _summary(tally: Counter[MutantResult], report: Report, named: bool) -> str:
    if not tally:
        return "there is nothing to break." if named else "no changed line that loading runs has anything to break."
    counted = tally["caught"] + tally["survived"]
    accepted = sum(
        finding.rule == rules.SABOTAGE_SURVIVED.name and bool(finding.accepted) for finding in report.findings
    )
    summary = f"the scenarios catch {tally['caught']} of {count(counted, 'break')}"
    summary += f", and {accepted} more {'is' if accepted == 1 else 'are'} accepted." if accepted else "."
    summary += f" The time ran out before {tally['unreached']} more." if tally["unreached"] else ""
    others = [f"{tally[result]} that {reason}" for result, reason in NOT_COUNTED.items() if tally[result]]
    return f"{summary} Not counted: {'; '.join(others)}." if others else summary

"""The reports of commands that have a rule of their own."""

import os
import shlex
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from migrator.analysis.findings import collect_findings, decide_verdict, describe_unused_entry, sort_findings
from migrator.analysis.report import build_empty_report
from migrator.features.pacing import not_reached, was_cut_short
from migrator.model.budget import Budget
from migrator.model.errors import Unavailable
from migrator.model.report import EXIT_CODES, AcceptanceUse, Finding, Report, Violation
from migrator.model.request import Request
from migrator.model.settings import Acceptance
from migrator.pipeline.builds import Builds
from migrator.pipeline.locating import located
from migrator.pipeline.project import Machine, Project, open_project


def judged(
    base: Report, command: list[str], violations: Iterable[Violation], entries: list[Acceptance], request: Request
) -> Report:
    """`base` is the verification that the command built on, and `command` the words that repeat it."""
    found = collect_findings(violations, entries, request, list(base.revisions))
    findings = found.findings
    if not (request.old or request.scenarios or command[1:] or was_cut_short(findings)):
        findings += [describe_unused_entry(entry, request) for entry in entries if not found.match_counts[entry]]
    words = ["migrator", *command, *(word for name in request.old for word in ("--from", name))]
    words += ["--to", request.new] if request.new else []
    words += [word for name in request.scenarios for word in ("--scenario", name)]
    words += ["--chains"] * request.chains + ["--thorough"] * request.thorough
    words += ["--timeout", f"{request.timeout:g}"] if request.timeout else []
    uses = tuple(AcceptanceUse(entry, found.match_counts[entry]) for entry in entries)
    report = replace(base, command=command[0], cells=(), pairings=(), coverage=(), reach=None, acceptances=uses)
    return with_findings(report, [replace(finding, reproduce=shlex.join(words)) for finding in findings])


def with_findings(report: Report, findings: list[Finding]) -> Report:
    verdict = decide_verdict(findings)
    return replace(report, findings=sort_findings(findings), verdict=verdict, exit_code=EXIT_CODES[verdict])


def not_begun(command: str, request: Request, budget: Budget) -> Report:
    """The time ran out in the verification that the command builds on."""
    late = not_reached(budget, "the end of verifying the build")
    report = replace(
        build_empty_report("", request), command=command, summary="the time ran out, so nothing was checked."
    )
    findings = collect_findings([late], (), request, []).findings
    return with_findings(report, [replace(each, reproduce=f"migrator {command}") for each in findings])


def in_folder(
    path: str | os.PathLike[str],
    command: str,
    workflow: Callable[[Project, Request], Report],
    request: Request,
    machine: Machine,
) -> Report:
    """What cannot be run at all is a report too, so that CI always gets one."""
    try:
        with open_project(path, machine, request.timeout) as project:
            return workflow(project, request)
    except Unavailable as error:
        return replace(build_empty_report(str(error), request), command=command, summary="nothing could be checked.")


def placed(project: Project, builds: Builds, base: Report) -> Report:
    """With the game's folder, and without the findings, which would only cost time to locate."""
    return located(project, builds, replace(base, findings=()))

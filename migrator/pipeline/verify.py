"""`migrator verify`: collects the evidence and judges it, unless the same run has been made before."""

import functools
import os

from msgspec.structs import replace

from migrator.model.errors import Unavailable
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.project import Machine, Project, open_project
from migrator.pipeline.report_cache import ReportCache
from migrator.pipeline.selection import Selection


def verify(path: str | os.PathLike[str], request: Request, machine: Machine) -> Report:
    try:
        with open_project(path, machine, request.timeout) as project:
            return verify_project(project, request)
    except Unavailable as error:
        from migrator.analysis.report import build_empty_report

        return build_empty_report(str(error), request)


def verify_project(project: Project, request: Request) -> Report:
    with project.scheduler.phase("reading the history"):
        selection = Selection(project, request)
        chosen_builds = functools.cache(selection.builds)
        reports = ReportCache(project, selection, request)
        if report := reports.for_these_files():
            return report
        report = reports.for_the_files_read()
    if not (report := report or reports.for_the_same_outcomes()):
        with project.scheduler.phase("reading the history"):
            builds = chosen_builds()

        from migrator.pipeline.pipeline import Pipeline

        report = Pipeline(project, builds, announces=True).verify(request).report
        reports.keep_judged(report)
    report = replace(report, folder=project.prefix)
    if any(finding.severity != "note" for finding in report.findings):
        from migrator.pipeline.locating import located

        report = located(project, chosen_builds(), report)
    return reports.keep_located(report)

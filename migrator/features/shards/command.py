"""`migrator verify --shard`: one share of a run, with the results that `migrator merge` analyzes."""

import os

import msgspec
from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.report import build_empty_report
from migrator.cache import code_version
from migrator.features.shards import files as shard_files
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable, UsageError
from migrator.model.report import Report, Shard
from migrator.model.request import Request
from migrator.model.results import RunResults, SaveCase, ScenarioResult
from migrator.model.save_key import SaveKey
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import REPLAYS, Machine, Project, open_project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import headline


def verify_share(path: str | os.PathLike[str], request: Request, machine: Machine) -> Report:
    assert request.shard
    number, count = request.shard
    if not 1 <= number <= count:
        raise UsageError(f"There is no shard {number}/{count}. Shards are counted from 1, up to their number.")
    try:
        with open_project(path, machine, request.timeout) as project:
            report = _narrowed(_examined(project, request), request)
    except Unavailable as error:
        return build_empty_report(str(error), request)
    found = headline(report) if report.saves or not report.passed else "no save falls to it."
    summary = f"shard {number} of {count} alone: {found} `migrator merge` gives the run's verdict."
    return msgspec.json.decode(msgspec.json.encode(replace(report, summary=summary)), type=Report)


def _examined(project: Project, request: Request) -> Report:
    with project.scheduler.phase("reading the history"):
        selection = Selection(project, request)
        builds = selection.builds()
    verification = Pipeline(project, builds).verify(request)
    report = located(project, builds, verification.report)
    old = [(each.own.name, each.own.revision.commit) for each in builds.old]
    inputs = builds.new.tree.id, report.folder, old, builds.gaps, selection.frozen.id, project.files_under(REPLAYS)
    results, blobs = shard_files.flattened(_share(verification.results, request))
    shard = Shard(
        request=request,
        policy=project.config.policy,
        run=key_of(inputs, project.config, replace(request, shard=None)),
        verifier=code_version(),
        evidence=results,
        blobs=blobs,
        locations={
            key: finding.location
            for finding in report.findings
            for key in shard_files.keys_of(finding)
            if finding.location
        },
    )
    return replace(report, shard=shard_files.sealed(shard))


def _share(results: RunResults, request: Request) -> RunResults:
    """Of the saves of other shards only the names are kept, which give their order."""
    releases = (
        replace(
            old,
            upgrades={},
            cases=tuple(
                each if request.owns(each.save_key) else SaveCase(each.save_key, ScenarioResult()) for each in old.cases
            ),
        )
        for old in results.releases
    )
    return replace(results, releases=tuple(releases))


def _narrowed(report: Report, request: Request) -> Report:
    """Without what a shard cannot know: that another's save is unharmed, or that an acceptance is not needed."""
    cells = tuple(
        replace(cell, status="skipped", routes=())
        if cell.status in ("passed", "accepted")
        and cell.revision in report.revisions
        and not request.owns(SaveKey(cell.revision, cell.scenario))
        else cell
        for cell in report.cells
    )
    findings = tuple(finding for finding in report.findings if finding.rule != rules.ACCEPT_UNUSED.name)
    return replace(report, cells=cells, findings=findings, coverage=())

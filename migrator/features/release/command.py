"""`migrator release`: every check that there is, as one list with one verdict."""

import os
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.adapter_checks import check_adapter
from migrator.analysis.analysis import Analysis
from migrator.analysis.findings import collect_findings
from migrator.analysis.messages import format_id
from migrator.analysis.report import build_empty_report
from migrator.features.damage.command import damage
from migrator.features.pacing import announce, not_reached, was_cut_short, within
from migrator.features.release.changes import intended_changes
from migrator.features.reporting import not_begun, with_findings
from migrator.features.sabotage.command import sabotage
from migrator.model.budget import Budget
from migrator.model.build import Revision
from migrator.model.checklist import Checklist, Item, ReleaseRow, State
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.model.report import AcceptanceUse, Finding, Report, Verdict
from migrator.model.request import Request
from migrator.model.snapshot import PLAYER
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Machine, Project, open_project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import count, headline, names

SAVES = "Every supported release passes by every route, with chains and rollback"
SNAPSHOTS = "Every release has a snapshot"
COVERAGE = "Removed IDs are covered"
VERSION = "The version number fits the format"
TITLES = {
    rules.SNAPSHOT_INVALID.name: SNAPSHOTS,
    rules.ID_UNCOVERED.name: COVERAGE,
    rules.VERSION_UNCHANGED.name: VERSION,
}
DRILLS = {"sabotage": "A broken migration would be noticed", "damage": "A damaged save is refused or recovered"}


def release_in(
    path: str | os.PathLike[str], request: Request, machine: Machine, skip: Collection[str], budget: Budget
) -> Checklist:
    """What cannot be run at all gets a checklist too."""
    if unknown := sorted({*skip} - {*DRILLS}):
        raise UsageError(f"There is no `{unknown[0]}` to skip.{did_you_mean(unknown[0], DRILLS)}")
    try:
        with open_project(path, machine, request.timeout) as project:
            return release(project, request, skip, budget)
    except Unavailable as error:
        return _unchecked(build_empty_report(str(error), request), skip)


def release(project: Project, request: Request, skip: Collection[str] = (), budget: Budget | None = None) -> Checklist:
    """`skip` names drills to leave out. The usual verification comes first, as it finds the most in the least time."""
    budget, checklist = budget or Budget(), None
    with within(project, budget):
        budget.check()
        selection = Selection(project, request)
        pipeline = Pipeline(project, selection.builds())
        for asked in (request, replace(request, chains=True, rollback=True, thorough=True)):
            budget.check()
            verification = pipeline.verify(asked)
            report = located(project, pipeline.builds, verification.report)
            announce(project, (*report.errors, *report.reviews))
            if asked is request:
                late = not_reached(budget, "the end of chains, rollback and the thorough checks")
                kept = [each for each in report.findings if each.rule != rules.ACCEPT_UNUSED.name]
                report = with_findings(report, [*kept, *collect_findings([late], (), request, []).findings])
            checklist, last = _verified(selection, verification.analysis, report), report
    if checklist is None:
        return _unchecked(not_begun("release", request, budget), skip)
    items = {name: _left_out(name, skip, "The time ran out before it.") for name in DRILLS}
    reports = {"verify": last}
    # Sabotage could use any amount of time, so damage goes first, and goes on with whatever is left at the end.
    for name, drill, fraction in (("damage", damage, 1 / 2), ("sabotage", sabotage, 1), ("damage", damage, 1)):
        earlier = reports.get(name)
        if name in skip or not budget.left or (earlier and not was_cut_short(earlier.findings)):
            continue
        if name == "sabotage" and not last.passed:
            items[name] = _left_out(name, skip, "It can be tried only once the unbroken build passes.")
            continue
        try:
            done = drill(project, request, budget=budget.share(fraction))
        except Unavailable as error:
            items[name] = _left_out(name, skip, f"{error} `--skip {name}` leaves it out.")
            continue
        if not earlier or done.saves >= earlier.saves:
            findings = tuple(each for each in done.findings if each.blocks and each not in last.findings)
            reports[name], items[name] = done, Item(DRILLS[name], done.verdict, _sentence(headline(done)), findings)
    everything = (*checklist.items, *items.values())
    others = {(each.rule, each.subject): each for done in reports.values() for each in done.findings if not each.blocks}
    return replace(
        checklist,
        verdict=_worst(item.state for item in everything),
        items=everything,
        acceptances=_acceptances(list(reports.values())),
        notices=tuple(each for each in others.values() if not each.accepted),
        accepted=tuple(each for each in others.values() if each.accepted),
    )


def _verified(selection: Selection, analysis: Analysis, report: Report) -> Checklist:
    """The part that one verification decides."""
    found: dict[str, list[Finding]] = {SAVES: [], SNAPSHOTS: [], COVERAGE: [], VERSION: []}
    for finding in (each for each in report.findings if each.blocks or each.accepted):
        found[VERSION if finding.subject == "version_field" else TITLES.get(finding.rule, SAVES)].append(finding)
    blocking = [each for each in found[SAVES] if each.blocks]
    rows = [_row(revision, selection, report, blocking) for revision in selection.choice.revisions]
    released = [row for row, revision in zip(rows, selection.choice.revisions, strict=True) if revision.released]
    items = (
        _saves(report, released, selection, found[SAVES]),
        _snapshots(released, found[SNAPSHOTS]),
        _coverage(analysis, report, found[COVERAGE]),
        _version(selection.new.settings.version_field, report, found[VERSION]),
    )
    verdict, changes = _worst(item.state for item in items), intended_changes(analysis, report)
    return Checklist(verdict, report.new, items, tuple(rows), (), (), changes=changes)


def _unchecked(report: Report, skip: Collection[str]) -> Checklist:
    items = [Item(SAVES, "unproven", "No save was checked.", tuple(each for each in report.findings if each.blocks))]
    items += [Item(title, "unproven", "It was not reached.") for title in TITLES.values()]
    items += [_left_out(name, skip, "It was not reached.") for name in DRILLS]
    return Checklist("unproven", report.new, tuple(items), (), (), ())


def _left_out(drill: str, skip: Collection[str], reason: str) -> Item:
    if drill in skip:
        return Item(DRILLS[drill], "skipped", f"Left out with `--skip {drill}`.")
    return Item(DRILLS[drill], "unproven", reason)


def _worst(states: Iterable[State]) -> Verdict:
    found = set(states)
    return "failed" if "failed" in found else "unproven" if "unproven" in found else "passed"


def _item(title: str, summary: str, findings: Sequence[Finding], at_best: State = "passed") -> Item:
    """`findings` are those that block it, and those that were accepted."""
    blocking = tuple(each for each in findings if each.blocks)
    summary += f" Accepted: {count(number, 'finding')}." if (number := len(findings) - len(blocking)) else ""
    return Item(title, _state(blocking, at_best), summary, blocking)


def _state(findings: Sequence[Finding], at_best: State) -> State:
    if not findings:
        return at_best
    return "failed" if any(each.severity in ("error", "review") for each in findings) else "unproven"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _row(revision: Revision, selection: Selection, report: Report, blocking: list[Finding]) -> ReleaseRow:
    cells = [cell for cell in report.cells if cell.revision == revision.name and cell.routes]
    snapshots = selection.frozen.of(revision)
    # An adapter with no scenarios has only players' saves to freeze.
    is_whole = any(not each.manifest.player for each in snapshots) or all(
        each.scenario.startswith(PLAYER) for each in cells
    )
    skip = selection.settings(revision).skip
    remarks = [
        "" if revision.released else "not a release",
        "" if selection.frozen.is_supported(revision, selection.revision) else "too old to be supported",
        f"skipped: {skip}" if skip else "",
    ]
    return ReleaseRow(
        revision.name,
        _state(
            [each for each in blocking if revision.name in each.revisions],
            "skipped" if skip and not cells else "unproven" if was_cut_short(blocking) else "passed",
        ),
        tuple(dict.fromkeys(route for cell in cells for route in cell.routes)),
        bool(snapshots) and is_whole,
        "; ".join(filter(None, remarks)),
    )


def _saves(report: Report, released: list[ReleaseRow], selection: Selection, findings: list[Finding]) -> Item:
    supported = {
        each.name for each in selection.choice.revisions if selection.frozen.is_supported(each, selection.revision)
    }
    summary = f"{count(report.saves, 'save')} from {count(len(report.revisions), 'old build')}."
    if unchecked := [row.name for row in released if row.state == "skipped" and row.name in supported]:
        summary += f" The config skips {names(unchecked)}. Make each run, or raise `oldest` past it."
    return _item(SAVES, summary, findings, "unproven" if unchecked else "passed")


def _snapshots(released: list[ReleaseRow], findings: list[Finding]) -> Item:
    """A release that is skipped can no longer be frozen. If it is still supported, the first item says so."""
    if lacking := [row.name for row in released if not row.has_snapshot and row.state != "skipped"]:
        return _item(SNAPSHOTS, f"There is none of {names(lacking)}. Run `migrator snapshot`.", findings, "unproven")
    return _item(SNAPSHOTS, f"{sum(row.has_snapshot for row in released)} of {len(released)} are frozen.", findings)


def _coverage(analysis: Analysis, report: Report, findings: list[Finding]) -> Item:
    """An ID that was accepted untested holds nothing back, but is untested still."""
    if not report.coverage:
        return _found_coverage(report, findings)
    # A finding for many IDs does not list those of them that were accepted.
    untested = list({each.subject: None for each in check_adapter(analysis) if each.rule == rules.ID_UNCOVERED.name})
    removed = _list_removed_ids(analysis, report)
    summary = f"{count(len(removed), 'ID')} removed, {len(untested)} of them untested"
    summary = f"{summary}: {names(untested)}." if untested else f"{summary}." if removed else "No ID was removed."
    return _item(COVERAGE, summary, findings, "skipped" if untested else "passed" if report.saves else "unproven")


def _list_removed_ids(analysis: Analysis, report: Report) -> set[tuple[str, str]]:
    """Return the set and the name of each ID that has left a catalog, or that `report` pairs with a replacement."""
    removed = {
        (set_name, format_id(name))
        for context in analysis.contexts
        if context.cases
        for set_name, listing in context.index.old_tables.catalog.items()
        for name in listing
        if context.index.is_delisted(name)
    }
    cataloged = {name for _, name in removed}
    return removed | {(pairing.set, pairing.old) for pairing in report.pairings if pairing.old not in cataloged}


def _found_coverage(report: Report, findings: list[Finding]) -> Item:
    """A table that was only found may list names that no save can hold, so one that is untested is no fault."""
    reach = report.reach
    if not (reach and reach.ids):
        summary = "The adapter has no `catalog`, and no table of IDs was found, so IDs that no save holds are unknown."
        return _item(COVERAGE, summary, findings, "skipped")
    tested = reach.ids_played + reach.ids_edited
    summary = f"{tested} of {count(reach.ids, 'ID')} in the old builds' tables were in a save, played or edited."
    others = [name for gap in reach.gaps if gap.what == "ID" for name in gap.names]
    summary += f" The others include {names(others)}." if others else ""
    return _item(COVERAGE, summary, findings, "passed" if tested == reach.ids and not findings else "skipped")


def _version(field: str | None, report: Report, findings: list[Finding]) -> Item:
    if not field:
        return _item(VERSION, "The config names no `version_field`.", findings, "skipped")
    return _item(VERSION, f"The version field is `{field}`.", findings, "passed" if report.saves else "unproven")


def _acceptances(reports: list[Report]) -> tuple[AcceptanceUse, ...]:
    """The first report has them all, and each drill's has those of its own rule."""
    uses = [use for report in reports for use in report.acceptances]
    return tuple(
        replace(entry, matched=sum(use.matched for use in uses if use.acceptance == entry.acceptance))
        for entry in reports[0].acceptances
    )

"""`migrator accept`: works out the `[[accept]]` entries for some findings, and writes them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from migrator.analysis import rules
from migrator.analysis.paths import matches_wildcard
from migrator.config.writing import add_acceptances, bind_acceptances
from migrator.features.accept.inheritance import Inheritance
from migrator.features.accept.narrowing import entries_for
from migrator.model.errors import UsageError, did_you_mean
from migrator.model.report import Finding, Report, Sighting
from migrator.model.request import Request
from migrator.model.settings import Acceptance, Policy
from migrator.pipeline.builds import Builds
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Machine, Project, open_project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import names

Chooser = Callable[[Finding, Policy], Sequence[Sighting]]
PENDING = "pending"


@dataclass(frozen=True)
class Proposal:
    file: Path
    entries: tuple[Acceptance, ...]
    report: Report
    """The verification with `entries` applied."""
    commits: tuple[str, ...] = ()
    """The merge bases that entries name. They move when the default branch does."""
    places: tuple[int, ...] = ()
    """Where the entries stand in the config, if they are rewritten ones."""

    @property
    def left(self) -> tuple[Finding, ...]:
        """What will still keep `verify` from passing."""
        return tuple(finding for finding in self.report.findings if finding.blocks)

    def write(self, reason: str) -> None:
        if not reason.strip():
            raise UsageError("An acceptance needs a reason, for whoever reads the report later. Nothing was written.")
        add_acceptances(self.file, [msgspec.structs.replace(entry, reason=reason.strip()) for entry in self.entries])

    def bind(self) -> None:
        bind_acceptances(self.file, {index: entry.seen for index, entry in zip(self.places, self.entries, strict=True)})


def rewrite(path: str | os.PathLike[str], request: Request, machine: Machine) -> Proposal:
    """Binds each entry that is too loose to the changes that it covers today."""
    with open_project(path, machine, request.timeout) as project:
        builds, policy = select_builds(project, request), project.config.policy
        report, entries, bound = Pipeline(project, builds).verify(request).report, list(policy.accept), {}
        # An entry that holds may bring out harm which another loose one names.
        while loose := {index: use.lacks for index, use in enumerate(report.acceptances) if use.lacks}:
            for index, seen in loose.items():
                entries[index] = bound[index] = msgspec.structs.replace(entries[index], seen=seen)
            report = _verified(project, builds, request, msgspec.structs.replace(policy, accept=tuple(entries)))
    return Proposal(project.folder / project.config.file, tuple(bound.values()), report, places=tuple(bound))


def propose(
    path: str | os.PathLike[str], request: Request, machine: Machine, rule: str | None, subjects: Sequence[str] = ()
) -> Proposal:
    """For this rule's findings. With no rule, for every fault that the new build did not cause."""
    if rule:
        facts = rules.get_rule(rule)
        if facts.about == "config":
            raise UsageError(f"`{rule}` cannot be accepted. Mend the entry that it names.")
        if facts.command != "verify":
            raise UsageError(f"`migrator verify` does not look for {rule}. `migrator explain {rule}` says what to do.")
        request = msgspec.structs.replace(request, rollback=request.rollback or facts.option == "rollback")
    with open_project(path, machine, request.timeout) as project:
        builds = select_builds(project, request)
        report = Pipeline(project, builds).verify(request).report
        choose = _named(report, rule, subjects) if rule else _not_caused(project, builds, request, report)
        return build_proposal(project, builds, request, report, choose)


def build_proposal(project: Project, builds: Builds, request: Request, report: Report, choose: Chooser) -> Proposal:
    """Build entries for the sightings in `report` that `choose` selects, and verify again until it selects no more."""
    unreleased = {old.own.name for old in builds.old if not old.own.revision.released}
    policy = project.config.policy
    entries: list[Acceptance] = []
    # An ID whose loss is accepted has no successor, which may change what else is found.
    while fresh := [entry for entry in _entries(report, choose, policy, unreleased) if entry not in entries]:
        entries += fresh
        policy = msgspec.structs.replace(policy, accept=(*policy.accept, *fresh))
        report = _verified(project, builds, request, policy)
    needed = {use.acceptance for use in report.acceptances if use.matched}
    entries = [entry for entry in entries if entry in needed or entry.rule == rules.ID_LOST.name]
    commits = unreleased.intersection(name for entry in entries for name in entry.releases)
    return Proposal(project.folder / project.config.file, tuple(entries), report, tuple(sorted(commits)))


def _verified(project: Project, builds: Builds, request: Request, policy: Policy) -> Report:
    config = msgspec.structs.replace(project.config, policy=policy)
    return Pipeline(replace(project, config=config), builds).verify(request).report


def select_builds(project: Project, request: Request) -> Builds:
    """Writing the config changes the working tree, which makes an old build of HEAD."""
    selection = Selection(project, request)
    selection.choice = selection.frozen.old_revisions(selection.revision, request.old, as_changed=True)
    return selection.builds()


def _open(report: Report) -> list[Finding]:
    return [each for each in report.findings if each.severity != "note" and rules.RULES[each.rule].about != "config"]


def _entries(report: Report, choose: Chooser, policy: Policy, unreleased: set[str]) -> list[Acceptance]:
    return [
        msgspec.structs.replace(entry, reason=PENDING)
        for finding in _open(report)
        for entry in entries_for(finding, choose(finding, policy), report, unreleased)
    ]


def _not_caused(project: Project, builds: Builds, request: Request, report: Report) -> Chooser:
    if not (report.errors or report.reviews):
        return lambda finding, policy: ()
    inheritance = Inheritance(project, builds, request)
    return inheritance.inherited


def _named(report: Report, rule: str, patterns: Sequence[str]) -> Chooser:
    known = [finding.subject for finding in _open(report) if finding.rule == rule]
    if not known:
        found_rules = names(list(dict.fromkeys(finding.rule for finding in _open(report))))
        raise UsageError(f"`migrator verify` finds no {rule} to accept.{found_rules and f' It finds: {found_rules}.'}")
    if not patterns and len(known) > 1:
        raise UsageError(f"Name the subjects to accept, or '*' for all {len(known)}: {names(known, 12)}.")
    subjects = set() if patterns else set(known)
    for pattern in patterns:
        matching = (
            [pattern]
            if pattern in known
            else [subject for subject in known if fnmatchcase(subject, pattern) or matches_wildcard(pattern, subject)]
        )
        if not matching:
            raise UsageError(f"`migrator verify` finds no {rule} for `{pattern}`.{did_you_mean(pattern, known)}")
        subjects.update(matching)
    return lambda finding, policy: finding.sightings if finding.rule == rule and finding.subject in subjects else ()

"""The state of one `migrator review`: it writes each decision to the config, and verifies again."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager

from migrator.config import declarations
from migrator.features.accept.command import Chooser, Proposal, build_proposal, select_builds
from migrator.features.accept.narrowing import entries_for
from migrator.features.review.actions import can_accept
from migrator.model.report import Finding, Report, Sighting
from migrator.model.request import Request
from migrator.model.settings import Acceptance, Policy
from migrator.pipeline.builds import Builds
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Machine, Project, open_project
from migrator.pipeline.verify import verify

OpenMachine = Callable[[], AbstractContextManager[Machine]]
"""Returns the context of one verification, such as its progress display."""


class ReviewSession:
    """Each step opens the project again, so no game process, cache lease or progress display is held at a prompt."""

    report: Report
    """The latest verification, with the old builds that `verify` selects once the config has changed."""

    def __init__(self, path: str | os.PathLike[str], request: Request, open_machine: OpenMachine) -> None:
        self.request = request
        self.merge_bases: set[str] = set()
        """The unreleased revisions that the written entries name."""
        self._path, self._open_machine = path, open_machine
        self._visited_keys: set[object] = set()
        self.refresh_report()

    def refresh_report(self) -> None:
        """Verify with the config that is on disk."""
        with self._open_project() as (project, builds):
            self.config_file = project.folder / project.config.file
            self._unreleased = {old.own.name for old in builds.old if not old.own.revision.released}
            self.report = located(project, builds, Pipeline(project, builds).verify(self.request).report)

    def run_final_verification(self) -> Report:
        """Return the report of `migrator verify`. If nothing was written, its old builds can differ from `report`'s."""
        with self._open_machine() as machine:
            return verify(self._path, self.request, machine)

    def get_pending_findings(self) -> list[Finding]:
        """Return the errors and review findings that were not visited, or that have changed since their visit."""
        findings = (*self.report.errors, *self.report.reviews)
        return [finding for finding in findings if _get_visit_key(finding) not in self._visited_keys]

    def mark_visited(self, finding: Finding) -> None:
        self._visited_keys.add(_get_visit_key(finding))

    def accept_finding(self, finding: Finding, reason: str) -> tuple[Acceptance, ...]:
        """Write and return the entries that cover the sightings of `finding`, and no values that it did not show.

        Nothing is written for a review finding whose entries would also cover an error.
        """
        try:
            with self._open_project() as (project, builds):
                proposal = build_proposal(project, builds, self.request, self.report, _select_sightings(finding))
                if finding.severity == "review" and self._hides_error(proposal):
                    return ()
                report = located(project, builds, proposal.report)
        except KeyboardInterrupt:
            # The decision was made before the interrupt, so its entries are written without the verification.
            if entries := entries_for(finding, finding.sightings, self.report, self._unreleased):
                Proposal(self.config_file, tuple(entries), self.report).write(reason)
            raise
        return self._write_proposal(proposal, report, reason)

    def accept_all_reviews(self, reason: str) -> tuple[Acceptance, ...]:
        """Write and return entries for every review finding, except for any whose entries would cover an error."""
        if not self.report.reviews:
            return ()
        with self._open_project() as (project, builds):

            def propose_entries(choose: Chooser) -> Proposal:
                return build_proposal(project, builds, self.request, self.report, choose)

            proposal = propose_entries(_select_reviews(excluded=()))
            if self._hides_error(proposal):
                excluded = {
                    (finding.rule, finding.subject)
                    for finding in self.report.reviews
                    if can_accept(finding) and self._hides_error(propose_entries(_select_sightings(finding)))
                }
                proposal = propose_entries(_select_reviews(excluded))
        return () if self._hides_error(proposal) else self._write_proposal(proposal, proposal.report, reason)

    def ignore_paths(self, paths: Sequence[str], reason: str) -> None:
        """Add `paths` to `[ignore]`. `report` is stale until `refresh_report`."""
        declarations.add_ignored_paths(self.config_file, paths, reason)

    def declare_rename(self, finding: Finding, new_ids: Sequence[str | int]) -> None:
        """Add the finding's `old_id` to `[renames]`. `report` is stale until `refresh_report`."""
        declarations.add_rename(self.config_file, finding.evidence["set"], finding.evidence["old_id"], new_ids)

    def delete_acceptances(self, entries: Collection[Acceptance]) -> None:
        declarations.remove_acceptances(self.config_file, entries)

    @contextlib.contextmanager
    def _open_project(self) -> Iterator[tuple[Project, Builds]]:
        with self._open_machine() as machine, open_project(self._path, machine, self.request.timeout) as project:
            yield project, select_builds(project, self.request)

    def _hides_error(self, proposal: Proposal) -> bool:
        """Return True if an error sighting in `report` is absent with the entries of `proposal`.

        Besides an equal rule and subject, an entry can match an error by a wildcard or by `Rule.covered_by`.
        """
        return not _get_error_sightings(self.report) <= _get_error_sightings(proposal.report)

    def _write_proposal(self, proposal: Proposal, report: Report, reason: str) -> tuple[Acceptance, ...]:
        if proposal.entries:
            proposal.write(reason)
            self.merge_bases.update(proposal.commits)
        self.report = report
        return proposal.entries


def _get_visit_key(finding: Finding) -> object:
    return finding.rule, finding.subject, finding.severity, finding.message, finding.sightings


def _get_error_sightings(report: Report) -> set[tuple[str, str, Sighting | None]]:
    return {(error.rule, error.subject, each) for error in report.errors for each in error.sightings or [None]}


def _select_sightings(selected: Finding) -> Chooser:
    """Return a chooser of the sightings that `selected` has."""
    sightings = set(selected.sightings)

    def choose_sightings(finding: Finding, policy: Policy) -> Sequence[Sighting]:
        if (finding.rule, finding.subject, finding.severity) != (selected.rule, selected.subject, selected.severity):
            return ()
        return [sighting for sighting in finding.sightings if sighting in sightings]

    return choose_sightings


def _select_reviews(excluded: Collection[tuple[str, str]]) -> Chooser:
    """Return a chooser of every review finding whose rule and subject are not in `excluded`."""

    def choose_sightings(finding: Finding, policy: Policy) -> Sequence[Sighting]:
        is_selected = finding.severity == "review" and (finding.rule, finding.subject) not in excluded
        return finding.sightings if is_selected else ()

    return choose_sightings

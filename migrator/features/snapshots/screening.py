"""Finds the players' saves that would fail every run, even of a game that never changed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from migrator.analysis.analysis import Analysis
from migrator.model.build import WORKING_TREE, Build
from migrator.model.report import Finding
from migrator.model.request import Request
from migrator.model.results import RunResults
from migrator.model.snapshot import Snapshot
from migrator.pipeline.builds import Builds, OldBuild
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project


class _Unchanged(Pipeline):
    """A build against itself. The changes that `expect` and `[renames]` declare are not due."""

    @cached_property
    def played(self) -> RunResults:
        results = super().played
        functions = tuple(name for name in results.new.functions if name != "expect")
        return structs.replace(results, new=structs.replace(results.new, functions=functions))

    def analyze(self, results: RunResults, previous: Analysis | None = None) -> Analysis:
        return Analysis(results, structs.replace(self.project.config.policy, renames={}), previous)


def inborn_faults(project: Project, new: Build, old: OldBuild, snapshots: Sequence[Snapshot]) -> dict[str, Finding]:
    """By folder. A fault that the new build has mended, or that scenarios show too, is not the save's."""
    folders = {save.scenario: snapshot.folder for snapshot in snapshots for save in snapshot.manifest.saves}
    olds = (replace(old, snapshots=tuple(snapshots)),)
    today = {
        (finding.rule, finding.subject, name)
        for finding in _blocking(Pipeline(project, Builds(new, olds), needs_saves=False, as_played=True))
        for name in folders.keys() & finding.scenarios
    }
    if not today:
        return {}
    itself = replace(old.own, revision=structs.replace(old.own.revision, name=WORKING_TREE), is_new=True)
    return {
        folders[name]: finding
        for finding in _blocking(_Unchanged(project, Builds(itself, olds), needs_saves=False, as_played=True))
        for name in finding.scenarios
        if (finding.rule, finding.subject, name) in today and folders.keys() >= {*finding.scenarios}
    }


def _blocking(pipeline: Pipeline) -> list[Finding]:
    return [finding for finding in pipeline.verify(Request(), recipes={}).report.findings if finding.blocks]

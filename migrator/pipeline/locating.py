"""Points a finding at a line of the game's source, but only on evidence: a traceback, or a changed line with its ID."""

import contextlib
import functools
import re
from collections.abc import Iterator

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.failures import parse_frames
from migrator.git import lines
from migrator.git.lines import Line
from migrator.model.errors import Unavailable
from migrator.model.report import Finding, Location, Report
from migrator.pipeline.builds import Builds
from migrator.pipeline.project import Project

MOST_MENTIONS = 3
"""A name in more changed lines than this singles none of them out."""


def located(project: Project, builds: Builds, report: Report) -> Report:
    """A location depends on the finding's first save alone, so that a shard and a whole run agree on it."""
    locator = Locator(builds, project.config.file)
    findings = tuple(
        each if each.location or each.severity == "note" else replace(each, location=locator.locate(each))
        for each in report.findings
    )
    return replace(report, findings=findings, folder=project.prefix)


class Locator:
    def __init__(self, builds: Builds, config_file: str) -> None:
        new = self._new = builds.new.tree
        old = self._old = {each.own.name: each.own.tree for each in builds.old if not each.missing}
        self._adapter = builds.new.adapter
        self._changes = functools.cache(lambda revision: lines.changes(old[revision], new))
        self._config = functools.cache(lambda: lines.all_lines(new, config_file))

    def locate(self, finding: Finding) -> Location | None:
        revision, rule = finding.sightings[0].revision if finding.sightings else "", rules.RULES[finding.rule]
        with contextlib.suppress(Unavailable):
            if "error" in finding.evidence:
                # An old build's traceback is of lines that are gone.
                in_new_build = revision not in self._old or rule.about in ("loading", "values")
                found = parse_frames(str(finding.evidence.get("traceback", ""))) if in_new_build else []
                return next((Location(*frame) for frame in found if frame[0] in self._new.files), None)
            if rule.about == "config":
                return _first(self._config().holding(finding.subject))
            if (
                self._old
                and finding.severity in ("error", "review")
                and rule.about in ("values", "adapter")
                and "schema" not in finding.evidence
            ):
                changes = self._changes(revision if revision in self._old else next(reversed(self._old)))
                lists = (
                    [line for line in each if line.file != self._adapter or rule.about == "adapter"]
                    for each in _candidates(finding, changes)
                )
                return _first(next(filter(None, lists), []))
        return None


def _first(found: list[Line]) -> Location | None:
    return Location(found[0].file, found[0].number) if found else None


def _candidates(finding: Finding, changes: lines.Changes) -> Iterator[list[Line]]:
    """Changed lines that may be the cause, the surest kind first."""
    added, removed = changes
    fields = [part.partition("[")[0] for part in re.split(r"/|\.(?=[\w*])", finding.subject) if part != "*"]
    # A field's name is in many lines that have nothing to do with one of its values.
    value = before if isinstance(before := finding.evidence.get("before"), str) else None
    name = str(finding.evidence.get("old_id", value or (fields[-1] if fields else "")))
    for successor in map(str, finding.evidence.get("new_ids", ())):
        for old, new in ((name, successor), _differing_parts(name, successor)):
            files = {line.file for line in removed.holding(old)}
            # A line with both names is the migration.
            found = sorted(added.holding(new), key=lambda line: old in line.text.replace(new, ""))
            yield [line for line in found if line.file in files]
        yield _few(added.holding(successor))
    if not name.isdigit():
        kept = {line.file for line in added.holding(name)}
        # Data names a field wherever it has a value for it.
        for found in ([line for line in removed.holding(name) if line.file not in kept], added.holding(name)):
            yield _few([line for line in found if value or "/" in finding.subject or not lines.DATA.search(line.file)])


def _few(found: list[Line]) -> list[Line]:
    return found if len(found) <= MOST_MENTIONS else []


def _differing_parts(old: str, new: str) -> tuple[str, str]:
    """`lab_veza` and `lab_tower` may be built from `veza` and `tower`."""
    before, after = (re.split(r"([\W_]+)", name) for name in (old, new))
    for end in (0, -1):
        while len(before) > 1 and len(after) > 1 and before[end] == after[end]:
            del before[end], after[end]
    return "".join(before), "".join(after)

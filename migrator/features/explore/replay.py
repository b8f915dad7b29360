"""`migrator replay`: makes one recipe's save again, and judges it."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.features.reporting import with_findings
from migrator.model.build import Revision
from migrator.model.errors import UsageError
from migrator.model.recipe import Recipe
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project
from migrator.pipeline.replays import recipe_files
from migrator.pipeline.replays import source as replays
from migrator.pipeline.selection import Selection
from migrator.reports.digest import count


def replay(project: Project, request: Request, file: Path) -> Report:
    try:
        recipe = recipe_files.parse(file.read_bytes(), str(file))
    except OSError as error:
        raise UsageError(f"The recipe {file} cannot be read: {error.strerror}.") from error
    request = replace(request, scenarios=(recipe_files.scenario_of(file.name),))
    selection = Selection(project, request)
    # Later releases come along, as the save may be harmed on its way through them.
    chosen = selection.choice.revisions
    own = next((revision for revision in chosen if replays.is_of(recipe, revision)), None)
    revisions = [each for each in chosen if own and (each is own or each.name in own.later)]
    old = revisions or [_revision(project, recipe)]
    builds = dataclasses.replace(
        selection.builds(), old=tuple(map(selection.old, old)), gaps=(), notes=(), unreadable=()
    )
    report = located(project, builds, Pipeline(project, builds).verify(request, {file.as_posix(): recipe}).report)
    findings = [
        each for each in report.findings if each.rule != rules.ID_UNCOVERED.name and "edit" not in each.evidence
    ]
    report = with_findings(report, findings)
    outcome = {"passed": "is not harmed", "failed": "is harmed", "unproven": "could not be checked"}[report.verdict]
    if report.reviews and not report.errors:
        outcome = f"has {count(len(report.reviews), 'change')} to review"
    summary = f"the save that {recipe.revision} makes after {count(len(recipe.actions), 'move')} {outcome}."
    return replace(report, command="replay", summary=summary)


def _revision(project: Project, recipe: Recipe) -> Revision:
    try:
        return project.history.revision(recipe.commit or recipe.revision)
    except UsageError:
        return project.history.revision(recipe.revision)

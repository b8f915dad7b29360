"""`migrator schema`: what real saves hold, and how that changed between two builds."""

from dataclasses import dataclass

from migrator.analysis.messages import describe_failure
from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.inference import Change, Schema, changes, infer
from migrator.analysis.schemas.layout import find_maps
from migrator.analysis.schemas.versions import versions_in
from migrator.features.ids.command import id_changes_in, played
from migrator.features.schema.samples import saves_written
from migrator.features.schema.writing import signed
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.model.id_changes import IdChanges
from migrator.model.request import Request
from migrator.model.results import FreshRun
from migrator.model.save_key import MAIN_ROUTE
from migrator.pipeline.documents import Documents
from migrator.pipeline.formats import schema_path
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection


@dataclass(frozen=True)
class FormatDiff:
    fields: dict[str, list[Change]]
    """By route."""
    versions: tuple[list[object], list[object]]
    ids: IdChanges


@dataclass(frozen=True)
class Inferred:
    schema: Schema
    path: str
    """Where `verify` looks for it."""
    is_complete: bool
    """False if some old saves may have been left out, as they fail or cannot be had."""


def infer_schema(project: Project, revision: str | None, route: str = MAIN_ROUTE) -> Inferred:
    alone = played(project, None, revision)
    own_documents(alone, Documents(alone.launcher, alone.played, ()), route)
    request = Request(new=None if revision == "." else revision)
    # The schema that is to be replaced has no say in which saves pass.
    pipeline = Pipeline(project, Selection(project, request).builds(), checks_formats=False)
    verification = pipeline.verify(request)
    results, saves = verification.results, saves_written(pipeline, verification, route)
    documents = Documents(pipeline.launcher, results, (), [(route, save) for save in saves])
    samples = [each.data for save in saves if (each := documents.of(results.new.name, route, save))]
    schema = infer(samples, find_maps([samples], documents.ids(*results.releases)))
    is_complete = verification.report.passed or not results.releases
    return Inferred(signed(schema), schema_path(pipeline.builds.new, route), is_complete)


def diff(project: Project, old: str, new: str | None) -> FormatDiff:
    pipeline = played(project, old, new)
    release, documents = (
        pipeline.played.releases[0],
        Documents(pipeline.launcher, pipeline.played, pipeline.played.cases),
    )
    fields: dict[str, list[Change]] = {}
    sides: tuple[list[Document], list[Document]] = [], []
    for route in pipeline.played.new.routes:
        before, after = documents.of_old(release, route), documents.of_new(route)
        if before and after:
            fields[route] = changes(before, after, documents.ids(release))
            sides[0].extend(before.values())
            sides[1].extend(after.values())
    if not fields:
        own_documents(pipeline, documents, next(iter(pipeline.played.new.routes), MAIN_ROUTE))
        raise Unavailable(f"No save of {old} is JSON. Give the adapter a `decode(ctx)` that reads that era's saves.")
    names = [build.settings.version_field or "" for build in (pipeline.builds.old[0].own, pipeline.builds.new)]
    numbers = versions_in(sides[0], names[0]), versions_in(sides[1], names[1])
    return FormatDiff(fields, numbers, id_changes_in(pipeline))


def own_documents(pipeline: Pipeline, documents: Documents, route: str) -> dict[str, Document]:
    """The new build's saves on this route, by scenario: all of them, or else the reason why not."""
    name = pipeline.played.new.name
    for fresh_run in list_fresh_runs(pipeline, route):
        if fresh_run.play.save and not documents.of(name, route, fresh_run.play.save):
            raise Unavailable(f"The save cannot be read: {documents.why_not(name, route, fresh_run.play.save)}.")
    return documents.of_new(route)


def list_fresh_runs(pipeline: Pipeline, route: str) -> list[FreshRun]:
    """Each has a save."""
    new = pipeline.played.new
    fresh_runs = [fresh_run for fresh_run in pipeline.played.fresh_runs if fresh_run.save_key.route == route]
    if not (new.scenarios and new.routes):
        raise UsageError("The adapter makes no save. It needs a `scenario_<name>`, `save` and `load`.")
    if not fresh_runs:
        raise UsageError(f"There is no route `{route}`.{did_you_mean(route, new.routes)}")
    for fresh_run in fresh_runs:
        if fresh_run.play.failure or not fresh_run.play.save:
            cause = describe_failure(fresh_run.play.failure) if fresh_run.play.failure else "it left no save"
            raise Unavailable(f"{new.name} cannot play and save `{fresh_run.save_key.scenario}`: {cause}.")
    return fresh_runs

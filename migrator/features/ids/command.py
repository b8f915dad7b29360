"""`migrator ids`: the IDs that changed between two builds. No save is migrated."""

from migrator.analysis.messages import describe_failure
from migrator.features.ids.changes import compare_id_set
from migrator.features.ids.sets import merge_id_sets
from migrator.model.errors import Unavailable, UsageError
from migrator.model.id_changes import IdChanges
from migrator.model.request import Request
from migrator.pipeline.builds import Builds
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project
from migrator.pipeline.selection import SAME_COMMIT, Selection
from migrator.pipeline.source_strings import with_source_strings


def ids(project: Project, old: str, new: str | None) -> IdChanges:
    changes = id_changes_in(played(project, old, new))
    if not (changes.sets or changes.doubts):
        raise UsageError("No IDs were found. Give the adapter scenarios whose saves hold some, or a `catalog`.")
    return changes


def played(project: Project, old: str | None, new: str | None) -> Pipeline:
    """Once the new build has played and saved, and the old one if there is one. `.` is the working tree."""
    selection = Selection(project, Request(old=(old,) if old else (), new=None if new == "." else new))
    pipeline = Pipeline(project, selection.builds() if old else Builds(selection.new, ()), needs_saves=False)
    results = pipeline.played
    for build in (results.new, *(release.metadata for release in results.releases)):
        if build.failure:
            raise Unavailable(f"{build.name} cannot be run: {describe_failure(build.failure)}.")
    if skipped := next((release for release in results.releases if release.skip and not release.frozen), None):
        raise Unavailable(f"The config skips {skipped.name}, and it has no snapshot: {skipped.skip}")
    return pipeline


def id_changes_in(pipeline: Pipeline) -> IdChanges:
    analysis = pipeline.analyze(pipeline.played)
    analysis = pipeline.analyze(with_source_strings(pipeline.launcher, pipeline.played, analysis), analysis)
    context = analysis.contexts[0]
    sets = {name: compare_id_set(id_set, context) for name, id_set in merge_id_sets(context).items()}
    doubts = dict.fromkeys(obstacle.reason for obstacle in analysis.obstacles.values() if obstacle.blocks)
    return IdChanges(context.release.name, analysis.results.new.name.removesuffix(SAME_COMMIT), sets, tuple(doubts))

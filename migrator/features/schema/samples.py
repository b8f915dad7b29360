"""The saves that a schema is inferred from: all that the new build writes in a verification, and under other seeds."""

from collections.abc import Iterator
from functools import partial

from migrator.execution.plans import Plans, get_continuation
from migrator.model.results import FreshRun, LoadResult, SaveCase, ScenarioResult, Seed
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.pipeline.documents import without_backups
from migrator.pipeline.migrating import select_continuation
from migrator.pipeline.pipeline import Pipeline, Verification

OTHER_SEEDS = range(1, 7)

type Source = FreshRun | SaveCase


def saves_written(pipeline: Pipeline, verification: Verification, route: str) -> list[Save]:
    """Without what it made of an old save that fails, as the schema would then allow the fault."""
    results = verification.results
    failing = {
        SaveKey(each.revision, each.scenario, each.route)
        for error in (*verification.report.errors, *verification.report.reviews)
        for each in error.sightings
    }

    def is_sampled(source: Source) -> bool:
        is_valid = isinstance(source, FreshRun) or (source.migrated is not None and source.save_key not in failing)
        return is_valid and source.save_key.route == route

    supported = [release for release in results.releases if not release.unsupported]
    sources: list[Source] = [*results.fresh_runs, *(case for release in supported for case in release.cases)]
    sources = list(filter(is_sampled, sources))
    variants: list[Source] = [run for each in supported for one in each.variants for run in (one.fresh_run, one.case)]
    launches = [launch for source in (*sources, *filter(is_sampled, variants)) for launch in _list_launches(source)]

    recent = {results.new.name, results.latest_release.name if results.latest_release else ""}
    with pipeline.project.scheduler.phase("trying other seeds"):
        seeded = [
            pipeline.launcher.on_new(results, route, partial(_run_again, source), Seed(number, number))
            for source in sources
            if source.save_key.revision in recent
            for number in OTHER_SEEDS
        ]
    launches += (launch for pending in seeded for launch in pending.result)

    first = [each.play.save if isinstance(each, FreshRun) else without_backups(results, each) for each in sources]
    later = [state.save for launch in launches for state in launch.states.values() if state.save]
    if not results.new.has("decode", route):
        # A game that is saved again and again may leave backups.
        paths = {path for save in first if save for path in save.files}
        later = [save.with_files({path: save.files[path] for path in paths & save.files.keys()}) for save in later]
    return list({save.id: save for save in [*first, *later] if save}.values())


def _list_launches(source: Source) -> Iterator[ScenarioResult | LoadResult]:
    """Yield the new build's launches for `source`."""
    if isinstance(source, FreshRun):
        runs = source.runs
        yield source.play
    else:
        runs = source.migrated
        yield from (chain.arrival for chain in source.chains if chain.arrival)
    if runs:
        yield from (load for _, load in runs.list_launches())


def _run_again(source: Source, plans: Plans) -> list[ScenarioResult | LoadResult]:
    """Load the old save of `source`, or play its scenario and load the result."""
    if isinstance(source, SaveCase):
        continuation = select_continuation(source, None)
        if continuation and continuation.name not in plans.metadata.functions:
            continuation = None
        return [plans.run_main(source.play.save, continuation)] if source.play.save else []
    if not source.play.script:
        return []
    play = plans.play(source.play.script)
    return [play, plans.run_main(play.save, get_continuation(play))] if play.save else []

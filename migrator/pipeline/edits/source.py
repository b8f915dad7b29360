"""Has the old build load and save each edited save, and the new build load that. A batch is split only if it fails."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from migrator.analysis.analysis import Analysis
from migrator.analysis.context import ReleaseContext
from migrator.analysis.generated_saves import GeneratedSave
from migrator.analysis.validity import is_editable
from migrator.execution.plans import Plans
from migrator.model.machine import WINDOWS
from migrator.model.observation import Id
from migrator.model.results import Edit, GeneratedSaveResult, LoadResult, RunResults, ScenarioResult
from migrator.model.save_key import MAIN_ROUTE, SaveKey
from migrator.pipeline.edits.applying import apply_edit
from migrator.pipeline.edits.choosing import EditPlanner, PlannedEdit, create_baseline
from migrator.pipeline.launcher import Launcher, measure_play, with_releases

MAX_SAVES = {"removed ID": 48, "listed ID": 12, "flag": 12, "counter": 12, "name": 8, "extreme": 4}
"""Of each kind, from one old build."""
THOROUGH_FACTOR = 100


def with_generated_saves(launcher: Launcher, analysis: Analysis, thorough: bool) -> RunResults:
    results, runner = analysis.results, _EditRunner(launcher, analysis)
    pending = list(_plan_edits(analysis, thorough))
    counts = Counter[tuple[str, str]]()
    tried: dict[tuple[SaveKey, Edit], GeneratedSaveResult] = {}
    while pending:
        batch = {}
        for case, edit in pending:
            kind, max_count = (
                (case.save_key.revision, edit.kind),
                MAX_SAVES[edit.kind] * (THOROUGH_FACTOR if thorough else 1),
            )
            if (case.save_key, edit) not in tried and counts[kind] < max_count:
                counts[kind] += 1
                batch[case.save_key, edit] = case, edit
        tried |= dict(zip(batch, runner.run_edits(list(batch.values())), strict=True))
        has_default_encoding = launcher.builds.new.runtime == "python"
        pending = [
            (case, edit)
            for key, (case, _) in batch.items()
            for edit in _list_next_edits(runner.wrap_result(tried[key]), has_default_encoding)
        ]
    saves = {
        each.name: tuple(save for save in tried.values() if save.save_key.revision == each.name)
        for each in results.releases
    }
    return with_releases(results, {name: {"generated_saves": each} for name, each in saves.items()})


def _plan_edits(analysis: Analysis, thorough: bool) -> Iterator[PlannedEdit]:
    """A removed ID is tried in the last build that lists it, and every other edit in the latest release."""
    results, done = analysis.results, set[Id]()
    saved_ids = set[Id]().union(*(context.old_games.ids for context in analysis.contexts))
    for context in reversed(analysis.contexts):
        release = context.release
        usable = [case for case in context.cases if case.adapter and case.play.script]
        usable = [case for case in usable if is_editable(case, release, context.reader)]
        routes = [case.save_key.route for case in usable if case.save_key.route in results.new.routes]
        if not routes or release.unsupported or release.skip or release.frozen:
            continue
        route = MAIN_ROUTE if MAIN_ROUTE in routes else routes[0]
        cases = sorted(
            (case for case in usable if case.save_key.route == route), key=lambda case: -measure_play(case.play)
        )
        planner = EditPlanner(context, cases, saved_ids)
        yield from planner.plan_removed_ids(set() if thorough else done)
        if thorough or release is results.latest_release:
            for plan in (
                planner.plan_listed_ids,
                planner.plan_flags,
                planner.plan_counters,
                planner.plan_names,
                planner.plan_extremes,
            ):
                yield from plan()


def _list_next_edits(save: GeneratedSave, has_default_encoding: bool) -> Iterator[Edit]:
    """Yield the smaller edits that show which items of a failed one are at fault."""
    result, edit = save.result, save.result.edit
    items, regressions = edit.items, save.regressions
    is_refused_by_old = result.control is not None and result.migrated is None
    baseline = result.baseline
    if edit.cleared_path and baseline and not (baseline.migrated and not baseline.migrated.failure):
        # The rest of the save relies on what was in the collection.
        yield replace(edit, cleared_path=None)
    elif len(items) > 1 and (is_refused_by_old or "crash" in regressions.values() or edit.kind == "removed ID"):
        suspects = (
            items if is_refused_by_old else tuple(item for item in regressions if regressions[item] != "orphaned")
        )
        halves = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        yield from (replace(edit, items=half) for half in halves if half)
    elif len(items) > 1:
        yield from (replace(edit, items=(item,)) for item in regressions)
    written = result.control and result.control.loaded and result.control.loaded.save
    if edit.kind == "name" and has_default_encoding and written and not all(map(bytes.isascii, written.files.values())):
        yield replace(edit, machine=WINDOWS)


@dataclass(frozen=True)
class _EditRunner:
    launcher: Launcher
    analysis: Analysis

    def wrap_result(self, result: GeneratedSaveResult) -> GeneratedSave:
        return GeneratedSave(result, self._get_context(result.save_key))

    def run_edits(self, planned: list[PlannedEdit]) -> list[GeneratedSaveResult]:
        launcher, results = self.launcher, self.analysis.results
        cases = {(case.save_key, each): case for case, edit in planned for each in (edit, create_baseline(edit))}
        with launcher.scheduler.phase("editing saves"):
            controls = {
                key: launcher.on_old(results, case, partial(self._load_edited, case.play, key[1]))
                for key, case in cases.items()
            }
        with launcher.scheduler.phase("editing saves"):
            migrated = {
                key: launcher.on_new(
                    results, key[0].route, partial(self._migrate, GeneratedSaveResult(*key, each.result))
                )
                for key, each in controls.items()
            }
        generated = [
            replace(
                migrated[case.save_key, edit].result, baseline=migrated[case.save_key, create_baseline(edit)].result
            )
            for case, edit in planned
        ]
        own_loads = {}
        with launcher.scheduler.phase("editing saves"):
            for index, ((case, edit), result) in enumerate(zip(planned, generated, strict=True)):
                save = self.wrap_result(result)
                fresh_run = save.context.fresh_runs.get(case.fresh_key)
                if fresh_run and save.needs_own_save and save.suspects:
                    own_loads[index] = launcher.on_new(
                        results, case.save_key.route, partial(self._load_edited, fresh_run.play, edit)
                    )
        return [
            replace(each, own=own_loads[index].result) if index in own_loads else each
            for index, each in enumerate(generated)
        ]

    def _get_context(self, save_key: SaveKey) -> ReleaseContext:
        return next(context for context in self.analysis.contexts if context.release.name == save_key.revision)

    def _load_edited(self, play: ScenarioResult, edit: Edit, plans: Plans) -> LoadResult | None:
        save = play.played and apply_edit(self.analysis.reader.normalizer, play.played, edit, plans)
        return plans.load_edited(save) if save else None

    def _migrate(self, result: GeneratedSaveResult, plans: Plans) -> GeneratedSaveResult:
        control = result.control
        if not (control and control.loaded and control.loaded.save):
            return result
        result = replace(result, migrated=plans.load_edited(control.loaded.save))
        states_refund = result.edit.kind == "removed ID" and "expect" in plans.metadata.functions
        if states_refund and (argument := self.wrap_result(result).build_expect_argument(control)):
            return replace(
                result, expected=plans.expect([argument], result.save_key.revision).observations.get(argument.id)
            )
        return result

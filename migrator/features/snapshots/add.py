"""`migrator snapshot add`: takes in saves that players sent, with the revision that wrote them as their control."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
from msgspec import structs

from migrator.analysis.messages import describe_failure, format_ids
from migrator.analysis.paths import ANY_KEY
from migrator.analysis.schemas.documents import from_files
from migrator.analysis.schemas.versions import versions_in
from migrator.analysis.states import Games
from migrator.analysis.tables import Tables
from migrator.analysis.validity import list_foreign_ids
from migrator.execution.plans import Plans
from migrator.execution.scheduler import BuildRunner
from migrator.features.snapshots.freeze import Result, complete_controls, for_freezing, obstacle
from migrator.features.snapshots.locating import Locator
from migrator.features.snapshots.packing import Packer
from migrator.features.snapshots.screening import inborn_faults
from migrator.features.snapshots.sent_files import Sent, place_in_save
from migrator.features.snapshots.writing import write_snapshot
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.model.observation import Encoded
from migrator.model.request import Request
from migrator.model.results import LOAD, CapturedState, RunResults, SaveCase, ScenarioResult
from migrator.model.save import Save
from migrator.model.save_key import MAIN_ROUTE, SaveKey
from migrator.model.snapshot import FOLDER, LATEST_CLOCK, PLAYER, Manifest, Snapshot
from migrator.pipeline.builds import Builds
from migrator.pipeline.decoding import decode_saves
from migrator.pipeline.initial_states import with_initial_states
from migrator.pipeline.launcher import with_releases
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection
from migrator.pipeline.snapshots.layout import MANIFEST, folder_name


@dataclass(frozen=True)
class Origin:
    revision: str
    route: str | None = None
    at: str | None = None
    clock: float | None = None
    """When the saves were made. Default: when each was last written."""
    force: bool = False


def add_saves(project: Project, sent: Sequence[Sent], origin: Origin) -> list[Result]:
    selection = Selection(project, Request())
    importer = _Importer(project, selection, origin)
    folders = [f"{FOLDER}/{folder_name(importer.revision.name, each.name)}" for each in sent]
    results = [obstacle(project, selection, folder, origin.force) for folder in folders]
    locators = {number: importer.locator(each) for number, each in enumerate(sent) if results[number] is None}
    with project.scheduler.phase("loading the saves"):
        for locator in locators.values():
            importer.fit(locator)
    for number, locator in locators.items():
        results[number] = importer.take(sent[number], locator, folders[number])
    refused = importer.write()
    for number, result in enumerate(results):
        results[number] = refused.get(folders[number], result)
        if result and result.status == "kept" and not _is_in(selection, result.folder, sent[number]):
            results[number] = Result(result.folder, "refused", "it holds another save. Use --name, or --force")
    return list(filter(None, results))


def _is_in(selection: Selection, folder: str, sent: Sent) -> bool:
    frozen = next(snapshot.contents.values() for snapshot in selection.frozen.snapshots if snapshot.folder == folder)
    return all(content in frozen for content in sent.files.values())


class _Importer:
    def __init__(self, project: Project, selection: Selection, origin: Origin) -> None:
        self._project, self._origin = project, origin
        self.revision = selection.frozen.canonical(origin.revision)
        self._packed: dict[str, Mapping[str, bytes]] = {}
        self._new = selection.new
        self._old = old = replace(selection.old(self.revision), snapshots=())
        self._pipeline = for_freezing(project, Builds(selection.new, (old,)), needs_saves=False)
        self._results = self._pipeline.played
        self._release = release = self._results.releases[0]
        if release.skip or release.metadata.failure:
            reason = (
                describe_failure(release.metadata.failure)
                if release.metadata.failure
                else f"the config skips it ({release.skip})"
            )
            raise Unavailable(
                f"{self.revision.name} has to load the save, as its control, but cannot be run: {reason}."
            )
        self._build = old.own
        kinds = [name.removeprefix("load_") for name in release.metadata.functions if name.startswith("load_")]
        routes = [route for route in (MAIN_ROUTE, *kinds) if release.metadata.has("load", route)]
        if origin.route and origin.route not in routes:
            raise UsageError(f"{self.revision.name} has no route `{origin.route}`.{did_you_mean(origin.route, routes)}")
        self._routes = [origin.route] if origin.route else routes

    def locator(self, sent: Sent) -> Locator:
        at, clock = self._origin.at, self._origin.clock
        save_key = None if at is None else place_in_save(at, sent.source.is_dir())
        clock = sent.written if clock is None else clock
        if not 0 <= clock < LATEST_CLOCK:
            raise UsageError(f"{sent.source} cannot have been saved at that time. Give the true one with --saved-at.")
        return Locator(sent.files, clock, save_key)

    def fit(self, locator: Locator) -> None:
        def try_routes(runner: BuildRunner) -> None:
            for route in self._routes:
                if not locator.found:
                    locator.try_on(self._own_saves(route), Plans(runner, self._release.metadata, route))

        self._project.scheduler.submit(self._build, try_routes)

    def take(self, sent: Sent, locator: Locator, folder: str) -> Result:
        name = self.revision.name
        if not locator.found:
            return Result(folder, "refused", _why_not(name, sent, locator))
        ((route, (save, _)),) = locator.found.items()
        launcher, play = self._pipeline.launcher, ScenarioResult({LOAD: CapturedState(save=save)})
        case = SaveCase(SaveKey(name, PLAYER + sent.name, route), play, scripted=False)
        with self._project.scheduler.phase("freezing"):
            control = launcher.on_old(self._results, case, partial(Plans.run_save, save=save))
        case = structs.replace(case, control=control.result)
        results = with_initial_states(launcher, with_releases(self._results, {name: {"cases": (case,)}}))
        foreign = self._list_foreign_ids(case, results)
        sign = (
            f"it holds {format_ids(foreign)}, which {name} does not know" if foreign else self._sign_of_new(route, save)
        )
        if sign:
            return Result(folder, "refused", f"{name} did not write {sent.source}: {sign}. Check --rev")
        results = complete_controls(self._pipeline, results, [case.save_key])
        [release] = results.releases
        [case] = release.cases
        if case.control and (failure := case.control.main.failure):
            return Result(folder, "unproven", f"{name} loads {sent.source}, but then {describe_failure(failure)}")
        packer = Packer()
        [decoded] = decode_saves(self._pipeline.launcher, results, [case]).values() or [None]
        packer.add(case, decoded if isinstance(decoded, Encoded) else None)
        self._packed[folder] = packer.finish(self.revision, release, player=sent.name)
        return Result(folder, "frozen", f"{sent.source}, as {', '.join(save.files)}, by the route `{route}`")

    def write(self) -> dict[str, Result]:
        """Writes the saves that were taken. Gives, by folder, those that are refused after all."""
        snapshots = [
            Snapshot(folder, msgspec.convert(json.loads(files[MANIFEST]), Manifest), files)
            for folder, files in self._packed.items()
        ]
        faults = inborn_faults(self._project, self._new, self._old, snapshots) if snapshots else {}
        for folder, files in self._packed.items():
            if folder not in faults:
                write_snapshot(self._project.folder / folder, files)
        reason = f"it would fail every run, even of {self.revision.name} against itself"
        advice = "Mend the save, or let the new build mend it, and add it again"
        return {
            folder: Result(folder, "refused", f"{reason} ({fault.rule}). {fault.message} {advice}")
            for folder, fault in faults.items()
        }

    def _list_foreign_ids(self, case: SaveCase, results: RunResults) -> list[object]:
        """Return the IDs in the save of `case` that only the new build's catalog lists, or with none, its tables."""
        assert case.control
        state, route = case.control.main.loaded, case.save_key.route
        old, reader = results.releases[0].metadata, self._pipeline.analyze(results).reader
        if old.catalog or state is None:
            return list_foreign_ids(state, old, results.new, reader, route)
        games = Games(reader.layout, [reader.read_state(state, route)])
        old_tables, new_tables = Tables(old, games.ids), Tables(results.new, games.ids)
        shared_tables = [table for name, table in new_tables.by_name.items() if name in old_tables.by_name]
        held_ids = {
            name: None for pattern, ids in games.ids_by_pattern.items() if pattern[-1] is ANY_KEY for name in ids
        }
        return [name for name in held_ids if name not in old_tables and any(name in table for table in shared_tables)]

    def _own_saves(self, route: str) -> list[Save]:
        cases = (case for case in self._release.cases if case.scripted and case.save_key.route == route)
        return [case.play.save for case in cases if case.play.save]

    def _sign_of_new(self, route: str, save: Save) -> str | None:
        own, settings = self._own_saves(route), self._build.settings
        fresh_runs = [fresh_run.play.save for fresh_run in self._results.fresh_runs if fresh_run.play.save]
        if own and save.files in (each.files for each in fresh_runs) and save.files not in (each.files for each in own):
            return "it is what the new build writes"
        has, usual = (
            versions_in(filter(None, map(from_files, saves)), settings.version_field or "") for saves in ([save], own)
        )
        return f"its version is {format_ids(has)}, not {format_ids(usual)}" if has and usual and has != usual else None


def _why_not(name: str, sent: Sent, locator: Locator) -> str:
    advice = "If the game looks for it elsewhere, give that path with --as; if it is part of a folder, add --whole"
    if failure := next(iter(locator.failures.values()), None):
        return f"{name} cannot load {sent.source}: {describe_failure(failure)}. Check --rev. {advice}"
    return f"{name} finds no progress in {sent.source}. {advice}"

"""`migrator snapshot`: freezes the saves that releases write, with what each made of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from msgspec import structs

from migrator.analysis.messages import describe_failure
from migrator.analysis.paths import GAME, OBSERVED_SOURCES, SAVE
from migrator.analysis.states import StateReader
from migrator.analysis.validity import find_old_build_obstacle
from migrator.analysis.values import is_empty
from migrator.execution.plans import Plans
from migrator.features.snapshots.packing import Packer
from migrator.features.snapshots.writing import recover, write_snapshot
from migrator.model.build import Revision
from migrator.model.errors import Unavailable
from migrator.model.observation import Encoded
from migrator.model.request import Request
from migrator.model.results import CONTINUED_PLAY, Release, RunResults, SaveCase
from migrator.model.save_key import SaveKey
from migrator.model.snapshot import FOLDER
from migrator.pipeline.builds import Builds, OldBuild
from migrator.pipeline.decoding import decode_saves
from migrator.pipeline.further_runs import PROBE_SEEDS, run_seeded_controls
from migrator.pipeline.launcher import with_cases
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project
from migrator.pipeline.scenarios import SaveFilter
from migrator.pipeline.selection import Selection
from migrator.pipeline.snapshots.layout import folder_name
from migrator.pipeline.snapshots.reading import is_snapshot

USUAL_ABSENCES = {"1h": 3600.0, "1d": 86400.0, "30d": 2592000.0}
"""Frozen beside the config's own, which may come to ask for them when the release no longer runs."""

Status = Literal["frozen", "kept", "skipped", "refused", "unproven"]
EXIT_CODES: dict[Status, int] = {"refused": 2, "unproven": 3}


@dataclass(frozen=True)
class Result:
    folder: str
    status: Status
    detail: str


def obstacle(project: Project, selection: Selection, folder: str, force: bool) -> Result | None:
    """What is in the folder already, unless it is a snapshot that the user asked to replace."""
    recover(project.folder / folder)
    if not (project.folder / folder).exists():
        return None
    if not is_snapshot(project.folder / folder) or (project.folder / folder).is_symlink():
        return Result(folder, "refused", "something that is no snapshot is in the way. Move it")
    if force:
        return None
    if entry := next((entry for entry in selection.frozen.unreadable if entry.folder == folder), None):
        return Result(folder, "refused", f"{entry.reason}. Restore it from git, or replace it with --force")
    return Result(folder, "kept", "it exists; --force replaces it")


def freeze(project: Project, names: Sequence[str], force: bool) -> list[Result]:
    """With no names, every release."""
    selection = Selection(project, Request())
    releases = selection.frozen.releases()
    targets = list(dict.fromkeys(map(selection.frozen.canonical, names))) or releases
    if not targets:
        raise Unavailable("There is no release to freeze. Tag one with `git tag NAME`, or name a revision.")
    results: dict[str, Result | None] = {}
    for revision in targets:
        skip, folder = selection.settings(revision).skip, _folder(revision)
        skipped = Result(folder, "refused" if names else "skipped", f"the config skips it: {skip}") if skip else None
        results[folder] = obstacle(project, selection, folder, force) or skipped
    if due := [revision for revision in targets if results[_folder(revision)] is None]:
        results |= {result.folder: result for result in _Freezer(project, selection, due, releases).run()}
    return list(filter(None, results.values()))


def _folder(revision: Revision) -> str:
    return f"{FOLDER}/{folder_name(revision.name)}"


def for_freezing(
    project: Project, builds: Builds, plays: SaveFilter = lambda save_key: True, needs_saves: bool = True
) -> Pipeline:
    return Pipeline(project, builds, plays, needs_saves, absences=USUAL_ABSENCES)


def complete_controls(pipeline: Pipeline, results: RunResults, save_keys: Sequence[SaveKey]) -> RunResults:
    """Add every run that a later verification could request for `save_keys`, as their release may not run by then."""
    launcher, reloads = pipeline.launcher, {}
    with launcher.scheduler.renamed("freezing"):
        with launcher.scheduler.phase("freezing"):
            for case in results.cases:
                if case.save_key in save_keys and case.control:
                    # Format 2 has no continued play, so that must not decide whether the seed matters.
                    states = {name: each for name, each in case.control.main.states.items() if name != CONTINUED_PLAY}
                    runs = structs.replace(case.control, main=structs.replace(case.control.main, states=states))
                    reloads[case.save_key] = launcher.on_old(results, case, partial(Plans.add_reloads, runs=runs))
        results = with_cases(results, {key: {"control": each.result} for key, each in reloads.items()})
        cases = {(case.save_key, ""): case for case in results.cases if case.save_key in reloads}
        seeded = run_seeded_controls(launcher, results, cases, set(cases))
    # Only a control that depends on the seed is run under more than the probe seeds.
    changes = {key: {"seeded_controls": runs} for (key, _), runs in seeded.items() if len(runs) > len(PROBE_SEEDS)}
    return with_cases(results, changes)


class _Freezer:
    def __init__(self, project: Project, selection: Selection, due: list[Revision], releases: list[Revision]) -> None:
        self._project, self._frozen, self._releases = project, selection.frozen, releases
        self._due = {revision.name: revision for revision in due}
        earlier = [each for each in selection.frozen.earlier() if each not in due and self._due.keys() & {*each.later}]
        old = [*map(selection.old, earlier), *(_without_own_snapshot(selection.old(revision)) for revision in due)]
        old.sort(key=lambda each: (each.own.revision.date, each.own.name))
        self._pipeline = for_freezing(project, Builds(selection.new, tuple(old)))

    def run(self) -> Iterator[Result]:
        played, launcher = self._pipeline.played, self._pipeline.launcher
        reader = self._pipeline.analyze(played).reader
        sound = {each.name: _sound_saves(each, reader) for each in played.releases if each.name in self._due}
        save_keys = [save_key for found in sound.values() if not isinstance(found, str) for save_key in found]
        results = complete_controls(self._pipeline, played, save_keys)
        decoded = decode_saves(launcher, results, [case for case in results.cases if case.save_key in save_keys])
        for release in (each for each in results.releases if each.name in self._due):
            cases, found = [case for case in release.cases if case.save_key in save_keys], sound[release.name]
            if reason := found if isinstance(found, str) else _unrepeatable(cases):
                yield Result(_folder(self._due[release.name]), "unproven", reason.rstrip("."))
                continue
            packer = Packer()
            for case in cases:
                data = case.play.save and decoded.get((release.name, case.save_key.route, case.play.save.id))
                packer.add(case, data if isinstance(data, Encoded) else None)
            self._add_upgrades(packer, release, results)
            self._write(packer, release)
            yield Result(_folder(self._due[release.name]), "frozen", f"{len(cases)} save{'s' * (len(cases) != 1)}")

    def _add_upgrades(self, packer: Packer, stop: Release, results: RunResults) -> None:
        launcher = self._pipeline.launcher
        with self._project.scheduler.phase("freezing"):
            hops = [
                (
                    case.save_key,
                    save,
                    launcher.on(
                        launcher.old[stop.name].own,
                        stop.metadata,
                        case.save_key.route,
                        partial(Plans.load_and_save, save=save),
                    ),
                )
                for release in results.releases
                for case in (release.cases if stop.name in release.later else ())
                if case.control and case.save_key.route in stop.metadata.routes and (save := case.play.save)
            ]
        for save_key, save, hop in hops:
            left, failure = hop.result
            if not failure or failure.repeatable:
                packer.add_upgrade(save_key, save, left)

    def _write(self, packer: Packer, release: Release) -> None:
        revision = self._due[release.name]
        others = [other for other in self._releases if other.commit != revision.commit]
        ancestors = tuple(other.name for other in others if self._frozen.descends(revision, other))
        follows = tuple(other.name for other in others if revision.name in other.later)
        write_snapshot(
            self._project.folder / _folder(revision),
            packer.finish(revision, release, ancestors=ancestors, follows=follows),
        )


def _sound_saves(release: Release, reader: StateReader) -> list[SaveKey] | str:
    """Or why there is no snapshot: one of a part of its saves would later pass for them all."""
    name, failure = release.name, release.metadata.failure
    if failure or release.frozen:
        return f"{name} cannot be run: {describe_failure(failure) if failure else release.frozen}"
    obstacles = [(case, find_old_build_obstacle(case, release, reader)) for case in release.cases if not case.snapshot]
    if reason := next((obstacle.reason for _, obstacle in obstacles if obstacle and obstacle.blocks), None):
        return reason
    cases = [case for case, obstacle in obstacles if not obstacle]
    states = [(case.play.played, case.save_key.route) for case in cases if case.play.played]
    is_observed = any(state.observation for state, _ in states)
    trees = [reader.normalizer.normalize_state(state, route) for state, route in states]
    sources = OBSERVED_SOURCES if is_observed else (SAVE, GAME)
    if all(is_empty(tree.get(source)) for tree in trees for source in sources):
        if is_observed:
            return f"No scenario observes anything in {name}"
        return f"Neither the saves of {name} nor its running game can be read. Give the adapter `observe` or `decode`"
    return [case.save_key for case in cases]


def _without_own_snapshot(old: OldBuild) -> OldBuild:
    """A new snapshot comes from the release's code, never from the one that it replaces."""
    return replace(old, snapshots=tuple(snapshot for snapshot in old.snapshots if snapshot.manifest.player))


def _unrepeatable(cases: list[SaveCase]) -> str | None:
    """The machine may be the cause, and such a result is not to be kept."""
    visits = (visit for case in cases if case.control for _, visit in case.control.list_launches())
    return next(
        (describe_failure(visit.failure) for visit in visits if visit.failure and not visit.failure.repeatable), None
    )

"""Takes saves through other releases: forward through later ones, and back to older ones."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from migrator.execution.plans import Plans
from migrator.execution.scheduler import Pending
from migrator.model.results import Chain, LoadResult, Release, Rollback, RunResults
from migrator.model.save import Save
from migrator.model.save_key import MAIN_ROUTE, SaveKey
from migrator.pipeline.launcher import Launcher, with_cases, with_releases


class Underway(NamedTuple):
    save_key: SaveKey
    chain: Chain
    save: Save

    @property
    def key(self) -> tuple[str, str]:
        """Equal saves are loaded once."""
        return self.save_key.route, self.save.id


def with_upgrade_paths(launcher: Launcher, results: RunResults, every_release: bool) -> RunResults:
    """Each migrated save also goes through the latest release, and if asked through every later one."""
    stops = {release.name: release for release in results.runnable_releases}
    frozen = {release.name: release for release in results.releases if release.frozen}
    saves: list[Underway] = []
    changes: dict[SaveKey, dict[str, object]] = {}
    for release in results.releases:
        for case in release.cases:
            if (save := case.play.save) and case.migrated and not case.migrated.main.failure:
                route = case.save_key.route
                later = tuple(name for name in release.later if name in stops and route in stops[name].metadata.routes)
                saves += [
                    Underway(case.save_key, Chain(via), save)
                    for via in dict.fromkeys([later[-1:], later][: 1 + every_release])
                    if via
                ]
                # Where the latest release cannot run, its snapshot knows what it made of the earlier saves.
                for stop in (frozen[name] for name in release.later[-1:] if name in frozen):
                    if upgraded := stop.upgrades.get(f"{route}/{save.id}"):
                        saves.append(Underway(case.save_key, Chain((stop.name,)), upgraded))
                    elif route in stop.metadata.routes:
                        changes[case.save_key] = {"missed_release": stop.name}
    for stop in stops.values():
        saves = _through(launcher, stop, saves)
    with launcher.scheduler.phase("migrating"):
        distinct = {each.key: each.save for each in saves}
        arrivals = {
            key: launcher.on_new(results, key[0], partial(Plans.load_and_resume, save=save))
            for key, save in distinct.items()
        }
    chains: dict[SaveKey, list[Chain]] = {}
    for each in saves:
        chains.setdefault(each.save_key, []).append(replace(each.chain, arrival=arrivals[each.key].result))
    for save_key, found in chains.items():
        changes.setdefault(save_key, {})["chains"] = tuple(found)
    return with_cases(results, changes)


def _through(launcher: Launcher, stop: Release, saves: list[Underway]) -> list[Underway]:
    with launcher.scheduler.phase("upgrading through releases"):
        distinct = {each.key: each.save for each in saves if stop.name in each.chain.via}
        build = launcher.old[stop.name].own
        hops = {
            key: launcher.on(build, stop.metadata, key[0], partial(Plans.load_and_save, save=save))
            for key, save in distinct.items()
        }

    def moved_on(each: Underway) -> Underway:
        save, failure = hops[each.key].result
        return Underway(
            each.save_key,
            replace(each.chain, refusals=each.chain.refusals | ({stop.name: failure} if failure else {})),
            save,
        )

    return [moved_on(each) if stop.name in each.chain.via else each for each in saves]


Origin = Literal["new", "migrated", "open tab"]


def with_rollbacks(launcher: Launcher, results: RunResults, wanted: Callable[[SaveKey], bool]) -> RunResults:
    """Each old build opens the new build's saves, and the new build then opens what is left."""

    def open_in_old(
        save_key: SaveKey, origin: Origin, newer: Save, own: Save | None, plans: Plans
    ) -> Pending[Rollback]:
        visit, left = plans.save_over(own, newer) if own else plans.roll_back(newer)
        return launcher.on_new(results, save_key.route, partial(_come_back, save_key, origin, visit, newer, left))

    with launcher.scheduler.phase("rolling back"):
        pending = {
            release.name: [
                launcher.on(
                    launcher.old[release.name].own, release.metadata, each[0].route, partial(open_in_old, *each)
                )
                for each in _newer_saves(results, release, launcher.old[release.name].own.runtime == "browser", wanted)
            ]
            for release in results.runnable_releases
        }
    return with_releases(
        results, {name: {"rollbacks": tuple(each.result.result for each in found)} for name, found in pending.items()}
    )


def _newer_saves(
    results: RunResults, release: Release, in_a_page: bool, wanted: Callable[[SaveKey], bool]
) -> list[tuple[SaveKey, Origin, Save, Save | None]]:
    routes = {case.save_key.route for case in release.cases if case.control} & set(release.metadata.routes)
    found: list[tuple[SaveKey, Origin, Save, Save | None]] = []
    for fresh_run in results.fresh_runs:
        save_key = replace(fresh_run.save_key, revision=release.name)
        if fresh_run.play.save and save_key.route in routes and wanted(save_key):
            found.append((save_key, "new", fresh_run.play.save, None))
    for case in release.cases:
        if case.migrated and (newer := case.migrated.resave) and case.save_key.route in routes:
            found.append((case.save_key, "migrated", newer, None))
            if in_a_page and case.save_key.route == MAIN_ROUTE and not case.borrowed:
                found.append((case.save_key, "open tab", newer, case.play.save))
    return found


def _come_back(save_key: SaveKey, origin: Origin, old: LoadResult, newer: Save, left: Save, plans: Plans) -> Rollback:
    return Rollback(save_key, origin, plans.load_and_resume(newer), old, plans.load_and_resume(left))

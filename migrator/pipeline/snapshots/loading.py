"""Brings frozen saves into a run. Where a release still runs, its snapshot adds only the saves that differ."""

from functools import partial

from msgspec.structs import replace

from migrator.analysis.values import is_empty
from migrator.execution.plans import Plans
from migrator.model import wire
from migrator.model.observation import Encoded
from migrator.model.results import LOAD, BuildMetadata, Release, RunResults, SaveCase, ScenarioResult
from migrator.model.snapshot import Unreadable
from migrator.pipeline.launcher import Launcher, with_cases
from migrator.pipeline.scenarios import SaveFilter
from migrator.pipeline.snapshots.unpacking import Malformed, Unpacked

FROZEN_SUFFIX = " (snapshot)"
"""Tells a frozen save from the different one that its scenario makes today."""


def with_snapshots(launcher: Launcher, results: RunResults, wanted: SaveFilter) -> RunResults:
    releases, unreadable = [], list(results.unreadable)
    for release in results.releases:
        runs = not (release.skip or release.metadata.failure)
        for snapshot in sorted(launcher.old[release.name].snapshots, key=lambda each: bool(each.manifest.player)):
            try:
                frozen = Unpacked(snapshot, release.name, launcher.scheduler.results.store)
            except Malformed as error:
                unreadable.append(Unreadable(snapshot.folder, release.name, str(error)))
            else:
                release = _joined(
                    release if runs or release.frozen else _stand_in(release, frozen), frozen, results, wanted
                )
        releases.append(release)
    return _with_renewed_controls(launcher, replace(results, releases=tuple(releases), unreadable=tuple(unreadable)))


def _stand_in(release: Release, frozen: Unpacked) -> Release:
    """Players' saves do not speak for a release that could have been played, so that stays unproven."""
    failure, manifest = release.metadata.failure, frozen.snapshot.manifest
    metadata = replace(frozen.metadata, failure=failure if manifest.player and frozen.metadata.scenarios else None)
    why = release.skip or (failure and failure.message) or "It does not start"
    return replace(release, metadata=metadata, borrowed=manifest.borrowed, other_adapter=True, frozen=why)


def _joined(release: Release, frozen: Unpacked, results: RunResults, wanted: SaveFilter) -> Release:
    cases = {case.save_key: case for case in release.cases}
    fresh_runs = {
        (fresh_run.save_key.scenario, fresh_run.save_key.route): fresh_run.save_key for fresh_run in results.fresh_runs
    }
    stands_alone = False
    for case in frozen.cases:
        own, save_key = cases.get(case.save_key), case.save_key
        if own and own.control and not own.control.main.failure:
            assert case.play.save and own.play.save
            if case.play.save.id == own.play.save.id:
                cases[save_key] = replace(own, frozen_decoded=case.frozen_decoded)
                continue
            case = _beside(case, own)
        elif not (own or case.scripted or release.frozen):
            case = replace(case, adapter="own")
        else:
            # The release cannot make this save any more.
            stands_alone = True
            is_played = not case.borrowed or save_key.scenario in results.new.scenarios
            fresh_run = fresh_runs.get((save_key.scenario, save_key.route))
            case = replace(
                case, fresh_key=fresh_run, scripted=case.scripted and is_played, borrowed=case.borrowed and is_played
            )
        if wanted(case.save_key):
            cases[case.save_key] = case
    return replace(
        release,
        metadata=_with_frozen_metadata(release, frozen.metadata) if stands_alone else release.metadata,
        cases=tuple(cases.values()),
        upgrades=release.upgrades | frozen.upgrades,
    )


def _with_frozen_metadata(release: Release, frozen: BuildMetadata) -> BuildMetadata:
    metadata = release.metadata
    metadata = replace(metadata, initial_states=frozen.initial_states | metadata.initial_states)
    if not release.frozen:
        return metadata
    # Each snapshot has the tables of its own saves alone.
    tables, loaded = _united(frozen.tables, metadata.tables), _united(frozen.loaded_tables, metadata.loaded_tables)
    return replace(metadata, tables=tables, loaded_tables=loaded)


def _united(one: Encoded | None, other: Encoded | None) -> Encoded | None:
    return Encoded.of(wire.encode(one.decode() | other.decode())) if one and other else one or other


def _beside(case: SaveCase, own: SaveCase) -> SaveCase:
    """The fresh run shows what this play is worth only if the scenario still plays the same."""
    is_alike, played = _plays_alike(case.play, own.play), case.play.played
    assert played
    return replace(
        case,
        save_key=replace(case.save_key, scenario=case.save_key.scenario + FROZEN_SUFFIX),
        play=ScenarioResult({LOAD: played if is_alike else replace(played, observation=None, game=None)}),
        fresh_key=own.fresh_key if is_alike else None,
        adapter=own.adapter,
        scripted=False,
        borrowed=False,
    )


def _plays_alike(one: ScenarioResult, other: ScenarioResult) -> bool:
    """The saves differ, so that cannot be known of a game that shows nothing else."""
    assert one.played and other.played
    sides = [(state.observation or state.game) for state in (one.played, other.played)]
    values = [wire.decode(side.text) if side else None for side in sides]
    return not is_empty(values[0]) and values[0] == values[1]


def _with_renewed_controls(launcher: Launcher, results: RunResults) -> RunResults:
    """Today's adapter may observe more than the one that froze them."""
    with launcher.scheduler.phase("opening snapshots"):
        runs = {
            case.save_key: launcher.on_old(results, case, partial(Plans.run_save, save=case.play.save))
            for case in results.cases
            if case.snapshot and case.adapter and case.play.save
        }
    changes = {
        save_key: {"frozen_load_failure": failure, "adapter": None}
        if (failure := run.result.main.failure)
        else {"control": run.result, "seeded_controls": ()}
        for save_key, run in runs.items()
    }
    return with_cases(results, changes)

"""Lets the new build's adapter load an old build's saves, where it observes more or resumes otherwise than its own."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from msgspec.structs import replace

from migrator.analysis.paths import OBSERVED_SOURCES
from migrator.analysis.values import is_empty, is_equal
from migrator.execution.plans import Plans, get_continuation
from migrator.model import wire
from migrator.model.observation import Observation
from migrator.model.results import CapturedState, LoadResult, Release, RunResults, SaveCase, SaveRuns
from migrator.model.save_key import SaveKey
from migrator.pipeline.launcher import Launcher, with_cases, with_releases

type Name = tuple[str, str]
"""A section of an observation, and a name in it."""


def with_current_observations(launcher: Launcher, results: RunResults) -> RunResults:
    """A name that only today's adapter observes is observed in old builds too, where it can be. So is its `resume`."""
    new_names = _list_names(run.play.played for run in results.fresh_runs)
    releases = [
        release
        for release in results.runnable_releases
        if release.other_adapter and launcher.old[release.name].lent and results.fresh_runs
        if _list_names(case.play.played for case in release.cases) != new_names or _lacks_resume(release, results)
    ]
    runs = _run_lent(launcher, results, [case for release in releases for case in release.cases])
    changes: dict[SaveKey, dict[str, Any]] = {}
    still_observed = {}
    for release in releases:
        cases = [case for case in release.cases if case.save_key in runs]
        states = [runs[case.save_key].main.loaded for case in cases]
        own_names = _list_names(case.play.played for case in release.cases if case.adapter != "lent")
        shown, held = _list_names(states), _list_names(states, only_held=True)
        still_observed[release.name] = {"still_observed": tuple(sorted(shown))}
        for case in cases if held - own_names or _lacks_resume(release, results) else ():
            # A name under which the adapter finds nothing in this build is not compared.
            changes[case.save_key] = _replace_control(case, runs[case.save_key], held | own_names)
    return with_releases(with_cases(results, changes), still_observed)


def with_current_resume(launcher: Launcher, results: RunResults, save_keys: Collection[SaveKey]) -> RunResults:
    """Take the controls of these saves from today's adapter, so that both builds resume and play on in the same way."""
    releases = {release.name: release for release in results.runnable_releases if release.other_adapter}
    cases = [
        case
        for case in results.cases
        if case.save_key in save_keys and case.adapter == "own"
        if case.save_key.revision in releases and launcher.old[case.save_key.revision].lent
    ]
    runs = _run_lent(launcher, results, cases)
    changes = {}
    for case in (each for each in cases if each.save_key in runs):
        assert case.control
        own, lent = case.control.main.loaded, runs[case.save_key].main
        names = _list_names([own])
        is_alike = names <= _list_names([lent.loaded]) and all(
            is_equal(_get(own, name), _get(lent.loaded, name)) for name in names
        )
        is_whole = case.control.main.states.keys() <= lent.states.keys()
        if is_alike and is_whole and not _has_foreign_ids(lent, releases[case.save_key.revision], results):
            changes[case.save_key] = _replace_control(case, runs[case.save_key], names)
    return with_cases(results, changes)


def _run_lent(launcher: Launcher, results: RunResults, cases: list[SaveCase]) -> dict[SaveKey, SaveRuns]:
    """Return the controls that today's adapter makes without a failure."""
    with launcher.scheduler.phase("playing"):
        pending = {}
        for case in cases:
            if (
                case.adapter
                and case.control
                and not case.control.main.failure
                and case.play.save
                and results.new.has("load", case.save_key.route)
            ):
                continuation = get_continuation(case.play) if case.fresh_key else None
                job = partial(Plans.run_save, save=case.play.save, continuation=continuation)
                pending[case.save_key] = launcher.on_old(results, replace(case, adapter="lent"), job)
    return {
        key: each.result
        for key, each in pending.items()
        if not any(load.failure for _, load in each.result.list_launches())
    }


def _replace_control(case: SaveCase, lent: SaveRuns, names: Collection[Name]) -> dict[str, Any]:
    """Return the fields of `case` with `lent` as its control. Its own adapter's values stand where it has them."""
    assert case.control
    own = case.control

    def merge_load(load: LoadResult, own_load: LoadResult | None) -> LoadResult:
        own_states = own_load.states if own_load else {}
        states = {
            name: _merge_state(state, own_states.get(name), names, name == "load")
            for name, state in load.states.items()
        }
        return replace(load, states=states)

    absences = {name: merge_load(load, own.absences.get(name)) for name, load in lent.absences.items()}
    control = replace(own, main=merge_load(lent.main, own.main), absences=absences, reload=None, second_load=None)
    # The played game was not observed in this way. It is taken to have loaded as it was.
    played, loaded = case.play.played, control.main.loaded
    assert played and loaded
    observation = _merge_state(loaded, played, names, True).observation
    return {
        "play": replace(case.play, states={"load": replace(played, observation=observation)}),
        "control": control,
        "adapter": "lent",
    }


def _merge_state(
    state: CapturedState, own: CapturedState | None, names: Collection[Name], prefers_own: bool
) -> CapturedState:
    """Return `state` with only the `names`.

    Those that it lacks come from `own`, and if `prefers_own` all that `own` has.
    """
    if state.observation is None:
        return replace(state, observation=own.observation if own else None)
    sources = [each.observation.decode() for each in (own, state) if each and each.observation]
    merged: dict[str, dict[str, Any]] = {}
    for source in reversed(sources) if prefers_own else sources:
        for section, values in source.items():
            merged.setdefault(section, {}).update(
                {name: value for name, value in values.items() if (section, name) in names}
            )
    return replace(state, observation=Observation.of(wire.encode(merged)))


def _has_foreign_ids(load: LoadResult, release: Release, results: RunResults) -> bool:
    """Return True if today's adapter has given the old game an ID that only the new catalog lists."""
    old, new = release.metadata.catalog, results.new.catalog
    observations = [state.observation for state in load.states.values() if state.observation]
    return bool(old and new) and any(
        name not in listing and name in new.sets.get(set_name, ())
        for observation in observations
        if old and new
        for set_name, listing in old.sets.items()
        for name in observation.view.ids.get(set_name, ())
    )


def _lacks_resume(release: Release, results: RunResults) -> bool:
    return "resume" in results.new.functions and "resume" not in release.metadata.functions


def _list_names(states: Iterable[CapturedState | None], only_held: bool = False) -> set[Name]:
    views = [state.observation.view for state in states if state and state.observation]
    return {
        (section, name)
        for view in views
        for section in OBSERVED_SOURCES
        for name, value in getattr(view, section).items()
        if not (only_held and is_empty(value))
    }


def _get(state: CapturedState | None, name: Name) -> Any:
    assert state and state.observation
    return getattr(state.observation.view, name[0])[name[1]]

"""Selects the states and steps of a save's runs that are compared with each other."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrator.analysis.context import Checkpoints
from migrator.analysis.diff import Transition
from migrator.model.results import (
    CHECKPOINTS,
    LOAD,
    RESUME,
    SECOND_RESUME,
    SaveRuns,
    ScenarioResult,
)
from migrator.model.save import Save

type Read = Callable[..., Checkpoints]
"""One of the `read_` methods of `ReleaseContext`."""

OWN_SAVE, RELOAD, SECOND_LOAD, OTHER_SAVE = "own save", "reload", "second load", "other save"


class RoundTrip(NamedTuple):
    kind: str
    step: str
    """`LOAD` if whole states are compared."""
    expected: Transition
    actual: Transition


def get_transition(read: Read, runs: SaveRuns, route: str, save: Save | None, step: str) -> Transition | None:
    """Return the checkpoint `step` of `runs`, or for the name of an absence, what it adds to an immediate resume."""
    main = read(runs.main, route, save)
    if step in CHECKPOINTS:
        return main.get(step)
    immediate = get_resumed(main)
    if immediate is None or (step not in runs.absences and runs.main.read_clock):
        return None
    if step not in runs.absences:
        return Transition(immediate.after, immediate.after, immediate.clock)
    later = None if runs.absences[step].failure else get_resumed(read(runs.absences[step], route, save))
    return later and Transition(immediate.after, later.after, later.clock)


def get_resumed(checkpoints: Checkpoints) -> Transition | None:
    """Return the state after the first resume, or after the load if there is no resume."""
    transition = checkpoints.get(RESUME) or checkpoints.get(LOAD)
    return transition and transition._replace(before=None)


def list_round_trips(
    read: Read, runs: SaveRuns, route: str, save: Save | None, unsaved: Checkpoints | None = None
) -> Iterator[RoundTrip]:
    """Yield each pair of a state or step without a further load, and the same with one.

    `unsaved` are the checkpoints of the game that wrote `save`, if the same build wrote it.
    """
    main = read(runs.main, route, save)
    for step, transition in (unsaved or {}).items():
        if step in main:
            yield RoundTrip(OWN_SAVE, step, transition, main[step])
    resumed = get_resumed(main)
    if runs.reload and resumed:
        reload = read(runs.reload, route, save, runs.resave)
        if LOAD in reload:
            yield RoundTrip(RELOAD, LOAD, resumed, reload[LOAD])
        if RESUME in reload and SECOND_RESUME in main:
            yield RoundTrip(RELOAD, SECOND_RESUME, main[SECOND_RESUME], reload[RESUME])
    for kind, result in ((SECOND_LOAD, runs.second_load), (OTHER_SAVE, runs.after_other_save)):
        if result and result.loaded and LOAD in main:
            yield RoundTrip(kind, LOAD, main[LOAD], read(result, route, save)[LOAD])


def has_unsaved_states(play: ScenarioResult) -> bool:
    """Return False for a save that no scenario played in this run, and that has only its files."""
    return bool(play.played and (play.script or play.played.observation or play.played.game))

"""Turns the outcome of a launch into captured states."""

from collections.abc import Sequence
from dataclasses import dataclass

from migrator.decoding.cached import data_of
from migrator.execution import steps
from migrator.execution.results import Outcome
from migrator.execution.scheduler import BuildRunner
from migrator.model.results import CONTINUED_PLAY, BuildMetadata, CapturedState, LoadResult
from migrator.model.save import Save

AFTER_LOAD = "files after load"
"""The label of the capture between the load and the first call to `save`."""


def is_wholly_decoded(save: Save) -> bool:
    data = data_of(save)
    return bool(data.parts) and not data.undecoded


def is_continued(outcome: Outcome) -> bool:
    """Return True if the scenario went on with the game that it was given, and did not make one of its own."""
    answer = outcome.values[steps.PLAY_ON].decode() if steps.PLAY_ON in outcome.values else None
    return isinstance(answer, dict) and bool(answer.get("read") or answer.get("same"))


@dataclass(frozen=True)
class OutcomeReader:
    runner: BuildRunner
    metadata: BuildMetadata
    route: str

    def read_state(self, outcome: Outcome, label: str) -> CapturedState:
        save, decoded = outcome.saves.get(label), None
        # Only the adapter's `encode` can sign an edited save, so with it `decode` is always used.
        if (
            save
            and self.metadata.has("decode", self.route)
            and (self.metadata.has("encode", self.route) or not is_wholly_decoded(save))
        ):
            decoded = self.runner.launch([steps.decode(self.route)], save).values.get("decoded")
        observation = outcome.observations.get(label) if "observe" in self.metadata.functions else None
        return CapturedState(observation, outcome.values.get(label), save, decoded, self.runner.build.is_new)

    def read_states(self, outcome: Outcome, checkpoints: Sequence[str]) -> dict[str, CapturedState]:
        """Return the states at those of the `checkpoints` that the launch completed."""
        captures = outcome.saves if self.route in self.metadata.routes else outcome.observations
        reached = [
            each for each in checkpoints if each in captures and (each != CONTINUED_PLAY or is_continued(outcome))
        ]
        return {checkpoint: self.read_state(outcome, checkpoint) for checkpoint in reached}

    def read_load(self, outcome: Outcome, save: Save, checkpoints: Sequence[str]) -> LoadResult:
        """Return the result of a launch that loaded `save`."""
        states = self.read_states(outcome, checkpoints)
        is_late_failure = CONTINUED_PLAY in checkpoints and len(states) == len(checkpoints) - 1
        # Once the adapter has been told to save, it is no fault of the game's to write over the old files.
        files = outcome.saves.get(AFTER_LOAD) or outcome.saves.get("left")
        is_changed = files is not None and files.id != save.id and files.files != save.files
        return LoadResult(
            states,
            failure=None if is_late_failure else outcome.failure,
            continued_play_failure=outcome.failure if is_late_failure else None,
            errors=outcome.errors,
            files_after_load=files if is_changed else None,
            overwrites_save=bool(files and is_changed and not save.survives_in(files)),
            read_clock=outcome.read_clock or outcome.read_date,
        )

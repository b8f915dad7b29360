"""Makes launches anew, past the cache, and times each call into the adapter."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from migrator.execution.results import Outcome
from migrator.execution.scheduler import BuildRunner
from migrator.execution.slot import unavailable
from migrator.execution.steps import Step
from migrator.model.errors import Unavailable
from migrator.model.results import DEFAULT_SEED, Seed
from migrator.model.save import NO_SAVE, Save

START = "start"


@dataclass(frozen=True)
class Timing:
    revision: str
    function: str
    """Or `START`, for starting the game and importing the adapter."""
    seconds: float


@dataclass(frozen=True)
class TimedRunner(BuildRunner):
    timings: list[Timing]

    def launch(
        self,
        steps: Sequence[Step],
        save: Save = NO_SAVE,
        away: float = 0,
        moment: str = "load",
        dice: Seed = DEFAULT_SEED,
        trace_exceptions: bool = False,
    ) -> Outcome:
        self.scheduler.progress.starts += 1
        began = time.perf_counter()
        try:
            with self.slot.start(self.build, save, away, moment, dice, trace_exceptions) as launch:
                self._note(START, began)
                for step in steps:
                    began = time.perf_counter()
                    if launch.take([step]).failure:
                        break
                    if step.call and step.call.name in launch.outcome.functions:
                        self._note(step.call.name, began)
        except Unavailable as error:
            return unavailable(error)
        return launch.outcome

    def _note(self, function: str, began: float) -> None:
        self.timings.append(Timing(self.build.name, function, time.perf_counter() - began))

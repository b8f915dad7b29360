"""How long a command that could run for hours may take."""

import time
from collections.abc import Callable

from migrator.model.errors import UsageError

DEFAULT_SECONDS = 240.0


class OutOfTime(Exception):
    pass


class Budget:
    """It runs from the moment that it is made."""

    def __init__(self, seconds: float = DEFAULT_SECONDS, clock: Callable[[], float] = time.monotonic) -> None:
        if not seconds >= 0:
            raise UsageError(f"The budget must be a number of seconds, 0 or more, and not {seconds}.")
        self.seconds, self.clock, self._end = seconds, clock, clock() + seconds
        self.whole = self
        """The budget of which this is a share."""

    @property
    def left(self) -> float:
        return max(min(self._end, self.whole._end) - self.clock(), 0)

    def check(self) -> None:
        if not self.left:
            raise OutOfTime

    def share(self, fraction: float) -> Budget:
        """For a phase that must leave time to those after it."""
        part = Budget(self.left * fraction, self.clock)
        part.whole = self.whole
        return part

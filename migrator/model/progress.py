"""How a run tells what it is doing. Nothing here is part of a report, which is the same on every run."""

from collections.abc import Iterable

from migrator.model.activities import Activities
from migrator.model.report import Finding


class Progress:
    """Silent, but keeps the time of each phase. The methods are for a display to override."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.starts = 0
        """How many times a game was started."""
        self.remembered = 0
        """How many starts the cache answered."""
        self.announced: set[str] = set()
        """The cause of each finding that `found` was given."""
        self.foreseen = 0
        """How many jobs the phase is likely to get beyond the total that `advance` is given."""
        self.activities = Activities()

    def begin(self, phase: str) -> None:
        pass

    def advance(self, done: int, total: int) -> None:
        pass

    def announce(self, findings: Iterable[Finding]) -> None:
        """Gives `found` one for each cause."""
        for finding in findings:
            if finding.cause not in self.announced:
                self.announced.add(finding.cause)
                self.found(finding)

    def found(self, finding: Finding) -> None:
        """There is an error or a review finding to show before the report, which has the last word."""

    def estimate(self, what: str, done: int, total: int, needed: float, left: float) -> None:
        """The rest of its work would take `needed` seconds, and `left` are left of its budget."""

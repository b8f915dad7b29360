"""A job may submit others, as a build's first does with its scenarios. This guesses how many are still to come."""

from collections.abc import Mapping


class Forecast:
    def __init__(self, given: Mapping[str, int]) -> None:
        """`given` is the number of each build's jobs as the phase begins."""
        self._builds, self._given = len(given), sum(given.values())
        self._waiting = set(given)

    def after_job(self, build: str, total: int) -> int:
        """Builds that have yet to end a job are taken to submit as many as the others have."""
        self._waiting.discard(build)
        return (total - self._given) * len(self._waiting) // max(self._builds - len(self._waiting), 1)

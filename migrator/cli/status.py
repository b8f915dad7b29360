"""Words the state of a phase: how far it is, about how long it will take, and what is being done."""

import collections

from migrator.model.activities import Activity

PACE_SECONDS = 30
"""The pace is that of so many last seconds, as the jobs before may have come from the cache."""
LEAST_SECONDS = 1
"""Anything shorter says nothing of the pace, and is not worth telling."""
MOST_ACTIVITIES = 3


class Status:
    def __init__(self, phase: str = "") -> None:
        self.phase = phase
        self.done = self.total = 0
        self._samples: collections.deque[tuple[float, int]] = collections.deque()
        self._needed: float | None = None

    def advance(self, done: int, total: int, now: float) -> None:
        """Time counts from the end of the first job, which may have waited for an installation."""
        self.done, self.total = done, total
        samples = self._samples
        samples.append((now, done))
        while len(samples) > 2 and now - samples[1][0] > PACE_SECONDS:
            samples.popleft()
        since, before = samples[0]
        if now - since >= LEAST_SECONDS and done > before:
            self._needed = (now - since) / (done - before) * (total - done)

    def left(self) -> str:
        return f"about {_roughly(self._needed)} left" if self._needed else ""

    def line(self, activities: list[Activity], now: float) -> str:
        count = ", ".join(filter(None, [f"{self.done} of {self.total}" if self.total else "", self.left()]))
        rest = "; ".join(filter(None, [count, doings(activities, now)]))
        return ": ".join(filter(None, [self.phase, rest]))


def doings(activities: list[Activity], now: float) -> str:
    lasted = {text: now - since for since, text in reversed(activities)}
    texts = list(dict.fromkeys(text for _, text in activities))[:MOST_ACTIVITIES]
    return ", ".join(f"{text} ({lasted[text]:.0f} s so far)" if lasted[text] >= 5 else text for text in texts)


def _roughly(seconds: float) -> str:
    if seconds >= 90:
        return f"{seconds / 60:.0f} min"
    return f"{max(1, round(seconds)) if seconds < 10 else round(seconds / 5) * 5} s"

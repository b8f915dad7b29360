"""Progress on stderr: a bar on a terminal, plain lines elsewhere."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import click

from migrator.cli.status import LEAST_SECONDS, MOST_ACTIVITIES, Status, doings
from migrator.model.progress import Progress
from migrator.model.report import Finding
from migrator.reports.digest import inert

if TYPE_CHECKING:
    import rich.live

TICK_SECONDS = 0.25
COLOURS = {
    "passed": "green",
    "accepted": "green",
    "failed": "red",
    "error": "red",
    "review": "magenta",
    "unproven": "yellow",
    "warning": "yellow",
    "note": "cyan",
}


def paint(text: str, meaning: str) -> str:
    return click.style(text, fg=COLOURS.get(meaning), bold=meaning in ("failed", "error", "review"))


class Display(Progress):
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self._clock, self._status = clock, Status()
        self._estimated_at: dict[str, float] = {}

    def begin(self, phase: str) -> None:
        self._status = Status(phase)

    def advance(self, done: int, total: int) -> None:
        self._status.advance(done, total + self.foreseen, self._clock())

    def tick(self) -> None:
        """Shows the state of the run. It is called from a thread of its own, as a run may wait long for one job."""

    def say(self, line: str) -> None:
        click.echo(line, err=True)

    def found(self, finding: Finding) -> None:
        label = f"{finding.rule} (to review)" if finding.severity == "review" else finding.rule
        self.say(inert(f"found {label}: {' '.join(finding.message.splitlines())}"))

    def estimate(self, what: str, done: int, total: int, needed: float, left: float) -> None:
        last = self._estimated_at.get(what)
        if done < total and (last is None or time.monotonic() - last > 10):
            self._estimated_at[what] = time.monotonic()
            limit = f", but the budget has {left:.0f} s" if needed > left else ""
            self.say(f"{done} of {total} {what}; the rest needs about {needed:.0f} s{limit}")


class Lines(Display):
    """Names each phase, and whatever takes a while, once. The longer a run is, the rarer its lines."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        self._began = self._said_at = clock()
        self._told: set[str] = set()

    def begin(self, phase: str) -> None:
        super().begin(phase)
        if phase not in self._told:
            self._told.add(phase)
            self.say(f"{phase}...")

    def tick(self) -> None:
        now, activities = self._clock(), self.activities.now()
        is_news = any(now - since >= LEAST_SECONDS and text not in self._told for since, text in activities)
        pause = (now - self._began) / 6
        pause = min(pause, 30) if is_news else min(max(pause, 10), 60)
        if activities and now - self._said_at >= pause:
            self._said_at = now
            self._told.update(text for _, text in activities[:MOST_ACTIVITIES])
            self.say(inert(self._status.line(activities, now)))


class Bar(Display):
    """Appears with the first tick that has something to show, so a quick run never pays for rich."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        super().__init__()
        self._stack = stack
        self._live: rich.live.Live | None = None

    def tick(self) -> None:
        status, activities = self._status, self.activities.now()
        if not (self._live or activities):
            return
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        if self._live is None:
            live = Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
            self._live = self._stack.enter_context(live)
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(status.total or None, status.done, width=24)
        row.add_row(Text(inert(status.phase)), bar, f"{status.done}/{status.total}" * bool(status.total), status.left())
        below = Text(inert(doings(activities, self._clock())), "dim", no_wrap=True, overflow="ellipsis")
        self._live.update(Group(row, below), refresh=True)

    def say(self, line: str) -> None:
        if self._live:
            self._live.console.out(line, highlight=False)
        else:
            super().say(line)


@contextlib.contextmanager
def showing_progress() -> Iterator[Progress]:
    ended = threading.Event()

    def keep_ticking() -> None:
        while not ended.wait(TICK_SECONDS):
            display.tick()

    with contextlib.ExitStack() as stack:
        display = Bar(stack) if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else Lines()
        (ticker := threading.Thread(target=keep_ticking, daemon=True)).start()
        try:
            yield display
        finally:
            ended.set()
            ticker.join()


def time_spent(progress: Progress) -> str:
    phases = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in progress.seconds.items() if seconds >= 0.05)
    work = (
        f"{progress.starts} game starts, {progress.remembered} more from the cache"
        if progress.starts
        else "all from the cache"
    )
    return f"Time: {sum(progress.seconds.values()):.1f} s{phases and f' ({phases})'}; {work}."

"""Runs jobs on every core, and answers from the cache wherever the same launch was made before."""

import collections
import contextlib
import importlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from types import TracebackType
from typing import Self

from migrator.cache import Store, code_version
from migrator.execution.forecast import Forecast
from migrator.execution.results import Launched, Outcome, ResultCache
from migrator.execution.slot import Launch, Slot, unavailable
from migrator.execution.steps import Step
from migrator.model import limits
from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable
from migrator.model.progress import Progress
from migrator.model.results import DEFAULT_SEED, Seed
from migrator.model.save import NO_SAVE, Save
from migrator.model.settings import RuntimeName
from migrator.runtimes.command.engines import engine_of
from migrator.runtimes.processes import Stopped, Supervisor
from migrator.runtimes.protocol import Context, Runtime

Job = Callable[["BuildRunner"], object]


class Pending[Result]:
    result: Result
    """What the job returned. It is there once the phase has ended."""


class Scheduler:
    """Jobs are given with `submit`, from a job too, and run when the `phase` block ends."""

    def __init__(self, store: Store, context: Context, jobs: int | None, progress: Progress) -> None:
        self.context, self.progress = context, progress
        progress.activities = context.activities
        self.results = ResultCache(store, context.stamps)
        self.hangs: collections.Counter[str] = collections.Counter()
        self.broken: dict[str, Unavailable] = {}
        self._slots = [Slot(context, self.results, self.runtime) for _ in range(jobs or _cores())]
        self._runtimes: dict[RuntimeName, Runtime] = {}
        self._keys: dict[str, str] = {}
        self._changed = threading.Condition()
        self._queues: dict[str, collections.deque[tuple[Build, Job]]] = {}
        self._working: dict[Slot, str] = {}
        self._done = self._total = 0
        self._forecast = Forecast({})
        self._title: str | None = None
        self._error: BaseException | None = None

    @property
    def supervisor(self) -> Supervisor:
        return self.context.supervisor

    def runtime(self, build: Build) -> Runtime:
        with self._changed:
            if build.runtime not in self._runtimes:
                package = importlib.import_module(f"migrator.runtimes.{build.runtime}")
                self._runtimes[build.runtime] = package.create(self.context)
            return self._runtimes[build.runtime]

    def plan_environments(self, builds: Sequence[Build]) -> None:
        for name in {build.runtime for build in builds}:
            alike = [build for build in builds if build.runtime == name]
            self.runtime(alike[0]).plan_environments(alike)

    def key(self, build: Build) -> str:
        """Names all that decides what the build does, but the new build's files. May raise `Unavailable`.

        Of those, each result names the ones that it read, so that it outlasts an edit to any other.
        """
        if build.id not in self._keys:
            runtime, context = self.runtime(build), self.context
            name = build.id_without_tree if build.is_new else build.id
            machine = runtime.environment_key(build), os.environ.get("LD_LIBRARY_PATH")
            self._keys[build.id] = key_of(code_version(), name, machine, context.timeout, context.fork)
        return self._keys[build.id]

    def submit[Result](self, build: Build, job: Callable[[BuildRunner], Result]) -> Pending[Result]:
        pending = Pending[Result]()
        with self._changed:
            work = build, lambda runner: setattr(pending, "result", job(runner))
            self._queues.setdefault(build.id, collections.deque()).append(work)
            self._total += 1
            self._changed.notify()
        return pending

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        name, began = self._title or name, time.perf_counter()
        yield
        if self._queues:
            self.progress.begin(name)
            self._drain()
        self.progress.seconds[name] = self.progress.seconds.get(name, 0) + time.perf_counter() - began

    @contextlib.contextmanager
    def renamed(self, title: str) -> Iterator[None]:
        """Counts every phase inside the block under one name."""
        outer, self._title = self._title, self._title or title
        try:
            yield
        finally:
            self._title = outer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        for slot in self._slots:
            with contextlib.suppress(Stopped):
                slot.close()
        for runtime in self._runtimes.values():
            runtime.close()

    def _drain(self) -> None:
        self._forecast = Forecast({name: len(queue) for name, queue in self._queues.items()})
        threads = [threading.Thread(target=self._work, args=[slot], daemon=True) for slot in self._slots]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                # With no limit, Ctrl-C would not reach this thread on Windows.
                while thread.is_alive():
                    thread.join(0.2)
        except BaseException as error:
            self._abort(error)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(0.3)
        self._done = self._total = 0
        if self._error:
            raise self._error

    def _work(self, slot: Slot) -> None:
        try:
            while work := self._next(slot):
                build, job = work
                job(BuildRunner(self, slot, build))
        except BaseException as error:
            self._abort(error)

    def _abort(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._changed.notify_all()
        self.supervisor.interrupt()

    def _next(self, slot: Slot) -> tuple[Build, Job] | None:
        """Changing builds costs a checkout and an import, so a slot stays with its own, and helps out last."""
        with self._changed:
            last = self._working.pop(slot, None)
            if last:
                self._done += 1
                self.progress.foreseen = self._forecast.after_job(last, self._total)
                self.progress.advance(self._done, self._total)
            while not self._error and not self._queues and self._working:
                self._changed.wait()
            if self._error or not self._queues:
                self._changed.notify_all()
                return None
            name = next((name for name in (last, slot.holding) if name in self._queues), None)
            if name is None:
                # The new build first, then the old ones from the newest, whose dependencies are likeliest to be ready.
                taken = set(self._working.values())
                free = [name for name in reversed(self._queues) if name not in taken]
                name = max(free, key=lambda name: self._queues[name][0][0].is_new, default=None)
            name = name or max(self._queues, key=lambda name: len(self._queues[name]))
            work = self._queues[name].popleft()
            if not self._queues[name]:
                del self._queues[name]
            self._working[slot] = name
            return work


@dataclass(frozen=True)
class BuildRunner:
    """One build, at the slot of the thread that runs a job."""

    scheduler: Scheduler
    slot: Slot
    build: Build

    @property
    def can_inspect(self) -> bool:
        """A worker that the game brings itself need not know the calls that read a game."""
        return self.build.runtime != "command" or engine_of(self.build.settings.command).reads_game

    def share(self, save: Save) -> Save:
        """So that a step can name it."""
        shared: Save = self.scheduler.results.share(save)
        return shared

    def launch(
        self,
        steps: Sequence[Step],
        save: Save = NO_SAVE,
        away: float = 0,
        moment: str = "load",
        dice: Seed = DEFAULT_SEED,
        trace_exceptions: bool = False,
    ) -> Outcome:
        """Starts the game and takes it through these steps, `away` seconds after the save was made.

        With `trace_exceptions`, the launch is slower and fills `Outcome.caught_exceptions`.
        """
        name = key_of(save.id, float(away), moment, dice, steps, trace_exceptions)
        start = partial(self.slot.start, self.build, save, away, moment, dice, trace_exceptions)
        outcome = self._outcome(name, steps, start)
        if self.build.is_new:
            launched = Launched(steps, save, away, moment, dice, self.build.repeat, outcome, trace_exceptions)
            self.scheduler.results.launched.setdefault(f"{name} {self.build.id}", launched)
        return outcome

    def _outcome(
        self, name: str, steps: Sequence[Step], start: Callable[[], AbstractContextManager[Launch]]
    ) -> Outcome:
        scheduler, build = self.scheduler, self.build
        try:
            if build.id in scheduler.broken:
                raise scheduler.broken[build.id]
            key = scheduler.key(build) + name
            if outcome := scheduler.results.recall(key, build):
                scheduler.progress.remembered += 1
                return outcome
            if scheduler.hangs[build.id] >= limits.HANGS_PER_BUILD:
                return unavailable(Unavailable(f"Not tried, as {build.name} hung {limits.HANGS_PER_BUILD} times."))
            scheduler.progress.starts += 1
            with start() as launch:
                outcome = launch.take(steps)
        except Unavailable as error:
            scheduler.broken[build.id], scheduler.results.complete = error, False
            return unavailable(error)
        if outcome.failure and outcome.failure.kind == "hang":
            scheduler.hangs[build.id] += 1
        scheduler.results.keep(key, build, outcome, self.slot.inputs)
        return outcome


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

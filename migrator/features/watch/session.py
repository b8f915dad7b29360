"""Verifies again and again, and keeps the workspaces with their processes, and the browser, from run to run.

All else is made anew for each run. Wherever a kept process may differ from a new one, all are ended.
"""

import contextlib
import gc
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrator.analysis.report import build_empty_report
from migrator.cache import Store
from migrator.config import read_config
from migrator.execution.scheduler import BuildRunner, Pending, Scheduler
from migrator.features.watch.imports import Imports
from migrator.git import History, find_game_folder
from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import MigratorError, Unavailable
from migrator.model.progress import Progress
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.project import Machine, Project, open_project
from migrator.pipeline.verify import verify_project
from migrator.runtimes.inputs import Stamps
from migrator.runtimes.javascript.programs import real_node

MOST_RUNS = 50
"""Hosts remember a little of each build, and each edit makes a build. The cache is pruned only once they are ended."""


class Outdated(Exception):
    """Kept processes may have been started with other programs, packages or libraries than a build needs now."""


@dataclass
class Basis:
    """What the kept processes were started with, beside the files that they have read."""

    keys: dict[str, str] = field(default_factory=dict)
    imports: Imports = field(default_factory=Imports)

    def check(self, name: str, key: str) -> None:
        if self.keys.setdefault(name, key) != key:
            raise Outdated


class LaterScheduler(Scheduler):
    """For one run, in the slots and with the runtimes of a scheduler that outlives it."""

    def __init__(self, owner: Scheduler, store: Store, progress: Progress, basis: Basis) -> None:
        super().__init__(store, owner.context, 1, progress)
        self._slots, self._runtimes, self._basis = owner._slots, owner._runtimes, basis
        self._checked: set[str] = set()
        self._has_ports = False
        self.context.stamps.begin_run()
        self.context.with_local_packages.clear()
        for runtime in self._runtimes.values():
            runtime.renew()
        for slot in self._slots:
            slot.renew(self.results)

    def submit[Result](self, build: Build, job: Callable[[BuildRunner], Result]) -> Pending[Result]:
        def checked_job(runner: BuildRunner) -> Result:
            if build.id not in self._checked and build.id not in self.broken:
                self._check(build)
                self._checked.add(build.id)
            return job(runner)

        return super().submit(build, checked_job)

    def _check(self, build: Build) -> None:
        if build.settings.ports:
            self._has_ports = True
        with contextlib.suppress(Unavailable):
            runtime = self.runtime(build)
            self._basis.check(key_of(build.runtime, build.settings), runtime.fingerprint(build.settings))
            self._basis.check(build.id, self.key(build))

    def stamp_reads(self) -> bool:
        """Has the context's stamps hold all that the kept processes have read. False if some of it is not known."""
        are_known = [slot.stamp_reads() for slot in self._slots]
        return all(are_known) and not self._has_ports


class Session:
    def __init__(self, path: Path, request: Request, machine: Machine) -> None:
        self._path, self._request, self._machine = path, request, machine
        self._stack = contextlib.ExitStack()
        self._kept: Project | None = None
        self._basis = Basis()
        self._runs = 0
        self._is_known = True
        self.stamps = Stamps()
        """Of the files outside the game's folder that the last run, or a kept process, depended on."""

    def verify(self, progress: Progress) -> Report:
        """As `migrator verify`."""
        try:
            while True:
                with contextlib.suppress(Outdated):
                    return self._attempt(progress)
        except Unavailable as error:
            return build_empty_report(str(error), self._request)

    def rest(self) -> None:
        """Does between two runs what the next would have to wait for."""
        if self._runs >= MOST_RUNS or not self._is_known:
            self.close()
        gc.collect()

    def close(self) -> None:
        """A later run starts all anew."""
        self._kept, self._basis, self._runs, self._is_known = None, Basis(), 0, True
        self._stack.close()

    def _attempt(self, progress: Progress) -> Report:
        real_node.cache_clear()
        try:
            return self._run(self._open(), progress)
        except BaseException:
            # The error passes through `open_project`, which names the machine's faults.
            with contextlib.closing(self), self._stack:
                raise

    def _open(self) -> Project:
        earlier, self.stamps = self.stamps, Stamps()
        if kept := self._kept:
            is_same = kept.folder == find_game_folder(self._path) and kept.config == read_config(kept.folder)
            if not (is_same and self._is_known) or earlier.changed():
                self.close()
        if not self._kept:
            self._kept = self._stack.enter_context(open_project(self._path, self._machine, self._request.timeout))
        self.stamps = self._kept.scheduler.context.stamps
        return self._kept

    def _run(self, kept: Project, progress: Progress) -> Report:
        self._runs += 1
        with (
            History(kept.folder, kept.scheduler.supervisor.folder) as history,
            contextlib.closing(Store(kept.store.folder)) as store,
        ):
            with contextlib.suppress(MigratorError):  # The run says what is wrong.
                tree = history.tree(history.new_revision(self._request.new), kept.config.common.get("exclude", ()))
                self._basis.check("imports", self._basis.imports.key(tree))
            scheduler = LaterScheduler(kept.scheduler, store, progress, self._basis)
            report = verify_project(replace(kept, history=history, store=store, scheduler=scheduler), self._request)
        self._is_known = scheduler.stamp_reads()
        return report

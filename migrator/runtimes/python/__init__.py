"""Runs Python games, each in a virtualenv with its own commit's dependencies."""

import contextlib
import sys
import threading
from collections.abc import Sequence

from migrator.model.build import Build
from migrator.model.settings import Settings
from migrator.runtimes.protocol import Context, Host, Runtime
from migrator.runtimes.python.environments import Environment, Environments
from migrator.runtimes.python.lessons import Lessons, Libraries
from migrator.runtimes.workspace import Workspace


class PythonRuntime:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._environments = Environments(context)
        self._libraries, self._lessons = Libraries(), Lessons()
        self._ahead: list[Build] = []

    def fingerprint(self, settings: Settings) -> str:
        return self._environments.fingerprint(settings)

    def plan_environments(self, builds: Sequence[Build]) -> None:
        self._environments.plan_environments(builds)
        self._ahead = [build for build in builds if not build.is_new]

    def environment_key(self, build: Build) -> str:
        return self._environments.environment_key(build)

    def create_host(self, workspace: Workspace) -> Host:
        # A run that the cache answers needs neither.
        from migrator.runtimes.python.forking import ForkingHost
        from migrator.runtimes.python.renewing import RenewingHost

        if self._context.fork and sys.platform == "linux":
            return ForkingHost(workspace, self._context, self._provide, self._libraries)
        return RenewingHost(workspace, self._context, self._provide, self._lessons)

    def renew(self) -> None:
        self._environments, self._ahead = Environments(self._context), []

    def close(self) -> None:
        """The hosts hold all the processes."""

    def _provide(self, build: Build) -> Environment:
        """Once one old build must be run, the next ones' environments are made ahead, as that mostly waits."""
        if build in (expected := self._ahead):
            ahead, self._ahead = expected[: expected.index(build)], []
            threading.Thread(target=self._prepare_all, args=[self._environments, ahead[::-1]], daemon=True).start()
        return self._environments.prepare(build)

    def _prepare_all(self, environments: Environments, builds: list[Build]) -> None:
        for build in builds:
            # Whatever goes wrong is met again, and told, when the build is run.
            with contextlib.suppress(Exception):
                self._context.supervisor.check()
                environments.prepare(build)


def create(context: Context) -> Runtime:
    return PythonRuntime(context)

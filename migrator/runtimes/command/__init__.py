"""Lets any program act as the worker. See `docs/runtimes.md`."""

import functools
from collections.abc import Sequence

from migrator.model.build import Build
from migrator.model.settings import Settings
from migrator.runtimes.command import confinement, programs
from migrator.runtimes.command.host import CommandHost
from migrator.runtimes.protocol import Context, Host, Runtime
from migrator.runtimes.workspace import Workspace


class CommandRuntime:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._kernel_limits = functools.cache(lambda: confinement.kernel_limits(context.supervisor))

    def fingerprint(self, settings: Settings) -> str:
        return programs.identity(settings.command)

    def plan_environments(self, builds: Sequence[Build]) -> None:
        """Builds share nothing."""

    def environment_key(self, build: Build) -> str:
        program = programs.arguments(build.settings.command)[0]
        if not programs.is_in_tree(program):
            programs.required(program)
        return self.fingerprint(build.settings)

    def create_host(self, workspace: Workspace) -> Host:
        return CommandHost(workspace, self._context, self._kernel_limits)

    def renew(self) -> None:
        """It remembers only what the kernel can do."""

    def close(self) -> None:
        """Each game ends its own processes."""


def create(context: Context) -> Runtime:
    return CommandRuntime(context)

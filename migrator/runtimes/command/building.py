"""Runs a command game's set-up once for each build, and keeps what it writes in the tree."""

import contextlib
import os
import stat
from collections.abc import Iterable

from migrator.model.build import Build
from migrator.runtimes.command import programs
from migrator.runtimes.javascript.building import build_once
from migrator.runtimes.protocol import Context
from migrator.runtimes.setup import run_setup
from migrator.runtimes.workspace import INHERITED, SKELETON, Workspace

ADAPTER = "MIGRATOR_ADAPTER"
"""Tells the build of a compiled language which adapter is this revision's."""


class CannotKeep(Exception):
    """The set-up has run, but a copy of the tree might not be all that it made."""


def set_up(command: str, build: Build, workspace: Workspace, context: Context) -> None:
    env = workspace.environment() | {ADAPTER: build.adapter}

    def run() -> int:
        # By the disk's clock, which lags the system's.
        workspace.output.touch()
        first, began = len(workspace.reads.paths), workspace.output.stat().st_ctime_ns
        run_setup(command, workspace, context, env)
        paths = {os.path.normpath(os.fsdecode(path)) for _, path in workspace.reads.paths[first:]}
        if not workspace.reads.is_watched or _left_files(paths, began, workspace):
            raise CannotKeep
        return first

    tools = build.adapter, programs.identity(build.settings.command), [env.get(name) for name in INHERITED]
    with contextlib.suppress(CannotKeep):
        build_once(build, workspace, context, tools, run)


def _left_files(paths: Iterable[str], since: int, workspace: Workspace) -> bool:
    """Outside the tree, where the next revision's set-up would write over them. A save's folders are emptied anyway."""
    harmless = ("/proc/", "/sys/", "/dev/", *(f"{workspace.root / name}/" for name in ("tree", *SKELETON)))
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            status = None if path.startswith(harmless) else os.stat(path)
            if status and stat.S_ISREG(status.st_mode) and status.st_ctime_ns >= since:
                return True
    return False

"""Runs a revision's set-up command in its tree."""

import os
import socket
import sys
from collections.abc import Mapping
from functools import partial

from migrator.model.errors import Unavailable
from migrator.runtimes.isolation.seccomp import Attempt, is_datagram
from migrator.runtimes.isolation.spawning import WatchedThread
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

SETUP_SECONDS = 1800
INTERNET = (socket.AF_INET, socket.AF_INET6)


def shell(command: str) -> str | list[str]:
    if sys.platform == "win32":
        # One text, since `cmd` does not read the escapes that Python puts into a list's arguments.
        return f'"{os.environ.get("COMSPEC", "cmd")}" /d /s /c "{command}"'
    return ["sh", "-c", command]


def run_setup(command: str, workspace: Workspace, context: Context, env: Mapping[str, str]) -> None:
    def allow(attempt: Attempt) -> int:
        # Looking up `localhost` connects a datagram socket, and sends nothing.
        if int.from_bytes(attempt.address[:2], sys.byteorder) in INTERNET and not is_datagram(*attempt[:2]):
            workspace.reads.is_local = False
        return 0

    doing = context.activities.doing(f"running setup for {workspace.revision}")
    with doing, WatchedThread(allow, workspace.reads) as thread:
        job = partial(context.supervisor.run, shell(command), env, workspace.tree, SETUP_SECONDS)
        status, printed = thread.submit(job).result()
    if status:
        raise Unavailable(f"The set-up command `{command}` exited with status {status}:\n{workspace.relative(printed)}")
    workspace.checkout.keep_generated()

"""Starts a process that runs a game's code."""

import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from migrator.runtimes.isolation import seccomp
from migrator.runtimes.isolation.addresses import Addresses
from migrator.runtimes.isolation.ports import CHECK, Ports
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.reads import Reads
from migrator.runtimes.workspace import Workspace


class WatchedThread(ThreadPoolExecutor):
    """The kernel's limits hold for one thread and what it starts, so a thread is spent on them."""

    def __init__(self, error_for: Callable[[seccomp.Attempt], int], reads: Reads) -> None:
        super().__init__(1)
        listener = self.submit(seccomp.install).result()
        self.is_watched = listener is not None
        if listener is None:
            reads.is_watched = False
            return
        threading.Thread(target=seccomp.serve, args=[listener, error_for, reads], daemon=True).start()


def spawn_game(
    command: Sequence[str],
    env: Mapping[str, str],
    workspace: Workspace,
    supervisor: Supervisor,
    *,
    confines_writes: bool = False,
    more_folders: Sequence[str] = (),
    more_ports: tuple[int, ...] = (),
    **options: Any,
) -> subprocess.Popen[bytes]:
    """By default it runs in the tree, with no input, and prints to the workspace's output.

    `confines_writes` is for a program that has the kernel do so by itself.
    """
    from migrator.runtimes.python.worker import landlock

    ports = Ports(str(workspace.root), (*workspace.ports, *more_ports))

    def tell(message: str) -> None:
        with workspace.open_output() as output:
            output.write(f"{message}\n".encode(errors="replace"))

    with WatchedThread(Addresses(ports, tell).error_for, workspace.reads) as thread, workspace.open_output() as output:
        if not thread.is_watched:
            env = {**env, CHECK: ports.check_command()}
        if not confines_writes:
            thread.submit(landlock.confine, [str(workspace.root), *more_folders]).result()
        options = {"cwd": workspace.tree, "stdin": subprocess.DEVNULL, "stdout": output, "stderr": output} | options
        return thread.submit(supervisor.spawn, command, env, **options).result()

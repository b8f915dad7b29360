"""Starts the processes of a run, holds them to deadlines, and leaves none behind."""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from migrator.model.errors import Unavailable
from migrator.runtimes import cleanup

TICK_SECONDS = 0.05


class Stopped(Exception):
    """The run was ended while work was under way."""


class Supervisor:
    """Every scratch folder and process of one run carries its mark, which is how the clean-up finds them."""

    def __init__(self) -> None:
        self.mark = f"migrator-{secrets.token_hex(5)}"
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._processes: list[subprocess.Popen[bytes]] = []
        self._checks: list[Callable[[], None]] = []
        self._folders = 0

    def folder(self) -> Path:
        """A new private folder that goes with the run. All have names of one length."""
        with self._lock:
            self._begin()
            self._folders += 1
            path = Path(tempfile.gettempdir()).resolve() / f"{self.mark}{self._folders:04x}"
            path.mkdir(mode=0o700)
        return path

    def spawn(self, command: Sequence[str], env: Mapping[str, str], **options: Any) -> subprocess.Popen[bytes]:
        """`subprocess.Popen`, in a process group of its own so that Ctrl-C reaches only the verifier."""
        with self._lock:
            self._begin()
            try:
                process = subprocess.Popen(command, env={cleanup.MARK: self.mark, **env}, **cleanup.DETACHED, **options)
            except (FileNotFoundError, PermissionError) as error:
                raise Unavailable(f"`{command[0]}` could not be started: {error.strerror}.") from error
            self._processes = [*(other for other in self._processes if other.returncode is None), process]
        return process

    def run(
        self, command: Sequence[str], env: Mapping[str, str], cwd: Path, timeout: float, **options: Any
    ) -> tuple[int, str]:
        """Runs a tool to its end. Gives its exit status and the end of what it printed."""
        with tempfile.TemporaryFile() as log:
            process = self.spawn(command, env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)
            overdue = threading.Timer(timeout, kill, [process])
            overdue.daemon = True
            began = time.monotonic()
            overdue.start()
            status = process.wait()
            overdue.cancel()
            self.check()
            log.seek(max(0, log.seek(0, os.SEEK_END) - 4000))
            printed = log.read().decode(errors="replace").strip()
        return status, printed + (f"\nStopped after {timeout:g} s." if time.monotonic() - began >= timeout else "")

    def watch(self, check: Callable[[], None]) -> None:
        """Calls `check` every tick, from another thread, until `forget`."""
        self._checks.append(check)

    def forget(self, check: Callable[[], None]) -> None:
        with contextlib.suppress(ValueError):
            self._checks.remove(check)

    def check(self) -> None:
        if self._ended.is_set():
            raise Stopped

    def interrupt(self) -> None:
        """Ends all processes at once, so that the threads that wait on them come back."""
        with self._lock:
            self._ended.set()
            for process in self._processes:
                kill(process)

    def close(self) -> None:
        self.interrupt()
        for process in self._processes:
            process.wait()
        if self._watchdog:
            cleanup.clean_up(self.mark, tempfile.gettempdir())
            self._watchdog.kill()
            self._watchdog.communicate()
            self._watchdog = None

    def _begin(self) -> None:
        self.check()
        if self._watchdog is None:
            command = [sys.executable, "-I", "-S", cleanup.__file__, self.mark, tempfile.gettempdir(), *sys.path]
            quiet = subprocess.DEVNULL
            self._watchdog = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, **cleanup.DETACHED
            )
            threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        while not self._ended.wait(TICK_SECONDS):
            for check in list(self._checks):
                check()


def kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        cleanup.kill_group(process.pid)

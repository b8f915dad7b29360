"""The one process that drives the browser for every workspace of a run.

It is Playwright's library under Playwright's own Node. Started like any worker, it and Chromium carry the run's mark
and keep their files in the run's folders, so the clean-up finds them however the run ends.
"""

import contextlib
import os
import queue
import subprocess
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from migrator.model import limits
from migrator.model.errors import Unavailable
from migrator.runtimes import cleanup
from migrator.runtimes.browser.programs import browsers_folder, playwright
from migrator.runtimes.processes import TICK_SECONDS, Supervisor, kill
from migrator.runtimes.workspace import FIXED, FOLDERS, INHERITED, KNOWN_FOLDERS

SCRIPT = Path(__file__).parent / "js" / "controller.cjs"
MEMORY_CHECK_SECONDS = 0.5
ANSWER_SECONDS = 60


class Controller:
    def __init__(self, supervisor: Supervisor, display: Mapping[str, str] | None = None) -> None:
        """`display` has the variables that lead to the developer's screen, for a browser that is to be seen."""
        node, library = playwright()
        self._supervisor = supervisor
        self._folder = supervisor.folder()
        # Chrome refuses to be driven unless it can find the place of its default profile.
        for name in KNOWN_FOLDERS:
            (self._folder / name).mkdir(exist_ok=True)
        self._log = self._folder / "log"
        self._answers: dict[str, queue.SimpleQueue[bytes]] = {}
        self._lock = threading.Lock()
        self._checked_at = 0.0
        self.pages_too_large = 0
        """How many pages were ended for their memory."""
        with self._log.open("wb") as log:
            self._process = supervisor.spawn(
                [node, str(SCRIPT), str(library)],
                {**self._environment(), **(display or {})},
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return self._reader.is_alive() and self._process.poll() is None

    def ask(self, workspace: str, request: dict[str, Any], timeout: float) -> bytes:
        """The controller holds the game to its deadline. `timeout` is for the controller itself."""
        assert self._process.stdin
        answers = self._answers.setdefault(workspace, queue.SimpleQueue())
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(msgspec.json.encode(request | {"workspace": workspace}) + b"\n")
            self._process.stdin.flush()
        asked_at = time.monotonic()
        while self.alive and time.monotonic() - asked_at < timeout:
            with contextlib.suppress(queue.Empty):
                return answers.get(timeout=TICK_SECONDS)
            self._supervisor.check()
            if time.monotonic() - max(asked_at, self._checked_at) > MEMORY_CHECK_SECONDS:
                self._end_large_pages()
        self._supervisor.check()
        self.close()
        raise Unavailable(f"The browser stopped answering.\n{self._log.read_text(errors='replace')[-2000:]}".strip())

    def unmatched_urls(self, entries: list[str]) -> list[tuple[str, str | None]]:
        """Those of `[browser.urls]` that no page has asked for, each with the nearest URL that failed."""
        answer = msgspec.json.decode(self.ask("urls", {"do": "unmatched", "entries": entries}, ANSWER_SECONDS))
        return [(entry, nearest) for entry, nearest in answer["value"]]

    def close(self) -> None:
        kill(self._process)
        self._process.wait()
        # Playwright gives Chromium a process group of its own.
        cleanup.kill_marked(self._folder.name)
        with self._lock, contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _environment(self) -> dict[str, str]:
        env = {name: os.environ[name] for name in INHERITED if name in os.environ} | FIXED
        env |= {name: str(self._folder) for names in FOLDERS.values() for name in names}
        return env | {"PLAYWRIGHT_BROWSERS_PATH": str(browsers_folder()), cleanup.MARK: self._folder.name}

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                workspace, _, answer = line.partition(b" ")
                if answer.endswith(b"\n") and (answers := self._answers.get(workspace.decode(errors="replace"))):
                    answers.put(answer)

    def _end_large_pages(self) -> None:
        import psutil

        self._checked_at = time.monotonic()
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self._process.pid).children(recursive=True):
                if process.memory_info().rss > limits.WORKER_MEMORY_BYTES:
                    self.pages_too_large += 1
                    process.kill()

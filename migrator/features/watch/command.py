"""`migrator verify --watch`: a verification now, and another after each change."""

import contextlib
import os
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NoReturn

from migrator.features.watch.changes import Folder, differing
from migrator.features.watch.session import Session
from migrator.git import find_game_folder
from migrator.git.repository import Repository
from migrator.model.request import Request
from migrator.pipeline.project import Machine

IDLE_SECONDS = 1800
"""After so long the kept processes are ended. They take memory, and keep the cache from being pruned."""
MOST_RERUNS = 3
"""For files outside the game's folder that changed during a run, as a `setup` may write one each time."""


def watch(
    path: Path,
    request: Request,
    machine: Machine,
    outputs: Collection[Path],
    run: Callable[[Session, list[str]], None],
) -> NoReturn:
    """Calls `run` with what has changed, until it is interrupted. A change to `outputs` does not count."""
    path, outputs = path.resolve(), [file.resolve() for file in outputs]
    Repository.around(path)  # Without one there is nothing to wait for.
    folder = Folder(path, outputs)
    changed: list[str] = []
    reruns = 0
    with contextlib.closing(Session(path, request, machine)) as session:
        while True:
            if (found := find_game_folder(path)) != folder.path:
                folder = Folder(found, outputs)
            before = folder.state()
            run(session, changed)
            outside, during = _outside(session, outputs), {os.fsdecode(name) for _, name in session.stamps.changed()}
            changed = sorted(during - set(map(str, outputs))) if reruns < MOST_RERUNS else []
            reruns = reruns + 1 if changed else 0
            session.rest()
            changed = changed or _wait(session, folder, before, outside)
            changed = [name.removeprefix(f"{folder.path}{os.sep}") for name in changed]


def _wait(session: Session, folder: Folder, before: dict[str, object], outside: dict[str, object]) -> list[str]:
    began, changed = time.monotonic(), []
    with contextlib.closing(folder.moments(before)) as moments:
        for _ in moments:
            if changed := differing(before, folder.state()) or differing(outside, _outside(session, folder.outputs)):
                break
            if time.monotonic() - began > IDLE_SECONDS:
                session.close()
    return changed


def _outside(session: Session, outputs: Collection[Path]) -> dict[str, object]:
    found: dict[str, list[str]] = {}
    for (_, name), status in session.stamps.on_disk().items():
        found.setdefault(os.fsdecode(name), []).append(status)
    return {name: statuses for name, statuses in found.items() if Path(name) not in outputs}

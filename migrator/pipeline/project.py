"""A game's folder, opened: its config, its history, the cache, and a scheduler to run builds in."""

import contextlib
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from migrator.cache import Store, cache_folder
from migrator.cache.pruning import prune
from migrator.config import Config, read_config
from migrator.execution.scheduler import Scheduler
from migrator.git import History, find_game_folder
from migrator.model.errors import Unavailable, UsageError
from migrator.model.progress import Progress
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context

REPLAYS = "replays"
"""The folder of the game's in which replay recipes are kept."""

MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EFBIG)


@dataclass(frozen=True, kw_only=True)
class Machine:
    """How to run. None of it changes a report."""

    jobs: int | None = None
    fork: bool = True
    progress: Progress | None = None


@dataclass(frozen=True)
class Project:
    folder: Path
    config: Config
    history: History
    store: Store
    scheduler: Scheduler

    @property
    def prefix(self) -> str:
        """The game's folder from the top of the repository: empty, or with a final `/`."""
        return "".join(f"{part}/" for part in self.folder.relative_to(self.history.root.resolve()).parts)

    def files_under(self, name: str, pattern: str = "*.migrator.json") -> dict[str, bytes]:
        """From the disk, by their paths in the game's folder."""
        files = sorted(file for file in (self.folder / name).glob(pattern) if file.is_file())
        return {file.relative_to(self.folder).as_posix(): file.read_bytes() for file in files}


@contextlib.contextmanager
def open_project(path: str | os.PathLike[str], machine: Machine, timeout: float | None = None) -> Iterator[Project]:
    """Whatever ends the block, no process and no scratch folder is left."""
    if not Path(path).is_dir():
        raise UsageError(f"There is no folder {path}.")
    folder = find_game_folder(Path(path).resolve())
    with _naming_machine_faults(), contextlib.ExitStack() as stack:
        supervisor = stack.enter_context(contextlib.closing(Supervisor()))
        history = stack.enter_context(History(folder, supervisor.folder))
        config = read_config(folder)
        stack.callback(prune, cache_folder())
        store = stack.enter_context(contextlib.closing(Store(cache_folder())))
        fork = machine.fork and not os.environ.get("MIGRATOR_NO_FORK")
        context = Context(store.folder, supervisor, timeout or config.timeout, fork)
        scheduler = stack.enter_context(Scheduler(store, context, machine.jobs, machine.progress or Progress()))
        yield Project(folder, config, history, store, scheduler)


@contextlib.contextmanager
def _naming_machine_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in MACHINE_FAULTS:
            raise
        where = f": {error.filename}" if error.filename else ""
        advice = "Free some space or mend the permissions, or point MIGRATOR_CACHE_DIR and TMPDIR elsewhere."
        raise Unavailable(f"{error.strerror}{where}. {advice}") from error

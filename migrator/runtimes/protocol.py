"""What a runtime must do: call an adapter, knowing nothing of what the answers mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from migrator.model.activities import Activities
from migrator.model.build import Build
from migrator.model.call import Call, Reply
from migrator.model.machine import USUAL_MACHINE, PlayerMachine
from migrator.model.settings import Settings
from migrator.runtimes.inputs import Stamps
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.workspace import Workspace

START_SECONDS = 10
"""The least time that a game is given to start: the first launch also compiles it and its libraries."""


@dataclass(frozen=True)
class Context:
    """What one run of the verifier gives its runtimes."""

    cache: Path
    """Each `cache/<kind>/<key>` folder is made through `runtimes.cached_folder`, and may be pruned between runs."""
    supervisor: Supervisor
    timeout: float
    fork: bool
    stamps: Stamps = field(default_factory=Stamps)
    with_local_packages: set[str] = field(default_factory=set)
    """Builds whose own files name packages on this machine. Only `environment_key` knows when those change."""
    activities: Activities = field(default_factory=Activities)

    @property
    def start_timeout(self) -> float:
        return max(self.timeout, START_SECONDS)


@dataclass(frozen=True)
class Start:
    """The world at the moment that a game's process starts."""

    clock: float
    seed: int
    """For `ctx.seed`."""
    import_seed: int
    """For the random generators, until the first call."""
    machine: PlayerMachine = USUAL_MACHINE
    trace_exceptions: bool = False
    """Fill `Reply.caught_exceptions`, from the game's import on. A runtime that cannot do so ignores this."""


class Game(Protocol):
    """One launch of the game's process, from a clean state."""

    @property
    def started(self) -> Reply:
        """The names of the adapter's functions, or why it could not be imported."""

    def call(self, calls: Sequence[Call]) -> Iterator[Reply]:
        """Makes the calls in order, each within the timeout. A failure is the last reply of this launch."""

    def flush(self) -> None:
        """Brings what the game has stored elsewhere than in files into the workspace's `storage` folder."""

    def swap_storage(self) -> None:
        """The other way: the workspace holds another save now, and the game goes on running."""

    def stop(self) -> None:
        """Ends the game and all that it started."""


class Host(Protocol):
    """Runs games in one workspace, one at a time, from one thread at a time."""

    def prepare(self, build: Build) -> None:
        """The workspace now holds this build. Installs what it needs and runs its set-up, or raises `Unavailable`."""

    def start(self, start: Start) -> Game:
        """Starts the prepared build on the save that is in the workspace."""

    def close(self) -> None: ...


class Runtime(Protocol):
    """Made once for a run, from a `Context`, and shared between threads. Making one starts nothing."""

    def fingerprint(self, settings: Settings) -> str:
        """Changes when the programs on this machine that could run such a build do. Takes a few milliseconds."""

    def plan_environments(self, builds: Sequence[Build]) -> None:
        """Names the builds that may be prepared later, so that they can share work. Does none itself."""

    def environment_key(self, build: Build) -> str:
        """Names all outside the build's files that decides its results, or raises `Unavailable`."""

    def create_host(self, workspace: Workspace) -> Host: ...

    def renew(self) -> None:
        """Its hosts are to serve another run. Forgets what it has found out about this machine and the builds."""

    def close(self) -> None: ...

"""What an included worker needs from the verifier. It runs a game's adapter, and judges nothing."""

from collections.abc import Callable, Iterable
from pathlib import Path

from migrator.model.build import Build
from migrator.model.call import Call, Reply
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace

WORKERS = Path(__file__).parent / "workers"
REQUESTS = "{requests}"

Amend = Callable[[Reply, Call | None], Reply]
"""Gets each reply of one launch with its call, or with None for the start."""


class Engine:
    """As it is, it stands for a worker that the game brings itself."""

    arguments: tuple[str, ...] = ()
    """What its placeholder in `command` stands for."""
    reads_game = False
    """Its worker answers `<inspect>`, `<tables>` and `<construct>`."""
    traces_exceptions = False
    """Its worker reports `caught_exceptions` if the start request has `max_caught_exceptions`."""
    forks = False
    """Its worker can serve one launch after another, as `kept.py` describes."""

    def installed_files(self, program: Path) -> Iterable[Path]:
        """Beside the program itself, what changes when the engine or its packages do."""
        return ()

    def prepare(self, build: Build, workspace: Workspace) -> None:
        """Changes the run's copy of the game, after `setup`. May raise `Unavailable`."""

    def command(self, words: list[str], workspace: Workspace) -> list[str]:
        """The whole command line, after `prepare`, for an engine whose arguments depend on the build."""
        return words

    def variables(self, workspace: Workspace, start: Start) -> dict[str, str]:
        """The config's `[env]` goes over these."""
        return {}

    def watch(self, build: Build, workspace: Workspace) -> Amend:
        """Called before each launch, for an engine that prints its errors and goes on."""
        return lambda reply, call: reply

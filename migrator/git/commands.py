"""Runs git so that it only reads: no locks, hooks, monitors, filters of LFS or fetches."""

import contextlib
import functools
import os
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from subprocess import PIPE, Popen
from typing import TYPE_CHECKING, Any

from migrator.model.errors import Unavailable, UsageError

if TYPE_CHECKING:
    from git import Git

NO_GIT = "git was not found. Install it, and put it on PATH."
ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # Stops the fetches of a git too old for the line above.
    "GIT_TERMINAL_PROMPT": "0",
}
SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.warnAmbiguousRefs=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "filter.lfs.process=",
    "filter.lfs.clean=",
    "filter.lfs.required=false",
)
REDIRECTING = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|PREFIX"
    r"|NAMESPACE|QUARANTINE_PATH|(GRAFT|SHALLOW)_FILE|CONFIG|\w+_PATHSPECS)"
)


class GitFailed(Unavailable):
    def __init__(self, command: str, stderr: str, status: int | None = None) -> None:
        self.stderr, self.status = stderr.strip(), status
        super().__init__(f"`git {command}` failed:\n{self.stderr}")


class HookVariables:
    """Hides what a git hook exports while any history is open, as GitPython can only add variables."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._hidden: dict[str, str] = {}

    def hide(self, user: object) -> None:
        with self._lock:
            self._users.add(user)
            self._hidden |= {name: os.environ.pop(name) for name in list(os.environ) if REDIRECTING.fullmatch(name)}

    def restore(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            if not self._users:
                os.environ.update(self._hidden)
                self._hidden = {}


HOOK_VARIABLES = HookVariables()


def git_in(folder: Path) -> Git:
    """GitPython's command wrapper, with the settings above."""
    try:
        # Imported late, as the import takes 60 ms and fails where git is not installed.
        from git import Git
    except ImportError as error:
        raise UsageError(NO_GIT) from error

    git = Git(folder)
    git.update_environment(**ENVIRONMENT)
    git.set_persistent_git_options(c=SETTINGS)
    return git


@contextlib.contextmanager
def own_errors(command: str) -> Iterator[None]:
    """Turns GitPython's errors into ones that the command line reports."""
    from git import GitCommandError, GitCommandNotFound

    try:
        yield
    except GitCommandNotFound as error:
        raise UsageError(NO_GIT) from error
    except GitCommandError as error:
        raise GitFailed(command, error.stderr) from error


def start(folder: Path, command: str, *arguments: str, env: Mapping[str, str] | None = None) -> Any:
    """A running git with three pipes. Not through GitPython, whose import would be a quarter of a cached run."""
    settings = [part for setting in SETTINGS for part in ("-c", setting)]
    env = {**os.environ, "LANGUAGE": "C", "LC_ALL": "C", **ENVIRONMENT, **(env or {})}
    # Windows would otherwise look for it in the game's folder first.
    if not (program := _git_on(env.get("PATH", os.defpath))):
        raise UsageError(NO_GIT)
    return Popen([program, *settings, command, *arguments], cwd=folder, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE)


@functools.cache
def _git_on(path: str) -> str | None:
    name = "git.exe" if os.name == "nt" else "git"
    places = (os.path.join(folder, name) for folder in path.split(os.pathsep) if folder)
    return next((place for place in places if os.path.isfile(place) and os.access(place, os.X_OK)), None)


def run(folder: Path, *arguments: str, feed: str = "", env: Mapping[str, str] | None = None) -> str:
    """Unlike a plain GitPython call, this takes text for stdin and keeps the output's last newline."""
    process = start(folder, *arguments, env=env)
    output, stderr = process.communicate(encode(feed))
    if process.returncode:
        raise GitFailed(arguments[0], stderr.decode(errors="replace"), process.returncode)
    return decode(output)


def decode(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")

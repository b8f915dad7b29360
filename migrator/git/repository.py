"""The game's repository: its folders, remotes, settings and merge bases.

What every run needs is asked of git directly, as GitPython takes 60 ms to import.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.git import commands
from migrator.model.errors import UsageError

if TYPE_CHECKING:
    from git import Repo

NO_MERGE_BASE = 1
QUESTIONS = ("--show-toplevel", "--show-prefix", "--show-object-format", "--git-dir", "--git-common-dir")


@dataclass(frozen=True)
class Repository:
    root: Path
    prefix: str
    """The game's folder from the root: empty, or with a final slash."""
    algorithm: str
    git_dir: Path
    common_dir: Path
    """The git folder that linked worktrees share."""

    @classmethod
    def around(cls, folder: Path) -> Repository:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder.")
        # `Repo`'s own search for the root ignores `safe.directory` and GIT_CEILING_DIRECTORIES.
        try:
            answers = commands.run(folder, "rev-parse", *QUESTIONS)
        except commands.GitFailed as error:
            if "not a git repository" in error.stderr:
                raise UsageError(
                    f"{folder} is not in a git repository, and old releases are taken from git. "
                    "Run this in the game's checkout, or start one with `git init`."
                ) from error
            raise UsageError(f"git cannot use {folder} as a work tree:\n{error.stderr}") from error
        root, prefix, algorithm, own, common = answers.split("\n")[:5]
        return cls(Path(root), prefix, algorithm, (folder / own).resolve(), (folder / common).resolve())

    @cached_property
    def _repo(self) -> Repo:
        from git import Repo

        repo = Repo(self.root, expand_vars=False)
        repo.git = commands.git_in(self.root)
        return repo

    @cached_property
    def settings(self) -> dict[str, str]:
        # `Repo.config_reader` misses what is set through GIT_CONFIG_GLOBAL.
        entries = commands.run(self.root, "config", "--list", "-z").split("\0")
        return {key: value for key, _, value in (entry.partition("\n") for entry in entries)}

    @cached_property
    def remote(self) -> str | None:
        names = [key[len("remote.") : -len(".url")] for key in self.settings if fnmatchcase(key, "remote.*.url")]
        return "origin" if "origin" in names else next(iter(names), None)

    @cached_property
    def shallow_commits(self) -> list[str]:
        listing = self.common_dir / "shallow"
        return listing.read_text(encoding="ascii").split() if listing.exists() else []

    @property
    def is_partial(self) -> bool:
        return any(key.endswith(".promisor") or key == "extensions.partialclone" for key in self.settings)

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        with commands.own_errors("merge-base"):
            return self._repo.is_ancestor(ancestor, commit)  # type: ignore[arg-type]  # It takes IDs too.

    def merge_base(self, commit: str, others: Sequence[str]) -> str | None:
        """The newest ancestor that `commit` shares with any of the others."""
        try:
            return commands.run(self.root, "merge-base", commit, *others).strip() if others else None
        except commands.GitFailed as error:
            if error.status == NO_MERGE_BASE:
                return None
            raise

    def title(self, commit: str) -> str:
        with commands.own_errors("rev-list"):
            return str(
                self._repo.git.rev_list(commit, no_walk=True, no_commit_header=True, encoding="UTF-8", format="%s")
            )

    def git_dirs(self) -> list[Path]:
        """Its own git folder and those of its submodules, also of ones that were removed since."""
        found = [self.common_dir]
        for top in {self.common_dir, self.git_dir}:
            for folder, children, files in os.walk(top / "modules"):
                if "HEAD" in files and "objects" in children:
                    found.append(Path(folder))
                    children[:] = {"modules"} & set(children)
        return found

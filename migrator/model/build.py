"""Revisions of the game, and builds: revisions that are ready to run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from migrator.model.digest import digest, key_of
from migrator.model.settings import RuntimeName, Settings

WORKING_TREE = "working tree"


class Revision(Struct, frozen=True):
    name: str
    """A tag, a short commit ID, or `WORKING_TREE`. All but the last can be given to git."""
    commit: str | None = None
    date: int = 0
    """The commit's time, in seconds since 1970."""
    released: bool = False
    later: tuple[str, ...] = ()
    """The chosen releases that a player on this revision could upgrade through, oldest first."""
    past: bool = False
    """It is behind the checked-out commit, so even as the new build it gets the dependencies of its date."""


class Tree(Protocol):
    """The files of the game's folder at one revision. Paths use `/`. Safe to share between threads."""

    @property
    def id(self) -> str:
        """Equal for equal content, and known without listing the files."""

    @property
    def files(self) -> Mapping[str, str]:
        """Each path, with a name for its content and mode."""

    @property
    def asked(self) -> Collection[tuple[Literal["stat", "exists"], str]]:
        """The paths that `read` and `has` were given."""

    def has(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes | None: ...

    def peek(self, path: str) -> bytes | None:
        """As `read`, for a caller that makes what it learns an input by itself."""

    def export(self, paths: Collection[str], folder: Path) -> None:
        """Writes these files under the folder, where they do not exist yet."""


@dataclass(frozen=True, eq=False)
class Build:
    revision: Revision
    tree: Tree
    settings: Settings
    adapter: str
    runtime: RuntimeName
    is_new: bool = False
    overlay: Mapping[str, bytes] = field(default_factory=dict)
    """Files laid over the tree: a borrowed adapter, or a patch."""
    borrowed: bool = False
    """The adapter is not this revision's own."""
    repeat: int = 0
    """Builds that differ only here share no process and no cached result."""

    @property
    def name(self) -> str:
        return self.revision.name

    @property
    def is_current(self) -> bool:
        """It gets today's dependencies. Any other build gets those of its commit's date."""
        return self.is_new and not self.revision.past

    @cached_property
    def id(self) -> str:
        return key_of(self.id_without_tree, self.tree.id)

    @cached_property
    def id_without_tree(self) -> str:
        return key_of(self.name, self.overlay_digests, self.settings, self.adapter, self.runtime, self.repeat)

    @cached_property
    def overlay_digests(self) -> Mapping[str, str]:
        return {path: digest(content) for path, content in self.overlay.items()}

    def read(self, path: str) -> bytes | None:
        return self.overlay[path] if path in self.overlay else self.tree.read(path)

    def has(self, path: str) -> bool:
        return path in self.overlay or self.tree.has(path)

"""One game's history: its revisions, and their trees."""

import threading
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from migrator.config import Range
from migrator.git import commands, remedies
from migrator.git.archive import Archiver
from migrator.git.attributes import Conversions
from migrator.git.choosing import Choice, Chooser
from migrator.git.commands import HOOK_VARIABLES
from migrator.git.graph import Graph
from migrator.git.listing import Listing
from migrator.git.objects import Commit, Missing, Objects
from migrator.git.refs import Refs
from migrator.git.repository import Repository
from migrator.git.tree import GitTree
from migrator.git.upgrades import with_later
from migrator.git.working_tree import WorkingTree
from migrator.model.build import WORKING_TREE, Revision, Tree
from migrator.model.errors import Unavailable, UsageError, did_you_mean

NO_COMMITS = "The repository has no commits, so there is no old build to check. Make one with `git commit`."


class History:
    """Sees the refs and the working tree as they are when it first needs them."""

    def __init__(self, folder: Path, scratch: Callable[[], Path]) -> None:
        """`scratch` gives a new private folder, which the caller removes."""
        HOOK_VARIABLES.hide(self)
        try:
            self._repository = Repository.around(folder)
            self._objects = Objects(self._repository)
        except BaseException:
            HOOK_VARIABLES.restore(self)
            raise
        self.root = self._repository.root
        self._archiver = Archiver(self._objects, scratch)
        self._conversions = Conversions(scratch)
        self._working_tree = WorkingTree(self._objects, scratch)
        self._graph = Graph(self._repository)
        self._listings: dict[tuple[str, ...], Listing] = {}
        self._commits: dict[str, str | None] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._objects.close()
        HOOK_VARIABLES.restore(self)

    def new_revision(self, to: str | None) -> Revision:
        head = self._commit("HEAD")
        if to is None:
            return Revision(WORKING_TREE, date=self._date(head) if head else 0)
        revision = self.revision(to)
        assert revision.commit
        is_past = head is not None and head != revision.commit and self._repository.is_ancestor(revision.commit, head)
        return Revision(to, revision.commit, revision.date, revision.released, past=is_past)

    def revision(self, name: str) -> Revision:
        commit = self._commit(name)
        if commit is None:
            raise UsageError(f"`{name}` is no tag, branch or commit of this repository.{self._hint(name)}")
        return Revision(name, commit, self._date(commit), released=commit in self._refs.tags_at)

    def old_revisions(
        self, new: Revision, chosen: Sequence[str], releases: Sequence[str], as_changed: bool = False
    ) -> Choice:
        """`chosen` replaces the usual choice. `releases` holds the patterns of the tags that players had.

        With `as_changed`, the choice is that for a working tree that differs from its commit.
        """
        head = self._commit("HEAD")
        tip = new.commit or head
        with self._lock:
            if chosen:
                return Choice(with_later(self._named(chosen, tip), tip, self._graph), notes=self._hidden_edits(new))
            if tip is None:
                return Choice((), (NO_COMMITS,))
            self._graph.load([tip, *self._refs.tags_at, *self._refs.default_tips()])
            is_changed = new.commit is None and (as_changed or self.tree(new).id != self.tree(Revision(tip, tip)).id)
            chooser = Chooser(self._objects, self._refs, self._graph, tip, is_changed, tip == head, releases)
            revisions = chooser.revisions()
            gaps, notes = tuple(chooser.gaps(revisions)), (*chooser.notes(revisions), *self._hidden_edits(new))
            return Choice(with_later(revisions, tip, self._graph, chooser.default_line), gaps, notes)

    def covers(self, span: Range, revision: Revision) -> bool:
        """The working tree counts as a child of HEAD."""
        first, last = self._end(span.first), self._end(span.last)
        commit = revision.commit or self._commit("HEAD")
        if span.only and not any(self._is_named(revision, name) for name in span.only):
            return False
        if not (first or last):
            return True
        if commit is None or (last and revision.commit is None):
            return False
        with self._lock:
            self._graph.load(filter(None, (commit, first, last)))
            is_after_first = not first or commit in self._graph.descendants(first)
            return is_after_first and (not last or commit in self._graph.ancestors(last))

    def tree(self, revision: Revision, exclude: Sequence[str] = ()) -> Tree:
        """`exclude` is in the syntax of .gitignore."""
        with self._lock:
            if tuple(exclude) not in self._listings:
                self._listings[tuple(exclude)] = Listing(self._objects, exclude)
            top = self._folder(revision.commit) if revision.commit else self._working_folder
        return GitTree(revision, top, self._objects, self._listings[tuple(exclude)], self._archiver, self._conversions)

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """Those of these files in the game's folder that git ignores."""
        if not paths:
            return []
        folders = sorted({path.partition("/")[0] for path in paths})
        command = "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *folders
        found = set(commands.run(self.root / self._repository.prefix, *command).split("\0"))
        return [path for path in paths if path in found]

    @cached_property
    def _refs(self) -> Refs:
        return Refs(self._objects)

    @cached_property
    def _working_folder(self) -> str:
        return self._working_tree.folder_id(self.root, self._commit("HEAD"), self._repository.prefix)

    def _hidden_edits(self, new: Revision) -> tuple[str, ...]:
        """A note, as the disk and the next commit then differ, and either may be what ships."""
        edits = self._working_tree.hidden_edits if new.commit is None and self._working_folder else []
        paths = [path.relative_to(self.root).as_posix() for path in edits]
        return (remedies.hidden_edits(paths),) if paths else ()

    def _folder(self, commit: str) -> str | None:
        try:
            return self._objects.folder_at(commit, self._repository.prefix) or self._objects.empty_folder
        except Missing:
            return None

    def _commit(self, name: str) -> str | None:
        if name not in self._commits:
            self._commits[name] = self._objects.commit(name)
        return self._commits[name]

    def _date(self, commit: str) -> int:
        return Commit.parse(self._objects.content(commit)).date

    def _named(self, names: Sequence[str], tip: str | None) -> list[Revision]:
        revisions: dict[str, Revision] = {}
        for revision in map(self.revision, names):
            assert revision.commit
            if self._repository.prefix and self._folder(revision.commit) == self._objects.empty_folder:
                raise UsageError(f"`{revision.name}` does not have the game's folder, {self._repository.prefix}.")
            revisions.setdefault(revision.commit, replace(revision, released=True))
        self._graph.load(filter(None, (*revisions, tip)))
        return [revisions[commit] for commit in self._graph.oldest_first(revisions)]

    def _end(self, name: str | None) -> str | None:
        if name is None or (commit := self._commit(name)):
            return name and commit
        error = Unavailable if self._repository.shallow_commits else UsageError
        raise error(f"[[revisions]] names `{name}`, which is no tag, branch or commit here.{self._hint(name)}")

    def _is_named(self, revision: Revision, pattern: str) -> bool:
        names = [revision.name, *self._refs.tags_at.get(revision.commit or "", ())]
        if any(fnmatchcase(name, pattern) for name in names):
            return True
        return revision.commit is not None and self._commit(pattern) == revision.commit

    def _hint(self, name: str) -> str:
        if self._repository.shallow_commits:
            return f" {remedies.shallow()}"
        hint = did_you_mean(name, self._refs.tags)
        return hint if len(hint) < 300 else " `git tag --list` shows the tags."

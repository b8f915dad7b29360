"""Chooses the old builds: the releases before the new build, and its merge base."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from migrator.git import remedies
from migrator.git.graph import Graph
from migrator.git.objects import Commit, Missing, Objects
from migrator.git.refs import Refs
from migrator.model.build import Revision

SHORT_ID = 12


@dataclass(frozen=True)
class Choice:
    revisions: tuple[Revision, ...]
    """Oldest first."""
    gaps: tuple[str, ...] = ()
    """What could not be chosen, and how to fix that. Any gap makes the run unproven."""
    notes: tuple[str, ...] = ()
    """What was left out on purpose."""


@dataclass(frozen=True)
class Chooser:
    objects: Objects
    refs: Refs
    graph: Graph
    tip: str
    """The new build's commit, or HEAD for the working tree."""
    is_changed: bool
    """The new build is a working tree that differs from `tip`."""
    is_current: bool
    """`tip` is HEAD, so every release that exists was made before the new build ships."""
    patterns: Sequence[str]

    def revisions(self) -> list[Revision]:
        names = self._releases()
        commits = [commit for commit in {*names, *self._merge_bases()} if self._has_game(commit)]
        commits = [commit for commit in commits if commit != self.tip or self.is_changed]
        if not commits:
            parent = [self.tip] if self.is_changed else self.graph.parents[self.tip][:1]
            commits = [commit for commit in parent if self._has_game(commit)]
        return [
            Revision(names.get(commit, commit[:SHORT_ID]), commit, self.graph.dates[commit], commit in names)
            for commit in self.graph.oldest_first(commits)
        ]

    def gaps(self, chosen: Sequence[Revision]) -> Iterator[str]:
        repository = self.objects.repository
        if any(map(self._is_truncated, repository.shallow_commits)):
            yield remedies.shallow()
            return
        if repository.remote and not self.refs.default_tips():
            yield remedies.default_branch(repository.remote)
        if repository.settings.get(f"remote.{repository.remote}.tagopt") == "--no-tags" and not self.refs.tags:
            yield f"This clone was made without tags, so it may hide releases. Run {remedies.tags(repository)}."
        elif self.patterns and self.refs.tags and not any(map(self._is_release, self.refs.tags)):
            yield (
                f"`releases` ({', '.join(self.patterns)}) matches no tag, so no release was checked. "
                f"Compare it with `git tag --list`, or run {remedies.tags(repository)}."
            )
        if not chosen:
            yield (
                "There is no old build to check: no earlier tag or commit holds the game. "
                "Tag a release with `git tag NAME COMMIT`, or name one with `--from`."
            )

    def notes(self, chosen: Sequence[Revision]) -> Iterator[str]:
        left_out = self._ahead - {revision.commit for revision in chosen}
        names = [name for commit, name in self._tagged.items() if commit in left_out and self._has_game(commit)]
        if names and self.is_current:
            yield (
                f"Not checked, as the default branch made them after this branch left it: {', '.join(sorted(names))}. "
                "Merge the default branch in to check them."
            )

    @cached_property
    def default_line(self) -> set[str]:
        return set().union(*map(self.graph.first_parents, self.refs.default_tips()))

    @cached_property
    def _tagged(self) -> dict[str, str]:
        names = {commit: next(filter(self._is_release, tags), None) for commit, tags in self.refs.tags_at.items()}
        return {commit: name for commit, name in names.items() if name}

    @cached_property
    def _ahead(self) -> set[str]:
        """What builds on a newer state of the default branch is a later version, whatever its date."""
        graph = self.graph
        merged = graph.ancestors(self.tip)
        newer: set[str] = set()
        for commit in reversed(graph.oldest_first(self.default_line - merged)):
            # A branch that takes releases from this one by merging, as in git-flow, is not ahead of it.
            if not merged.isdisjoint(graph.parents[commit][1:]):
                break
            newer.add(commit)
        return graph.built_on(newer)

    def _releases(self) -> dict[str, str]:
        graph = self.graph
        merged, later = graph.ancestors(self.tip), graph.descendants(self.tip)
        earlier = {
            commit: name
            for commit, name in self._tagged.items()
            if commit in merged or (commit not in later and self._is_earlier(name, commit))
        }
        if names := {commit: name for commit, name in earlier.items() if commit not in self._ahead}:
            return names
        # Where work is squashed into the default branch, all releases seem ahead. Only dates can tell.
        return {commit: name for commit, name in earlier.items() if graph.dates[commit] <= graph.dates[self.tip]}

    def _is_earlier(self, tag: str, commit: str) -> bool:
        """For a tag off the new build's line. A hotfix of 1.0 is earlier than 2.0, even if made after it."""
        if self.is_current or self.graph.dates[commit] <= self.graph.dates[self.tip]:
            return True
        own = next(filter(self._is_release, self.refs.tags_at.get(self.tip, ())), "")
        return [] < _numbers(tag) < _numbers(own)

    def _merge_bases(self) -> list[str]:
        tips = self.refs.default_tips() or [self.tip]
        bases = [self._merge_base(tips)]
        if bases == [self.tip]:
            # On the default branch itself, commits that are not pushed yet are still to be merged.
            bases.append(self._merge_base(tips[-1:]))
        return [base for base in bases if base]

    def _merge_base(self, tips: Sequence[str]) -> str | None:
        return self.tip if self.tip in tips else self.objects.repository.merge_base(self.tip, tips)

    def _is_release(self, tag: str) -> bool:
        """The last pattern that matches decides."""
        for pattern in reversed(self.patterns):
            if fnmatchcase(tag, pattern.removeprefix("!")):
                return not pattern.startswith("!")
        return all(pattern.startswith("!") for pattern in self.patterns)

    def _has_game(self, commit: str) -> bool:
        prefix = self.objects.repository.prefix
        try:
            return not prefix or self.objects.folder_at(commit, prefix) is not None
        except Missing:
            return True  # Reading its tree will say what to fetch.

    def _is_truncated(self, commit: str) -> bool:
        """A clone as deep as the whole history is marked as shallow too."""
        found = self.objects.find(commit)
        return found is not None and Commit.parse(found.content).has_parents


def _numbers(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", tag)]

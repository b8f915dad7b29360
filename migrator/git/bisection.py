"""The search for the first bad commit. It reads the ancestry alone, and leaves git's own bisect state as it is."""

from collections.abc import Iterable
from pathlib import Path

from migrator.git import commands
from migrator.git.graph import Graph
from migrator.git.objects import Commit
from migrator.git.repository import Repository


class Bisection:
    def __init__(self, root: Path, bad: str, others: Iterable[str]) -> None:
        self._repository = Repository.around(root)
        self.graph = Graph(self._repository)
        self.graph.load([bad, *others])
        self.bad = bad
        self._suspects = set(self.graph.ancestors(bad))
        self._skipped: set[str] = set()

    @property
    def suspects(self) -> list[str]:
        """Each commit that may be the first bad one, oldest first. The last is known to be bad."""
        return self.graph.oldest_first(self._suspects)

    def note(self, commit: str, is_bad: bool | None) -> None:
        """None for a commit that could not tell."""
        if is_bad is None:
            self._skipped.add(commit)
        elif not is_bad:
            self._suspects -= self.graph.ancestors(commit) - {self.bad}
        elif commit in self._suspects:
            self.bad = commit
            self._suspects &= self.graph.ancestors(commit)

    def next(self) -> str | None:
        """The commit that halves the suspects best, across merges too. Those beside a skipped one may be as broken."""
        suspects = self.suspects
        behind = {commit: bits.bit_count() for commit, bits in zip(suspects, self.graph.reach(suspects), strict=True)}
        marks = [0, len(suspects), *(behind[commit] for commit in self._skipped & self._suspects)]
        untried = [commit for commit in suspects if commit != self.bad and commit not in self._skipped]
        return max(untried, key=lambda commit: min(abs(behind[commit] - mark) for mark in marks), default=None)

    def title(self, commit: str) -> str:
        return self._repository.title(commit)

    def lost_its_parents(self, commit: str) -> bool:
        """As the oldest commit of a shallow clone has."""
        content = commands.run(self._repository.root, "cat-file", "commit", commit)
        return Commit.parse(commands.encode(content)).has_parents and not self.graph.parents[commit]

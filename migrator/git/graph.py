"""The ancestry of commits, read with one git process however many are asked about.

GitPython is too slow for this. On Tuxemon (4,320 commits), ordering 20 releases takes 70 ms here. Reading the
parents through `Repo.iter_commits` takes 570 ms, and `Repo.is_ancestor` on each pair 1,750 ms.
"""

from collections.abc import Iterable, Sequence

from migrator.git import commands
from migrator.git.repository import Repository


class Graph:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.parents: dict[str, list[str]] = {}
        """Parents come before their children."""
        self.dates: dict[str, int] = {}
        self._age: dict[str, tuple[int, int]] = {}
        self._tips: list[str] = []
        self._ancestors: dict[str, set[str]] = {}
        self._descendants: dict[str, set[str]] = {}

    def load(self, commits: Iterable[str]) -> None:
        unknown = [commit for commit in commits if commit not in self.parents]
        if not unknown:
            return
        wanted = "".join(f"{commit}\n" for commit in (*unknown, *(f"^{tip}" for tip in self._tips)))
        options = ("--timestamp", "--parents", "--topo-order", "--reverse", "--stdin")
        for line in commands.run(self._repository.root, "rev-list", *options, feed=wanted).splitlines():
            date, commit, *parents = line.split()
            self.parents[commit], self.dates[commit] = parents, int(date)
            # A wrong clock must not put a commit before its parent.
            latest, depth = max([self._age[parent] for parent in parents], default=(0, 0))
            self._age[commit] = max(int(date), latest), depth + 1
        self._tips += unknown
        self._descendants.clear()

    def oldest_first(self, commits: Iterable[str]) -> list[str]:
        return sorted(commits, key=lambda commit: (self._age[commit], commit))

    def ancestors(self, commit: str) -> set[str]:
        """With the commit itself."""
        if commit not in self._ancestors:
            found, pending = {commit}, [commit]
            while pending:
                for parent in self.parents[pending.pop()]:
                    if parent not in found:
                        found.add(parent)
                        pending.append(parent)
            self._ancestors[commit] = found
        return self._ancestors[commit]

    def descendants(self, commit: str) -> set[str]:
        """With the commit itself."""
        if commit not in self._descendants:
            self._descendants[commit] = self.built_on({commit})
        return self._descendants[commit]

    def built_on(self, commits: set[str]) -> set[str]:
        found = set(commits)
        for commit, parents in self.parents.items():
            if not found.isdisjoint(parents):
                found.add(commit)
        return found

    def first_parents(self, commit: str) -> set[str]:
        line = {commit}
        while parents := self.parents[commit]:
            commit = parents[0]
            line.add(commit)
        return line

    def merge_base(self, commit: str, tips: Sequence[str]) -> str | None:
        return self._repository.merge_base(commit, tips)

    def reach(self, commits: Sequence[str]) -> list[int]:
        """For each of these commits, a bit for each of them that is its ancestor or itself."""
        bits = {commit: 1 << number for number, commit in enumerate(commits)}
        reached: dict[str, int] = {}
        for commit, parents in self.parents.items():
            mask = bits.get(commit, 0)
            for parent in parents:
                mask |= reached[parent]
            reached[commit] = mask
        return [reached[commit] for commit in commits]

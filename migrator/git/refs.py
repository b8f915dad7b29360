"""The tags, and the default branch.

`Repo.tags` and `Repo.refs` parse git's files themselves. In GitPython 3.2 that raises ValueError in a SHA-256
repository, and is documented not to support reftable.
"""

from collections import defaultdict

from migrator.git import commands
from migrator.git.objects import Objects

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
FORMAT = "%(refname) %(symref) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"


class Refs:
    def __init__(self, objects: Objects) -> None:
        self._repository = objects.repository
        self._commits: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self.tags: dict[str, str] = {}
        """The commit of each tag that leads to one."""
        self.tags_at: defaultdict[str, list[str]] = defaultdict(list)
        """Each commit's tags, the likeliest name of a release first: `v2` before `v2-rc1` and `latest`."""
        kinds = ("refs/tags", "refs/heads", "refs/remotes")
        for line in commands.run(self._repository.root, "for-each-ref", f"--format={FORMAT}", *kinds).split("\n")[:-1]:
            name, self._aliases[name], kind, target, inner_kind, inner = line.split(" ")
            commit = target if kind == "commit" else inner if inner_kind == "commit" else objects.commit(target)
            if commit and name.startswith("refs/tags/"):
                self.tags[name.removeprefix("refs/tags/")] = commit
            elif commit:
                self._commits[name] = commit
        for tag in sorted(self.tags, key=lambda tag: (not any(map(str.isdigit, tag)), len(tag), tag)):
            self.tags_at[self.tags[tag]].append(tag)

    def default_tips(self) -> list[str]:
        """Where the default branch stands: here, then on the remote. Either may be missing."""
        remote = f"refs/remotes/{self._repository.remote or 'origin'}/"
        declared = self._aliases.get(remote + "HEAD", "").removeprefix(remote)
        for name in (declared, *USUAL_DEFAULTS, self._repository.settings.get("init.defaultbranch", "")):
            if tips := [self._commits[ref] for ref in (f"refs/heads/{name}", remote + name) if ref in self._commits]:
                return tips
        return []

"""Says what a clone lacks, with the git command that fetches it."""

import shlex
import subprocess
import sys
from collections.abc import Sequence

from migrator.git.objects import Objects
from migrator.git.repository import Repository
from migrator.model.build import Revision

MAX_NAMED = 10


def command(*words: str) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f"`{join(['git', *words])}`"


def shallow() -> str:
    return (
        "This is a shallow clone, so it may hide releases. Run `git fetch --unshallow --tags`, "
        "or check out with `fetch-depth: 0` on GitHub and `GIT_DEPTH: 0` on GitLab."
    )


def tags(repository: Repository) -> str:
    return command("fetch", "--tags", repository.remote or "origin")


def default_branch(remote: str) -> str:
    fetch = command("fetch", remote, f"+refs/heads/*:refs/remotes/{remote}/*")
    return (
        "The default branch is not known in this clone, so the merge base was not checked. "
        f"Run {fetch}, then {command('remote', 'set-head', remote, '--auto')}."
    )


def objects(repository: Repository, revision: Revision, object_id: str, paths: Sequence[str] = ()) -> str:
    files = f" If the game runs without {_some(paths)}, `exclude` will do instead." if paths else ""
    if repository.is_partial:
        fetch = command("fetch", "--refetch", "--no-filter", "--tags", repository.remote or "origin")
        return f"This partial clone lacks files of {revision.name}. Run {fetch}.{files}"
    lacking = "files" if paths else f"the object {object_id}"
    return f"The repository lacks {lacking} of {revision.name}. Run `git fsck` to see what is damaged.{files}"


def lfs_content(repository: Repository, revision: Revision, path: str) -> str:
    fetch = command("lfs", "fetch", repository.remote or "origin", revision.commit or "HEAD")
    return (
        f"{path} of {revision.name} is in Git LFS, and its content is not in this clone. "
        f"Run {fetch}, or add the file to `exclude` if the game runs without it."
    )


def submodule(objects: Objects, revision: Revision, path: str, commit: str) -> str:
    repository = objects.repository
    checkout = repository.root / repository.prefix / path
    if (checkout / ".git").exists():
        remedy = command("-C", str(checkout), "fetch", "origin", commit)
    elif checkout.is_dir() or revision.commit is None:
        remedy = "`git submodule update --init --recursive`"
    else:
        # Only a checkout of that revision knows where a submodule that was removed since came from.
        remedy = (
            f"{command('switch', '--detach', revision.commit)}, `git submodule update --init --recursive` "
            "and `git checkout --recurse-submodules -`"
        )
    return (
        f"{revision.name} needs commit {commit[:12]} of the submodule {path}, which is not in this clone. "
        f"Run {remedy}, or add the folder to `exclude` if the game runs without it."
    )


def more_submodules(paths: Sequence[str]) -> str:
    return f" Also missing: {_some(paths)}." if paths else ""


def _some(paths: Sequence[str]) -> str:
    return ", ".join(paths[:MAX_NAMED]) + (f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else "")


def hidden_edits(paths: list[str]) -> str:
    named = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
    return (
        f"Changes to {named} were checked, but no commit will hold them: git has the mark assume-unchanged or "
        "skip-worktree there. To check the commit alone, add `--to HEAD`."
    )

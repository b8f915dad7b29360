"""What to look at to know that a repository has changed: its refs, and the files that git does not ignore."""

from collections.abc import Iterator
from pathlib import Path

from migrator.git import commands

OWN_FILES = ("HEAD", "config", "shallow", "info/attributes")
"""Beside the refs, these decide which builds are chosen and what their files are."""


def refs(folder: Path) -> str:
    """With the checked-out commit, which need not have a ref."""
    try:
        return commands.run(folder, "show-ref", "--head")
    except commands.GitFailed:
        return ""  # There is no commit yet.


def own_files(folder: Path) -> list[Path]:
    """A linked worktree has them in two folders."""
    arguments = [word for name in OWN_FILES for word in ("--git-path", name)]
    return [folder / line for line in commands.run(folder, "rev-parse", *arguments).splitlines()]


def files_in(folder: Path) -> Iterator[str]:
    """With those of submodules and nested repositories. A tracked file may be gone from the disk."""
    listing = commands.run(folder, "ls-files", "-z", "--stage", "--others", "--exclude-standard")
    for line in filter(None, listing.split("\0")):
        entry, tab, name = line.partition("\t")
        is_staged = tab and entry[:6].isdigit()
        path = f"{folder}/{name if is_staged else line}"
        if line.startswith("160000 ") or line.endswith("/"):
            yield from files_in(Path(path)) if Path(path, ".git").exists() else ()
        else:
            yield path

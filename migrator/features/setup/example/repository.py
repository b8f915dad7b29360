"""Writes the example game's history to git. The commit IDs are the same on every machine."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from migrator.features.folders import claim
from migrator.features.setup.example.story import commits
from migrator.git import commands

Stage = Literal["released", "broken", "fixed"]

BRANCH = "rename-islands"
COMMITS: dict[Stage, int] = {"released": 3, "broken": 4, "fixed": 5}
FIRST_DATE = 1_740_830_400
MONTH = 30 * 86400
NO_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}


def build(folder: Path, stage: Stage = "fixed") -> Path:
    """Makes the repository in a new or empty folder.

    `main` holds the releases v1.0, v1.1 and v1.2. The later stages are commits on `BRANCH`, which is checked out:
    a rename that forgets the derived achievements, and then its fix.
    """
    claim(folder)
    _git(folder, "init", "--quiet", "--template=", "--object-format=sha1", "--initial-branch=main")
    _reach(folder, stage)
    return folder


def apply_fix(folder: Path) -> str:
    """Takes a repository that `build` left at `broken` to `fixed`, and returns the fix as a diff."""
    _reach(folder, "fixed")
    return _git(folder, "diff-tree", "--patch", "--unified=1", "HEAD~", "HEAD")


def _reach(folder: Path, stage: Stage) -> None:
    _git(folder, "fast-import", "--quiet", feed="".join(_stream(stage)))
    _git(folder, "checkout", "--quiet", "--force", "main" if stage == "released" else BRANCH)


def _stream(stage: Stage) -> Iterator[str]:
    for mark, (step, files) in enumerate(commits()[: COMMITS[stage]], start=1):
        yield f"commit refs/heads/{'main' if step.tag else BRANCH}\nmark :{mark}\n"
        yield f"committer Harbor <harbor@example.invalid> {FIRST_DATE + mark * MONTH} +0000\n"
        yield _data(step.subject + "\n")
        if mark > 1:
            yield f"from :{mark - 1}\n"
        yield from (f"M 100644 inline {name}\n{_data(text)}" for name, text in files.items())
        if step.tag:
            yield f"reset refs/tags/{step.tag}\nfrom :{mark}\n"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _git(folder: Path, *arguments: str, feed: str = "") -> str:
    user = object()
    commands.HOOK_VARIABLES.hide(user)
    try:
        return commands.run(folder, *arguments, feed=feed, env=NO_CONFIG)
    finally:
        commands.HOOK_VARIABLES.restore(user)

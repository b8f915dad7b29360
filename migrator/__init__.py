"""Checks that every save a released build of a game wrote is worth the same in the new build."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from migrator.features.api import damage, explore, release, sabotage
    from migrator.model.errors import UsageError
    from migrator.model.progress import Progress
    from migrator.model.report import Finding, Report
    from migrator.reports import render

__all__ = [
    "Finding",
    "Progress",
    "Report",
    "UsageError",
    "damage",
    "explore",
    "merge",
    "release",
    "render",
    "sabotage",
    "verify",
]

_HOMES = {
    "Finding": "model.report",
    "Progress": "model.progress",
    "Report": "model.report",
    "UsageError": "model.errors",
    "render": "reports",
    **dict.fromkeys(("damage", "explore", "release", "sabotage"), "features.api"),
}


def __getattr__(name: str) -> Any:
    # Every pytest on the machine imports this package for its plugin, so nothing loads until it is used.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def verify(
    path: str | os.PathLike[str] = ".",
    *,
    old: Sequence[str] = (),
    new: str | None = None,
    scenarios: Sequence[str] = (),
    chains: bool = False,
    rollback: bool = False,
    thorough: bool = False,
    timeout: float | None = None,
    shard: tuple[int, int] | None = None,
    show_explained: bool = False,
    jobs: int | None = None,
    fork: bool = True,
    progress: Progress | None = None,
) -> Report:
    """Verifies the game in this folder, as `migrator verify` does. `old` is `--from`, and `new` is `--to`.

    Harm, and whatever could not be checked, are in the report. Wrong usage or configuration raises `UsageError`.
    With `show_explained`, `Report.explained` lists every explained difference.
    """
    from migrator.model.request import Request
    from migrator.pipeline.project import Machine

    if shard:
        from migrator.features.shards.command import verify_share as workflow
    else:
        from migrator.pipeline.verify import verify as workflow

    names = [(given,) if isinstance(given, str) else tuple(given) for given in (old, scenarios)]
    request = Request(
        old=names[0],
        new=new,
        scenarios=names[1],
        chains=chains,
        rollback=rollback,
        thorough=thorough,
        timeout=timeout,
        shard=shard,
        show_explained=show_explained,
    )
    return workflow(path, request, Machine(jobs=jobs, fork=fork, progress=progress))


def merge(files: Iterable[str | os.PathLike[str]]) -> Report:
    """Judges the JSON reports of all the shards of a run, as `migrator merge` does."""
    from migrator.features.shards.merging import merge_files

    return merge_files(files)

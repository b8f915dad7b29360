"""The commands that have a time budget, as functions of the `migrator` package."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from migrator.features.damage import command as damaging
from migrator.features.explore import command as exploring
from migrator.features.release.command import release_in
from migrator.features.reporting import in_folder
from migrator.features.sabotage import command as sabotaging
from migrator.model.budget import DEFAULT_SECONDS, Budget
from migrator.model.checklist import Checklist
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.project import Machine

Folder = str | os.PathLike[str]


def sabotage(
    path: Folder = ".",
    *,
    files: Sequence[str] = (),
    since: str | None = None,
    budget: float = DEFAULT_SECONDS,
    **options: Any,
) -> Report:
    """As `migrator sabotage`. The other options are those of `verify`."""
    workflow = partial(sabotaging.sabotage, files=_names(files), since=since, budget=Budget(budget))
    return in_folder(path, "sabotage", workflow, *_choices(**options))


def damage(path: Folder = ".", *, budget: float = DEFAULT_SECONDS, **options: Any) -> Report:
    """As `migrator damage`. The other options are those of `verify`."""
    return in_folder(path, "damage", partial(damaging.damage, budget=Budget(budget)), *_choices(**options))


def explore(
    path: Folder = ".", *, recipes: Folder | None = None, budget: float = DEFAULT_SECONDS, **options: Any
) -> Report:
    """As `migrator explore`, with `seed`, `walks`, `steps` and `saves`. The other options are those of `verify`."""
    effort = exploring.Effort(
        **{name: options.pop(name) for name in ("seed", "walks", "steps", "saves") if name in options}
    )
    workflow = partial(
        exploring.explore, effort=effort, folder=Path(recipes) if recipes else None, budget=Budget(budget)
    )
    return in_folder(path, "explore", workflow, *_choices(**options))


def release(
    path: Folder = ".",
    *,
    new: str | None = None,
    skip: Collection[str] = (),
    budget: float = DEFAULT_SECONDS,
    timeout: float | None = None,
    **machine: Any,
) -> Checklist:
    """As `migrator release`. The other options are `jobs`, `fork` and `progress`."""
    return release_in(path, Request(new=new, timeout=timeout), Machine(**machine), _names(skip), Budget(budget))


def _choices(old: Sequence[str] = (), scenarios: Sequence[str] = (), **options: Any) -> tuple[Request, Machine]:
    machine = Machine(**{name: options.pop(name) for name in ("jobs", "fork", "progress") if name in options})
    return Request(old=_names(old), scenarios=_names(scenarios), shard=None, **options), machine


def _names(given: Collection[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)

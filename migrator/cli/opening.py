"""Opens the game in the current folder, for commands that give something other than a report."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
import msgspec

from migrator.cli.display import showing_progress

if TYPE_CHECKING:
    from migrator.pipeline.project import Project


@contextlib.contextmanager
def this_game(jobs: int | None, fork: bool, timeout: float | None) -> Iterator[Project]:
    from migrator.pipeline.project import Machine, open_project

    with (
        showing_progress() as progress,
        open_project(".", Machine(jobs=jobs, fork=fork, progress=progress), timeout) as project,
    ):
        yield project


def as_json(value: object) -> str:
    import json

    return json.dumps(msgspec.to_builtins(value), indent=2)


text_or_json = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text."
)

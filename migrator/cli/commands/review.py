"""`migrator review`."""

import contextlib
from collections.abc import Iterator
from typing import Any

import click

from migrator.cli import options
from migrator.cli.display import showing_progress
from migrator.model.errors import UsageError
from migrator.model.request import Request


@click.command("review", short_help="Decide on each finding: accept it, ignore the field, or declare a rename.")
@click.option("--all", "accept_all", is_flag=True, help="Accept every change to review, and no error, without asking.")
@click.option("--reason", metavar="TEXT", help="With --all: why the changes are intended.")
@options.old
@options.new
@options.scenarios
@options.upgrade_paths
@options.timeout
@options.machine
def command(accept_all: bool, reason: str | None, jobs: int | None, fork: bool, **choices: Any) -> int:
    """Shows each error and each change to review with its values, asks what to do, and writes the config.

    Each decision is written at once, so quitting or Ctrl-C keeps the earlier ones. Answers can be piped, one per line.
    It exits as `migrator verify` then would: 0 for a pass, 1 if findings remain, and 3 if something is unproven.
    """
    if accept_all and not (reason and reason.strip()):
        raise UsageError("--all needs a non-empty --reason, which is recorded in each [[accept]] entry.")
    if reason is not None and not accept_all:
        raise UsageError("--reason needs --all. Without --all, `migrator review` asks for the reason of each decision.")
    from migrator.cli import reviewing
    from migrator.cli.prompts import Prompter
    from migrator.features.review.session import ReviewSession
    from migrator.pipeline.project import Machine

    @contextlib.contextmanager
    def open_machine() -> Iterator[Machine]:
        with showing_progress() as progress:
            yield Machine(jobs=jobs, fork=fork, progress=progress)

    request = Request(**choices)
    if reason:
        return reviewing.review_all(ReviewSession(".", request, open_machine), reason)
    prompter = Prompter()
    return reviewing.review_interactively(ReviewSession(".", request, open_machine), prompter)

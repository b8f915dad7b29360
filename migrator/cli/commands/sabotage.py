"""`migrator sabotage`."""

from functools import partial
from typing import Any

import click

from migrator.cli import options
from migrator.cli.reporting import as_in_verify, report_on
from migrator.model.budget import Budget


@click.command("sabotage", short_help="Check that a broken migration would be noticed.")
@click.option(
    "--file", "files", multiple=True, metavar="PATTERN", help="Break all of these files, and not the changed lines."
)
@click.option("--since", metavar="REV", help="Changed lines are those that differ from this. Default: any old build.")
@options.budget
@options.old
@as_in_verify
def command(files: tuple[str, ...], since: str | None, budget: Budget, **choices: Any) -> int:
    """Makes small breaks in a copy of the new build's migration code, and verifies each.

    Exits 1 if one goes unnoticed: a scenario is missing, or the code is useless.
    """
    from migrator.features.sabotage.command import sabotage

    if files and since:
        raise click.UsageError("--file breaks whole files, so --since would do nothing. Give one of them.")
    return report_on("sabotage", partial(sabotage, files=files, since=since, budget=budget), **choices)

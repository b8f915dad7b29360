"""`migrator damage`."""

from functools import partial
from typing import Any

import click

from migrator.cli import options
from migrator.cli.reporting import report_on
from migrator.model.budget import Budget


@click.command("damage", short_help="Check what a broken save costs the player.")
@options.budget
@options.old
@options.new
@options.scenarios
@options.timeout
@options.output
@options.machine
def command(budget: Budget, **choices: Any) -> int:
    """Gives the new build real saves that are cut short, empty, incomplete, altered or from a future version.

    It may refuse or recover. Exits 1 if it hangs, pays rewards again, saves a new game over the only copy,
    or loads a forged save where the config says `signed = true`.
    """
    from migrator.features.damage.command import damage

    return report_on("damage", partial(damage, budget=budget), **choices)

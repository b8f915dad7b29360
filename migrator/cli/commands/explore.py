"""`migrator explore`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from migrator.cli import options
from migrator.cli.reporting import as_in_verify, report_on
from migrator.model.budget import Budget

count = partial(click.option, type=click.IntRange(1), metavar="N")


@click.command("explore", short_help="Find harmed saves that no scenario makes.")
@click.option("--seed", type=click.IntRange(0, 2**32), metavar="N", help="Another seed plays other games. Default: 0.")
@count("--walks", help="Random games to play. Default: 100.")
@count("--steps", help="Moves in each. Default: 30.")
@count("--saves", help="Points of those games to save at and judge. Default: 40.")
@click.option(
    "--recipes",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write recipes there, and not to replays/, where `verify` runs them.",
)
@options.budget
@options.old
@as_in_verify
def command(recipes: Path | None, budget: Budget, **choices: Any) -> int:
    """Plays random legal moves on the old builds, saves at many points, and judges each save as `verify` does.

    A harmed save is shrunk to its fewest moves and written as a recipe. Exits 1 on a fault.
    """
    from migrator.features.explore.command import Effort, explore

    given = {name: choices.pop(name) for name in ("seed", "walks", "steps", "saves")}
    effort = Effort(**{name: value for name, value in given.items() if value is not None})
    return report_on("explore", partial(explore, effort=effort, folder=recipes, budget=budget), **choices)

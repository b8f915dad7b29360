"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from migrator.model.budget import DEFAULT_SECONDS, Budget
from migrator.reports import FORMATS

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


old = click.option(
    "--from", "old", multiple=True, metavar="REV", help="An old build, in place of the releases and the merge base."
)
new = click.option("--to", "new", metavar="REV", help="The new build, in place of the working tree.")
scenarios = click.option(
    "--scenario", "scenarios", multiple=True, metavar="NAME", help="Judge only this scenario's saves."
)
upgrade_paths = together(
    click.option("--chains", is_flag=True, help="Take each save through every later release, not only the latest."),
    click.option("--rollback", is_flag=True, help="Let each old build open the new build's saves."),
    click.option("--thorough", is_flag=True, help="Edit saves, play on and try other machines with every release."),
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For each call into the game. Default: 60.",
)
budget = click.option(
    "--budget",
    type=float,
    default=DEFAULT_SECONDS,
    callback=lambda context, option, seconds: Budget(seconds),
    metavar="SECONDS",
    help=f"Stop after this long, and say what was not reached. `inf` for no limit. Default: {DEFAULT_SECONDS:g}.",
)
machine = together(
    click.option(
        "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Games to run at once. Default: one for each core."
    ),
    click.option("--fork/--no-fork", default=True, help="With --no-fork, Python games start as on Windows."),
)
output = together(
    click.option(
        "--format", "formats", multiple=True, type=click.Choice(FORMATS), help="The report's format. Default: text."
    ),
    click.option(
        "--output",
        "outputs",
        multiple=True,
        metavar="FILE",
        help="Write the report there. Put it right after its --format.",
    ),
)

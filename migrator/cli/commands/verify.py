"""`migrator verify`."""

import re
from typing import Any

import click

import migrator
from migrator.cli import options
from migrator.cli.display import showing_progress
from migrator.cli.writing import Destinations


def _shard(context: click.Context, option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)):
        raise click.BadParameter("Write it as I/N: 2/4 is the second of four.")
    return int(match[1]), int(match[2])


@click.command("verify", short_help="Check that no save from an earlier build is harmed.")
@options.old
@options.new
@options.scenarios
@options.upgrade_paths
@options.timeout
@click.option(
    "--shard",
    callback=_shard,
    metavar="I/N",
    help="Load only this share of the saves. `migrator merge` joins the JSON.",
)
@click.option("--show-explained", is_flag=True, help="List every explained difference, by save and comparison.")
@click.option("--watch", is_flag=True, help="Stay, and verify again after each change. Ctrl-C ends it.")
@options.output
@options.machine
def command(formats: tuple[str, ...], outputs: tuple[str, ...], watch: bool, **choices: Any) -> int:
    """Lets earlier builds play and save, loads those saves with the new build, and compares.

    Exits 0 if no save is harmed, 1 on a fault or a change to review, 2 on wrong usage,
    3 if something could not be checked, and 4 on an error in migrator itself.
    """
    destinations = Destinations.of(formats, outputs)
    if watch:
        from migrator.cli.watching import keep_verifying

        keep_verifying(destinations, **choices)
    with showing_progress() as progress:
        report = migrator.verify(progress=progress, **choices)
    destinations.write(report, progress)
    return report.exit_code

"""`migrator merge`."""

import click

import migrator
from migrator.cli import options
from migrator.cli.writing import Destinations


@click.command("merge", short_help="Judge the shards of a run together.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path())
@options.output
def command(files: tuple[str, ...], formats: tuple[str, ...], outputs: tuple[str, ...]) -> int:
    """Gives the report of a whole run from the JSON of each `migrator verify --shard I/N`.

    It runs no game and needs no repository. It exits as `verify` does, and with 2 if a shard is missing,
    given twice, or from another run.
    """
    destinations = Destinations.of(formats, outputs)
    report = migrator.merge(files)
    destinations.write(report)
    return report.exit_code

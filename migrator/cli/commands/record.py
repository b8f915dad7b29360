"""`migrator record`."""

import contextlib
from typing import Any

import click

from migrator.cli import options
from migrator.cli.commands import snapshot
from migrator.cli.failures import tell
from migrator.cli.opening import this_game


@click.command("record", short_help="Play a release of a browser game, and keep the result as a player's save.")
@click.argument("revision", metavar="REV")
@click.option("--name", metavar="NAME", help="What reports call it. Default: recorded, recorded-2 and so on.")
@snapshot.force
@options.timeout
@options.machine
def command(revision: str, name: str | None, force: bool, **machine: Any) -> int:
    """Opens REV in a visible browser with a private profile. Play, and then close the window, or press Enter or Ctrl-C.

    What the game has stored goes into snapshots/, as with `migrator snapshot add`.
    """
    from migrator.features.record.command import record

    with this_game(**machine) as project:
        results = record(project, revision, name, force, _say)
    return snapshot.tell_results(results)


def _say(message: str) -> None:
    with contextlib.suppress(OSError):  # The terminal may have been closed.
        tell(message)

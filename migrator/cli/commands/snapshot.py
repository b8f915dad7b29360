"""`migrator snapshot`."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrator.cli import options
from migrator.cli.defaulting import Defaulting
from migrator.cli.opening import this_game
from migrator.reports.digest import inert

if TYPE_CHECKING:
    from migrator.features.snapshots.freeze import Result

force = click.option("--force", is_flag=True, help="Replace a snapshot that exists.")


@click.group("snapshot", cls=Defaulting, short_help="Freeze real saves, so that they outlive the code that wrote them.")
def command() -> None:
    """Freezes real saves in the game's snapshots/ folder, where `migrator verify` finds them. Commit that folder.

    `migrator snapshot [REV...]` is short for `migrator snapshot freeze [REV...]`.
    """


@command.command(short_help="Freeze the saves that these revisions write. Default: every release.")
@click.argument("revisions", nargs=-1, metavar="[REV...]")
@force
@options.timeout
@options.machine
def freeze(revisions: tuple[str, ...], force: bool, **machine: Any) -> int:
    """Freezes the saves that each REV writes, with what it makes of them itself. Default: every release."""
    from migrator.features.snapshots import freeze as snapshot

    with this_game(**machine) as project:
        results = snapshot.freeze(project, revisions, force)
    return tell_results(results)


@command.command(short_help="Take in a save that a player sent, or a folder of them.")
@click.argument("paths", nargs=-1, required=True, metavar="FILE...", type=click.Path(exists=True, path_type=Path))
@click.option("--rev", required=True, metavar="REV", help="The revision that wrote the saves.")
@click.option("--whole", is_flag=True, help="A folder is one save of several files, not several saves.")
@click.option("--as", "at", metavar="PATH", help="Where the game looks for it: from ctx.dir, or under ~/.")
@click.option("--route", metavar="NAME", help="Default: the first route that loads it.")
@click.option("--name", metavar="NAME", help="What reports call it. Default: the file's name.")
@click.option("--saved-at", type=click.DateTime(), metavar="TIME", help="In UTC. Default: when the file last changed.")
@force
@options.timeout
@options.machine
def add(
    paths: tuple[Path, ...],
    rev: str,
    whole: bool,
    at: str | None,
    route: str | None,
    name: str | None,
    saved_at: datetime.datetime | None,
    force: bool,
    **machine: Any,
) -> int:
    """Takes in saves that players sent, with REV as their control. The adapter needs only `load` and `observe`."""
    from migrator.features.snapshots.add import Origin, add_saves
    from migrator.features.snapshots.sent_files import read_sent

    sent = read_sent(paths, whole, name)
    clock = saved_at.replace(tzinfo=datetime.UTC).timestamp() if saved_at else None
    with this_game(**machine) as project:
        results = add_saves(project, sent, Origin(rev, route, at, clock, force))
    return tell_results(results)


def tell_results(results: list[Result]) -> int:
    from migrator.features.snapshots.freeze import EXIT_CODES

    for result in results:
        is_trouble = result.status in EXIT_CODES
        word = "not frozen" if is_trouble else result.status
        click.echo(inert(f"{word} {result.folder}: {result.detail}."), err=is_trouble)
    return min((EXIT_CODES[result.status] for result in results if result.status in EXIT_CODES), default=0)

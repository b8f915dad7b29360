"""`migrator ids`."""

from typing import Any

import click

from migrator.cli import options
from migrator.cli.opening import as_json, text_or_json, this_game


@click.command("ids", short_help="Show which IDs were retired and added, how they pair up, and what they pay.")
@click.argument("old", metavar="A")
@click.argument("new", metavar="[B]", required=False)
@text_or_json
@options.timeout
@options.machine
def command(old: str, new: str | None, form: str, **machine: Any) -> int:
    """Compares the IDs of revision A with those of B, or of the working tree. No save is migrated or judged."""
    from migrator.features.ids.command import ids
    from migrator.reports.changes import id_lines

    with this_game(**machine) as project:
        changes = ids(project, old, new)
    click.echo(as_json(changes) if form == "json" else "\n".join(id_lines(changes)))
    return 3 if changes.doubts else 0

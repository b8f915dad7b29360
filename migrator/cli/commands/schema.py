"""`migrator schema`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from migrator.analysis.messages import format_value
from migrator.cli import options
from migrator.cli.defaulting import Defaulting
from migrator.cli.opening import as_json, text_or_json, this_game
from migrator.model.save_key import MAIN_ROUTE
from migrator.reports.digest import inert

if TYPE_CHECKING:
    from migrator.features.schema.command import FormatDiff

revision = click.argument("revision", metavar="[REV]", required=False)
route = click.option("--route", default=MAIN_ROUTE, metavar="NAME", help="Default: that of `save` and `load`.")
HEADINGS = {
    "blind": "No observation depends on these, so `migrator verify` fails on them only with strong evidence:",
    "refused": "The game refuses every change to these, so they could not be tried:",
    None: "No scenario fills these in:",
}


@click.group("schema", cls=Defaulting, short_help="Infer, compare and probe the format of saves.")
def command() -> None:
    """For saves that are JSON, or that the adapter's `decode` turns into plain data. `blind` reads more.

    `migrator schema [REV]` is short for `migrator schema infer [REV]`.
    """


@command.command(short_help="Infer a JSON Schema from the saves that the game writes.")
@revision
@route
@click.option("--write", is_flag=True, help="Put it where `migrator verify` looks for it, under schemas/.")
@click.option("--force", is_flag=True, help="With --write, replace the schema. One edited by hand is kept as a copy.")
@options.timeout
@options.machine
def infer(revision: str | None, route: str, write: bool, force: bool, **machine: Any) -> None:
    """Prints a JSON Schema for the saves that REV, or the working tree, writes: its own, and migrated ones."""
    from migrator.features.schema.command import infer_schema
    from migrator.features.schema.writing import write_schema

    with this_game(**machine) as project:
        found = infer_schema(project, revision, route)
    if not found.is_complete:
        click.echo("Old saves that do not pass `migrator verify` were left out. Infer again once they do.", err=True)
    if not write:
        click.echo(as_json(found.schema))
        return
    if copy := write_schema(project.folder / found.path, as_json(found.schema) + "\n", force):
        click.echo(inert(f"Kept what was there as {copy.name}."))
    click.echo(inert(f"Wrote {found.path}. It knows only the saves that were tried, so read it over."))


@command.command(short_help="Show the fields and IDs that changed between two revisions.")
@click.argument("old", metavar="A")
@click.argument("new", metavar="[B]", required=False)
@text_or_json
@options.timeout
@options.machine
def diff(old: str, new: str | None, form: str, **machine: Any) -> int:
    """Shows the fields added, removed and retyped from A to B, or to the working tree, and the IDs that changed."""
    from migrator.features.schema import command as schema

    with this_game(**machine) as project:
        found = schema.diff(project, old, new)
    click.echo(as_json(found) if form == "json" else "\n".join(_diff_lines(found)))
    return 3 if found.ids.doubts else 0


@command.command(short_help="Show the saved fields that no observation depends on.")
@revision
@route
@text_or_json
@options.timeout
@options.machine
def blind(revision: str | None, route: str, form: str, **machine: Any) -> None:
    """Changes each saved field in turn, loads the save, and lists the fields that move no observation."""
    from migrator.features.schema.blind_spots import blind_spots

    with this_game(**machine) as project:
        found = blind_spots(project, revision, route)
    if form == "json":
        click.echo(as_json(found))
        return
    effects = list(found.fields.values())
    if found.has_observe:
        click.echo(f"{effects.count('observed')} of {len(effects)} saved fields are observed.")
    else:
        click.echo(f"With no `observe`, `migrator verify` compares all {len(effects)} saved fields by itself.")
    if found.has_observe and not found.by_experiment:
        click.echo("Values were only looked for in the observations. With `encode(data, ctx)` each field can be tried.")
    for effect, heading in HEADINGS.items():
        if fields := [field for field, its in found.fields.items() if its == effect]:
            click.echo("\n".join(["", heading, *(f"  {inert(field)}" for field in fields)]))


def _diff_lines(found: FormatDiff) -> Iterator[str]:
    from migrator.reports.changes import id_lines

    if any(found.versions):
        yield inert("version " + " -> ".join(", ".join(map(format_value, side)) or "none" for side in found.versions))
    for name, changes in found.fields.items():
        yield inert(f"fields of the route `{name}`" + ("" if changes else ": no change"))
        for change in changes:
            types = " -> ".join(" or ".join(side) for side in (change.before, change.after) if side)
            remark = "" if change.certain else "  [not in every save]"
            yield inert(f"  {change.kind:<10}{change.field}{types and f': {types}'}{remark}")
    yield ""
    yield from id_lines(found.ids)

"""`migrator release`."""

from pathlib import Path
from typing import Any

import click

from migrator.cli import options
from migrator.cli.display import showing_progress
from migrator.cli.opening import as_json
from migrator.files import write_file
from migrator.model.budget import Budget
from migrator.model.request import Request


@click.command("release", short_help="Print the checklist for signing off a release, with a verdict.")
@options.new
@click.option("--skip", multiple=True, type=click.Choice(["sabotage", "damage"]), help="Leave this out, and say so.")
@click.option(
    "--format", "form", type=click.Choice(["markdown", "json"]), default="markdown", help="Default: markdown."
)
@click.option("--output", type=click.Path(dir_okay=False), default="-", metavar="FILE", help="Write it there.")
@options.budget
@options.timeout
@options.machine
def command(
    new: str | None,
    skip: tuple[str, ...],
    form: str,
    output: str,
    budget: Budget,
    timeout: float | None,
    **machine: Any,
) -> int:
    """Verifies every release thoroughly, with chains and rollback, tries sabotage and damage, and lists acceptances.

    Exits 0 if the build is ready, 1 on a fault or a change to review, and 3 if something is unproven,
    such as a release with no snapshot.
    """
    from migrator.features.release.command import release_in
    from migrator.pipeline.project import Machine
    from migrator.reports.checklist import render

    with showing_progress() as progress:
        request = Request(new=new, timeout=timeout)
        checklist = release_in(".", request, Machine(progress=progress, **machine), skip, budget)
    content = (as_json(checklist) + "\n" if form == "json" else render(checklist)).encode(errors="backslashreplace")
    if output == "-":
        click.echo(content, nl=False)
    else:
        write_file(Path(output), content)
    return checklist.exit_code

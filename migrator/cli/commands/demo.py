"""`migrator demo`."""

from pathlib import Path

import click

from migrator.cli.display import paint, showing_progress

INTRODUCTION = """\
Harbor is a small game with three releases. A branch renames its islands, and migrates them in old saves.
It forgets that each island has an achievement, whose ID is "charted_" + the island's.
Every old save still loads without an error.
"""


@click.command("demo", short_help="Watch a broken rename being caught, and its fix pass.")
@click.option(
    "--keep",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Build the repository in this new or empty folder, and leave it there.",
)
def command(keep: Path | None) -> int:
    """Builds an example game as a git repository, verifies a rename that pays achievements again, then its fix.

    Exits 0 if the first fails and the second passes.
    """
    from migrator.features.setup.demo import demo
    from migrator.pipeline.project import Machine
    from migrator.reports import text_format
    from migrator.reports.digest import inert

    with showing_progress() as progress:
        shown = demo(keep, Machine(progress=progress))
    click.echo(INTRODUCTION)
    for title, text in (
        ("$ migrator verify", text_format.render(shown.broken, paint)),
        ("The fix:", shown.fix[shown.fix.index("--- ") :]),
        ("$ migrator verify", text_format.render(shown.fixed, paint)),
    ):
        click.echo(f"{click.style(title, bold=True)}\n{text}")
    if not shown.as_it_should_be:
        click.echo("The demo went wrong: the rename should fail with `double-reward`, and the fix should pass.")
        return 3 if "unproven" in (shown.broken.verdict, shown.fixed.verdict) else 4
    if keep:
        click.echo(f"The repository is in {inert(str(keep))}. There, `migrator verify --to HEAD~` shows the fault.")
    else:
        click.echo("`migrator demo --keep FOLDER` leaves this repository to play with.")
    click.echo("In your own game, start with `migrator init`.")
    return 0

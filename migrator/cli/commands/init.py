"""`migrator init`."""

from pathlib import Path

import click

from migrator.features.setup.templates import KINDS
from migrator.reports.digest import inert


@click.command("init", short_help="Write an adapter and a config to fill in.")
@click.option("--runtime", type=click.Choice(list(KINDS)), help="The kind of game. Default: told from its files.")
def command(runtime: str | None) -> None:
    """Writes a commented adapter and config for the game in this folder. It never overwrites a file."""
    from migrator.features.setup.init import init

    made = init(Path.cwd(), runtime)
    lines = [] if runtime else [f"This looks like {made.title}. If it is not, --runtime says what it is."]
    lines += [f"Wrote {file}" for file in made.written]
    lines += [f"Kept {file}, which already exists" for file in made.kept]
    if made.to_add:
        lines += ["", "The config needs these too (in pyproject.toml, under `tool.migrator`):"]
        lines += [f"  {line}" for line in made.to_add.split("\n")]
    steps = [f"Fill in {made.adapter}. Until then nothing passes."] if made.adapter in made.written else []
    steps += [] if made.in_git else ["Put the game in git, and tag each release that players had."]
    steps += ["`migrator doctor` tries the adapter on each release.", "`migrator verify` checks their saves."]
    lines += ["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, start=1))]
    if made.is_page and made.adapter in made.written:
        lines += ["", f"If the page saves by itself, you can do without {made.adapter}: delete it, play a release"]
        lines += ["with `migrator record REV`, and run `migrator verify --from REV`."]
    click.echo("\n".join(map(inert, lines)))

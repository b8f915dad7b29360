"""`migrator replay`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from migrator.cli.reporting import as_in_verify, report_on


@click.command("replay", short_help="Make the save of a recipe again, and judge it.")
@click.argument("file", type=click.Path(path_type=Path))
@as_in_verify
def command(file: Path, **choices: Any) -> int:
    """Plays the moves of a recipe from `migrator explore` on its old build, and gives the save to the new one."""
    from migrator.features.explore.replay import replay

    return report_on("replay", partial(replay, file=file), **choices)

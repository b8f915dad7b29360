"""The command line. Each command is a module in `commands`, imported only when it is used."""

import ctypes
import gc
import importlib
import sys
from pathlib import Path
from typing import NoReturn

import click

from migrator.cli.failures import handling_failures
from migrator.model.errors import UsageError, did_you_mean

COMMANDS = sorted(file.stem for file in (Path(__file__).parent / "commands").glob("[a-z]*.py"))
M_ARENA_MAX = -8
ARGUMENTS = "migrator.arguments"
"""The key in click's `Context.meta` of the words that follow the command's name."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not (args[0].startswith("-") or ctx.resilient_parsing):
            raise UsageError(f"There is no command `{args[0]}`.{did_you_mean(args[0], COMMANDS)}")
        ctx.meta[ARGUMENTS] = args[1:]
        return super().resolve_command(ctx, args)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="save-migrator", prog_name="migrator")
def group() -> None:
    """Checks that every save a released build wrote is worth the same in the new build."""


def main() -> NoReturn:
    # A run keeps nearly all that it allocates, so frequent collections would only cost time.
    gc.set_threshold(100_000)
    # glibc keeps what a thread has freed for that thread, and the judge runs in another.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)
    for stream in (sys.stdout, sys.stderr):
        # A game's IDs may be in any script, whatever the console's encoding.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with handling_failures():
        # On Windows, click would expand a pattern such as `coins*` against the files in the folder.
        status = group.main(prog_name="migrator", standalone_mode=False, windows_expand_args=False)
    gc.freeze()
    sys.exit(status or 0)

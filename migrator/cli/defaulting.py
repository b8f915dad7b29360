"""A command that has subcommands, and a usual job of its own."""

from typing import Any

import click


class Defaulting(click.Group):
    """Words that name no subcommand go to the first."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not (args and args[0] in (*self.commands, *ctx.help_option_names)):
            args = [next(iter(self.commands)), *args]
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[Any]:
        return list(self.commands)

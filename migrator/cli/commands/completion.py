"""`migrator completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion", short_help="Print the script that completes commands in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Prints a script for the shell's start-up file.

    \b
    ~/.bashrc:                   eval "$(migrator completion bash)"
    ~/.zshrc:                    eval "$(migrator completion zsh)"
    ~/.config/fish/config.fish:  migrator completion fish | source
    """
    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(context.find_root().command, {}, "migrator", "_MIGRATOR_COMPLETE").source().encode())

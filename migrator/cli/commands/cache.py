"""`migrator cache`."""

import click

from migrator.reports.digest import inert


@click.group("cache", invoke_without_command=True, short_help="Show or clear the cache.")
@click.pass_context
def command(ctx: click.Context) -> None:
    """Shows or clears the cache. MIGRATOR_CACHE_DIR moves it, and MIGRATOR_CACHE_SIZE sets its size (default: 2G)."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show)


@command.command()
def show() -> None:
    """Says where the cache is, and what it holds."""
    from migrator.features.setup.cache import usage

    used = usage()
    click.echo(inert(str(used.folder)))
    for name, size in used.parts.items():
        click.echo(f"  {name:<14}{_size(size):>10}")
    click.echo(f"{_size(used.total)} of {_size(used.limit)}. Past that, what was used least recently goes.")


@command.command("dir")
def folder() -> None:
    """Prints the cache's folder."""
    from migrator.cache import cache_folder

    click.echo(cache_folder())


@command.command()
def clear() -> None:
    """Deletes all that migrator keeps there, and nothing else."""
    from migrator.features.setup import cache

    gone = cache.clear(lambda: click.echo("Waiting for another run to end...", err=True))
    click.echo(f"Deleted {_size(gone.total)} from {inert(str(gone.folder))}.")


def _size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 10) // 10, 4)
    return f"{size / 1024**power:.1f} {' KMGT'[power]}iB"

"""`migrator explain`."""

import sys

import click

from migrator.model.errors import UsageError, did_you_mean
from migrator.model.shipped import rule_pages


@click.command("explain", short_help="Say what a rule means for players, and the usual fix.")
@click.argument(
    "rule", required=False, shell_complete=lambda ctx, param, start: [r for r in rule_pages() if r.startswith(start)]
)
def command(rule: str | None) -> None:
    """Says what RULE means for players, and shows the fault and its fix as code. With no RULE, lists them."""
    pages = rule_pages()
    if rule is None:
        for name, page in pages.items():
            summary = page.read_text(encoding="utf-8").split("\n\n")[1]
            click.echo(f"{name:<21}{' '.join(summary.split())}")
    elif rule not in pages:
        raise UsageError(f"There is no rule `{rule}`.{did_you_mean(rule, pages)}")
    elif sys.stdout.isatty():
        import rich.console
        import rich.markdown

        rich.console.Console().print(rich.markdown.Markdown(pages[rule].read_text(encoding="utf-8")))
    else:
        click.echo(pages[rule].read_text(encoding="utf-8"), nl=False)

"""`migrator bisect`."""

from typing import Any

import click
import msgspec

from migrator.cli import options
from migrator.model.request import Request


@click.command("bisect", short_help="Find the first commit that shows a finding.")
@click.argument("rule")
@click.argument("subject", required=False)
@options.old
@options.new
@options.upgrade_paths
@options.timeout
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
@options.machine
def command(rule: str, subject: str | None, form: str, jobs: int | None, fork: bool, **choices: Any) -> int:
    """Verifies earlier commits, and names the first that shows RULE, for SUBJECT or for anything.

    Your checkout and git's own bisect state are left alone. Exits 0 once the commit is named, and 3 if commits
    that cannot run leave several suspects.
    """
    from migrator.features.bisect.command import bisect
    from migrator.pipeline.project import Machine, open_project
    from migrator.reports import blame

    request = Request(**choices)
    with open_project(".", Machine(jobs=jobs, fork=fork), request.timeout) as project:
        found = bisect(project, request, rule, subject, lambda probe: click.echo(blame.line(probe), err=True))
    click.echo(msgspec.json.format(msgspec.json.encode(found)) if form == "json" else blame.conclusion(found))
    return found.exit_code

"""`migrator accept`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from migrator.cli import options
from migrator.cli.display import showing_progress
from migrator.model.errors import UsageError
from migrator.model.request import Request
from migrator.reports.acceptances import format_acceptance, format_merge_base_warning
from migrator.reports.digest import inert

if TYPE_CHECKING:
    from migrator.features.accept.command import Proposal

MOST_LEFT = 10


@click.command("accept", short_help="Record an intended change, or harm that shipped long ago.")
@click.argument("rule", required=False)
@click.argument("subjects", nargs=-1, metavar="[SUBJECT]...")
@click.option("--all", "everything", is_flag=True, help="Every fault that the new build did not cause.")
@click.option("--rewrite", is_flag=True, help="Bind the entries that are too loose to the changes they cover today.")
@click.option("--reason", metavar="TEXT", help="Why it is acceptable. Asked for if not given.")
@click.option("--dry-run", is_flag=True, help="Show the entries, and write nothing.")
@options.old
@options.upgrade_paths
@options.timeout
@options.machine
def command(
    rule: str | None,
    subjects: tuple[str, ...],
    everything: bool,
    rewrite: bool,
    reason: str | None,
    dry_run: bool,
    jobs: int | None,
    fork: bool,
    **choices: Any,
) -> None:
    """Writes the [[accept]] entries for a finding, narrowed so that new or worse harm still fails.

    RULE and SUBJECT are as `migrator verify` gives them, such as `id-lost items/rope`. A subject may have wildcards.
    """
    if everything + rewrite + bool(rule) != 1:
        raise UsageError(
            "Name one rule, as in `migrator accept id-lost items/rope`, or give --all or --rewrite, but only one."
        )
    from migrator.features.accept import command as accept
    from migrator.pipeline.project import Machine

    with showing_progress() as progress:
        request, machine = Request(**choices), Machine(jobs=jobs, fork=fork, progress=progress)
        proposal = (
            accept.rewrite(".", request, machine) if rewrite else accept.propose(".", request, machine, rule, subjects)
        )
    verb = "rewrite" if rewrite else "accept"
    click.echo(f"To {verb}:" if proposal.entries else f"There is nothing to {verb}.")
    for entry in proposal.entries:
        click.echo(f"  {inert(format_acceptance(entry))}")
        for change in entry.seen:
            click.echo(f"    seen in {inert(change)}")
    if proposal.entries and not dry_run:
        if rewrite:
            proposal.bind()
        else:
            proposal.write(_ask_for_reason() if reason is None else reason)
        click.echo(f"Written to {proposal.file.name}.")
    for line in _outlook(proposal, everything):
        click.echo(inert(line))


def _ask_for_reason() -> str:
    try:
        return str(click.prompt("Reason"))
    except click.Abort:
        raise UsageError("\nNothing was written, as no reason was given. Give one with --reason.") from None


def _outlook(proposal: Proposal, everything: bool) -> Iterator[str]:
    if proposal.commits:
        yield format_merge_base_warning(proposal.commits)
    if not proposal.left:
        yield from ["With these, `migrator verify` passes."] if proposal.entries else []
        return
    yield "`migrator verify` will not pass yet:"
    for finding in proposal.left[:MOST_LEFT]:
        yield f"  {finding.rule} {finding.subject}: {finding.message}"
    if len(proposal.left) > MOST_LEFT:
        yield f"  … and {len(proposal.left) - MOST_LEFT} more."
    if everything:
        yield "--all leaves what is unproven, and harm that is new or worse since the last release and the merge base."
    yield "Mend these, or accept each by name: `migrator accept RULE SUBJECT`."

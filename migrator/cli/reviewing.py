"""The dialog and the output of `migrator review`."""

import contextlib
from collections.abc import Sequence

import click

from migrator.cli.display import paint
from migrator.cli.prompts import Prompter
from migrator.features.review import actions
from migrator.features.review.session import ReviewSession
from migrator.model.report import EXIT_CODES, Finding
from migrator.model.settings import Acceptance
from migrator.reports import text_format
from migrator.reports.acceptances import format_acceptance, format_merge_base_warning
from migrator.reports.digest import Cause, count, headline, inert, names

MAX_LISTED_FINDINGS = 10
MAX_LISTED_CHANGES = 10


def review_all(session: ReviewSession, reason: str) -> int:
    """Accept every review finding without a prompt, and return the exit code of `migrator verify`."""
    if not session.report.reviews:
        click.echo("There is no change to review.")
    _print_written_entries(session, session.accept_all_reviews(reason))
    if session.report.reviews:
        remaining = count(len(session.report.reviews), "change")
        click.echo(f"Not accepted: {remaining} to review, for which no entry is narrow enough to exclude an error.")
    return _print_verdict(session)


def review_interactively(session: ReviewSession, prompter: Prompter) -> int:
    """Ask for a decision on each error and review finding, and return the exit code of `migrator verify`."""
    if not session.get_pending_findings():
        click.echo("There is nothing to review.")
    visited_count = 0
    while pending := session.get_pending_findings():
        finding = pending[0]
        click.echo(f"\nFinding {visited_count + 1} of {visited_count + len(pending)}")
        _print_finding(finding)
        try:
            _ask_for_decision(session, prompter, finding)
        except EOFError:
            click.echo(f"Stopped with {count(len(pending), 'finding')} undecided. Earlier decisions are kept.")
            _print_merge_base_warning(session)
            return EXIT_CODES["failed"]
        session.mark_visited(finding)
        visited_count += 1
    with contextlib.suppress(EOFError):
        _offer_to_delete_unused(session, prompter)
    return _print_verdict(session)


def _print_finding(finding: Finding) -> None:
    click.echo("\n".join(text_format.block(Cause([finding], []), paint)))
    # An acceptance covers the values of every save, while the message and the evidence show only the worst.
    revisions_by_change: dict[str, dict[str, None]] = {}
    for sighting in finding.sightings:
        if sighting.seen:
            revisions_by_change.setdefault(sighting.seen, {})[sighting.revision] = None
    if revisions_by_change:
        click.echo("  Changes by save:")
    for change, revisions in list(revisions_by_change.items())[:MAX_LISTED_CHANGES]:
        origin = names([revision for revision in revisions if revision])
        click.echo(inert(f"    {change}{origin and f' ({origin})'}"))
    if len(revisions_by_change) > MAX_LISTED_CHANGES:
        click.echo(f"    … and {len(revisions_by_change) - MAX_LISTED_CHANGES} more.")


def _ask_for_decision(session: ReviewSession, prompter: Prompter, finding: Finding) -> None:
    """Return once a decision is applied or `finding` is skipped. Raise `EOFError` on quit, as at the end of input."""
    labels = {"accept": "accept"} if actions.can_accept(finding) else {}
    labels |= {"ignore": "ignore the field"} if actions.get_ignorable_paths(finding) else {}
    labels |= {"rename": "rename"} if actions.can_rename(finding) else {}
    labels |= {"skip": "skip", "quit": "quit"}
    handlers = {"accept": _accept_finding, "ignore": _ignore_fields, "rename": _declare_rename}
    while (choice := prompter.ask_choice(labels)) != "skip":
        if choice == "quit":
            raise EOFError
        if handlers[choice](session, prompter, finding):
            return


def _accept_finding(session: ReviewSession, prompter: Prompter, finding: Finding) -> bool:
    """Return False if the user cancels or nothing is written, as the other two handlers do."""
    if not (reason := prompter.ask_text("Reason (empty to go back)")):
        return False
    entries = session.accept_finding(finding, reason)
    _print_written_entries(session, entries)
    if not entries:
        click.echo("Nothing was written: the entry would also cover an error, or the finding has changed.")
    return bool(entries)


def _ignore_fields(session: ReviewSession, prompter: Prompter, finding: Finding) -> bool:
    paths = prompter.ask_paths(actions.get_ignorable_paths(finding))
    if not paths or not (reason := prompter.ask_text(f"Reason to ignore {names(paths)} (empty to go back)")):
        return False
    session.ignore_paths(paths, reason)
    click.echo(inert(f"Written to {session.config_file.name}: [ignore] {names(paths)}"))
    session.refresh_report()
    return True


def _declare_rename(session: ReviewSession, prompter: Prompter, finding: Finding) -> bool:
    set_name, old_id = finding.evidence["set"], finding.evidence["old_id"]
    if not (new_ids := prompter.ask_new_ids(old_id, actions.get_rename_candidates(finding))):
        return False
    known_messages = {warning.message for warning in actions.get_config_warnings(session.report)}
    session.declare_rename(finding, new_ids)
    rename = f"[renames.{set_name}] {old_id} -> {' + '.join(map(str, new_ids))}"
    click.echo(inert(f"Written to {session.config_file.name}: {rename}"))
    session.refresh_report()
    for warning in actions.get_config_warnings(session.report):
        if warning.message not in known_messages:
            click.echo(f"{paint('warning', 'warning')} {inert(f'{warning.rule}: {warning.message}')}")
    return True


def _offer_to_delete_unused(session: ReviewSession, prompter: Prompter) -> None:
    if not (entries := actions.get_unused_acceptances(session.report, session.request)):
        return
    click.echo("\nThese [[accept]] entries match nothing in this run:")
    for entry in entries:
        click.echo(inert(f"  {format_acceptance(entry)}: {entry.reason}"))
    if not (session.request.thorough and session.request.chains):
        click.echo("A run with --thorough or --chains checks more saves, and may still need them.")
    if prompter.ask_choice({"yes": "yes", "no": "no"}, "Delete them?") == "yes":
        session.delete_acceptances(entries)
        click.echo(f"Deleted from {session.config_file.name}.")


def _print_written_entries(session: ReviewSession, entries: Sequence[Acceptance]) -> None:
    if entries:
        click.echo(f"Written to {session.config_file.name}:")
    for entry in entries:
        click.echo(inert(f"  {format_acceptance(entry)}"))
        for change in entry.seen:
            click.echo(inert(f"    seen in {change}"))


def _print_merge_base_warning(session: ReviewSession) -> None:
    if session.merge_bases:
        click.echo(inert(format_merge_base_warning(sorted(session.merge_bases))))


def _print_verdict(session: ReviewSession) -> int:
    """Print the verdict of `migrator verify` with the findings that still block, and return its exit code."""
    _print_merge_base_warning(session)
    report = session.run_final_verification()
    click.echo(f"\n{paint(report.verdict.upper(), report.verdict)}: {headline(report)}")
    blocking = [finding for finding in report.findings if finding.blocks]
    for finding in blocking[:MAX_LISTED_FINDINGS]:
        click.echo(inert(f"  {finding.severity} {finding.rule} {finding.subject}: {finding.message}"))
    if len(blocking) > MAX_LISTED_FINDINGS:
        click.echo(f"  … and {len(blocking) - MAX_LISTED_FINDINGS} more.")
    return report.exit_code

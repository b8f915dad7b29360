"""The release checklist in Markdown."""

from collections.abc import Iterator

from migrator.model.checklist import Checklist, IntendedChange, Item
from migrator.model.report import Finding
from migrator.reports.digest import count, names
from migrator.reports.markdown import code, prose, table

MOST_FINDINGS = 10
REVIEW_COMMAND = "migrator review --chains --rollback --thorough"
"""It has the options with which `migrator release` verifies."""
STATES = {"passed": "passed", "failed": "**failed**", "unproven": "**unproven**", "skipped": "not checked"}
VERDICTS = {"passed": "ready to release", "failed": "do not release", "unproven": "not ready, as something is unproven"}


def render(checklist: Checklist) -> str:
    left_out = sum(item.state == "skipped" for item in checklist.items)
    rows = [
        [
            prose(row.name),
            STATES[row.state],
            prose(", ".join(row.routes)),
            "yes" if row.has_snapshot else "no",
            prose(row.remark),
        ]
        for row in checklist.releases
    ]
    nothing = "None in what was checked." if checklist.verdict == "unproven" else "None."
    sections = [
        f"# Release checklist: {prose(checklist.new)}",
        f"**Verdict: {VERDICTS[checklist.verdict]}.**"
        + (f" Not checked: {count(left_out, 'item')}." if left_out else ""),
        "\n".join(line for item in checklist.items for line in _item(item)),
        *(["## Old builds", table(["build", "result", "routes", "snapshot", ""], rows)] if rows else []),
        "## Accepted changes, for the patch notes",
        "\n".join([*map(_accepted, checklist.accepted), *map(_change, checklist.changes)]) or nothing,
        *(["## Warnings and notes", "\n".join(_findings(checklist.notices, ""))] if checklist.notices else []),
    ]
    return "\n\n".join(sections) + "\n"


def _item(item: Item) -> Iterator[str]:
    yield f"- [{'x' if item.state == 'passed' else ' '}] {item.title}: {STATES[item.state]}. {prose(item.summary)}"
    yield from _findings(item.findings, "  ")
    if review_count := sum(finding.severity == "review" for finding in item.findings):
        yield f"  - {count(review_count, 'change')} to review. Run `{REVIEW_COMMAND}` to accept the intended ones."


def _findings(findings: tuple[Finding, ...], indent: str) -> Iterator[str]:
    for finding in findings[:MOST_FINDINGS]:
        label = "**review** " if finding.severity == "review" else ""
        yield f"{indent}- {label}{code(finding.rule)}: {prose(' '.join(finding.message.splitlines()))}"
    if len(findings) > MOST_FINDINGS:
        yield f"{indent}- … and {len(findings) - MOST_FINDINGS} more; `--format json` lists them all."


def _accepted(finding: Finding) -> str:
    reason, message = (prose(" ".join(text.split())) for text in (finding.accepted or "", finding.message))
    return f"- {reason} ({code(finding.rule)} for {code(finding.subject)}{_origin(finding.revisions)})\n  - {message}"


def _change(change: IntendedChange) -> str:
    return f"- In one save, {prose(change.example)} ({code(change.source)}{_origin(change.revisions)})"


def _origin(revisions: tuple[str, ...]) -> str:
    return f"; saves from {prose(names(revisions))}" if revisions else ""

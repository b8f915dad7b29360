"""Markdown for a pull request or a step summary."""

import itertools
from collections.abc import Iterator

from migrator.model.report import Report
from migrator.reports import details, explained
from migrator.reports.digest import REVIEW_HINT, Cause, causes, count, headline
from migrator.reports.grid import grid
from migrator.reports.markdown import code, fenced, prose, table

LONGEST = 60_000
"""A comment on GitHub holds 65,536 characters, and a step summary more."""
MOST_PAIRINGS = 50
MAX_EXPLAINED_LINES = 200
"""Lines in one section of explained differences. A section that exceeds the remaining length is omitted whole."""
ICONS = {"passed": "✅", "accepted": "☑️", "failed": "❌", "unproven": "❓", "skipped": "·"}


def render(report: Report) -> str:
    head = f"## {ICONS[report.verdict]} {report.verdict.capitalize()}: {prose(headline(report))}"
    reasons = details.format_counted_reasons(report)
    sections = [
        REVIEW_HINT if report.reviews else "",
        *("\n\n".join(_cause(cause, report.folder)) for cause in causes(report)),
        _table(report),
        _pairings(report),
        "\n".join(f"- Explained as {label}: {prose(text)}" for label, text in reasons.items()),
        "\n".join(f"- {label}: {prose(text)}" for label, text in details.coverage(report).items()),
        *_format_explained(report),
    ]
    kept, room, left_out = [head], LONGEST - len(head), 0
    for section in filter(None, sections):
        if len(section) + 2 > room:
            left_out += 1
        else:
            kept.append(section)
            room -= len(section) + 2
    if left_out:
        kept.append(f"{count(left_out, 'section')} did not fit. `--format html` and `--format json` have everything.")
    return "\n\n".join(kept) + "\n"


def _cause(cause: Cause, folder: str) -> Iterator[str]:
    lead = cause.lead
    yield f"### {cause.label.capitalize()}: {prose(lead.rule)} {code(cause.topic)}"
    yield "\n".join(f"- {prose(sentence)}" for sentence in details.sentences(cause) if sentence.strip())
    for excerpt in details.excerpts(lead) if not lead.accepted else ():
        block = fenced(excerpt.lines, "diff" if excerpt.kind == "diff" else "text")
        yield f"<details><summary>{excerpt.title}</summary>\n\n{block}\n\n</details>"
    if lead.severity == "note":
        return
    facts = [f"{label}: {code(text)}." for label, text in details.format_evidence(lead).items()]
    facts += [f"Look at {code(details.place_of(cause.location, folder))}."] if cause.location else []
    facts += [f"Seen in {prose(seen)}."] if (seen := details.seen_in(cause)) else []
    yield from [" ".join(facts)] if facts else []
    if lead.severity in ("error", "review") and lead.reproduce:
        yield fenced([lead.reproduce], "sh")


def _format_explained(report: Report) -> Iterator[str]:
    for save_label, comparisons in explained.group_by_save(report).items():
        heading = f"### {explained.TITLE}: {prose(save_label)}\n\n"
        for lines in itertools.batched(explained.format_comparisons(comparisons), MAX_EXPLAINED_LINES, strict=False):
            yield heading + fenced(list(lines), "text")


def _table(report: Report) -> str:
    found = grid(report)
    scenarios, rows, legend, _ = found
    if not rows:
        return ""
    body = [[prose(found.label(revision)), *(ICONS[status] for status in statuses)] for revision, statuses in rows]
    key = ", ".join(f"{ICONS[status]} {meaning}" for status, meaning in legend.items())
    return f"{table(['', *map(prose, scenarios)], body)}\n\n{key}".rstrip()


def _pairings(report: Report) -> str:
    if not report.pairings:
        return ""
    rows = [
        [prose(pairing.set), code(pairing.old), ", ".join(map(code, pairing.new)) or "none", pairing.basis]
        for pairing in report.pairings[:MOST_PAIRINGS]
    ]
    first = f", the first {MOST_PAIRINGS}" if len(report.pairings) > MOST_PAIRINGS else ""
    body = table(["set", "old", "new", "pairing"], rows)
    return f"<details><summary>{count(len(report.pairings), 'removed ID')}{first}</summary>\n\n{body}\n\n</details>"

"""The report for a terminal: the verdict, each cause, the table, and what was covered."""

import textwrap
from collections.abc import Callable, Iterator

from migrator.model.report import Report
from migrator.reports import details, explained
from migrator.reports.digest import REVIEW_HINT, Cause, causes, headline, inert, names
from migrator.reports.grid import grid

Paint = Callable[[str, str], str]
"""Gives a text the colour for a verdict, a severity or a status."""

MARKS = {"passed": "ok", "failed": "FAIL", "unproven": "?", "accepted": "ok*", "skipped": "-"}
WIDTH = 100
MOST_BLOCKS = 15
"""Further causes get a line each."""
SCREEN = 20
"""After more lines than this, the verdict has scrolled away and is said again."""


def render(report: Report, paint: Paint = lambda text, meaning: text) -> str:
    verdict = [f"{paint(report.verdict.upper(), report.verdict)}: {headline(report)}"]
    verdict += [REVIEW_HINT] if report.reviews else []
    found = causes(report)
    reasons = [f"  {label}: {text}" for label, text in details.format_counted_reasons(report).items()]
    sections = [
        verdict,
        *(list(block(cause, paint)) for cause in found[:MOST_BLOCKS]),
        [f"{paint(cause.label, cause.label)} {details.title(cause)}" for cause in found[MOST_BLOCKS:]],
        list(_pairings(report)),
        ["Explained differences", *reasons] if reasons else [],
        list(_format_explained(report)),
        list(_table(report, paint)),
        [
            f"{'  ' if number else ''}{label}: {text}"
            for number, (label, text) in enumerate(details.coverage(report).items())
        ],
    ]
    sections += [verdict] if sum(map(len, sections)) > SCREEN else []
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def block(cause: Cause, paint: Paint = lambda text, meaning: text) -> Iterator[str]:
    yield f"{paint(cause.label, cause.label)} {details.title(cause)}"
    yield from (f"  {line}" for line in details.in_words(cause))


def _format_explained(report: Report) -> Iterator[str]:
    if report.explained:
        yield f"{explained.TITLE} (expected -> actual)"
    for save_label, comparisons in explained.group_by_save(report).items():
        yield f"  {inert(save_label)}"
        yield from (f"    {line}" for line in explained.format_comparisons(comparisons))


def _pairings(report: Report) -> Iterator[str]:
    by_set: dict[str, dict[str, None]] = {}
    for pairing in report.pairings:
        mark = "?" if pairing.basis == "guessed" else ""
        by_set.setdefault(pairing.set, {})[f"{pairing.old} -> {' + '.join(pairing.new) or '(none)'}{mark}"] = None
    if by_set:
        guessed = any(pairing.basis == "guessed" for pairing in report.pairings)
        yield "Removed IDs" + (" (? is a guess)" if guessed else "")
        yield from ("  " + inert(f"{name}: {names(sorted(pairs), 8)}") for name, pairs in by_set.items())


def _table(report: Report, paint: Paint) -> Iterator[str]:
    table = grid(report)
    scenarios, legend = table.scenarios, table.legend
    rows = [(table.label(revision), statuses) for revision, statuses in table.rows]
    if not rows:
        return
    margin = max(len(revision) for revision, _ in rows)
    numbered = margin + sum(max(len(name), 4) + 2 for name in scenarios) > WIDTH
    heads = [str(number) if numbered else name for number, name in enumerate(scenarios, start=1)]
    widths = [max(len(head), 4) for head in heads]
    yield "  ".join(["".ljust(margin), *map(str.ljust, heads, widths, strict=False)]).rstrip()
    for revision, statuses in rows:
        marks = [
            paint(MARKS[status], status) + " " * (width - len(MARKS[status]))
            for status, width in zip(statuses, widths, strict=True)
        ]
        yield "  ".join([revision.ljust(margin), *marks]).rstrip()
    key = [f"{head}={name}" for head, name in zip(heads, scenarios, strict=True) if numbered]
    key += [f"{MARKS[status]} {meaning}" for status, meaning in legend.items()]
    yield from map(inert, textwrap.wrap(", ".join(key), WIDTH))

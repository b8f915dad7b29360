"""One page that needs no other file, and runs no script."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from migrator.model.report import Finding, Report
from migrator.reports import details, explained
from migrator.reports.digest import REVIEW_HINT, Cause, causes, headline, inert
from migrator.reports.grid import grid

MOST_ROWS = 200
BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")
SIDES = (("before", "after"), ("expected", "found"))


class Row(NamedTuple):
    """One subject, as the player had it and gets it."""

    subject: str
    old: str
    new: str
    effect: str


def render(report: Report) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoting"] = _quoting
    found = causes(report)
    return templates.get_template("report.html").render(
        report=report,
        headline=headline(report),
        review_hint=REVIEW_HINT,
        explained=explained.group_by_save(report),
        causes=found,
        grid=grid(report, fold=False),
        links=_links(found),
        details=details,
        rows=_rows,
        screenshots=_screenshots,
        most_rows=MOST_ROWS,
    )


def _quoting(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _links(found: list[Cause]) -> dict[tuple[str, str], int]:
    """For each cell of the table, the number of the first cause that explains it."""
    links: dict[tuple[str, str], int] = {}
    for number, cause in enumerate(found, start=1):
        for finding in (*cause.findings, *cause.consequences):
            for sighting in finding.sightings if finding.blocks or finding.accepted else ():
                links.setdefault((inert(sighting.revision), inert(sighting.scenario)), number)
    return links


def _rows(cause: Cause) -> list[Row]:
    return [row for finding in cause.findings if (row := _row(finding))]


def _row(finding: Finding) -> Row | None:
    evidence, text = finding.evidence, details.as_text
    if "values" in evidence:
        return None  # They stand side by side in an excerpt.
    old, new = [], []
    if "old_id" in evidence:
        old.append(text(evidence["old_id"]))
        new.append(" + ".join(map(text, evidence.get("new_ids", ()))) or old[0] * ("found" in evidence) or "nothing")
    for sides in SIDES:
        if any(side in evidence for side in sides):
            for column, side in zip((old, new), sides, strict=True):
                column.append(text(evidence[side]) if side in evidence else "nothing")
    paid, amount = evidence.get("paid"), evidence.get("amount")
    effect = f"{amount:+}" if isinstance(amount, int | float) else ""
    if isinstance(paid, dict):
        effect = ", ".join(f"{number} {balance}" for balance, number in paid.items()) + " paid again"
    times = " \N{MULTIPLICATION SIGN} "
    return Row(finding.subject, times.join(old), times.join(new), effect) if old else None


def _screenshots(cause: Cause) -> Iterator[tuple[str, str]]:
    for name, picture in cause.lead.evidence.items():
        if name.endswith("screenshot") and isinstance(picture, str) and BASE64.fullmatch(picture):
            yield name.replace("_", " ").capitalize(), picture

"""Workflow commands, which GitHub Actions shows as annotations on a pull request's lines."""

from migrator.model.report import Report
from migrator.reports import details
from migrator.reports.digest import REVIEW_HINT, Cause, causes, inert, names, verdict_line

MOST_SHOWN = 10
"""GitHub drops any more, for each level and step."""
LONGEST_MESSAGE = 4000


def render(report: Report) -> str:
    levels: dict[str, list[Cause]] = {"error": [], "warning": [], "notice": []}
    for cause in causes(report):
        level = "error" if cause.lead.blocks else "warning" if cause.lead.severity == "warning" else "notice"
        levels[level].append(cause)
    lines = []
    for level, found in levels.items():
        shown = found if len(found) <= MOST_SHOWN else found[: MOST_SHOWN - 1]
        lines += [_annotation(level, cause, report.folder) for cause in shown]
        if rest := [_format_title(cause) for cause in found[len(shown) :]]:
            lines.append(_command(level, {"title": f"{len(rest)} more from migrator"}, names(rest, 30)))
    lines += [REVIEW_HINT] if report.reviews else []
    return "\n".join([*lines, verdict_line(report)]) + "\n"


def _format_title(cause: Cause) -> str:
    """GitHub has no level for a review finding, so it is an `error` annotation with a prefix in its title."""
    return f"review {details.title(cause)}" if cause.lead.severity == "review" else details.title(cause)


def _annotation(level: str, cause: Cause, folder: str) -> str:
    properties = {"title": _format_title(cause)[:200]}
    if cause.location:
        properties = {"file": inert(folder + cause.location.file), "line": str(cause.location.line), **properties}
    # The hint comes first, because the message is truncated to LONGEST_MESSAGE.
    hint = [REVIEW_HINT] if cause.lead.severity == "review" else []
    return _command(level, properties, "\n".join([*hint, *details.in_words(cause, folder)]))


def _command(level: str, properties: dict[str, str], message: str) -> str:
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level} {listed}::{_escaped(message[:LONGEST_MESSAGE])}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

"""What every format for people says: the verdict in a sentence, and findings grouped by their cause."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from migrator.model.report import Finding, Location, Report

CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
# CI runners obey `##[` and its like anywhere in a line of a log, and `::` at its start.
LOG_COMMAND = r"#(?=#\w*\[)"
ACTIVE = re.compile(rf"{CONTROL}|{LOG_COMMAND}|^\s*:(?=:)")
REVIEW_HINT = "To accept the intended changes, run `migrator review` with the same selection options."


def inert(text: str) -> str:
    """The text on one line, with nothing in it that a terminal or a CI runner would obey, or XML refuse."""
    return ACTIVE.sub(lambda match: "".join(map(_escaped, match[0])), text)


def _escaped(character: str) -> str:
    return f"\\x{ord(character):x}" if character in "#:" else character.encode("unicode_escape").decode()


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def names(words: tuple[str, ...] | list[str], most: int = 6) -> str:
    return (
        ", ".join(words) if len(words) <= most else f"{', '.join(words[: most - 1])} and {len(words) - most + 1} more"
    )


@dataclass
class Cause:
    """The findings that one fix would mend."""

    findings: list[Finding]
    """Those of the rule that explains the others."""
    consequences: list[Finding]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def topic(self) -> str:
        if len(self.findings) == 1:
            return self.lead.subject
        return names(list(dict.fromkeys(finding.subject.partition("/")[0] for finding in self.findings)), 3)

    @property
    def label(self) -> str:
        return "accepted" if self.lead.accepted else self.lead.severity

    @property
    def location(self) -> Location | None:
        return next((each.location for each in (*self.findings, *self.consequences) if each.location), None)

    def where(self, field: str) -> list[str]:
        return list(
            dict.fromkeys(name for each in (*self.findings, *self.consequences) for name in getattr(each, field))
        )


def causes(report: Report) -> list[Cause]:
    return grouped(report.findings)


def grouped(findings: Iterable[Finding]) -> list[Cause]:
    """The worst findings come first, so a warning joins the error that has its cause.

    A review finding never joins an error, because it needs a decision of its own and the headline counts it apart.
    """
    found: dict[tuple[object, ...], Cause] = {}
    for finding in findings:
        key = finding.cause, finding.accepted, finding.severity == "note", finding.severity == "review"
        cause = found.setdefault(key, Cause([], []))
        is_lead = not cause.findings or (finding.rule, finding.severity) == (cause.lead.rule, cause.lead.severity)
        (cause.findings if is_lead else cause.consequences).append(finding)
    return list(found.values())


def headline(report: Report) -> str:
    if report.summary:
        return inert(report.summary)
    scope = f"{count(report.saves, 'save')} from {count(len(report.revisions), 'old build')}"
    if report.verdict == "failed":
        return f"{_format_failure_counts(report)}, in {scope}."
    if report.verdict == "unproven" and not report.saves:
        return "no old save could be checked."
    if report.verdict == "unproven":
        return f"not everything could be checked. No harm was found in the {scope} that could."
    return f"no harm found in {scope}."


def _format_failure_counts(report: Report) -> str:
    severities = [cause.lead.severity for cause in causes(report)]
    error_count, review_count = severities.count("error"), severities.count("review")
    errors, reviews = f"{count(error_count, 'fault')} found", f"{count(review_count, 'change')} to review"
    if not review_count:
        return errors
    return f"{errors} and {reviews}" if error_count else reviews


def verdict_line(report: Report) -> str:
    return f"{report.verdict.upper()}: {headline(report)}"

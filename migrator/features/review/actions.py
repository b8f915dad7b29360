"""Decides from a report which actions `migrator review` can offer."""

from migrator.analysis import rules
from migrator.model.report import Finding, Report
from migrator.model.request import Request
from migrator.model.settings import Acceptance


def can_accept(finding: Finding) -> bool:
    """Return False for a finding about the config, which only an edit of that entry resolves."""
    return rules.RULES[finding.rule].about != "config"


def get_ignorable_paths(finding: Finding) -> list[str]:
    """Return the `[ignore]` patterns for `finding`. There are none for a value that `observe` returns."""
    if "found_in" not in finding.evidence:
        return []
    # A subject in parentheses names a group of paths, and is not a path itself.
    subjects = finding.evidence.get("subjects") or ([] if finding.subject.startswith("(") else [finding.subject])
    return list(dict.fromkeys(subject.replace("/", ".") for subject in subjects))


def can_rename(finding: Finding) -> bool:
    """Return True if the evidence has a `set`, and an `old_id` that can be a key of `[renames]`."""
    return bool(finding.evidence.get("set")) and _is_id(finding.evidence.get("old_id"))


def get_rename_candidates(finding: Finding) -> list[str | int]:
    """Return the possible replacements of the finding's `old_id`, the inferred ones first."""
    evidence = finding.evidence
    candidates = (*evidence.get("new_ids", ()), *evidence.get("candidate_ids", ()))
    return list(dict.fromkeys(each for each in candidates if _is_id(each) and each != evidence["old_id"]))


def get_config_warnings(report: Report) -> list[Finding]:
    """Return the warnings about config entries, such as a rename to an unknown ID, except for unused acceptances."""
    warnings = (each for each in report.findings if each.severity == "warning" and not can_accept(each))
    return [each for each in warnings if each.rule != rules.ACCEPT_UNUSED.name]


def get_unused_acceptances(report: Report, request: Request) -> list[Acceptance]:
    """Return the `[[accept]]` entries that are reported as unused, if this run can show that they are not needed.

    It cannot if the new build is not the working tree, or if a save failed to load or is unproven.
    """
    is_unproven = any(each.blocks and each.severity not in ("error", "review") for each in report.findings)
    has_load_failure = any(rules.RULES[error.rule].about == "loading" for error in report.errors)
    if request.new or is_unproven or has_load_failure:
        return []
    unused = {
        (finding.evidence.get("rule"), finding.subject)
        for finding in report.findings
        if finding.rule == rules.ACCEPT_UNUSED.name
    }
    entries = (use.acceptance for use in report.acceptances if not use.matched)
    return list(dict.fromkeys(entry for entry in entries if (entry.rule, entry.subject) in unused))


def _is_id(value: object) -> bool:
    return type(value) in (str, int)

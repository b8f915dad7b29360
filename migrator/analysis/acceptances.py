"""Decides which violations an `[[accept]]` entry covers."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from migrator.analysis import rules
from migrator.analysis.paths import matches_wildcard
from migrator.analysis.values import is_equal
from migrator.model.digest import key_of
from migrator.model.report import Violation
from migrator.model.save_key import SaveKey
from migrator.model.settings import Acceptance, Policy

COMMIT = re.compile(r"[0-9a-f]{7,}")


def covers_revision(entry: Acceptance, revision: str) -> bool:
    return not entry.releases or any(_matches_revision(pattern, revision) for pattern in entry.releases)


def is_loss_accepted(policy: Policy, subject: str, revision: str) -> bool:
    """Return True if an entry accepts that saves of `revision` lose the ID `subject`."""
    entries = (entry for entry in policy.accept if entry.rule == rules.ID_LOST.name)
    return any(covers_revision(entry, revision) and matches_wildcard(entry.subject, subject) for entry in entries)


def is_about(entry: Acceptance, violation: Violation) -> bool:
    """Return True if `entry` names the rule and the subject of `violation`. A path may be spelt with `/` or `.`."""
    if entry.rule not in (violation.rule, rules.get_rule(violation.rule).covered_by):
        return False
    if matches_wildcard(entry.subject, violation.subject):
        return True
    pattern = re.sub(r"^state[./]", "", entry.subject).replace("/", ".")
    return matches_wildcard(pattern, violation.subject.replace("/", "."))


def select_covered(entry: Acceptance, violations: Sequence[Violation]) -> list[Violation]:
    """Return those of the `violations`, all of which `entry` is about, that are within its releases and values."""
    changes = describe_changes(violations) if entry.seen else {}
    return [
        each
        for each in violations
        if covers_revision(entry, each.save_key.revision)
        and _is_within_amount(entry, each)
        and (not entry.seen or changes[each.save_key, each.variant] in entry.seen)
    ]


def is_too_loose(entry: Acceptance, covered: Sequence[Violation]) -> bool:
    """Return True if `entry` would also cover other changes: of another size, with other values, or at other
    subjects.
    """
    failing = [each for each in covered if each.severity in ("error", "review")]
    if entry.seen or not failing:
        return False
    if "*" in entry.subject or any(each.title == entry.subject for each in failing):
        return True
    return entry.amount is None and any(each.seen and not each.is_whole for each in failing)


def describe_changes(violations: Iterable[Violation]) -> dict[tuple[SaveKey, str], str]:
    """Return the change that each save shows in each variant, as the `seen` of an acceptance records it."""
    by_save: dict[tuple[SaveKey, str], list[Violation]] = {}
    for violation in violations:
        by_save.setdefault((violation.save_key, violation.variant), []).append(violation)
    return {key: _describe_change(each) for key, each in by_save.items()}


def _describe_change(violations: list[Violation]) -> str:
    if not any(each.seen or each.severity in ("error", "review") for each in violations):
        return ""
    changes = sorted({each.seen or each.subject for each in violations})
    change = changes[0]
    if len(changes) > 1:
        change = f"{sum(each.count for each in violations)} values, {key_of(changes)[:12]}"
    save_name = ", ".join(filter(None, [violations[0].save_key.scenario, violations[0].variant]))
    return f"{save_name}: {change}" if save_name else change


def _is_within_amount(entry: Acceptance, violation: Violation) -> bool:
    """A negative `amount` covers a loss of up to that size, and any other a gain."""
    if entry.amount is None or violation.amount is None:
        return entry.amount is None
    is_smaller = abs(violation.amount) <= abs(entry.amount) or is_equal(violation.amount, entry.amount)
    return is_smaller and (violation.amount < 0) == (entry.amount < 0)


def _matches_revision(pattern: str, revision: str) -> bool:
    if COMMIT.fullmatch(pattern) and COMMIT.fullmatch(revision):
        return pattern.startswith(revision) or revision.startswith(pattern)
    return pattern == revision or fnmatchcase(revision, pattern)

"""Groups violations into findings, and applies the acceptances."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from migrator.analysis import acceptances, rules
from migrator.analysis.messages import format_list
from migrator.analysis.paths import matches_wildcard
from migrator.model.build import WORKING_TREE
from migrator.model.report import Finding, Sighting, Verdict, Violation
from migrator.model.request import Request
from migrator.model.save_key import SaveKey
from migrator.model.settings import Acceptance

SEVERITIES = ("error", "review", "warning", "note")
MAX_SEPARATE_IDS = 8
"""Up to so many IDs of one set are errors of their own, each with its old and its new name."""
MAX_LISTED_SUBJECTS = 1000
MAX_ROWS = 5


@dataclass
class Group:
    """The violations of one finding."""

    rule: str
    subject: str
    violations: list[Violation]


@dataclass
class Findings:
    findings: list[Finding] = field(default_factory=list)
    standing: list[Violation] = field(default_factory=list)
    accepted: list[Violation] = field(default_factory=list)
    match_counts: Counter[Acceptance] = field(default_factory=Counter)
    missing_seen: dict[Acceptance, tuple[str, ...]] = field(default_factory=dict)
    """For each entry that is too loose, the `seen` that would bind it."""


def collect_findings(
    violations: Iterable[Violation], entries: Sequence[Acceptance], request: Request, old_builds: list[str]
) -> Findings:
    groups, result = _group_violations(violations), Findings()
    reasons: dict[int, dict[str, None]] = {}
    for entry in entries:
        covered, missing_seen = _apply_acceptance(entry, groups)
        result.match_counts[entry] += len(covered)
        result.missing_seen[entry] = missing_seen
        for violation in () if missing_seen else covered:
            reasons.setdefault(id(violation), {})[entry.reason] = None
    refusals = [_describe_loose_entry(entry, seen) for entry, seen in result.missing_seen.items() if seen]
    for group in (*_group_violations(refusals), *groups):
        standing = [each for each in group.violations if id(each) not in reasons]
        result.standing += standing
        result.accepted += [each for each in group.violations if id(each) in reasons]
        reason = None if standing else " ".join({text: None for each in group.violations for text in reasons[id(each)]})
        result.findings.append(_create_finding(group, standing or group.violations, reason, request, old_builds))
    return result


def is_blocking(violation: Violation) -> bool:
    return violation.severity in ("error", "review") or rules.get_rule(violation.rule).blocks


def decide_verdict(findings: Sequence[Finding]) -> Verdict:
    if any(finding.severity in ("error", "review") for finding in findings):
        return "failed"
    return "unproven" if any(finding.blocks for finding in findings) else "passed"


def sort_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return the findings by severity, and then with the rules that explain others first."""
    ranks = {name: rank for rank, name in enumerate(rules.RULES)}
    return tuple(sorted(findings, key=lambda finding: (SEVERITIES.index(finding.severity), ranks[finding.rule])))


def may_be_needed(entry: Acceptance, request: Request) -> bool:
    """Return True if this run does not look for all that `entry` could cover."""
    rule = rules.get_rule(entry.rule)
    is_sought = rule.command == "verify" and (not rule.option or getattr(request, rule.option))
    return bool(request.scenarios or request.old) or not is_sought


def describe_unused_entry(entry: Acceptance, request: Request) -> Finding:
    message = f"The acceptance of {entry.rule} for `{entry.subject}` matches nothing. Correct it or remove it."
    violation = rules.ACCEPT_UNUSED.create_violation(entry.subject, message, evidence={"rule": entry.rule})
    return collect_findings([violation], (), request, []).findings[0]


def _describe_loose_entry(entry: Acceptance, seen: tuple[str, ...]) -> Violation:
    message = (
        f"The acceptance of {entry.rule} for `{entry.subject}` is refused, as it would excuse other harm too. "
        f"`migrator accept --rewrite` binds it to today's change: {format_list(list(seen), 3)}."
    )
    return rules.ACCEPT_TOO_LOOSE.create_violation(entry.subject, message, evidence={"rule": entry.rule})


def _group_violations(violations: Iterable[Violation]) -> list[Group]:
    """Group by title, or else by rule and wildcard path where that holds several subjects, or else by subject."""
    distinct: dict[object, Violation] = {}
    for each in violations:
        key = (
            each.rule,
            each.subject,
            each.save_key,
            each.variant,
            each.severity,
            each.seen or each.message,
            each.options,
        )
        distinct.setdefault(key, each)
    by_title: dict[object, list[Violation]] = {}
    for each in distinct.values():
        is_review = each.severity == "review"
        by_title.setdefault(
            (each.severity, each.title) if each.title else (is_review, each.rule, each.group), []
        ).append(each)
    groups: dict[object, Group] = {}
    for members in by_title.values():
        first = members[0]
        subjects = {(each.rule, each.subject) for each in members}
        wildcards = {(each.rule, each.group) for each in members}
        max_separate = 1 if first.in_state or first.severity != "error" else MAX_SEPARATE_IDS
        for each in members:
            rule, subject = each.rule, each.subject
            if len(wildcards) > 1:
                rule = first.rule if len({name for name, _ in wildcards}) == 1 else rules.STATE_CHANGED.name
                subject = each.title
            elif each.group and len(subjects) > max_separate:
                subject = each.group
            severity = each.severity if each.title or each.severity == "review" else "error"
            groups.setdefault((severity, rule, subject), Group(rule, subject, [])).violations.append(each)
    return list(groups.values())


def _apply_acceptance(entry: Acceptance, groups: list[Group]) -> tuple[list[Violation], tuple[str, ...]]:
    """Return the violations that `entry` covers. If it is too loose, also the changes that it would have to name."""
    covered, missing_seen = [], set[str]()
    for group in groups:
        is_whole_group = entry.rule == group.rule and matches_wildcard(entry.subject, group.subject)
        members = [each for each in group.violations if is_whole_group or acceptances.is_about(entry, each)]
        selected = acceptances.select_covered(entry, members)
        covered += selected
        if rules.get_rule(entry.rule).command == "verify" and acceptances.is_too_loose(entry, selected):
            changes = acceptances.describe_changes(members)
            missing_seen.update(changes[each.save_key, each.variant] for each in selected)
    return covered, tuple(sorted(missing_seen - {""}))


def _create_finding(
    group: Group, violations: list[Violation], reason: str | None, request: Request, old_builds: list[str]
) -> Finding:
    """`violations` are those of the group that the finding shows."""
    severity = min((each.severity for each in violations), key=SEVERITIES.index)
    shown = [each for each in violations if each.severity == severity]
    worst = max(shown, key=_measure_violation)
    shown = [worst, *(each for each in shown if each is not worst)]
    changes = acceptances.describe_changes(group.violations)
    keys = [each.save_key for each in violations if each.severity == severity]
    sightings = [
        Sighting(key.revision, key.scenario, key.route, each.amount, changes[key, each.variant])
        for each in shown
        for key in [each.save_key]
    ]
    message, evidence = worst.message, worst.evidence | ({} if worst.amount is None else {"amount": worst.amount})
    subjects = list(dict.fromkeys(each.subject for each in shown))
    if len(subjects) > 1:
        message += (
            f" Likewise {len(subjects) - 1} more: {', '.join(subjects[1:4])}{', …' if len(subjects) > 4 else '.'}"
        )
        evidence |= {"subjects": subjects[:MAX_LISTED_SUBJECTS]}
        if "values" in evidence:
            evidence["values"] = _merge_rows(shown)
    if len({each.evidence.get("relation") for each in shown}) > 1:
        evidence = evidence | {"relation": _merge_relations(shown)}
    return Finding(
        rule=group.rule,
        severity="note" if reason else severity,
        subject=group.subject,
        message=message,
        revisions=_list_distinct(key.revision for key in keys),
        scenarios=_list_distinct(key.scenario for key in keys),
        routes=_list_distinct(key.route for key in keys),
        evidence=evidence,
        reproduce=_build_command(worst.save_key, worst.options, request, old_builds),
        sightings=tuple(dict.fromkeys(sightings)),
        accepted=reason,
        location=worst.location,
        blocks=not reason and is_blocking(replace(worst, severity=severity)),
        cause=(worst.cause if group.subject != worst.title else "")
        or f"{group.rule}/{group.subject.partition('/')[0]}",
    )


def _merge_relations(violations: list[Violation]) -> str:
    """Return the offset that all the violations share, as a factor fits each single one too, or else `changed`."""
    amounts = {each.amount for each in violations}
    amount = amounts.pop() if len(amounts) == 1 else None
    factors = {
        round(each.evidence["after"] / each.evidence["before"], 9) if _has_ratio(each) else None for each in violations
    }
    factor = factors.pop() if len(factors) == 1 else None
    return f"{amount:+}" if amount else f"x{factor:g}" if factor else "changed"


def _has_ratio(violation: Violation) -> bool:
    return all(
        type(violation.evidence.get(side)) in (int, float) and violation.evidence[side] for side in ("before", "after")
    )


def _merge_rows(violations: list[Violation]) -> list[dict[str, Any]]:
    """Return one row for each pair of expected and actual value, counted in the first save that shows it."""
    rows: dict[tuple[str, ...], tuple[SaveKey, dict[str, Any]]] = {}
    sides = list(violations[0].evidence["values"][0]["sides"])
    for violation in violations:
        for row in violation.evidence.get("values", ()):
            if list(row["sides"]) == sides:
                key, merged = rows.setdefault(
                    tuple(row["sides"].values())[:2], (violation.save_key, row | {"count": 0})
                )
                merged["count"] += row["count"] if key == violation.save_key else 0
    return sorted((row for _, row in rows.values()), key=lambda row: -row["count"])[:MAX_ROWS]


def _measure_violation(violation: Violation) -> tuple[float, float, int]:
    return sum(violation.evidence.get("total", {}).values()), abs(violation.amount or 0), violation.count


def _list_distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _build_command(save_key: SaveKey, options: tuple[str, ...], request: Request, old_builds: list[str]) -> str:
    sources = list(request.old)
    if save_key.revision:
        # The new build's own saves show a fault beside any old build.
        sources = [save_key.revision] if save_key.revision in old_builds else old_builds[-1:]
    words = [part for name in sources for part in ("--from", name)] + list(options)
    words += ["--to", request.new] if request.new and request.new != WORKING_TREE else []
    words += ["--scenario", save_key.scenario] if save_key.scenario else []
    words += ["--thorough"] if request.thorough else []
    words += ["--timeout", f"{request.timeout:g}"] if request.timeout else []
    return shlex.join(["migrator", "verify", *words])

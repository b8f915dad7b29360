"""Turns the reported differences of a comparison into violations, one for each rule and subject."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import takewhile
from operator import eq
from typing import Any

from migrator.analysis import rules
from migrator.analysis.comparison import (
    DETOURS,
    EARNED_IDS,
    REFERENCES,
    ROLLBACK,
    STEPS,
    STRUCTURE,
    TIME_AWAY,
    UNITS,
    UPGRADE_PATH,
    Comparison,
    Difference,
)
from migrator.analysis.diff import Change
from migrator.analysis.explanations import NONDETERMINISTIC, PREEXISTING
from migrator.analysis.explanations.randomness import is_unstable
from migrator.analysis.messages import (
    format_ids,
    format_value,
    round_for_report,
    to_evidence,
)
from migrator.analysis.outcomes import Outcome
from migrator.analysis.paths import ANY_KEY, STATE, format_path, format_subject, has_wildcard
from migrator.analysis.rewards import find_double_rewards
from migrator.analysis.severity import Label, classify_difference, get_referenced_id
from migrator.analysis.subjects import describe_id, get_source_evidence
from migrator.analysis.values import MISSING, is_empty, is_equal
from migrator.model.digest import key_of
from migrator.model.report import Violation

MAX_SUBJECTS = 200
"""More subjects than this at one wildcard path are one violation."""
MAX_ROWS = 5
MAX_CELL_LENGTH = 40
PREEXISTING_TITLE = "(preexisting changes)"


def list_violations(outcome: Outcome) -> Iterator[Violation]:
    """Yield violations that hold all the reported differences of `outcome`, and warnings for some explained ones."""
    comparison = outcome.comparison
    double_rewards, reported = find_double_rewards(comparison, outcome.reported)
    yield from double_rewards
    labelled = [(classify_difference(each, comparison), each) for each in reported]
    for explanation, difference in outcome.explained:
        if explanation == PREEXISTING:
            rule = classify_difference(difference, comparison).rule
            labelled.append((Label(rule, "warning", PREEXISTING_TITLE), difference))
        elif explanation == NONDETERMINISTIC and difference.is_observed and is_unstable(difference, comparison):
            yield from _describe_unstable(difference, comparison)
    groups: dict[tuple[Any, ...], list[Difference]] = {}
    for label, difference in labelled:
        groups.setdefault((label, comparison.get_pattern(difference)), []).append(difference)
    for (label, pattern), differences in groups.items():
        if ANY_KEY not in pattern or len(differences) > MAX_SUBJECTS:
            yield _create_violation(label, differences, comparison)
            continue
        by_subject: dict[str, list[Difference]] = {}
        for difference in differences:
            by_subject.setdefault(format_subject(difference.path), []).append(difference)
        yield from (_create_violation(label, each, comparison) for each in by_subject.values())


def describe_relation(differences: list[Difference]) -> str:
    """Return what all the `differences` have in common, such as `x10`, `+50`, `removed` or `reordered`."""
    first = differences[0]
    if first.is_order:
        return "reordered"
    if all(each.actual.after is MISSING for each in differences):
        return "removed" if first.comparison != STRUCTURE else "missing"
    if all(each.due is MISSING for each in differences):
        return "added"
    pairs = [Change(each.due, each.actual.after).numbers for each in differences[:MAX_SUBJECTS]]
    numbers = [pair for pair in pairs if pair]
    if len(numbers) < len(pairs):
        return "changed"
    ratios = {round_for_report(Fraction(new) / Fraction(old)) if old else None for old, new in numbers}
    offsets = {round_for_report(Fraction(new) - Fraction(old)) for old, new in numbers}
    ratio = ratios.pop() if len(ratios) == 1 else None
    if ratio and (len(offsets) > 1 or ratio == int(ratio) or 1 / ratio == int(1 / ratio)):
        return f"x{ratio}"
    return f"{offsets.pop():+}" if len(offsets) == 1 else "changed"


def _create_violation(label: Label, differences: list[Difference], comparison: Comparison) -> Violation:
    first, count = differences[0], len(differences)
    pattern = comparison.get_pattern(first)
    due, actual = first.due, first.actual.after
    is_id = comparison.is_about_id(first) or (comparison.kind == REFERENCES and pattern[-1] is ANY_KEY)
    is_balance = not is_id and comparison.context.is_balance(first.path, due, actual)
    subject, group = format_subject(first.path), format_subject(pattern)
    evidence: dict[str, Any] = {"relation": describe_relation(differences), "comparison": comparison.kind}
    evidence |= {"away": comparison.step} if comparison.kind == TIME_AWAY else {"when": comparison.step}
    cause, name = f"state/{group}", format_path(first.path)
    if is_id:
        id_subject = describe_id(first, comparison, label.rule in (rules.ID_LOST, rules.ID_ORPHANED))
        subject, group, cause = id_subject.name, id_subject.group, id_subject.cause
        name = f"{id_subject.set_name}/{first.path[-1]}"
        evidence |= id_subject.evidence | {"expected": to_evidence(due), "found": to_evidence(actual)}
    else:
        evidence |= {
            side: to_evidence(value) for side, value in (("before", due), ("after", actual)) if value is not MISSING
        }
        evidence["path"] = name
    if is_balance:
        cause = "balances/emptied" if is_empty(actual) else f"balances/{subject}"
    if not (is_id or is_balance) or label.severity != "error":
        evidence["values"] = _build_rows(differences, comparison)
    if comparison.kind == REFERENCES and not is_id and isinstance(old_id := get_referenced_id(first, comparison), str):
        evidence |= {"old_id": old_id, "new_ids": [] if due is MISSING else [to_evidence(due)]}
    evidence |= {"via": list(comparison.via)} if comparison.via else {}
    values = [0 if value is MISSING and is_id else value for value in (due, actual)]
    seen = f"{name} {format_value(values[0])} -> {format_value(values[1])}"
    if evidence["relation"] in ("removed", "reordered") and not is_id:
        seen = f"{group if count > 1 else name} {evidence['relation']}"
    elif count > 1 or "…" in seen:
        changes = [(each.path[1:], format_value([each.due, each.actual.after], None)) for each in differences]
        seen = f"{count} values, {key_of(repr(changes))[:12]}"
    excess = first.excess if (is_id or is_balance) and count == 1 else None
    if label.rule is rules.ID_ORPHANED and is_id and count == 1:
        # The subject says all of the change.
        seen, excess = "", None
    return label.rule.create_violation(
        group if count > MAX_SUBJECTS else subject,
        _write_message(label, differences, comparison, is_id),
        comparison.save_key,
        severity=label.severity,
        evidence=evidence | get_source_evidence(first, comparison),
        amount=None if excess is None else round_for_report(excess),
        is_whole=is_id and count == 1 and (not seen or _is_whole_id(first, comparison)),
        in_state=has_wildcard(pattern[:-1]) or not (is_id or is_balance),
        group=group,
        title=label.title,
        cause=cause,
        seen=seen,
        variant=comparison.variant,
        count=count,
        options=_list_options(comparison),
    )


def _is_whole_id(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the subject says all of the change: an ID came or went, and no count matters."""
    if difference.is_loss and comparison.context.index.is_removed(difference.path[-1]):
        return True
    values = difference.due, difference.actual.after
    return 1 in values and any(map(is_empty, values))


def _write_message(label: Label, differences: list[Difference], comparison: Comparison, is_id: bool) -> str:
    first, context = differences[0], comparison.context
    saves = comparison.describe_saves()
    due, actual = format_value(first.due), format_value(first.actual.after)
    name = (
        f"{format_ids(first.path[-1:])} in `{format_subject(first.path[:-1])}`"
        if is_id
        else f"`{format_path(first.path)}`"
    )
    pattern = comparison.get_pattern(first)
    if label.rule is rules.OBSERVATION_DROPPED:
        return f"{comparison.save_key.revision} observes {name} under `{first.path[0]}`, and the new adapter does not."
    if comparison.kind == REFERENCES and first.actual.after is not MISSING:
        message = _describe_reference(first, comparison, saves)
    elif first.is_order:
        message = f"{name} has another order {comparison.when} in {saves}"
    elif comparison.kind == STRUCTURE and not is_empty(first.actual.after):
        message = f"{name} is still {actual} in {saves}, but every new game has another form, as in {due}"
    elif comparison.kind == STRUCTURE:
        message = (
            f"{name} is {'missing' if first.actual.after is MISSING else actual} in {saves}, "
            f"but every new game has it, as in {due}"
        )
    elif comparison.kind == UNITS:
        message = (
            f"{name} is still {actual} in {saves}, but new games have it in another unit, in which it would be {due}"
        )
    elif comparison.kind == EARNED_IDS:
        message = f"New players earn {name}, but {saves} lack it after the same scenario"
    elif is_id and first.is_loss:
        message = f"{name} is lost {comparison.when} in {saves}"
    elif is_id and is_empty(first.due):
        message = f"{name} is gained {comparison.when} in {saves}"
    else:
        message = (
            f"{name} is {'missing' if first.actual.after is MISSING else actual} {comparison.when} in {saves}, "
            f"not {due}"
        )
    message += f", and {len(differences) - 1} more like it." if len(differences) > 1 else "."
    if is_id and comparison.kind != REFERENCES and (old_ids := context.renames.find_old_ids(pattern, first.path[-1])):
        message += f" It replaces {format_ids(old_ids)}."
    elif old_field := context.renames.find_old_field(pattern):
        message += f" It replaces `{format_path(old_field)}` of {context.release.name}."
    elif label.rule is rules.ID_LOST and label.severity == "error" and context.index.is_removed(first.path[-1]):
        message += (
            " The game no longer lists it. Name its replacement under [renames], state a refund in `expect`, "
            "or accept the loss."
        )
    if comparison.kind in STEPS and first.expected.numbers and first.actual.numbers and not is_id:
        message += (
            f" That step changes it by {_format_delta(first.actual)}, "
            f"and by {_format_delta(first.expected)} in the old build."
        )
    if label.title == PREEXISTING_TITLE:
        message += f" {'The old build' if comparison.kind in DETOURS else 'The latest release'} makes the same change."
    return message


def _describe_reference(difference: Difference, comparison: Comparison, saves: str) -> str:
    pattern = comparison.get_pattern(difference)
    name = get_referenced_id(difference, comparison)
    if name is None:
        return (
            f"The new build no longer has `{format_path(difference.path)}`, "
            f"but {saves} still hold {format_value(difference.actual.after)} there"
        )
    rename = comparison.context.renames.ids.get_rename(pattern, name)
    status = f"became {format_ids(rename.replacements)}" if rename else "is unknown to the new build"
    holder = difference.path[:-1] if name == difference.path[-1] else difference.path
    return f"{format_ids([name])} {status}, but {saves} still hold it in `{format_path(holder)}`"


def _format_delta(change: Change) -> str:
    assert change.numbers
    return format_value(Fraction(change.numbers[1]) - Fraction(change.numbers[0]))


def _build_rows(differences: list[Difference], comparison: Comparison) -> list[dict[str, Any]]:
    """Return the most common pairs of expected and actual value, each with its first path."""
    firsts: dict[str, Difference] = {}
    counts: Counter[str] = Counter()
    for difference in differences:
        key = repr((difference.expected.after, difference.actual.after))
        firsts.setdefault(key, difference)
        counts[key] += 1
    return [_build_row(firsts[key], count, comparison) for key, count in counts.most_common(MAX_ROWS)]


def _build_row(difference: Difference, count: int, comparison: Comparison) -> dict[str, Any]:
    if comparison.kind in DETOURS:
        names = ("direct", "through releases") if comparison.kind == UPGRADE_PATH else ("without saving", "loaded")
    else:
        names = ("expected" if comparison.kind in (STRUCTURE, REFERENCES, UNITS, EARNED_IDS) else "control", "migrated")
    changes = dict(zip(names, (difference.expected, difference.actual), strict=True))
    if difference.fresh and not difference.is_order:
        changes["fresh"] = difference.fresh
    texts = [change.after for change in (difference.expected, difference.actual) if isinstance(change.after, str)]
    start = len(list(takewhile(bool, map(eq, *texts, strict=False)))) - MAX_CELL_LENGTH // 4 if len(texts) == 2 else 0

    def format_cell(change: Change) -> str:
        after = (
            f"…{change.after[start:]}"
            if isinstance(change.after, str) and start > MAX_CELL_LENGTH // 2
            else change.after
        )
        if comparison.compares_states or difference.is_order or is_equal(*change):
            return format_value(after, MAX_CELL_LENGTH)
        return f"{format_value(change.before, MAX_CELL_LENGTH // 2)} → {format_value(after, MAX_CELL_LENGTH // 2)}"

    sides = {name: format_cell(change) for name, change in changes.items()}
    return {"path": format_path(difference.path), "count": count, "sides": sides}


def _describe_unstable(difference: Difference, comparison: Comparison) -> Iterator[Violation]:
    """Observed state that differs between identical runs is a warning.

    An ID set or a balance leaves the save unproven.
    """
    subject = format_subject(difference.path if difference.path[0] == STATE else difference.path[:2])
    reason = f"`{subject}` differs between two identical runs of `{comparison.save_key.scenario}`"
    advice = "It may hold an object's address, a process ID or the real time. Leave it out of `observe`."
    yield rules.UNSTABLE.create_violation(
        subject, f"{reason}. {advice}", comparison.save_key, cause=rules.UNSTABLE.name
    )
    if difference.path[0] != STATE and not comparison.is_own_save:
        yield rules.create_unproven(f"scenario/{comparison.save_key.scenario}", reason, comparison.save_key)


def _list_options(comparison: Comparison) -> tuple[str, ...]:
    """Return the options that a command needs, beside the save, to make `comparison`."""
    if comparison.kind == ROLLBACK:
        return ("--rollback",)
    options = [part for name in comparison.via for part in ("--from", name)]
    return (*options, *["--chains"] * (len(comparison.via) > 1))

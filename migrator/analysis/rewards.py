"""Recognizes, among the reported differences of a comparison, a reward that is paid again."""

from typing import Any

from migrator.analysis import rules
from migrator.analysis.comparison import STEPS, Comparison, Difference
from migrator.analysis.messages import format_ids, format_list, format_value, round_for_report
from migrator.analysis.paths import ANY_KEY, format_path
from migrator.analysis.payouts import is_held_payout, sum_payouts
from migrator.analysis.severity import is_repeated_payment
from migrator.analysis.subjects import describe_id, get_source_evidence
from migrator.analysis.values import MISSING, is_empty
from migrator.model.report import Violation
from migrator.model.results import LOAD


def find_double_rewards(comparison: Comparison, reported: list[Difference]) -> tuple[list[Violation], list[Difference]]:
    """Return the `double-reward` violations that some of `reported` make up, and the differences that remain."""
    if comparison.kind != LOAD and comparison.kind not in STEPS:
        return [], reported
    gains = [each for each in reported if (each.excess or 0) > 0 and not each.is_order]
    regained = [each for each in reported if _is_regained(each, comparison)]
    regained_paths = {each.path for each in regained}
    payments = [each for each in gains if each.path not in regained_paths and not _is_new_member(each, comparison)]
    if regained and payments:
        covered = regained_paths | {each.path for each in payments}
        violations = _describe_regained_ids(comparison, regained, payments)
    else:
        payments = [each for each in payments if _is_paid_again(each, comparison)]
        covered = {each.path for each in payments}
        violations = [_describe_payment(comparison, each) for each in payments]
    return violations, [each for each in reported if each.path not in covered]


def _is_regained(difference: Difference, comparison: Comparison) -> bool:
    """Return True if the step awards an ID that the player has already in the control."""
    if comparison.compares_states or not comparison.is_about_id(difference):
        return False
    if _get_replacement(difference, comparison) is not None:
        # The old name has a key of its own only once the step has added its replacement beside it.
        return difference.actual.before is MISSING and difference.actual.after is not MISSING
    if is_empty(difference.expected.before) or not difference.expected.is_constant:
        return False
    before, after = difference.actual
    return (is_empty(before) and not is_empty(after)) or (before == difference.expected.before == 1 and after == 2)


def _get_replacement(difference: Difference, comparison: Comparison) -> Any:
    renames, name = comparison.context.renames.ids, difference.path[-1]
    rename = renames.get_rename(comparison.get_pattern(difference), name)
    return rename.replacements[0] if rename and name not in renames.current else None


def _is_new_member(difference: Difference, comparison: Comparison) -> bool:
    return (
        comparison.get_pattern(difference)[-1] is ANY_KEY and is_empty(difference.due) and difference.actual.after == 1
    )


def _is_paid_again(difference: Difference, comparison: Comparison) -> bool:
    """Return True for a payment that only the migrated game gets on resume, or that equals its rewards' payouts."""
    if not comparison.context.is_balance(difference.path, difference.actual.after):
        return False
    return is_held_payout(difference, comparison) or is_repeated_payment(difference, comparison)


def _describe_regained_ids(
    comparison: Comparison, regained: list[Difference], payments: list[Difference]
) -> list[Violation]:
    excess = {format_path(each.path): each.excess for each in payments}
    known = sum_payouts([each.path[-1] for each in regained], comparison) or {}
    total = _round_amounts(known if known and known.keys() <= excess.keys() else excess)
    violations = []
    for difference in regained:
        name = _get_replacement(difference, comparison) or difference.path[-1]
        subject = describe_id(difference, comparison)
        payout = comparison.context.index.new_tables.get_payout(name)
        paid = _round_amounts(payout) if payout and payout.keys() <= excess.keys() else total
        if subject.old_id == name:
            message = f"{format_ids([name])} is not remembered as paid"
        else:
            message = f"{format_ids([subject.old_id])} became {format_ids([name])} but was not migrated"
        is_share_known = paid is not total or len(regained) == 1
        message += f"; {comparison.describe_saves()} are paid {f'{_format_amounts(paid)} ' * is_share_known}again"
        message += (
            f"; {len(regained)} {subject.set_name}, {_format_amounts(total)} in all." if len(regained) > 1 else "."
        )
        evidence = {"paid": paid, "total": total, "rewards": len(regained), "when": comparison.kind}
        violations.append(
            rules.DOUBLE_REWARD.create_violation(
                subject.name,
                message,
                comparison.save_key,
                evidence=subject.evidence | evidence | get_source_evidence(difference, comparison),
                amount=max(paid.values()),
                group=subject.group,
                cause=subject.cause,
                seen=f"{subject.name} pays {_format_amounts(paid)}",
                variant=comparison.variant,
            )
        )
    return violations


def _describe_payment(comparison: Comparison, difference: Difference) -> Violation:
    name, amount = format_path(difference.path), round_for_report(difference.excess or 0)
    message = f"In {comparison.describe_saves()}, {format_value(amount)} {name} are paid again {comparison.when}"
    evidence = {"paid": {name: amount}, "total": {name: amount}, "when": comparison.kind}
    return rules.DOUBLE_REWARD.create_violation(
        name,
        f"{message}, which the old build does not pay.",
        comparison.save_key,
        evidence=evidence | get_source_evidence(difference, comparison),
        amount=amount,
        cause=f"balances/{name}",
        seen=f"{name} pays {format_value(amount)}",
        variant=comparison.variant,
    )


def _round_amounts(amounts: Any) -> dict[str, int | float]:
    return {name: round_for_report(amount) for name, amount in amounts.items()}


def _format_amounts(amounts: dict[str, int | float]) -> str:
    """The text binds an acceptance, so it has every amount."""
    return format_list([f"{format_value(amount)} {name}" for name, amount in amounts.items()], len(amounts))

"""Adds up what the new build's catalog pays for IDs."""

from typing import Any

from migrator.analysis.comparison import Comparison, Difference
from migrator.analysis.paths import format_path
from migrator.analysis.values import is_sum_zero, subtract
from migrator.model.results import LOAD, RESUME, SECOND_RESUME


def is_held_payout(difference: Difference, comparison: Comparison) -> bool:
    """Return True if a load or a resume adds the payouts of the IDs that the player holds, or of the renamed ones."""
    context = comparison.context
    if comparison.kind not in (LOAD, RESUME, SECOND_RESUME) or not context.index.new_tables.catalog:
        return False
    if "held payouts" not in comparison.memo:
        ids = context.layout.count_ids(comparison.actual.after)
        held = [(pattern, name) for pattern, names in ids.items() for name in names]
        renamed = [name for pattern, name in held if context.renames.find_old_ids(pattern, name)]
        comparison.memo["held payouts"] = [
            sum_payouts(names, comparison) or {} for names in (renamed, [name for _, name in held])
        ]
    totals = (payouts.get(format_path(difference.path)) for payouts in comparison.memo["held payouts"])
    return any(total and is_sum_zero([total], [difference.excess or 0]) for total in totals)


def sum_payouts(names: list[Any], comparison: Comparison) -> dict[str, Any] | None:
    """Return what the IDs `names` pay in each balance, or None if the catalog gives none of their payouts."""
    payouts = [comparison.context.index.new_tables.get_payout(name) for name in dict.fromkeys(names)]
    if all(payout is None for payout in payouts):
        return None
    totals: dict[str, Any] = {}
    for payout in payouts:
        for balance, amount in (payout or {}).items():
            totals[balance] = subtract(totals.get(balance, 0), -amount)
    return totals

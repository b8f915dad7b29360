"""The explanations of a difference. Each is an equality, and a function of the difference and of read-only data."""

from collections.abc import Callable

from migrator.analysis.comparison import Comparison, Difference
from migrator.analysis.explanations import amounts, bookkeeping, new_content, old_behavior, randomness, restructuring

RENAMED = "renamed"
ADDED = "added"
CONVERTED = "converted"
NEW_REWARD = "new reward"
NEW_RATE = "new rate"
LOADER_FIXED = "loader fixed"
NONDETERMINISTIC = "nondeterministic"
BOOKKEEPING = "bookkeeping"
PREEXISTING = "preexisting"
DECLARED = "declared"

EXPLANATIONS: dict[str, Callable[[Difference, Comparison], bool]] = {
    DECLARED: bookkeeping.is_ignored,
    BOOKKEEPING: bookkeeping.is_bookkeeping,
    RENAMED: new_content.is_renamed,
    ADDED: new_content.is_added,
    CONVERTED: lambda *arguments: amounts.is_converted(*arguments) or restructuring.is_restructured(*arguments),
    NEW_REWARD: new_content.is_new_reward,
    NEW_RATE: amounts.is_new_rate,
    LOADER_FIXED: old_behavior.is_loader_fixed,
    NONDETERMINISTIC: randomness.is_nondeterministic,
    PREEXISTING: old_behavior.is_preexisting,
}
"""In the order in which they are tried."""


def explain_difference(difference: Difference, comparison: Comparison) -> str | None:
    """Return the name of the first explanation that holds for `difference`, or None if it must be reported."""
    return next((name for name, holds in EXPLANATIONS.items() if holds(difference, comparison)), None)

"""A comparison of two states or two steps, and the differences that it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import Change, Mismatch, Transition
from migrator.analysis.messages import describe_saves, format_list
from migrator.analysis.paths import ANY_KEY, OBSERVED_SOURCES, ORDER, Path, Pattern, Tree
from migrator.analysis.values import MISSING, is_empty, is_equal, is_finite, subtract
from migrator.model.observation import Number
from migrator.model.results import CONTINUED_PLAY, LOAD, RESUME, SECOND_RESUME, FreshRun, SaveCase
from migrator.model.save_key import SaveKey

TIME_AWAY = "time away"
STEPS = (RESUME, SECOND_RESUME, TIME_AWAY, CONTINUED_PLAY)
"""The comparisons of what a step changes in the control with what it changes in the migrated state."""
ROUND_TRIP, UPGRADE_PATH, ROLLBACK = DETOURS = ("round trip", "upgrade path", "rollback")
"""The comparisons of the new build with itself, after a further save and load."""
STRUCTURE, REFERENCES, UNITS, EARNED_IDS = "structure", "references", "units", "earned IDs"


class Difference(NamedTuple):
    save_key: SaveKey
    comparison: str
    path: Path
    expected: Change
    actual: Change
    fresh: Change | None

    @property
    def is_observed(self) -> bool:
        return self.path[0] in OBSERVED_SOURCES

    @property
    def is_order(self) -> bool:
        return self.path[-1] is ORDER

    @property
    def due(self) -> Any:
        """The value that the actual state would have with the expected change."""
        before = self.actual.before
        if is_equal(self.expected.before, before) or self.is_order:
            return self.expected.after
        if self.expected.is_constant:
            return before
        numbers = self.expected.numbers
        start = 0 if before is MISSING else before
        if numbers and is_finite(start):
            return subtract(start, subtract(*numbers))
        return self.expected.after

    @property
    def excess(self) -> Number | None:
        """The actual value less the one that is due, where an absent value is zero. None if either is no number."""
        numbers = Change(self.due, self.actual.after).numbers
        return subtract(numbers[1], numbers[0]) if numbers else None

    @property
    def is_loss(self) -> bool:
        return is_empty(self.actual.after) and (not is_empty(self.due) or self.actual.after is MISSING)


@dataclass(eq=False)
class Comparison:
    """Two states or steps of one save, with the other runs of that save that can explain their differences."""

    context: ReleaseContext
    save_key: SaveKey
    kind: str
    when: str
    """For messages, such as `after loading`."""
    expected: Transition
    actual: Transition
    mismatches: Sequence[Mismatch]
    step: str = LOAD
    """The checkpoint or the absence that leads to the states."""
    fresh: Transition | None = None
    case: SaveCase | None = None
    """The old save. For the new build's own save, the latest release's save of the same scenario."""
    fresh_run: FreshRun | None = None
    variant: str = ""
    """The environment, if it is not the default one."""
    via: tuple[str, ...] = ()
    """The releases of an upgrade path."""
    follows_load_error: bool = False
    """True if the load of this save has an error, from which differences in continued play may follow."""
    memo: dict[object, Any] = field(default_factory=dict)
    """For results that explanations compute once for all the differences."""

    @cached_property
    def differences(self) -> list[Difference]:
        fresh = self.fresh
        return [
            Difference(self.save_key, self.kind, path, expected, actual, fresh and fresh.get_change(path))
            for path, expected, actual in self.mismatches
        ]

    @property
    def is_own_save(self) -> bool:
        return self.save_key.revision == self.context.reader.results.new.name

    @property
    def compares_states(self) -> bool:
        """True if whole states are compared, and False if the changes of a step are."""
        return self.actual.before is None

    @cached_property
    def played(self) -> Tree | None:
        """The old game before it saved."""
        if self.case is None or not self.case.play.played:
            return None
        return self.context.read_expected(self.case.play, self.save_key.route)[LOAD].after

    def describe_saves(self) -> str:
        """Return the words for the compared saves in a message."""
        saves = "the new build's own saves" if self.is_own_save else describe_saves(self.save_key)
        if self.via:
            saves += f" that went through {format_list(list(self.via))}"
        return f"{saves} ({self.variant})" if self.variant else saves

    def get_pattern(self, difference: Difference) -> Pattern:
        return self.context.layout.get_pattern(difference.path)

    def is_about_id(self, difference: Difference) -> bool:
        """Return True if `difference` is in whether, or how often, a collection holds an ID."""
        if self.get_pattern(difference)[-1] is not ANY_KEY:
            return False
        values = difference.due, difference.actual.after
        is_count = all(value is MISSING or is_finite(value) for value in values)
        if not (is_count or any(map(is_empty, values))):
            return False
        return difference.path[0] == OBSERVED_SOURCES[0] or self.context.index.is_id(difference.path[-1])

"""Finds the paths at which two states differ, or two steps change a state differently."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from migrator.analysis.paths import ORDER, Index, Path, Tree, get_child, get_value
from migrator.analysis.values import MISSING, UNREAD, Counts, is_equal, is_sum_zero, to_number
from migrator.model.save import START


class Change(NamedTuple):
    """What a step does to one value. `before` is `MISSING` if whole states are compared."""

    before: Any
    after: Any

    @property
    def is_constant(self) -> bool:
        return is_equal(self.before, self.after)

    @property
    def numbers(self) -> tuple[Any, Any] | None:
        """Both values as finite numbers, where an absent one is zero. None if the change is not numeric."""
        before, after = (0 if value is MISSING else to_number(value) for value in self)
        if before is None or after is None or (self.before is MISSING and self.after is MISSING):
            return None
        return before, after

    @property
    def direction(self) -> int:
        """1 for a number that rises, -1 for one that falls, and 0 for any other change."""
        numbers = self.numbers
        if numbers is None or is_equal(*numbers):
            return 0
        return 1 if numbers[1] > numbers[0] else -1


class Transition(NamedTuple):
    """A state, and the state before the step that led to it. `before` is None if whole states are compared."""

    before: Tree | None
    after: Tree
    clock: float = START
    """The pinned clock when `after` was captured."""

    def get_change(self, path: Path) -> Change:
        return Change(MISSING if self.before is None else get_value(self.before, path), get_value(self.after, path))


type Mismatch = tuple[Path, Change, Change]
"""A path, the expected change and the actual one."""


def diff_transitions(expected: Transition, actual: Transition, sources: Iterable[str]) -> Iterator[Mismatch]:
    """Yield each mismatch in those of the `sources` that all the given states have."""
    trees = [tree for tree in (*expected[:2], *actual[:2]) if tree is not None]
    for source in sources:
        if all(source in tree for tree in trees):
            yield from _diff_nodes((source,), expected.get_change((source,)), actual.get_change((source,)))


def diff_values(expected: Any, actual: Any, path: Path = ()) -> Iterator[Mismatch]:
    """Yield each mismatch between two values that are at `path`."""
    return _diff_nodes(path, Change(MISSING, expected), Change(MISSING, actual))


def is_same_change(expected: Change, actual: Change) -> bool:
    """Return True if both changes leave their value alone, add the same amount, or set the same value."""
    if is_equal(expected.after, actual.after) and is_equal(expected.before, actual.before):
        return True
    if expected.is_constant and actual.is_constant:
        return True
    if expected.before is MISSING and actual.before is MISSING:
        return False
    if (first := expected.numbers) and (second := actual.numbers):
        return is_sum_zero([first[1], second[0]], [first[0], second[1]])
    return not expected.is_constant and not actual.is_constant and is_equal(expected.after, actual.after)


def _diff_nodes(path: Path, expected: Change, actual: Change) -> Iterator[Mismatch]:
    if expected == actual or (expected.before == expected.after and actual.before == actual.after):
        return
    if UNREAD in expected or UNREAD in actual:
        return
    expected, actual = _align_empty_lists(expected, actual)
    keys: Iterable[Any]
    if isinstance(expected.after, Counts) and isinstance(actual.after, Counts):
        keys = _find_changed_ids(expected, actual)
    elif isinstance(expected.after, dict) and isinstance(actual.after, dict):
        keys = {key: None for node in (*expected, *actual) if isinstance(node, dict) for key in node}
    elif isinstance(expected.after, list) and isinstance(actual.after, list):
        if _is_permutation(expected.after, actual.after):
            if expected.before == actual.before:
                yield (*path, ORDER), expected, actual
            return
        keys = map(Index, range(max(len(node) for node in (*expected, *actual) if isinstance(node, list))))
    else:
        if not is_same_change(expected, actual):
            yield path, expected, actual
        return
    for key in keys:
        expected_child = Change(get_child(expected.before, key), get_child(expected.after, key))
        actual_child = Change(get_child(actual.before, key), get_child(actual.after, key))
        if expected_child != actual_child:
            yield from _diff_nodes((*path, key), expected_child, actual_child)
    if _is_reordered(expected.after, actual.after) and not _is_reordered(expected.before, actual.before):
        orders = [Change(MISSING, list(get_child(change.after, ORDER))) for change in (expected, actual)]
        yield (*path, ORDER), orders[0], orders[1]


def _align_empty_lists(expected: Change, actual: Change) -> tuple[Change, Change]:
    """Give each empty list the type of the collection beside it, as its own items do not show one."""
    values = (*expected, *actual)
    kind = next((type(value) for value in values if isinstance(value, dict)), None)
    if kind is None or [] not in values:
        return expected, actual
    aligned = [kind() if value == [] else value for value in values]
    return Change(*aligned[:2]), Change(*aligned[2:])


def _find_changed_ids(expected: Change, actual: Change) -> dict[Any, None]:
    """Return the IDs whose counts differ between the two results, or between the two starting points."""
    pairs = [(expected.after, actual.after)]
    if isinstance(expected.before, dict) and isinstance(actual.before, dict):
        pairs.append((expected.before, actual.before))
    return {name: None for left, right in pairs for name in _diff_counts(left, right)}


def _diff_counts(left: dict[Any, Any], right: dict[Any, Any]) -> list[Any]:
    """Return the IDs that deepdiff finds added, removed or changed. It gets no equal entries, as it is slow."""
    left_rest = {name: count for name, count in left.items() if right.get(name, MISSING) != count}
    right_rest = {name: count for name, count in right.items() if left.get(name, MISSING) != count}
    if not (left_rest or right_rest):
        return []
    from deepdiff import DeepDiff

    report = DeepDiff(left_rest, right_rest, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False)
    changed = set()
    for levels in report.values():
        for level in levels:
            root = level.all_up
            changed.add((root.t1_child_rel or root.t2_child_rel).param)
    return [name for name in {**left_rest, **right_rest} if name in changed]


def _is_permutation(left: list[Any], right: list[Any]) -> bool:
    return len(left) == len(right) and left != right and sorted(map(repr, left)) == sorted(map(repr, right))


def _is_reordered(left: Any, right: Any) -> bool:
    """Return True if the IDs that two collections share are in a different order."""
    left_order, right_order = getattr(left, "order", None), getattr(right, "order", None)
    if left_order is None or right_order is None or left_order == right_order:
        return False
    left_counts, right_counts = Counter(left_order), Counter(right_order)
    shared = {name for name, count in left_counts.items() if right_counts[name] == count}
    return [name for name in left_order if name in shared] != [name for name in right_order if name in shared]

"""Measures how much of a game's progress is back at the initial state after a load."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from migrator.analysis.diff import Transition
from migrator.analysis.explanations.bookkeeping import is_clock_value
from migrator.analysis.layout import Layout
from migrator.analysis.paths import OTHER_SLOTS, Path, Tree, format_path, get_value, walk_leaves
from migrator.analysis.values import MISSING, UNREAD, is_empty, is_equal


class ProgressLoss(NamedTuple):
    lost: list[str]
    """The fields that held progress, and have their initial value after the load."""
    kept: list[str]

    @property
    def is_reset(self) -> bool:
        """True if two or more fields are lost, and they are over two thirds of the progress."""
        return len(self.lost) > max(1, 2 * len(self.kept))

    @property
    def is_total(self) -> bool:
        return bool(self.lost) and not self.kept


def measure_loss(
    layout: Layout,
    sources: Iterable[str],
    saved: Tree,
    loaded: Transition,
    old_initial: Tree | None,
    new_initial: Tree | None,
) -> ProgressLoss:
    """Compare the progress in `saved` with the state `loaded`. Where an initial state is None, it has empty values."""
    lost: dict[str, None] = {}
    kept: dict[str, None] = {}
    for source in sources:
        if source == OTHER_SLOTS or source not in saved or source not in loaded.after:
            continue
        for path, value in list_fields(layout, saved[source], (source,)):
            if (
                value is UNREAD
                or is_initial(value, path, old_initial or new_initial)
                or is_initial(value, path, new_initial)
            ):
                continue
            actual = get_value(loaded.after, path)
            # A game that starts afresh takes its timestamps from the clock, which stands at the time of the save.
            if all(is_clock_value(leaf, loaded.clock) for _, leaf in walk_leaves(actual, ())):
                continue
            if actual is MISSING and loaded.after[source] and get_value(new_initial, path) is MISSING:
                # The field may be gone from the game.
                continue
            (lost if is_initial(actual, path, new_initial) else kept)[format_path(path)] = None
    return ProgressLoss(list(lost), list(kept))


def list_fields(layout: Layout, node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield each value below `node` that is no record and stands in no collection."""
    if isinstance(node, dict) and not layout.is_map(path):
        for key, child in node.items():
            yield from list_fields(layout, child, (*path, key))
    else:
        yield path, node


def is_initial(value: Any, path: Path, initial: Tree | None) -> bool:
    initial_value = get_value(initial, path) if initial else MISSING
    return is_equal(value, initial_value) or (is_empty(value) and is_empty(initial_value))

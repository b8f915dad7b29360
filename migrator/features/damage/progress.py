"""Reduces a captured state to the player's progress: its ID sets, its balances and other state."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from migrator.analysis.analysis import Analysis
from migrator.analysis.expectations import build_observation
from migrator.analysis.explanations.bookkeeping import VERSION_NAME, is_clock_value
from migrator.analysis.paths import (
    BALANCES,
    GAME,
    IDS,
    OBSERVED_SOURCES,
    SAVE,
    STATE,
    Path,
    Tree,
    format_path,
    get_value,
    walk_leaves,
)
from migrator.analysis.resets import is_initial
from migrator.analysis.values import Counts, is_empty, is_equal, is_finite
from migrator.model.damage import ProgressLoad
from migrator.model.results import LoadResult
from migrator.model.save import Save

TIMESTAMP_RANGE_SECONDS = 400 * 86400
"""A saved number this close to the clock is taken for a timestamp."""


class ProgressReader:
    """Reads the states of one route: from `observe`, or else from the saved data, or else from the running game."""

    def __init__(self, analysis: Analysis, route: str) -> None:
        self._reader, self._route = analysis.reader, route
        self._is_observed = "observe" in analysis.results.new.functions
        self._initial_tree = self._reader.read_initial(analysis.results.new, route)
        self._source = (
            GAME if route in self._reader.opaque_routes and (GAME,) in self._reader.new_games.columns else SAVE
        )
        self._played_trees = list(self._reader.new_games.trees)
        for _, case in analysis.migrated_cases:
            if case.migrated and (tree := self._reader.read_loaded(case.migrated.main, case)):
                self._played_trees.append(tree)

    def read_initial(self, save: Save) -> Tree | None:
        return self._initial_tree and self._extract_progress(self._initial_tree, save.clock)

    def read_load(self, load: LoadResult, save: Save) -> ProgressLoad:
        """Return the progress after the load of `save`, and after the resume."""
        loaded, resumed = (
            self._extract_progress(self._reader.read_state(state, self._route, [save]), save.clock) if state else None
            for state in (load.loaded, load.resumed)
        )
        return ProgressLoad(loaded, resumed, load.failure)

    def _extract_progress(self, tree: Tree, clock: float) -> Tree:
        """With no `observe`, leave out what can rise without a payment: versions, settings and timestamps."""
        if self._is_observed:
            return {source: tree[source] for source in OBSERVED_SOURCES if source in tree}
        sections = self._split_sections(tree)
        ids = {name: counts for name, counts in sections[IDS].items() if self._is_progress(IDS, name)}
        balances = {
            name: value
            for name, value in sections[BALANCES].items()
            if self._is_progress(BALANCES, name) and not _is_timestamp(value, clock)
        }
        leaves = {format_path(path): value for path, value in walk_leaves(sections[STATE], (STATE,))}
        state = {name: value for name, value in leaves.items() if not self._reader.is_ignored(name)}
        return {IDS: ids, BALANCES: Counts(balances), STATE: state}

    def _split_sections(self, tree: Tree) -> Tree:
        if self._source not in tree:
            return {IDS: {}, BALANCES: Counts(), STATE: {}}
        return self._reader.normalizer.normalize_view(build_observation(self._reader, tree, self._source)[0].view)

    def _is_progress(self, section: str, name: str) -> bool:
        if self._reader.is_ignored(name):
            return False
        if self._initial_tree is None:
            return not VERSION_NAME.fullmatch(name.rpartition(".")[2])
        return (section, name) in self._changed_fields

    @cached_property
    def _changed_fields(self) -> set[Path]:
        """The ID sets and balances in which some played game differs from the initial state."""
        initial = self._split_sections(self._initial_tree or {})
        return {
            (section, name)
            for sections in map(self._split_sections, {id(tree): tree for tree in self._played_trees}.values())
            for section in (IDS, BALANCES)
            for name, value in sections[section].items()
            if not is_initial(value, (section, name), initial)
        }


def list_progress(tree: Tree, initial: Tree | None, clock: float) -> Iterator[tuple[Path, Any]]:
    """Yield each scalar of `tree` that differs from `initial`. A new game may have the time `clock` too."""
    for path, value in walk_leaves(tree, ()):
        if not (isinstance(value, dict | list) or is_initial(value, path, initial) or is_clock_value(value, clock)):
            yield path, value


def is_progress_restored(intact: Tree, loaded: Tree, initial: Tree | None, clock: float) -> bool:
    """Return True if `loaded` has any of the progress of `intact`. A count or a balance may have another amount."""
    for path, value in list_progress(intact, initial, clock):
        actual = get_value(loaded, path)
        if is_equal(value, actual):
            return True
        if path[0] != STATE and not (
            is_empty(actual) or is_initial(actual, path, initial) or is_clock_value(actual, clock)
        ):
            return True
    return False


def _is_timestamp(value: Any, clock: float) -> bool:
    """Return True if `value` is a time near `clock`, in seconds or milliseconds."""
    first, last = clock - TIMESTAMP_RANGE_SECONDS, clock + TIMESTAMP_RANGE_SECONDS
    return is_finite(value) and any(first * unit < value < last * unit for unit in (1, 1000))

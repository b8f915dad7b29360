"""Reads the captured states of a run as trees, and summarizes each build's own games."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from migrator.analysis.layout import Columns, Layout
from migrator.analysis.normalize import Normalizer, decode_files, list_undecoded_files
from migrator.analysis.paths import GAME, OBSERVED_SOURCES, OTHER_SLOTS, SAVE, Pattern, Tree, matches_wildcard
from migrator.analysis.running_game import extract_ids
from migrator.analysis.tables import Tables
from migrator.model.observation import Id
from migrator.model.results import BuildMetadata, CapturedState, LoadResult, RunResults, SaveCase, ScenarioResult
from migrator.model.save import Save
from migrator.model.settings import Policy


@dataclass(eq=False)
class Games:
    """Some states of one build, indexed by pattern."""

    layout: Layout
    trees: Sequence[Tree]

    @cached_property
    def columns(self) -> Columns:
        columns: Columns = {}
        for tree in {id(tree): tree for tree in self.trees}.values():
            for pattern, values in self.layout.get_columns(tree).items():
                columns.setdefault(pattern, []).extend(values)
        return columns

    @cached_property
    def ids_by_pattern(self) -> dict[Pattern, Counter[Id]]:
        """The IDs that any of the states holds. What is the same in every running game is a table, and is not held."""
        trees = {id(tree): tree for tree in self.trees}.values()
        games = [self.layout.count_ids(tree) for tree in trees if GAME in tree]
        ids: dict[Pattern, Counter[Id]] = {}
        for tree in trees:
            for pattern, counts in self.layout.count_ids(tree).items():
                if pattern[0] != GAME or len(games) < 2 or any(each.get(pattern) != counts for each in games):
                    # Only the keys matter, and `Counter.update` is slow on a mapping.
                    dict.update(ids.setdefault(pattern, Counter()), counts)
        return ids

    @cached_property
    def ids(self) -> set[Id]:
        return set[Id]().union(*self.ids_by_pattern.values())


class StateReader:
    """Gives the tree of any state of a run. `enums_by_name` is False beside a build that has integers for enums."""

    def __init__(self, results: RunResults, policy: Policy, normalizer: Normalizer, enums_by_name: bool = True) -> None:
        self.results, self.policy, self.normalizer, self.enums_by_name = results, policy, normalizer, enums_by_name
        self._trees: dict[object, Tree] = {}
        self._held_ids: dict[int, Any] = {}
        self._all_tables = [Tables(build) for build in (results.new, *(each.metadata for each in results.releases))]
        self.opaque_routes = {case.save_key.route for case in results.cases if self._is_opaque(case)}
        """The routes on which the decoded files do not show all that the two builds save."""
        self.opaque_routes |= {
            run.save_key.route
            for run in results.fresh_runs
            if run.play.save and run.play.played and not decode_files(run.play.played)
        }

    @cached_property
    def layout(self) -> Layout:
        results = self.results
        old_trees = [self.list_old_trees(release.metadata, release.cases) for release in results.releases]
        return Layout([self.list_new_trees(), *old_trees])

    @cached_property
    def new_games(self) -> Games:
        """The states that the new build reaches without any old save."""
        return Games(self.layout, self.list_new_trees())

    @cached_property
    def new_tables(self) -> Tables:
        saved = self.new_games.ids
        if not self.results.fresh_runs:
            cases = (case for case in self.results.cases if case.migrated)
            trees = (self.read_loaded(case.migrated.main, case) for case in cases if case.migrated)
            saved = Games(self.layout, [tree for tree in trees if tree]).ids
        return Tables(self.results.new, saved)

    def with_results(self, results: RunResults) -> StateReader:
        """Return a reader for the same saves with further runs, which shares the trees and the layout of this one."""
        reader = copy.copy(self)
        reader.results = results
        return reader

    def list_sources(self, route: str) -> tuple[str, ...]:
        """Return the sources that every comparison on `route` covers."""
        return (*OBSERVED_SOURCES, SAVE, OTHER_SLOTS, *([GAME] if route in self.opaque_routes else []))

    def is_listed(self, name: Any) -> bool:
        """Return True if the catalog or a table of any build lists `name`."""
        return name in self._listed_ids

    def is_ignored(self, name: str) -> bool:
        """Return True if `[ignore]` covers the field `name`, or a field that holds it."""
        return any(
            matches_wildcard(pattern + suffix, name)
            for pattern in self.policy.ignore
            for suffix in ("", ".*", "[*", "/*")
        )

    def read_state(self, state: CapturedState, route: str, earlier_saves: Sequence[Save] = ()) -> Tree:
        """Return the tree of `state`. `earlier_saves` are the files that its launch started from or wrote before."""
        key = state, route, *earlier_saves
        if key not in self._trees:
            tree = self.normalizer.normalize_state(state, route, earlier_saves, self.enums_by_name)
            self._trees[key] = tree if GAME not in tree or route in self.opaque_routes else self._keep_held_ids(tree)
        return self._trees[key]

    def read_checkpoints(self, result: LoadResult | ScenarioResult, route: str, *saves: Save | None) -> dict[str, Tree]:
        """Return the tree at each checkpoint of a launch. `saves` are the files that led to it, oldest first."""
        trees, earlier_saves = {}, [save for save in saves if save]
        for checkpoint, state in result.states.items():
            trees[checkpoint] = self.read_state(state, route, earlier_saves)
            if state.save:
                earlier_saves.append(state.save)
        return trees

    def read_loaded(self, result: LoadResult, case: SaveCase) -> Tree | None:
        earlier_saves = [case.play.save] if case.play.save else []
        return self.read_state(result.loaded, case.save_key.route, earlier_saves) if result.loaded else None

    def read_played(self, play: ScenarioResult, route: str) -> Tree | None:
        return self.read_state(play.played, route) if play.played else None

    def read_initial(self, build: BuildMetadata, route: str) -> Tree | None:
        state = build.initial_states.get(route)
        return self.read_state(state, route) if state else None

    def list_new_trees(self) -> list[Tree]:
        new = self.results.new
        trees = [self.read_initial(new, route) for route in new.initial_states]
        for run in self.results.fresh_runs:
            trees += self.read_checkpoints(run.play, run.save_key.route, None).values()
            if run.runs:
                trees += self.read_checkpoints(run.runs.main, run.save_key.route, run.play.save).values()
        return [tree for tree in trees if tree]

    def list_old_trees(self, build: BuildMetadata, cases: Iterable[SaveCase]) -> list[Tree]:
        trees = [self.read_initial(build, route) for route in build.initial_states]
        for case in cases:
            trees.append(self.read_played(case.play, case.save_key.route))
            if case.control:
                trees.append(self.read_loaded(case.control.main, case))
        return [tree for tree in trees if tree]

    def list_differing_files(self, case: SaveCase) -> list[str]:
        """Return the undecoded files whose bytes differ between the control and the migrated state."""
        differing: dict[str, None] = {}
        for checkpoint, control in case.control.main.states.items() if case.control else ():
            migrated = case.migrated.main.states.get(checkpoint) if case.migrated else None
            if not (migrated and migrated.save and control.save):
                continue
            control_files, migrated_files = control.save.files, migrated.save.files
            for path in (*list_undecoded_files(control), *list_undecoded_files(migrated)):
                if control_files.get(path) != migrated_files.get(path) and not self.is_ignored(path.partition("/")[2]):
                    differing[path] = None
        return list(differing)

    @cached_property
    def _listed_ids(self) -> set[Any]:
        tables = {id(table): table for tables in self._all_tables for table in tables.by_name.values()}
        return set[Any]().union(*tables.values())

    def _keep_held_ids(self, tree: Tree) -> Tree:
        if id(tree) not in self._trees:
            if id(tree[GAME]) not in self._held_ids:
                self._held_ids[id(tree[GAME])] = extract_ids(tree[GAME], self.is_listed)
            self._trees[id(tree)] = tree | {GAME: self._held_ids[id(tree[GAME])]}
        return self._trees[id(tree)]

    def _is_opaque(self, case: SaveCase) -> bool:
        loads = [runs.main.loaded for runs in (case.control, case.migrated) if runs and runs.main.loaded]
        return any((state.save or state.game) and not decode_files(state) for state in loads) or bool(
            self.list_differing_files(case)
        )

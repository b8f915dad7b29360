"""The read-only data with which the saves of one old build are compared and their differences explained."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from migrator.analysis.acceptances import is_loss_accepted
from migrator.analysis.conversions import Conversion, find_conversions, find_payout_factors
from migrator.analysis.diff import Transition
from migrator.analysis.expectations import apply_expectation
from migrator.analysis.layout import Layout
from migrator.analysis.messages import format_id
from migrator.analysis.paths import BALANCES, GAME, OBSERVED_SOURCES, SAVE, Path, Tree, get_value, has_wildcard
from migrator.analysis.renames.apply import Renames
from migrator.analysis.renames.fields import infer_field_moves
from migrator.analysis.renames.ids import IdIndex, infer_id_renames
from migrator.analysis.renames.samples import Sample
from migrator.analysis.states import Games, StateReader
from migrator.analysis.tables import Tables
from migrator.analysis.values import MISSING, is_empty, is_equal, is_number
from migrator.model.observation import Number
from migrator.model.results import LOAD, RESUME, FreshRun, LoadResult, Release, SaveCase, ScenarioResult
from migrator.model.save import START, Save
from migrator.model.save_key import SaveKey

type Checkpoints = dict[str, Transition]
"""The state at each checkpoint of a launch, with the state at the checkpoint before it."""


@dataclass(eq=False)
class ReleaseContext:
    reader: StateReader
    release: Release
    cases: Sequence[SaveCase]
    """The saves of the release that can prove something."""
    _checkpoints: dict[tuple[int, str], tuple[object, Checkpoints]] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return self.reader.layout

    @cached_property
    def fresh_runs(self) -> dict[SaveKey | None, FreshRun]:
        return {run.save_key: run for run in self.reader.results.fresh_runs if run.play.save}

    @cached_property
    def old_games(self) -> Games:
        return Games(self.layout, self.reader.list_old_trees(self.release.metadata, self.cases))

    @cached_property
    def renamed_old_games(self) -> Games:
        trees = [self.renames.apply(tree) for tree in self.old_games.trees]
        return (
            self.old_games
            if all(a is b for a, b in zip(trees, self.old_games.trees, strict=True))
            else Games(self.layout, trees)
        )

    @cached_property
    def index(self) -> IdIndex:
        old_tables = Tables(self.release.metadata, self.old_games.ids)
        removed_strings = frozenset(self.release.removed_strings)
        return IdIndex(self.old_games, self.reader.new_games, old_tables, self.reader.new_tables, removed_strings)

    @cached_property
    def renames(self) -> Renames:
        policy, name = self.reader.policy, self.release.name
        samples = [sample for case in self.cases if (sample := self._build_sample(case))]
        ids = infer_id_renames(
            samples,
            self.index,
            policy.renames,
            lambda set_name, old: is_loss_accepted(policy, f"{set_name}/{format_id(old)}", name),
        )
        id_renames = Renames(self.layout, ids)
        samples = [
            sample._replace(
                control=id_renames.apply(sample.control),
                played=sample.played and id_renames.apply(sample.played),
                migrated=sample.migrated and id_renames.apply(sample.migrated, is_migrated=True),
                old_initial=sample.old_initial and id_renames.apply(sample.old_initial),
            )
            for sample in samples
        ]
        moves = infer_field_moves(samples, self.reader.new_games)
        return Renames(self.layout, ids, moves) if moves else id_renames

    @cached_property
    def conversions(self) -> dict[Path, Conversion]:
        pairs = []
        for case in self.cases:
            route, fresh_run = case.save_key.route, self.fresh_runs.get(case.fresh_key)
            if fresh_run:
                pairs.append(
                    (self.read_old(case.play, route)[LOAD].after, self.read_new(fresh_run.play, route)[LOAD].after)
                )
        for route in dict.fromkeys(case.save_key.route for case in self.cases if case.fresh_key):
            if (old := self.get_old_initial(route)) and (new := self.get_new_initial(route)):
                pairs.append((old, new))
        return find_conversions(pairs, self.layout)

    @cached_property
    def payout_factors(self) -> dict[str, Number]:
        return find_payout_factors(self.index.old_tables, self.index.new_tables, self.renames.rename_value)

    def get_conversion(self, path: Path) -> Conversion | None:
        return self.conversions.get(path) or self.conversions.get(self.layout.get_pattern(path))

    def get_old_initial(self, route: str) -> Tree | None:
        tree = self.reader.read_initial(self.release.metadata, route)
        return tree and self.renames.apply(tree)

    def get_new_initial(self, route: str) -> Tree | None:
        return self.reader.read_initial(self.reader.results.new, route)

    def is_initial_value(self, route: str, path: Path, value: Any, is_old: bool = False) -> bool:
        """Return True if a new game has `value` at `path`. With no initial state, any empty value counts."""
        initial = (is_old and self.get_old_initial(route)) or self.get_new_initial(route)
        if initial is None or path[0] not in initial:
            return is_empty(value)
        initial_value = get_value(initial, path)
        return is_equal(value, initial_value) or (is_empty(value) and is_empty(initial_value))

    def is_balance(self, path: Path, *values: Any) -> bool:
        """Return True if `path` is an observed balance, or a number that stands outside all lists and maps."""
        if path[0] in OBSERVED_SOURCES:
            return bool(path[0] == BALANCES)
        is_numeric = any(map(is_number, values)) and all(is_number(each) or each is MISSING for each in values)
        return is_numeric and not has_wildcard(self.layout.get_pattern(path))

    def read_new(self, result: LoadResult | ScenarioResult, route: str, *saves: Save | None) -> Checkpoints:
        """Return the states of a launch as they are. `saves` are the files that led to it."""
        return self._read(result, route, saves, "new")

    def read_old(self, result: LoadResult | ScenarioResult, route: str, *saves: Save | None) -> Checkpoints:
        """Return the states of a launch of the old build under the new names."""
        return self._read(result, route, saves, "old")

    def read_expected(self, result: LoadResult | ScenarioResult, route: str, *saves: Save | None) -> Checkpoints:
        """Return the states of a launch of the old build under the new names, and with what `expect` declares."""
        return self._read(result, route, saves, "expected" if self.release.expected else "old")

    def read_migrated(self, result: LoadResult, route: str, *saves: Save | None) -> Checkpoints:
        """Return the states of the new build's launch on an old save, with any old names that remain replaced."""
        return self._read(result, route, saves, "migrated")

    def read_declared(self, result: LoadResult | ScenarioResult, route: str, *saves: Save | None) -> dict[str, Tree]:
        """Return the trees of a launch of the old build with what `expect` declares, under the old names."""
        expected = self.release.expected
        if "observe" in self.reader.results.new.functions:
            states = {
                checkpoint: replace(state, observation=expected.get(state.observation.id, state.observation))
                if state.observation
                else state
                for checkpoint, state in result.states.items()
            }
            return self.reader.read_checkpoints(replace(result, states=states), route, *saves)
        trees = self.reader.read_checkpoints(result, route, *saves)
        for source in {SAVE, GAME}.intersection(self.reader.list_sources(route)) if expected else ():
            trees = {
                checkpoint: apply_expectation(self.reader, tree, source, expected) if source in tree else tree
                for checkpoint, tree in trees.items()
            }
        return trees

    def _read(
        self, result: LoadResult | ScenarioResult, route: str, saves: Sequence[Save | None], role: str
    ) -> Checkpoints:
        if (id(result), role) not in self._checkpoints:
            read = self.read_declared if role == "expected" else self.reader.read_checkpoints
            checkpoints: Checkpoints = {}
            before = None
            for checkpoint, tree in read(result, route, *saves).items():
                after = tree if role == "new" else self.renames.apply(tree, is_migrated=role == "migrated")
                written = result.states[checkpoint].save or (saves[-1] if saves else None)
                checkpoints[checkpoint] = Transition(before, after, written.clock if written else START)
                before = after
            self._checkpoints[id(result), role] = result, checkpoints
        return self._checkpoints[id(result), role][1]

    def _build_sample(self, case: SaveCase) -> Sample | None:
        reader, route, save = self.reader, case.save_key.route, case.play.save
        if not (case.control and case.control.main.loaded):
            return None
        control = self.read_declared(case.control.main, route, save)[LOAD]
        migrated = reader.read_checkpoints(case.migrated.main, route, save) if case.migrated else {}
        fresh_run = self.fresh_runs.get(case.fresh_key)
        return Sample(
            control=control,
            played=self.read_declared(case.play, route, None).get(LOAD),
            fresh=reader.read_played(fresh_run.play, route) if fresh_run else None,
            migrated=migrated.get(LOAD),
            resumed=migrated.get(RESUME) or migrated.get(LOAD),
            old_initial=reader.read_initial(self.release.metadata, route),
            new_initial=self.get_new_initial(route),
        )

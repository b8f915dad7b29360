"""Judges explored saves beside the scenarios', and shrinks those that show something new."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.messages import format_id
from migrator.analysis.paths import OBSERVED_SOURCES, SAVE
from migrator.analysis.states import Games
from migrator.features.explore.shrinking import shrink
from migrator.features.pacing import announce, batches
from migrator.model.budget import Budget
from migrator.model.digest import key_of
from migrator.model.recipe import Recipe
from migrator.model.report import Finding, Report
from migrator.model.request import Request
from migrator.model.results import SaveCase
from migrator.pipeline.pipeline import Pipeline, Verification
from migrator.pipeline.replays import moves
from migrator.pipeline.replays.source import recipes_of, scenario_of

Key = tuple[str, str]
"""A finding's rule and subject."""

MOST_RECIPES = 5
BATCH = 10


@dataclass(frozen=True)
class Batch:
    verification: Verification
    cases: dict[Recipe, SaveCase]
    shown: dict[Recipe, list[Key]]
    """The errors that each save shows and no scenario does, and then the uncovered IDs that it holds."""


@dataclass(frozen=True)
class Find:
    recipe: Recipe
    errors: list[Finding]
    """What its save shows alone."""
    is_shortest: bool


class Search:
    """What it has found is in its fields, whenever it is stopped."""

    def __init__(
        self, pipeline: Pipeline, base: Verification, request: Request, path_of: Callable[[Key, Recipe], str]
    ) -> None:
        """`path_of` says where a find's recipe will be written, which names its save."""
        self._pipeline, self._base, self._request, self._path_of = pipeline, base, request, path_of
        self._as_played = Pipeline(pipeline.project, pipeline.builds, as_played=True)
        self._known = {key for finding in _get_failures(base.report) for key in _keys(finding)}
        self._settled: set[Key] = set()
        self.finds: dict[Key, Find] = {}
        self.pending: dict[Key, Recipe] = {}
        """What was seen but is no find yet, with the shortest recipe that showed it."""
        self.tried = self.judged = 0
        self.doubts: dict[str, str] = {}
        """By revision, why one of its explored saves could not be judged."""

    def run(self, recipes: list[Recipe], budget: Budget) -> None:
        """Looks for the shortest recipe for each new finding, other than those that an earlier recipe shows too."""
        project = self._pipeline.project
        for some in batches(project, budget, recipes, BATCH, "explored saves"):
            with project.scheduler.renamed("judging explored saves"):
                batch = self._try(some)
            self._count(batch)
            self.tried += len(some)
            # The rule that explains others comes first.
            order = [key for finding in _get_failures(batch.verification.report) for key in _keys(finding)]
            seen = [(key, recipe) for recipe, keys in batch.shown.items() for key in keys if key not in self._settled]
            for key, recipe in sorted(seen, key=lambda pair: order.index(pair[0]) if pair[0] in order else len(order)):
                self.pending[key] = min(self.pending.get(key, recipe), recipe, key=lambda each: len(each.actions))
            self._settle([key for key in self.pending if key not in self._known], budget)
        # Coverage gets the recipes that harm has left over.
        self._settle(list(self.pending), budget)

    def _settle(self, keys: list[Key], budget: Budget) -> None:
        with self._pipeline.project.scheduler.renamed("shrinking"):
            for key in keys:
                if key in self.pending and len(self.finds) < MOST_RECIPES:
                    budget.check()
                    self._settled.update(done := [key, *self._pursue(key, self.pending[key], budget)])
                    self.pending = {other: each for other, each in self.pending.items() if other not in done}

    def _pursue(self, key: Key, recipe: Recipe, budget: Budget) -> list[Key]:
        """It is a find before it is shrunk, which may take all the time there is. Gives what the find shows."""
        if not (shown := self._confirm(key, recipe, is_shortest=False)):
            self.doubts[recipe.revision] = f"Together they show {key[0]} for `{key[1]}`, but none does alone"
            return []
        announce(self._pipeline.project, self.finds[key].errors)
        share = budget.share(1 / 3)
        shortest = shrink(recipe, partial(self._sieve, key, share), moves.starts_of(self._base.results.new))
        return self._confirm(key, shortest, is_shortest=bool(share.left)) or shown

    def _confirm(self, key: Key, recipe: Recipe, is_shortest: bool) -> list[Key]:
        path = self._path_of(key, recipe)
        batch = self._try([recipe], path)
        if key not in (shown := batch.shown.get(recipe, [])):
            return []
        errors = [each for each in _get_failures(batch.verification.report) if not {*shown}.isdisjoint(_keys(each))]
        self.finds[key] = Find(recipe, [each for each in errors if scenario_of(path) in each.scenarios], is_shortest)
        return shown

    def report(self, recipes: dict[str, Recipe]) -> Report:
        """What `verify` says once these recipes are committed."""
        if not recipes:
            return self._base.report
        recipes = recipes_of(self._pipeline.project) | recipes
        return self._pipeline.verify(self._request, recipes).report

    def _sieve(self, key: Key, budget: Budget, recipes: list[Recipe]) -> list[Recipe]:
        """With no time left it keeps no more candidates, which ends the shrinking."""
        kept: list[Recipe] = []
        for first in range(0, len(recipes), BATCH):
            shown = self._try(recipes[first : first + BATCH]).shown if budget.left else {}
            kept += [recipe for recipe in recipes[first : first + BATCH] if key in shown.get(recipe, ())]
        return kept

    def _try(self, recipes: Sequence[Recipe], confirm_as: str = "") -> Batch:
        """`confirm_as` is the path of a single recipe, which names its save."""
        paths = {confirm_as or f"explored-{key_of(recipe)[:12]}": recipe for recipe in recipes}
        named = {scenario_of(path): recipe for path, recipe in paths.items()}
        request = replace(self._request, scenarios=())
        verification = self._as_played.verify(request, paths, lambda save_key: save_key.scenario in named)
        reader, judged = verification.analysis.reader, verification.results.cases
        cases = {named[each.save_key.scenario]: each for each in judged if each.save_key.scenario in named}
        shown: dict[Recipe, list[Key]] = {recipe: [] for recipe in cases}
        for finding in _get_failures(verification.report):
            keys = [key for key in _keys(finding) if key not in self._known]
            for recipe in (named[name] for name in finding.scenarios if named.get(name) in cases):
                # Only a fresh run can tell a gift from a reward that was made easier.
                shown[recipe] += keys if cases[recipe].fresh_key or finding.rule != rules.ID_GAINED.name else []
        for recipe, case in cases.items():
            if case.migrated and case.control and (loaded := reader.read_loaded(case.control.main, case)):
                held = set(map(format_id, Games(reader.layout, [loaded]).ids))
                uncovered = (key for key in self._known if key[0] == rules.ID_UNCOVERED.name)
                shown[recipe] += sorted(key for key in uncovered if key[1].partition("/")[2] in held)
        return Batch(verification, cases, shown)

    def _count(self, batch: Batch) -> None:
        analysis = batch.verification.analysis
        for recipe, case in batch.cases.items():
            if case.save_key not in analysis.obstacles:
                self.judged += 1
            elif not _is_initial_state(case, analysis):
                self.doubts.setdefault(recipe.revision, analysis.obstacles[case.save_key].reason)


def _is_initial_state(case: SaveCase, analysis: Analysis) -> bool:
    """Return True if the moves of `case` made no progress."""
    reader, route = analysis.reader, case.save_key.route
    played, initial = reader.read_played(case.play, route), reader.read_initial(analysis.results.new, route)
    if not (played and initial):
        return False
    sources = [each for each in OBSERVED_SOURCES if each in played] or [SAVE]
    return all(each in played and played[each] == initial.get(each) for each in sources)


def _get_failures(report: Report) -> tuple[Finding, ...]:
    """Return the findings that fail a run: the errors, then the review findings."""
    return (*report.errors, *report.reviews)


def _keys(finding: Finding) -> list[Key]:
    """Each subject of a group counts for itself, as a smaller save may show it alone.

    The rule of a review finding depends on what it is grouped with, so its keys have the severity in place of the rule.
    """
    kind = "review" if finding.severity == "review" else finding.rule
    return [(kind, subject) for subject in finding.evidence.get("subjects", [finding.subject])]

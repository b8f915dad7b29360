"""Names the launches that could explain a reported difference. The pipeline makes them in one further round."""

from dataclasses import dataclass, field

from migrator.analysis.analysis import Analysis
from migrator.analysis.comparison import DETOURS, EARNED_IDS, STEPS, TIME_AWAY, UNITS
from migrator.analysis.explanations import PREEXISTING
from migrator.analysis.outcomes import Outcome
from migrator.analysis.paths import get_value
from migrator.analysis.values import is_equal
from migrator.model.results import LOAD
from migrator.model.save_key import SaveKey

type CaseKey = tuple[SaveKey, str]
"""An old save, and the description of its environment variant."""


@dataclass
class FurtherRuns:
    current_adapter: set[SaveKey] = field(default_factory=set)
    """The controls to run with the new build's adapter, which may resume or play otherwise."""
    control_reloads: set[CaseKey] = field(default_factory=set)
    seeded_controls: set[CaseKey] = field(default_factory=set)
    seeded_absences: set[CaseKey] = field(default_factory=set)
    """Those of the `seeded_controls` that need their absences too."""
    latest_loads: set[CaseKey] = field(default_factory=set)
    """The saves for the latest release to load."""
    seeded_plays: set[SaveKey] = field(default_factory=set)
    repeated_plays: set[SaveKey] = field(default_factory=set)
    traced_loads: set[SaveKey] = field(default_factory=set)
    """The saves that were reset, to be loaded while exceptions are traced."""

    def __bool__(self) -> bool:
        return any(vars(self).values())


def list_further_runs(analysis: Analysis) -> FurtherRuns:
    runs = FurtherRuns()
    for save in analysis.saves:
        if save.is_reset:
            runs.traced_loads.add(save.save_key)
            continue
        for outcome in save.outcomes:
            _add_runs(runs, outcome)
    return runs


def _add_runs(runs: FurtherRuns, outcome: Outcome) -> None:
    comparison = outcome.comparison
    case = (comparison.case.save_key, comparison.variant) if comparison.case else None
    if comparison.kind in DETOURS:
        may_be_reroll = comparison.compares_states and any(name == PREEXISTING for name, _ in outcome.explained)
        if case and (outcome.reported or may_be_reroll):
            runs.seeded_controls.add(case)
        if case and outcome.reported:
            runs.control_reloads.add(case)
        if outcome.reported and comparison.is_own_save:
            runs.repeated_plays.add(comparison.save_key)
        return
    if not (outcome.reported and case):
        return
    runs.latest_loads.add(case)
    if comparison.kind in (UNITS, EARNED_IDS) and comparison.fresh_run:
        runs.seeded_plays.add(comparison.fresh_run.save_key)
    elif comparison.kind in STEPS:
        runs.seeded_controls.add(case)
        runs.current_adapter.add(case[0])
        if comparison.kind == TIME_AWAY:
            runs.seeded_absences.add(case)
    elif comparison.kind == LOAD:
        # A value that the old load restores as it was saved is not random.
        played = comparison.played or {}
        if not all(
            each.is_order or is_equal(get_value(played, each.path), each.expected.after) for each in outcome.reported
        ):
            runs.seeded_controls.add(case)

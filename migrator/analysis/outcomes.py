"""Decides for each difference of a comparison whether it is explained or reported."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from migrator.analysis.comparison import STEPS, Comparison, Difference
from migrator.analysis.diff import diff_transitions
from migrator.analysis.explanations import DECLARED, PREEXISTING, RENAMED, explain_difference
from migrator.analysis.paths import GAME, OBSERVED_SOURCES, ORDER, Index, Path
from migrator.analysis.transitions import get_transition
from migrator.analysis.values import MISSING, is_empty
from migrator.model.results import LOAD


@dataclass
class Outcome:
    """Every difference of `comparison` is in exactly one of the three lists."""

    comparison: Comparison
    explained: list[tuple[str, Difference]] = field(default_factory=list)
    reported: list[Difference] = field(default_factory=list)
    copies: list[Difference] = field(default_factory=list)
    """Repeats of a reported difference in another source, such as the saved copy of an observed value."""


def decide_comparison(comparison: Comparison) -> Outcome:
    """Explain each difference of `comparison`, or report it. A copy shares the outcome of its original."""
    outcome = Outcome(comparison)
    declared = _list_declared(comparison)
    outcome.explained += [(DECLARED, each) for each in declared]
    outcome.explained += [(RENAMED, each) for each in _list_renamed(comparison)]
    explanations = {each.path: explain_difference(each, comparison) for each in comparison.differences}
    unexplained = [each for each in comparison.differences if explanations[each.path] in (None, PREEXISTING)]
    originals = _find_originals(unexplained, [*declared, *comparison.differences]) if unexplained else {}
    declared_ids = set(map(id, declared))
    for difference in comparison.differences:
        explanation, original = explanations[difference.path], originals.get(difference.path)
        if original:
            explanation = DECLARED if id(original) in declared_ids else explanations[original.path]
        if explanation:
            outcome.explained.append((explanation, difference))
        else:
            (outcome.copies if original else outcome.reported).append(difference)
    return outcome


def _list_declared(comparison: Comparison) -> list[Difference]:
    """Return the changes that `expect` declares, which the expected state of `comparison` has already."""
    case, context = comparison.case, comparison.context
    if not (case and case.control and context.release.expected and comparison.kind in (LOAD, *STEPS)):
        return []
    route = comparison.save_key.route
    control = get_transition(context.read_old, case.control, route, case.play.save, comparison.step)
    assert control
    mismatches = diff_transitions(control, comparison.expected, context.reader.list_sources(route))
    return [Difference(comparison.save_key, comparison.kind, *mismatch, None) for mismatch in mismatches]


def _list_renamed(comparison: Comparison) -> Iterator[Difference]:
    """Yield the differences of the load under the old names that the renames have resolved."""
    case, context = comparison.case, comparison.context
    if comparison.kind != LOAD or not (case and case.control and case.migrated) or context.renames.is_empty:
        return
    route, save = comparison.save_key.route, case.play.save
    control = comparison.expected._replace(after=context.read_declared(case.control.main, route, save)[LOAD])
    migrated = context.read_new(case.migrated.main, route, save)[LOAD]
    remaining = {each.path for each in comparison.differences}
    for path, expected, actual in diff_transitions(control, migrated, context.reader.list_sources(route)):
        if path not in remaining and context.renames.rename_path(path) not in remaining:
            yield Difference(comparison.save_key, LOAD, path, expected, actual, None)


def _find_originals(candidates: list[Difference], differences: list[Difference]) -> dict[Path, Difference]:
    """Return the original of each of the `candidates` that repeats a difference in a more direct source.

    A copy has the same values, and the same last key. Under another key, it must be alone with those values.
    """
    if len({_get_rank(each) for each in differences}) < 2:
        return {}
    by_values: dict[str, list[Difference]] = {}
    by_key: dict[tuple[Any, ...], Difference] = {}
    for difference in sorted(differences, key=_get_rank):
        values = _describe_values(difference)
        by_values.setdefault(values, []).append(difference)
        by_key.setdefault((_get_last_key(difference), values), difference)
        by_key.setdefault((_get_last_key(difference), _describe_presence(difference)), difference)
    originals = {}
    for copy in candidates:
        is_held_id = (
            copy.path[0] == GAME and {copy.expected.after, copy.actual.after} <= {0, 1} if _is_scalar(copy) else False
        )
        values = _describe_presence(copy) if is_held_id else _describe_values(copy)
        original = by_key[_get_last_key(copy), values]
        if _get_rank(original) == _get_rank(copy) and len(alike := by_values[_describe_values(copy)]) == 2:
            original = original if is_held_id or 1 in (copy.expected.after, copy.actual.after) else alike[0]
        if _get_rank(original) < _get_rank(copy):
            originals[copy.path] = original
    return originals


def _is_scalar(difference: Difference) -> bool:
    return not isinstance(difference.expected.after, dict | list) and not isinstance(
        difference.actual.after, dict | list
    )


def _get_rank(difference: Difference) -> int:
    return 0 if difference.path[0] in OBSERVED_SOURCES else 2 if difference.path[0] == GAME else 1


def _get_last_key(difference: Difference) -> Path:
    """Return the last name in the path, with the list indexes that follow it."""
    path = difference.path
    start = next(
        depth for depth in range(len(path) - 1, -1, -1) if type(path[depth]) is not Index and path[depth] is not ORDER
    )
    return path[start:]


def _describe_values(difference: Difference) -> str:
    return repr([0 if value is MISSING else value for value in (*difference.expected, *difference.actual)])


def _describe_presence(difference: Difference) -> str:
    return repr((is_empty(difference.expected.after), is_empty(difference.actual.after)))

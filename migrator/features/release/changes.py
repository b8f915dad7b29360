"""What old saves gain or lose on purpose with no acceptance, for the patch notes."""

from collections.abc import Iterator

from migrator.analysis.analysis import Analysis
from migrator.analysis.explanations import CONVERTED, LOADER_FIXED, NEW_RATE, NEW_REWARD
from migrator.analysis.paths import Path, Tree
from migrator.features.changes import describe_change, list_changes
from migrator.model.checklist import IntendedChange
from migrator.model.report import Report
from migrator.model.results import LOAD
from migrator.reports import details

SEEN_BY_PLAYERS = (CONVERTED, NEW_REWARD, NEW_RATE, LOADER_FIXED)


def intended_changes(analysis: Analysis, report: Report) -> tuple[IntendedChange, ...]:
    """One for each set of paths that `expect` changes together, and for each explanation that players would notice."""
    found: dict[tuple[Path, ...], tuple[str, dict[str, None]]] = {}
    for revision, before, after in _list_expectations(analysis):
        if changes := list_changes(before, after):
            example = "; ".join(describe_change(path, change) for path, change in changes.items())
            found.setdefault(tuple(changes), (example, {}))[1][revision] = None
    stated = [IntendedChange("expect", f"{example}.", tuple(revisions)) for example, revisions in found.values()]
    reasons = details.reasons(report).items()
    return (*stated, *(IntendedChange(name, example) for name, example in reasons if name in SEEN_BY_PLAYERS))


def _list_expectations(analysis: Analysis) -> Iterator[tuple[str, Tree, Tree]]:
    """Yield the revision of each control, with its state before and after `expect`."""
    for context, case in analysis.migrated_cases:
        if (
            context.release.expected
            and case.control
            and (control := context.reader.read_loaded(case.control.main, case))
        ):
            declared = context.read_declared(case.control.main, case.save_key.route, case.play.save)
            yield context.release.name, control, declared[LOAD]
    # It may be that only an edited save holds what is refunded.
    normalize_view = analysis.reader.normalizer.normalize_view
    for save in analysis.generated_saves:
        result = save.result
        if result.expected and result.control and (argument := save.build_expect_argument(result.control)):
            yield result.save_key.revision, normalize_view(argument.view), normalize_view(result.expected.view)

"""Groups and formats `Report.explained`, the differences that `--show-explained` lists."""

from collections.abc import Iterator

from migrator.model.report import ExplainedDifference, Report
from migrator.reports.digest import inert

TITLE = "Explained differences"

DifferencesByComparison = dict[str, list[ExplainedDifference]]


def group_by_save(report: Report) -> dict[str, DifferencesByComparison]:
    """Return the explained differences by save label and then by comparison, in order of first occurrence."""
    saves: dict[str, DifferencesByComparison] = {}
    for difference in report.explained:
        parts = {"revision": difference.revision, "scenario": difference.scenario, "route": difference.route}
        label = ", ".join(f"{name} {value}" for name, value in parts.items() if value) or "all saves"
        saves.setdefault(label, {}).setdefault(difference.comparison, []).append(difference)
    return saves


def format_comparisons(comparisons: DifferencesByComparison) -> Iterator[str]:
    """Yield an inert line for each comparison of one save, followed by an indented line for each difference."""
    for comparison, differences in comparisons.items():
        yield inert(f"{comparison}:")
        for each in differences:
            yield inert(f"  {each.path}: {each.expected} -> {each.actual}  [{each.explanation}]")

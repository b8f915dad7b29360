"""The table of releases by scenarios."""

import itertools
from typing import NamedTuple

from migrator.model.report import Report, Status
from migrator.reports.digest import inert

MOST_ROWS = 30


class Grid(NamedTuple):
    scenarios: list[str]
    rows: list[tuple[str, list[Status]]]
    legend: dict[str, str]
    """The meaning of each status in the table that needs one."""
    roles: dict[str, str]

    def label(self, revision: str) -> str:
        return f"{revision} ({self.roles[revision]})" if revision in self.roles else revision


def grid(report: Report, fold: bool = True) -> Grid:
    """In a long table, runs of releases with the same results share a row."""
    statuses = {(cell.revision, cell.scenario): cell.status for cell in report.cells}
    scenarios = list(dict.fromkeys(cell.scenario for cell in report.cells))
    rows: list[tuple[str, list[Status]]] = [
        (inert(revision), [statuses.get((revision, scenario), "skipped") for scenario in scenarios])
        for revision in dict.fromkeys(cell.revision for cell in report.cells)
    ]
    if fold and len(rows) > MOST_ROWS:
        runs = [list(run) for _, run in itertools.groupby(rows, key=lambda row: row[1])]
        rows = [(f"{run[0][0]} … {run[-1][0]}", run[0][1]) if len(run) > 1 else run[0] for run in runs]
    meanings = {
        "unproven": "unproven",
        "accepted": "with an accepted change",
        "skipped": "not checked by this shard" if report.shard else "does not apply",
    }
    legend = {name: text for name, text in meanings.items() if any(name in row for _, row in rows)}
    return Grid(list(map(inert, scenarios)), rows, legend, report.roles)

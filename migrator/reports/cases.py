"""A report as test cases, for JUnit and pytest: one for each release and scenario, and one for all else."""

from dataclasses import dataclass

from migrator.model.report import Finding, Location, Report, Status
from migrator.reports import details, text_format
from migrator.reports.digest import REVIEW_HINT, grouped, inert, verdict_line

WHOLE_RUN = ("run", "overall")


@dataclass(frozen=True)
class Case:
    revision: str
    scenario: str
    status: Status
    message: str = ""
    """One line on why it did not pass."""
    text: str = ""
    location: Location | None = None
    is_review: bool = False
    """True if the case has a review finding and no error."""


def cases(report: Report) -> list[Case]:
    """Unless the verdict is a pass, some case is failed or unproven."""
    by_cell: dict[tuple[str, str], list[Finding]] = {(cell.revision, cell.scenario): [] for cell in report.cells}
    failing = {(cell.revision, cell.scenario) for cell in report.cells if cell.status in ("failed", "unproven")}
    scenarios = list(dict.fromkeys(cell.scenario for cell in report.cells))
    elsewhere = []
    for finding in report.findings:
        places = {(sighting.revision, sighting.scenario) for sighting in finding.sightings}
        cells = places & by_cell.keys()
        # An old build that cannot be run explains its whole row.
        rows = [revision for revision, scenario in places if not scenario and finding.blocks]
        for cell in cells | (failing & {(revision, scenario) for revision in rows for scenario in scenarios}):
            by_cell[cell].append(finding)
        if not places or not places <= (failing if finding.blocks else cells):
            elsewhere.append(finding)
    found = [
        _case(cell.revision, cell.scenario, cell.status, by_cell[cell.revision, cell.scenario]) for cell in report.cells
    ]
    unexplained = any(each.blocks for each in elsewhere) or not failing
    status: Status = "passed"
    if unexplained and not report.passed:
        has_failure = any(each.severity in ("error", "review") for each in elsewhere)
        status = "failed" if not failing or has_failure else "unproven"
        status = "unproven" if report.verdict == "unproven" else status
    return [*found, _case(*WHOLE_RUN, status, elsewhere, verdict_line(report))]


def _case(revision: str, scenario: str, status: Status, findings: list[Finding], otherwise: str = "") -> Case:
    causes = grouped(findings)
    text = "\n\n".join("\n".join(text_format.block(cause)) for cause in causes)
    lead = next((cause for cause in causes if cause.lead.blocks), causes[0] if causes else None)
    if lead is None:
        message = otherwise or ("Not checked for this release." if status == "skipped" else status)
        return Case(inert(revision), inert(scenario), status, message)
    is_review = lead.lead.severity == "review"
    message = f"{'review ' if is_review else ''}{inert(lead.lead.rule)}: {next(details.sentences(lead))}"
    if any(finding.severity == "review" for finding in findings):
        text += f"\n\n{REVIEW_HINT}"
    return Case(inert(revision), inert(scenario), status, message, text, lead.location, is_review)

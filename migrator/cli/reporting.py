"""Runs a workflow that gives a report, for the commands that are built on verification."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from migrator.cli import options
from migrator.cli.display import showing_progress
from migrator.cli.writing import Destinations
from migrator.model.report import Report
from migrator.model.request import Request

if TYPE_CHECKING:
    from migrator.pipeline.project import Project

as_in_verify = options.together(options.new, options.upgrade_paths, options.timeout, options.output, options.machine)


def report_on(
    command: str,
    workflow: Callable[[Project, Request], Report],
    formats: tuple[str, ...],
    outputs: tuple[str, ...],
    jobs: int | None,
    fork: bool,
    **choices: Any,
) -> int:
    from migrator.features.reporting import in_folder
    from migrator.pipeline.project import Machine

    destinations = Destinations.of(formats, outputs)
    with showing_progress() as progress:
        machine = Machine(jobs=jobs, fork=fork, progress=progress)
        report = in_folder(".", command, workflow, Request(**choices), machine)
    destinations.write(report, progress)
    return report.exit_code

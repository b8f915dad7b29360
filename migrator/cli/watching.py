"""Shows a verdict after each change, for `migrator verify --watch`."""

import time
from pathlib import Path
from typing import Any, NoReturn

import click

from migrator.analysis.report import build_empty_report
from migrator.cli.display import showing_progress
from migrator.cli.failures import tell
from migrator.cli.writing import Destinations
from migrator.features.watch.command import watch
from migrator.features.watch.session import Session
from migrator.model.errors import MigratorError, UsageError
from migrator.model.request import Request
from migrator.pipeline.project import Machine
from migrator.reports.digest import inert, names


def keep_verifying(destinations: Destinations, jobs: int | None, fork: bool, **choices: Any) -> NoReturn:
    request = Request(**choices)
    if request.shard:
        raise UsageError("--watch cannot go with --shard, as one shard gives no verdict.")

    def run(session: Session, changed: list[str]) -> None:
        if changed:
            click.echo(inert(f"--- {time.strftime('%H:%M:%S')} changed: {names(changed)}"), err=True)
        try:
            with showing_progress() as progress:
                report = session.verify(progress)
        except MigratorError as error:
            tell(f"error: {error}")
            # A file must not go on showing an earlier pass.
            destinations.write_files(build_empty_report(str(error), request))
        else:
            destinations.write(report, progress)
        click.echo("Watching for changes. Ctrl-C ends it.\n", err=True)

    watch(Path(), request, Machine(jobs=jobs, fork=fork), destinations.files, run)

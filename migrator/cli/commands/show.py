"""`migrator show`."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrator.analysis.messages import build_failure_evidence, describe_failure, format_id, format_value
from migrator.cli import options
from migrator.cli.display import paint, showing_progress
from migrator.cli.failure_lines import failure_lines
from migrator.model import wire
from migrator.model.observation import View
from migrator.model.request import Request
from migrator.reports.digest import inert, names

if TYPE_CHECKING:
    from migrator.features.setup.show import Moment, Showing

MOST_IDS = 40
TITLES = {
    "control": "{} plays, saves, and loads its own save",
    "migrated": "{} loads that save",
    "twin": "{} plays, saves, and loads its own save",
}


@click.command("show", short_help="Print what was observed at each step of one scenario, and keep its saves.")
@click.argument("revision", metavar="REV")
@click.argument("scenario")
@click.option("--route", metavar="NAME", help="Only this route, such as `save` or `backup`.")
@click.option(
    "--keep",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="A new or empty folder for the saves. Default: a new temporary folder.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="JSON shortens nothing.")
@options.new
@options.timeout
@options.machine
def command(
    revision: str,
    scenario: str,
    route: str | None,
    keep: Path | None,
    form: str,
    jobs: int | None,
    fork: bool,
    **choices: Any,
) -> int:
    """Lets REV play SCENARIO and save, loads that with the new build, and prints each step. It judges nothing.

    SCENARIO is any name that a report gives a save, such as `player-ann`. With `.` for REV, only the new build plays.
    """
    from migrator.features.setup.show import show
    from migrator.pipeline.project import Machine

    request = Request(old=(revision,), scenarios=(scenario.removeprefix("scenario_"),), **choices)
    with showing_progress() as progress:
        showing = show(".", request, route, keep, Machine(jobs=jobs, fork=fork, progress=progress))
    click.echo(_json(showing) if form == "json" else "\n".join(_text(showing)))
    if showing.source or any(moment.failure for moment in showing.moments):
        return 0
    click.echo("Neither the saved data nor the running game can be read. Give the adapter an `observe`.", err=True)
    return 3


def _json(showing: Showing) -> str:
    steps = [
        {
            "route": moment.route,
            "run": moment.run,
            "build": showing.builds[moment.run],
            "step": moment.step,
            "observation": moment.observation and wire.tagged(moment.observation.decode()),
            "failure": build_failure_evidence(moment.failure) or None,
        }
        for moment in showing.moments
    ]
    whole = {"source": showing.source, "steps": steps, "folder": str(showing.folder), "files": showing.files}
    return json.dumps(whole, indent=2)


def _text(showing: Showing) -> Iterator[str]:
    if showing.source not in ("observe", None):
        yield f"The adapter has no `observe`. This is what was found in the {showing.source}.\n"
    for (route, run), moments in itertools.groupby(showing.moments, lambda moment: (moment.route, moment.run)):
        run_name = "fresh run" if run == "twin" else run
        title = f"{run_name}{route and f', route {route}'}: {TITLES[run].format(showing.builds[run])}"
        yield click.style(inert(title), bold=True)
        yield from _steps(list(moments))
        yield ""
    yield inert(f"The saves are in {showing.folder}" + (":" if showing.files else ", but no file was saved."))
    yield from (f"  {inert(file)}" for file in showing.files)


def _steps(moments: list[Moment]) -> Iterator[str]:
    """The first step of a run is given in full, and each later one by what it changed."""
    before: dict[str, tuple[Any, str]] | None = None
    for moment in moments:
        if moment.observation:
            now = _rows(moment.observation.view)
            changed = {name: row[1] for name, row in now.items() if before is None or before.get(name) != row}
            changed |= {name: "(not observed)" for name in before or () if name not in now}
            yield f"  {inert(moment.step)}:" + ("" if changed else " no change" if now else " nothing is observed")
            width = max(map(len, changed), default=0)
            yield from (inert(f"    {name:<{width}}  {text}") for name, text in changed.items())
            before = now
        if moment.failure:
            yield f"  {paint('failed', 'failed')}: {inert(describe_failure(moment.failure))}"
            yield from failure_lines(build_failure_evidence(moment.failure))


def _rows(view: View) -> dict[str, tuple[Any, str]]:
    """Each value, and its text, which may be cut short."""
    rows: dict[str, tuple[Any, str]] = {}
    for name, counts in view.ids.items():
        held = [format_id(each) + ("" if count == 1 else f" x{format_value(count)}") for each, count in counts.items()]
        rows[f"ids.{name}"] = counts, names(held, MOST_IDS) or "(none)"
    for section, values in (("balances", view.balances), ("state", view.state)):
        rows |= {f"{section}.{name}": (value, format_value(value)) for name, value in values.items()}
    return rows

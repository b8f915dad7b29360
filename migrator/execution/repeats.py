"""The launches that a run made of the new build. If an edited build gives the same outcomes, the verdict stands."""

import dataclasses
from functools import partial

import msgspec
from msgspec import Struct

from migrator.execution.results import Forgotten, Launched
from migrator.execution.scheduler import BuildRunner, Scheduler
from migrator.execution.steps import Step
from migrator.model.build import Build
from migrator.model.results import Seed
from migrator.model.save import Save
from migrator.runtimes.inputs import Read


class Row(Struct, array_like=True):
    plan: int
    save: str
    away: float
    moment: str
    dice: Seed
    repeat: int
    outcome: bytes
    trace_exceptions: bool


class Record(Struct):
    plans: list[tuple[Step, ...]]
    rows: list[Row]
    absent: set[Read]


def record(scheduler: Scheduler, new: Build) -> Record:
    results, plans = scheduler.results, dict[tuple[Step, ...], int]()

    def row(each: Launched) -> Row:
        plan, save = plans.setdefault(tuple(each.steps), len(plans)), results.share(each.save).id
        outcome = results.encode(each.outcome)
        return Row(plan, save, each.away, each.moment, each.dice, each.repeat, outcome, each.trace_exceptions)

    rows = list(map(row, results.launched.values()))
    return Record(list(plans), rows, results.inputs.absent(new))


def is_repeated(earlier: Record, scheduler: Scheduler, new: Build) -> bool:
    """Ends at the first outcome that differs. The launches until then are in the cache for the run that follows."""
    results, differing = scheduler.results, list[Row]()
    builds = {
        each: dataclasses.replace(new, repeat=each) if each else new for each in {row.repeat for row in earlier.rows}
    }

    def launch(row: Row, runner: BuildRunner) -> None:
        try:
            if not differing:
                # With its parts at hand, an equal answer is neither parsed nor stored again.
                results.decode(row.outcome)
                save = results.thing(Save, row.save)
                outcome = runner.launch(
                    earlier.plans[row.plan], save, row.away, row.moment, row.dice, row.trace_exceptions
                )
                differing.extend([row] if results.encode(outcome) != row.outcome else [])
        except Forgotten, msgspec.DecodeError:
            differing.append(row)

    def launch_all(rows: list[Row], runner: BuildRunner) -> None:
        for row in rows:
            launch(row, runner)

    with scheduler.phase("checking what the edit changed"):
        for rows in _alike(earlier):
            scheduler.submit(builds[rows[0].repeat], partial(launch_all, rows))
    results.launched.clear()
    return not differing and results.inputs.absent(new) == earlier.absent


def _alike(earlier: Record) -> list[list[Row]]:
    """Launches that begin alike can share that beginning, if one slot makes them in a row."""
    groups: dict[object, list[Row]] = {}
    for row in earlier.rows:
        key = earlier.plans[row.plan][:1], row.save, row.away, row.moment, row.dice, row.repeat
        groups.setdefault(key, []).append(row)
    return list(groups.values())

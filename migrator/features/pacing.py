"""Holds a long command to its budget, and tells what it has found and what is left."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from migrator.analysis import rules
from migrator.model.budget import Budget, OutOfTime
from migrator.model.progress import Progress
from migrator.model.report import Finding, Violation
from migrator.pipeline.project import Project
from migrator.runtimes.processes import Stopped

SUBJECT = "budget"


@contextlib.contextmanager
def within(project: Project, budget: Budget) -> Iterator[None]:
    """Leaves the block when the time is up. At the end of the whole budget every process is ended, for good."""
    supervisor = project.scheduler.supervisor

    def stop_if_late() -> None:
        if not budget.whole.left:
            supervisor.interrupt()

    supervisor.watch(stop_if_late)
    try:
        yield
    except OutOfTime:
        pass
    except Stopped:
        if budget.whole.left:
            raise
    finally:
        supervisor.forget(stop_if_late)


def batches[Work](
    project: Project, budget: Budget, work: Sequence[Work], size: int, what: str
) -> Iterator[Sequence[Work]]:
    """For as long as the budget lasts, with an estimate after each. They grow to `size`, as a game may be slow."""
    began, done = budget.clock(), 0
    while done < len(work) and budget.left:
        batch = work[done : done + min(done + 2, size)]
        yield batch
        done += len(batch)
        estimate(project.scheduler.progress, budget, began, what, done, len(work))


def estimate(progress: Progress, budget: Budget, began: float, what: str, done: int, total: int) -> None:
    progress.estimate(what, done, total, (budget.clock() - began) / done * (total - done), budget.left)


def announce(project: Project, findings: Iterable[Finding]) -> None:
    project.scheduler.progress.announce(findings)


def not_reached(budget: Budget, what: str) -> Violation:
    message = f"The budget of {budget.whole.seconds:g} s did not reach {what}."
    return rules.create_unproven(SUBJECT, f"{message} Give a larger --budget; games that have run stay in the cache.")


def was_cut_short(findings: Iterable[Finding]) -> bool:
    return any((each.rule, each.subject) == (rules.UNPROVEN.name, SUBJECT) for each in findings)

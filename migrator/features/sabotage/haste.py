"""A break may hang, and a minute for each would be most of the run."""

import time
from dataclasses import replace
from functools import partial

from migrator.execution import steps
from migrator.execution.scheduler import BuildRunner, Scheduler
from migrator.execution.steps import Step
from migrator.model.build import Build
from migrator.model.save import NO_SAVE, Save
from migrator.pipeline.pipeline import Pipeline

LEAST_SECONDS = 2
TIMES_SLOWER = 10


class ImpatientScheduler(Scheduler):
    """Gives up on a hang sooner. What ends in time here would have in the patient one, so they share results."""

    def __init__(self, control: Pipeline, saves: list[tuple[str, Save]]) -> None:
        patient = self._patient = control.project.scheduler
        timeout = min(max(LEAST_SECONDS, TIMES_SLOWER * _slowest_launch(control, saves)), patient.context.timeout)
        context = replace(patient.context, timeout=timeout)
        super().__init__(patient.results.store, context, len(patient._slots), patient.progress)
        self.broken |= patient.broken

    def key(self, build: Build) -> str:
        return self._patient.key(build)


def _slowest_launch(control: Pipeline, saves: list[tuple[str, Save]]) -> float:
    """Timed anew, as the control's results may have come from the cache."""
    facts, seconds = control.played.new, [0.0]
    resume = [steps.resume()] if "resume" in facts.functions else []
    plans = [([steps.scenario(name)], NO_SAVE) for name in facts.scenarios]
    plans += [([steps.load(route), *resume], save) for route, save in dict(reversed(saves)).items()]
    with control.project.scheduler.phase("timing the unbroken build"):
        for plan, save in plans:
            control.project.scheduler.submit(control.builds.new, partial(_time, plan, save, seconds))
    return max(seconds)


def _time(plan: list[Step], save: Save, seconds: list[float], runner: BuildRunner) -> None:
    is_ready = runner.slot.holding == runner.build.id
    for _ in range(1 if is_ready else 2):
        began = time.perf_counter()
        with runner.slot.start(runner.build, save) as launch:
            launch.take(plan)
    seconds.append(time.perf_counter() - began)

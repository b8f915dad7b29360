"""Asks the adapter's `invariant_<name>` functions about saves that the new build has loaded."""

from functools import partial

from migrator.analysis import rules
from migrator.analysis.failures import summarize_failure
from migrator.analysis.messages import build_failure_evidence, describe_failure, describe_saves
from migrator.execution import steps
from migrator.execution.plans import Plans
from migrator.execution.steps import Step
from migrator.model.call import Call, Failure
from migrator.model.report import Violation
from migrator.model.results import RunResults
from migrator.model.save import Save
from migrator.model.wire import UNDEFINED
from migrator.pipeline.launcher import Launcher

PREFIX = "invariant_"


def check_invariants(launcher: Launcher, results: RunResults) -> list[Violation]:
    """For the migrated saves and their fresh runs' saves."""
    if not any(name.startswith(PREFIX) for name in results.new.functions):
        return []
    cases = [case for case in results.cases if case.migrated]
    saves = {case.save_key: case.play.save for case in cases}
    saves |= {
        fresh_run.save_key: fresh_run.play.save
        for fresh_run in results.fresh_runs
        if any(fresh_run.save_key == case.fresh_key for case in cases)
    }
    with launcher.scheduler.phase("checking invariants"):
        found = {
            save_key: launcher.on_new(results, save_key.route, partial(_broken, save))
            for save_key, save in saves.items()
            if save
        }
    violations = []
    for save_key, pending in found.items():
        whose = "its own saves" if save_key.revision == results.new.name else describe_saves(save_key)
        for function, failure in pending.result.items():
            message = (
                f"Once the new build has loaded {whose}, "
                f"{describe_failure(failure) if failure else f'`{function}` is false'}."
            )
            fields = {
                "evidence": build_failure_evidence(failure),
                "seen": summarize_failure(failure) if failure else "false",
            }
            violations.append(
                rules.INVARIANT_BROKEN.create_violation(function.removeprefix(PREFIX), message, save_key, **fields)
            )
    return violations


def _broken(save: Save, plans: Plans) -> dict[str, Failure | None]:
    """By the invariant's function, with what it raised."""
    found: dict[str, Failure | None] = {}
    names = [name for name in plans.metadata.functions if name.startswith(PREFIX)]
    resume = [steps.resume()] if "resume" in plans.metadata.functions else []
    while names:
        questions = [Step(Call(name, ("game",), "value", 0), "value", name) for name in names]
        again = [Step(step.call, "value", f"{step.label} again") for step in questions] if resume else []
        outcome = plans.runner.launch([steps.load(plans.route), *questions, *resume, *again], save)
        for label, answer in outcome.values.items():
            if (value := answer.decode()) is not None and value is not UNDEFINED and not value:
                found[label.removesuffix(" again")] = None
        # A load that fails has a rule of its own. An invariant that raises ends the launch, so the rest need another.
        if not (outcome.failure and outcome.failure.step in names):
            break
        found[outcome.failure.step] = outcome.failure
        names.remove(outcome.failure.step)
    return found

"""The checks of whether a save loads at all: crashes, resets, and the refusal of unsupported saves."""

from collections.abc import Iterator, Sequence

from migrator.analysis import rules
from migrator.analysis.comparisons import describe_origin
from migrator.analysis.context import ReleaseContext
from migrator.analysis.failures import (
    OUTSIDE_TREE,
    is_game_failure,
    is_programming_error,
    parse_frames,
    summarize_failure,
)
from migrator.analysis.messages import build_failure_evidence, describe_failure, describe_saves, format_ids, format_list
from migrator.analysis.paths import ANY_KEY, IDS, get_value
from migrator.analysis.resets import ProgressLoss
from migrator.analysis.validity import is_refused
from migrator.analysis.values import is_empty
from migrator.model.call import Failure
from migrator.model.report import Violation
from migrator.model.results import (
    CONTINUED_PLAY,
    RESUME,
    Chain,
    LoadResult,
    Rollback,
    RunResults,
    SaveCase,
    SaveRuns,
)
from migrator.model.save_key import SaveKey


def get_failure_cause(failure: Failure) -> str:
    """Return a key that is equal for failures at the same line."""
    line = "".join(f"{file}:{number}" for file, number in parse_frames(failure.traceback)[:1])
    return f"{rules.LOAD_FAILED.name}/{line or failure.kind}"


def list_uncaught_errors(runs: SaveRuns | None) -> set[str]:
    return {error.message for _, load in runs.list_launches() for error in load.errors} if runs else set()


def check_start(results: RunResults) -> Iterator[Violation]:
    failure = results.new.failure
    if (
        failure
        and failure.step == "start"
        and is_game_failure(failure, results.new)
        and any(case.control for case in results.cases)
    ):
        yield _describe_failure(failure, f"The new build loads no save at all: {describe_failure(failure)}.", SaveKey())


def check_launches(
    runs: SaveRuns, control: SaveRuns | None, save_key: SaveKey, saves: str, usual_errors: set[str], variant: str = ""
) -> Iterator[Violation]:
    """Yield the first failure of `runs`. `usual_errors` are uncaught errors that old builds raise too."""
    saves += f", {variant}" if variant else ""
    for name, load in runs.list_launches():
        failure = load.failure or next((error for error in load.errors if error.message not in usual_errors), None)
        if failure and name == "load after another save":
            is_shared = control and control.after_other_save and control.after_other_save.failure
            failure = None if is_shared or not is_programming_error(failure) else failure
        if failure:
            when = "" if name == "load" else f", at the {name}"
            outcome = "The save was overwritten too." if load.overwrites_save else "The save was left intact."
            message = f"On {saves}{when}, {describe_failure(failure)}. {outcome}"
            yield _describe_failure(failure, message, save_key, load.overwrites_save, variant)
            return
    failure = runs.main.continued_play_failure
    if failure and control and CONTINUED_PLAY in control.main.states and failure.kind != "unavailable":
        message = f"On {saves}, in continued play, {describe_failure(failure)}."
        if is_programming_error(failure):
            yield _describe_failure(failure, message, save_key)
        else:
            message += " The old build plays on. The game may refuse a move that this player can no longer afford."
            yield _describe_failure(failure, message, save_key, severity="review")


def describe_reset(
    save_key: SaveKey,
    saves: str,
    load: LoadResult,
    loss: ProgressLoss,
    caught: Sequence[Failure] = (),
    variant: str = "",
) -> Violation:
    """`caught` are the exceptions that the game raised and caught on this save alone."""
    message = (
        f"The new build starts afresh on {saves}{variant and ', ' + variant}: the player loses "
        f"{format_ids(loss.lost)}. "
    )
    message += (
        "The save was overwritten too." if load.overwrites_save else "The save stays intact until the game next saves."
    )
    evidence = {"lost": loss.lost[:100], "overwritten": load.overwrites_save} | (
        {"machine": variant} if variant else {}
    )
    if caught:
        frames = [frame for frame in parse_frames(caught[0].traceback) if not OUTSIDE_TREE.search(frame[0])]
        line = "".join(f" at {file}:{number}" for file, number in frames[:1])
        message += f" The game caught {caught[0].message.rstrip('.')}{line}."
        evidence |= {"error": caught[0].message, "traceback": caught[0].traceback}
    seen = "starts afresh" + ", and the save is overwritten" * load.overwrites_save
    rule = rules.SAVE_RESET
    return rule.create_violation(save_key.route, message, save_key, evidence=evidence, cause=rule.name, seen=seen)


def is_chain_untried(chain: Chain) -> bool:
    failures = [*chain.refusals.values(), chain.arrival and chain.arrival.failure]
    return any(failure and failure.kind == "unavailable" for failure in failures)


def is_rollback_untried(rollback: Rollback) -> bool:
    loads = (rollback.before, rollback.old, rollback.after)
    return any(load.failure and load.failure.kind == "unavailable" for load in loads)


def check_chains(case: SaveCase) -> Iterator[Violation]:
    for chain in case.chains if case.migrated and not case.migrated.main.failure else ():
        if (failure := chain.arrival and chain.arrival.failure) and not is_chain_untried(chain):
            saves = f"{describe_saves(case.save_key)} that went through {format_list(list(chain.via))}"
            options = [part for name in chain.via for part in ("--from", name)] + ["--chains"] * (len(chain.via) > 1)
            yield rules.CHAIN_DIVERGED.create_violation(
                failure.step,
                f"On {saves}, {describe_failure(failure)}. Those that skipped load well.",
                case.save_key,
                evidence={"via": list(chain.via)} | build_failure_evidence(failure),
                seen=summarize_failure(failure),
                options=tuple(options),
            )


def check_rollback(context: ReleaseContext, rollback: Rollback) -> Iterator[Violation]:
    """Yield a hang of the old build, a save that the new build can no longer load, and rewards that are paid again."""
    key, rule, options = rollback.save_key, rules.ROLLBACK_UNSAFE, ("--rollback",)
    opened = f"{key.revision} has opened {describe_origin(rollback)}"
    message = None
    if (failure := rollback.old.failure) and failure.kind == "hang":
        message = f"When {opened}, {describe_failure(failure)}."
    elif (failure := rollback.after.failure) and not rollback.before.failure:
        message = f"Once {opened}, the new build cannot: {describe_failure(failure)}."
    if message and failure:
        evidence = build_failure_evidence(failure)
        yield rule.create_violation(
            failure.step, message, key, evidence=evidence, options=options, seen=summarize_failure(failure)
        )
    resume = context.read_new(rollback.old, key.route).get(RESUME)
    if not (resume and resume.before):
        return
    for pattern, renames in context.renames.ids.by_pattern.items():
        for old_id, rename in renames.items() if pattern[0] == IDS and pattern[-1] is ANY_KEY else ():
            change = resume.get_change((*pattern[:-1], old_id))
            is_held = all(not is_empty(get_value(resume.before, (*pattern[:-1], name))) for name in rename.replacements)
            if is_held and is_empty(change.before) and not is_empty(change.after):
                message = (
                    f"Once {opened}, it awards {format_ids([old_id])} again, "
                    f"as it does not know {format_ids(rename.replacements)}."
                )
                yield rule.create_violation(
                    f"{pattern[1]}/{old_id}", message, key, options=options, cause=f"ids/{pattern[1]}"
                )


def check_refusal(case: SaveCase, context: ReleaseContext) -> Iterator[Violation]:
    """A save from before the oldest supported release must be refused and left intact."""
    runs, save, name, rule = case.migrated, case.play.save, context.release.name, rules.NOT_REFUSED
    if not (runs and save):
        return
    saves, load = f"{describe_saves(case.save_key)}, which is older than `oldest`", runs.main
    if not is_refused(case, context.release, context.reader):
        if load.loaded:
            message = f"The new build loads {saves}, so they are judged like any others."
            yield rule.create_violation(name, message, case.save_key, severity="warning")
    elif load.failure:
        if load.overwrites_save:
            message = (
                f"The new build refuses {saves} ({describe_failure(load.failure)}), but overwrites or deletes them."
            )
            yield rule.create_violation(name, message, case.save_key, evidence=build_failure_evidence(load.failure))
    elif load.overwrites_save or not (case.outlasts_resave or save.survives_in(runs.resave or save)):
        message = f"The new build starts afresh on {saves}, and saves over them without keeping a copy."
        yield rule.create_violation(name, message, case.save_key)


def _describe_failure(
    failure: Failure,
    message: str,
    save_key: SaveKey,
    overwritten: bool = False,
    variant: str = "",
    severity: str = "error",
) -> Violation:
    return rules.LOAD_FAILED.create_violation(
        failure.step,
        message,
        save_key,
        severity=severity,
        evidence=build_failure_evidence(failure)
        | {"overwritten": overwritten}
        | ({"machine": variant} if variant else {}),
        cause=get_failure_cause(failure),
        seen=summarize_failure(failure) + ", and the save is overwritten" * overwritten,
    )

"""The checks of the run itself: what could not be checked, what was left out, and snapshots that cannot be trusted."""

import shlex
from collections.abc import Iterator

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.context import ReleaseContext
from migrator.analysis.loading import is_chain_untried, is_rollback_untried
from migrator.analysis.messages import build_failure_evidence, describe_failure
from migrator.analysis.rules import create_unproven
from migrator.analysis.validity import describe_stray_files
from migrator.model.report import Violation
from migrator.model.request import Request
from migrator.model.results import Release, RunResults, SaveCase
from migrator.model.save_key import SaveKey


def check_run(analysis: Analysis, request: Request) -> Iterator[Violation]:
    results = analysis.results
    if results.gaps:
        yield create_unproven("run", "\n".join(results.gaps))
    elif all(release.skip and not release.frozen for release in results.releases):
        yield create_unproven("run", "There is no old build to check: the config skips them all")
    yield from (rules.NOT_CHECKED.create_violation("history", note) for note in results.notes)
    for context in analysis.contexts:
        yield from _check_release(context.release, results)
        yield from _check_obstacles(context.release, analysis)
        yield from (violation for case in context.cases for violation in _check_case(case, context, results))
        yield from _check_options(context.release, results, request)
    yield from _check_new_build(analysis)
    yield from _check_snapshots(results)


def _check_release(release: Release, results: RunResults) -> Iterator[Violation]:
    name, key, note = release.name, SaveKey(release.name), rules.NOT_CHECKED.create_violation
    if release.frozen:
        message = f"Only the snapshot of {name} was checked: {release.frozen.rstrip('.')}."
        yield note(name, message, key, evidence={"reason": release.frozen})
    elif release.skip:
        yield note(name, f"The config skips {name}: {release.skip}", key, evidence={"reason": release.skip})
        return
    if failure := release.metadata.failure:
        yield create_unproven(name, f"{name} cannot be run: {describe_failure(failure)}", key, failure)
    elif not (release.released or release.cases or results.new.scenarios):
        # With no scenarios there are only players' saves, and no player has one from such a commit.
        yield note(name, f"There is no save from {name}, which is not a release.", key)
    elif not (release.cases or results.new.failure):
        advice = "" if results.new.scenarios else ". Add one of its saves with `migrator snapshot add`"
        yield create_unproven(name, f"{name} made no save: its adapter has no scenario or no route{advice}", key)
    for rollback in filter(is_rollback_untried, release.rollbacks):
        yield create_unproven(name, f"Rolling back to {name} could not be tried", rollback.save_key)


def _check_obstacles(release: Release, analysis: Analysis) -> Iterator[Violation]:
    for key in (case.save_key for case in release.cases):
        if obstacle := analysis.obstacles.get(key):
            subject = obstacle.subject or release.name
            if obstacle.blocks:
                yield create_unproven(subject, obstacle.reason, key, obstacle.failure)
            else:
                evidence = build_failure_evidence(obstacle.failure)
                yield rules.NOT_CHECKED.create_violation(subject, f"{obstacle.reason}.", key, evidence=evidence)


def _check_case(case: SaveCase, context: ReleaseContext, results: RunResults) -> Iterator[Violation]:
    key, name, note = case.save_key, context.release.name, rules.NOT_CHECKED.create_violation
    if not (case.scripted or results.new.has("load", key.route)):
        reason = f"The new adapter cannot load saves of the route `{key.route}`. Put its function back"
        yield create_unproven(f"route/{key.route}", reason, key)
    if case.snapshot and case.scripted and not context.release.frozen:
        message = f"{name} no longer makes a save of `{key.scenario}`, so the frozen one was checked."
        yield note(f"scenario/{key.scenario}", message, key)
    if case.control and case.control.main.read_clock and case.migrated and not case.adapter:
        for absence in (each for each in case.migrated.absences if each not in case.control.absences):
            yield note(
                f"away/{absence}", f"The snapshot of {name} has no absence of {absence}, so it was not compared.", key
            )
    if skipped := case.missed_release:
        if any(release.name == skipped and release.unfetched for release in results.releases):
            reason = f"Some saves did not go through {skipped}, whose snapshot has not seen them"
            yield create_unproven(
                f"via/{skipped}", f"{reason}. Fetch {skipped}, or freeze it again in a full clone", key
            )
        else:
            message = f"Some saves did not go through {skipped}: it cannot run, and its snapshot has not seen them."
            yield note(f"via/{skipped}", message, key)
    for chain in case.chains:
        if is_chain_untried(chain):
            yield create_unproven(name, f"Saves from {name} could not be taken through {chain.via[-1]}", key)
            continue
        for via, failure in chain.refusals.items():
            message = (
                f"{via} cannot upgrade saves from {name}: {describe_failure(failure)}. They went on as it left them."
            )
            yield note(f"via/{via}", message, key, evidence=build_failure_evidence(failure))


def _check_options(release: Release, results: RunResults, request: Request) -> Iterator[Violation]:
    """Yield what `--chains` or `--rollback` asks of a release of which only a snapshot is left."""
    if not release.frozen:
        return
    name, untried = release.name, {}
    if request.chains and any(name in other.later and len(other.later) > 1 for other in results.releases):
        untried[f"chains/{name}"] = f"No whole chain went through {name}"
    if request.rollback and not release.unsupported:
        untried[f"rollback/{name}"] = f"No save was rolled back to {name}"
    rule = rules.NOT_CHECKED if release.skip else rules.UNPROVEN
    advice = "" if release.skip else " Make it run, or give it a `skip` under [[revisions]]."
    for subject, what in untried.items():
        yield rule.create_violation(subject, f"{what}, as only its snapshot is left.{advice}", SaveKey(name))


def _check_new_build(analysis: Analysis) -> Iterator[Violation]:
    new = analysis.results.new
    if new.failure:
        yield create_unproven(
            new.name, f"The new build cannot be run: {describe_failure(new.failure)}", None, new.failure
        )
    valid = {run.save_key for run in analysis.valid_fresh_runs}
    reported = {(key.scenario, key.route) for key, obstacle in analysis.obstacles.items() if obstacle.blocks}
    for run in analysis.results.fresh_runs:
        key = run.save_key
        if key in valid or (key.scenario, key.route) in reported:
            continue
        failure = run.play.failure or (run.runs.main.failure if run.runs else None)
        cause = describe_stray_files(run.play) if run.play.needs_stray else "it loads nothing"
        reason = (
            f"The new build cannot play and save `{key.scenario}`: {describe_failure(failure) if failure else cause}"
        )
        yield create_unproven(f"scenario/{key.scenario}", reason, key, failure)


def _check_snapshots(results: RunResults) -> Iterator[Violation]:
    for entry in results.unreadable:
        if entry.is_newer:
            yield create_unproven(entry.folder, f"{entry.folder} was not checked: {entry.reason}. Upgrade migrator")
        else:
            yield _describe_invalid_snapshot(entry.folder, entry.release, entry.reason, SaveKey())
    for release in results.releases:
        for case in release.cases:
            if case.snapshot and (reason := _find_forgery(case, release, results)):
                yield _describe_invalid_snapshot(case.snapshot, release.name, reason, case.save_key)


def _find_forgery(case: SaveCase, release: Release, results: RunResults) -> str | None:
    """Return why the release cannot have written this frozen save. Only a release that still runs can tell."""
    played = [each for each in release.cases if not each.snapshot and each.save_key.route == case.save_key.route]
    fresh_saves = {run.save_key: run.play.save for run in results.fresh_runs}
    for other in played:
        fresh_save = other.fresh_key and fresh_saves.get(other.fresh_key)
        if (
            fresh_save
            and case.play.save
            and other.play.save
            and other.play.save.id != fresh_save.id == case.play.save.id
        ):
            return f"its save of `{other.save_key.scenario}` is what the new build writes, not what {release.name} does"
    loads_its_own = any(each.control and not each.control.main.failure for each in played if not each.borrowed)
    failure = case.frozen_load_failure
    if failure and failure.repeatable and loads_its_own:
        return f"{release.name} loads its own saves, but on this one {describe_failure(failure)}"
    return None


def _describe_invalid_snapshot(directory: str, release: str, reason: str, save_key: SaveKey) -> Violation:
    remedy = "add the player's save" if "@" in directory else f"run `migrator snapshot --force {shlex.quote(release)}`"
    message = f"The snapshot {directory} cannot be trusted: {reason}. Restore it from git, or {remedy} anew."
    return rules.SNAPSHOT_INVALID.create_violation(directory, message, save_key, evidence={"reason": reason})

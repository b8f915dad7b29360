"""`migrator explore`: saves beyond the written scenarios."""

import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.context import ReleaseContext
from migrator.analysis.findings import collect_findings
from migrator.analysis.id_sets import list_id_sets
from migrator.analysis.messages import build_failure_evidence, describe_failure
from migrator.analysis.paths import IDS
from migrator.execution.scheduler import BuildRunner
from migrator.features.explore.searching import MOST_RECIPES, Key, Search
from migrator.features.explore.walking import Plan, Walked, Wanted, walk
from migrator.features.pacing import announce, not_reached, within
from migrator.features.reporting import not_begun, with_findings
from migrator.model.budget import Budget
from migrator.model.build import Revision
from migrator.model.call import Failure
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable, UsageError
from migrator.model.recipe import Recipe
from migrator.model.report import Finding, Report, Violation
from migrator.model.request import Request
from migrator.model.results import BuildMetadata, Release
from migrator.model.save_key import SaveKey
from migrator.pipeline.locating import located
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import REPLAYS, Project
from migrator.pipeline.replays import moves, recipe_files
from migrator.pipeline.replays.source import lends_moves
from migrator.pipeline.selection import Selection
from migrator.reports.digest import count, names

RETIRED, UNHELD = 100, 10
"""How much an ID that no save holds is wanted, if the new build has dropped it, and if not."""


@dataclass(frozen=True)
class Effort:
    seed: int = 0
    walks: int = 100
    steps: int = 30
    saves: int = 40
    """`walks` and `saves` are shared out among the old builds."""


def explore(
    project: Project, request: Request, effort: Effort, folder: Path | None = None, budget: Budget | None = None
) -> Report:
    """Writes a recipe for each save worth keeping, to `folder` or else where `verify` will find it."""
    budget = budget or Budget()
    with within(project, budget):
        budget.check()
        return _explore(Pipeline(project, Selection(project, request).builds()), request, effort, folder, budget)
    return not_begun("explore", request, budget)


def _explore(pipeline: Pipeline, request: Request, effort: Effort, folder: Path | None, budget: Budget) -> Report:
    project, builds = pipeline.project, pipeline.builds
    base = pipeline.verify(request)
    if base.results.new.failure or not base.report.saves:
        return replace(
            base.report, command="explore", summary="no scenario's save could be checked, so none was sought."
        )
    if not moves.can_explore(base.results.new):
        raise UsageError(
            f"The adapter {builds.new.adapter} has no moves to explore. Add `actions(game)`, which returns the moves "
            "that are legal now as a list of plain data, and `act(game, action, ctx)`, which makes one. "
            "docs/explore.md has an example."
        )
    report = located(project, builds, base.report)
    announce(project, (*report.errors, *report.reviews))
    path_of = partial(_path, folder or project.folder / REPLAYS)
    search, walks, picks = Search(pipeline, base, request, path_of), dict[str, Walked](), list[Recipe]()
    unreached = ["the end of the random games"]
    with within(project, budget):
        budget.check()
        walks = _walk(pipeline, base.analysis, effort, budget.share(1 / 3))
        unreached.clear()
        # Each build's picks come best first.
        rounds = itertools.zip_longest(*(walked.picks for walked in reversed(walks.values())))
        picks = [recipe for recipes in rounds for recipe in recipes if recipe]
        search.run(picks, budget)
    files = {path_of(key, find.recipe): find.recipe for key, find in search.finds.items()}
    for key, find in search.finds.items():
        recipe_files.write(find.recipe, ": ".join(key), Path(path_of(key, find.recipe)))
    errors = {(each.rule, each.subject, each.severity): each for find in search.finds.values() for each in find.errors}
    report = with_findings(report, [*report.findings, *errors.values()])
    unreached += [
        *_unreached(walks, search, len(picks)),
        *(["the last verification, with the recipes"] if files else []),
    ]
    with within(project, budget):
        budget.check()
        report = located(project, builds, search.report(files))
        unreached = unreached[:-1] if files else unreached
    late = [not_reached(budget, ", nor ".join(unreached))] if unreached else []
    notes = collect_findings([*_notes(walks, search), *late], (), request, list(report.revisions)).findings
    report = with_findings(report, [*(_with_recipe(finding, files) for finding in report.findings), *notes])
    made = sum(walked.moves for walked in walks.values())
    counts = [count(len(report.errors), "finding")] if report.errors else []
    counts += [f"{count(len(report.reviews), 'change')} to review"] if report.reviews else []
    summary = f"{' and '.join(counts) or 'no harm'} in {count(search.judged, 'save')}"
    summary += f" from {count(made, 'random move')} with seed {effort.seed}, and those of the scenarios."
    keeping = f"Move {names(list(files))} to {REPLAYS}/" if folder else f"Commit {names(list(files))}"
    summary += f" {keeping}, and `migrator verify` keeps checking." if files else ""
    return replace(report, command="explore", summary=summary, saves=base.report.saves + search.judged)


def _path(folder: Path, key: Key, recipe: Recipe) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", " ".join(key))[:60].strip("-").lower()
    file = folder / f"{name}-{key_of(recipe)[:8]}{recipe_files.ENDING}"
    return (file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file).as_posix()


def _unreached(walks: dict[str, Walked], search: Search, picks: int) -> Iterator[str]:
    if unplayed := {name: walked.unplayed for name, walked in walks.items() if walked.unplayed}:
        yield f"{count(sum(unplayed.values()), 'random game')} on {names(list(unplayed))}"
    if search.tried < picks:
        yield f"{picks - search.tried} of the {count(picks, 'save')} to judge"
    unconfirmed = [f"{key[0]} for `{key[1]}`" for key in search.pending if key not in search.finds]
    if unconfirmed and len(search.finds) < MOST_RECIPES:
        yield f"a recipe for what explored saves showed: {names(unconfirmed)}"


def _walk(pipeline: Pipeline, analysis: Analysis, effort: Effort, budget: Budget) -> dict[str, Walked]:
    launcher, results = pipeline.launcher, pipeline.played
    walks = {each.name: Walked() for each in results.releases if not (each.unsupported or each.skip or each.frozen)}

    contexts = {context.release.name: context for context in analysis.contexts}

    def run(plan: Plan, runner: BuildRunner) -> None:
        try:
            walks[runner.build.name] = walk(plan, runner, budget)
        except Unavailable as error:
            walks[runner.build.name] = Walked(failure=Failure("unavailable", str(error)))

    with launcher.scheduler.phase("exploring"):
        for release in results.runnable_releases:
            if (lent := lends_moves(launcher, results, release)) is not None:
                build, metadata = launcher.select_build(results, release.name, lent)
                if plan := _plan(
                    release, metadata, build.revision, _weigh_unheld_ids(contexts[release.name]), effort, len(walks)
                ):
                    launcher.submit(build, partial(run, plan))
    return walks


def _plan(
    release: Release, metadata: BuildMetadata, revision: Revision, wanted: Wanted, effort: Effort, builds: int
) -> Plan | None:
    played = [case for case in release.cases if case.play.played and case.control]
    scenarios = {f"scenario_{case.save_key.scenario}" for case in played}
    starts = tuple(name for name in moves.starts_of(metadata) if name in scenarios or name == "new")
    routes = tuple(route for route in metadata.routes if any(case.save_key.route == route for case in played))
    if not (starts and routes):
        return None
    origin = Recipe(revision=revision.name, commit=revision.commit, start=starts[0], seed=effort.seed, actions=())
    walks, saves = (-(-total // min(builds, 8)) for total in (effort.walks, effort.saves))
    return Plan(origin, metadata.functions, starts, routes, wanted, walks, effort.steps, saves)


def _weigh_unheld_ids(context: ReleaseContext) -> Wanted:
    """Return the IDs of the old build's tables that no save holds. A saved set adds none that an earlier set has."""
    weights: Wanted = {}
    listed: set[object] = set()
    for id_set in list_id_sets(context):
        for name in id_set.old_table:
            if name not in id_set.old_ids and (id_set.pattern[0] == IDS or name not in listed):
                weights.setdefault(id_set.name, {})[str(name)] = UNHELD if name in id_set.new_table else RETIRED
        listed.update(id_set.old_table, id_set.old_ids)
    return weights


def _notes(walks: dict[str, Walked], search: Search) -> Iterator[Violation]:
    for name, walked in walks.items():
        cause = describe_failure(walked.failure) if walked.failure else "it offers no move"
        evidence = build_failure_evidence(walked.failure)
        if not walked.picks:
            message = f"{name} could not be explored: {cause}."
            yield rules.UNPROVEN.create_violation(f"explore/{name}", message, SaveKey(name), evidence=evidence)
        elif walked.failure:
            message = f"Some games on {name} ended early: {cause}."
            yield rules.NOT_CHECKED.create_violation(f"explore/{name}", message, SaveKey(name), evidence=evidence)
    for name, reason in search.doubts.items():
        message = f"Some explored saves prove nothing. {reason.rstrip('.')}."
        yield rules.create_unproven(f"explore/{name}", message, SaveKey(name))
    if long := [f"`{subject}`" for (_, subject), find in search.finds.items() if not find.is_shortest]:
        message = f"The time ran out in shrinking, so the recipe for {names(long)} may have moves to spare."
        yield rules.NOT_CHECKED.create_violation("explore/shrinking", message)
    if (more := len(search.pending.keys() - search.finds.keys())) and len(search.finds) == MOST_RECIPES:
        message = f"Explored saves show {count(more, 'more finding')}. Mend these first, and explore again."
        yield rules.NOT_CHECKED.create_violation("explore", message)


def _with_recipe(finding: Finding, files: dict[str, Recipe]) -> Finding:
    for path, recipe in () if "edit" in finding.evidence else files.items():
        if finding.sightings and finding.sightings[0].scenario == recipe_files.scenario_of(path):
            story = f" The save: `{recipe.start}`, then {names(recipe.actions, 12) or 'no move'}."
            return replace(
                finding,
                message=finding.message + story,
                reproduce=shlex.join(["migrator", "replay", path]),
                evidence=finding.evidence | {"recipe": path},
            )
    return finding

"""Turns recipes into cases: the old build plays each, and the new build plays the same moves as its fresh_run."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.execution.plans import Plans
from migrator.model import wire
from migrator.model.build import Revision
from migrator.model.recipe import Action, Recipe, action_of
from migrator.model.report import Violation
from migrator.model.results import FreshRun, Release, RunResults, SaveCase, Script
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.model.settings import Policy
from migrator.pipeline.launcher import Launcher, with_releases
from migrator.pipeline.project import REPLAYS, Project
from migrator.pipeline.replays import moves
from migrator.pipeline.replays.recipe_files import parse, scenario_of
from migrator.pipeline.scenarios import play_case, play_fresh_run

__all__ = ["is_of", "lends_moves", "recipes_of", "scenario_of", "with_replays"]

MOST_RESPELLINGS = 20

Offered = list[tuple[Action, ...]]
"""The legal moves before each one that was made."""


class Replayed(NamedTuple):
    case: SaveCase | None
    offered: Offered
    obstacle: str = ""
    """Why the old build cannot follow the recipe."""


def recipes_of(project: Project) -> dict[str, Recipe]:
    return {path: parse(content, path) for path, content in project.files_under(REPLAYS).items()}


def is_of(recipe: Recipe, revision: Revision) -> bool:
    return recipe.revision == revision.name or revision.commit in (recipe.commit or "", recipe.revision)


def lends_moves(launcher: Launcher, results: RunResults, release: Release) -> bool | None:
    """Whether it takes the new build's adapter to make moves in this build. None if no adapter can."""
    if release.unsupported:
        return None
    if moves.can_explore(release.metadata):
        return False
    return True if launcher.old[release.name].lent and moves.can_explore(results.new) else None


def with_replays(launcher: Launcher, results: RunResults, recipes: Mapping[str, Recipe], policy: Policy) -> RunResults:
    """Each is played by its own revision. Where that is not among the old builds, by all that can."""
    if not recipes or results.new.failure:
        return results
    releases = results.runnable_releases
    own = {
        path: [each for each in releases if is_of(recipe, launcher.old[each.name].own.revision)]
        for path, recipe in recipes.items()
    }
    with launcher.scheduler.phase("replaying"):
        played = {
            (path, release.name): launcher.on(
                *launcher.select_build(results, release.name, lent), recipe.route, partial(_play, path, recipe, lent)
            )
            for path, recipe in recipes.items()
            for release in own[path] or releases
            if (lent := lends_moves(launcher, results, release)) is not None
        }
    # The scenarios say what each ID became.
    renames = {each.release.name: each for each in Analysis(results, policy).contexts}
    with launcher.scheduler.phase("replaying"):
        fresh_runs = {
            key: launcher.on_new(
                results,
                case.save_key.route,
                partial(_play_fresh_run, recipes[key[0]], each.result, renames[key[1]].renames.rename_value),
            )
            for key, each in played.items()
            if (case := each.result.case)
        }
    cases = {release.name: list(release.cases) for release in releases}
    for key, pending in fresh_runs.items():
        fresh_run, case = pending.result, played[key].result.case
        assert case
        cases[key[1]].append(replace(case, fresh_key=fresh_run and fresh_run.save_key, scripted=bool(fresh_run)))
    unplayed = [
        _unplayed(path, recipe, own[path], [each.result.obstacle for key, each in played.items() if key[0] == path])
        for path, recipe in recipes.items()
        if not any(key[0] == path for key in fresh_runs)
    ]
    more = {fresh_run.save_key: fresh_run for each in fresh_runs.values() if (fresh_run := each.result)}
    results = replace(
        results, fresh_runs=(*results.fresh_runs, *more.values()), violations=(*results.violations, *unplayed)
    )
    return with_releases(results, {name: {"cases": tuple(found)} for name, found in cases.items()})


def _play(path: str, recipe: Recipe, lent: bool, plans: Plans) -> Replayed:
    metadata = plans.metadata
    if recipe.start not in metadata.functions or recipe.route not in metadata.routes:
        lacking = f"`{recipe.start}`" if recipe.route in metadata.routes else f"the route `{recipe.route}`"
        return Replayed(None, [], f"its adapter lacks {lacking}")
    script, offered = _tried(recipe, recipe.actions, plans)
    if (number := _first_illegal(recipe.actions, offered)) is not None:
        return Replayed(None, offered, f"move {number + 1}, {recipe.actions[number]}, is not legal there")
    case = play_case(SaveKey(metadata.name, scenario_of(path), recipe.route), script, plans)
    return Replayed(replace(case, adapter="lent" if lent else "own", borrowed=False), offered)


def _play_fresh_run(
    recipe: Recipe, old: Replayed, respell: Callable[[object], object], plans: Plans
) -> FreshRun | None:
    """Where the new build does not offer the same moves, there is no fresh_run, and the save is judged without."""
    metadata = plans.metadata
    assert old.case
    if not (moves.can_explore(metadata) and recipe.start in metadata.functions and plans.route in metadata.routes):
        return None
    spellings = {action: action_of(respell(wire.decode(action.encode()))) for action in recipe.actions}
    for _ in range(MOST_RESPELLINGS if old.case.control else 0):
        actions = [spellings[action] for action in recipe.actions]
        script, offered = _tried(recipe, actions, plans)
        if (number := _first_illegal(actions, offered)) is None:
            return play_fresh_run(replace(old.case.save_key, revision=metadata.name), script, plans)
        then, now = old.offered[number], offered[number]
        # Moves that only one build offers are paired in order, as a scenario takes IDs by their save_key.
        gone, fresh = [action for action in then if action not in now], [action for action in now if action not in then]
        if recipe.actions[number] in now:
            spellings[recipe.actions[number]] = recipe.actions[number]
        elif len(gone) == len(fresh):
            spellings |= zip(gone, fresh, strict=True)
        else:
            break
    return None


def _tried(recipe: Recipe, actions: Sequence[Action], plans: Plans) -> tuple[Script, Offered]:
    plan = moves.script(recipe, actions)
    outcome = plans.runner.launch(plan, Save({}, recipe.clock), moment="play")
    script = Script(tuple(step.call for step in plan if step.call), recipe.clock)
    return script, [moves.legal(answer) for answer in outcome.values.values()]


def _first_illegal(actions: Sequence[Action], offered: Offered) -> int | None:
    pairs = enumerate(zip(actions, offered, strict=False))
    return next((number for number, (action, legal) in pairs if action not in legal), None)


def _unplayed(path: str, recipe: Recipe, own: list[Release], obstacles: list[str]) -> Violation:
    if own and not own[0].unsupported:
        obstacle = obstacles[-1] if obstacles else "no adapter has `actions` and `act`"
        message = f"{recipe.revision} cannot follow {path}: {obstacle}. Mend the adapter, or delete the recipe."
        return rules.create_unproven(path, message, SaveKey(own[0].name, scenario_of(path)))
    message = f"{path} is for {recipe.revision}, which this run does not play, and no other build can follow it."
    return rules.NOT_CHECKED.create_violation(path, message, SaveKey(scenario=scenario_of(path)))

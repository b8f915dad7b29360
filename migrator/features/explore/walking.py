"""Plays random games on one old build, leaning toward what no save has held, and picks the points worth saving."""

import random
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from migrator.execution import steps
from migrator.execution.scheduler import BuildRunner
from migrator.execution.slot import Launch
from migrator.features.explore.novelty import Novelty
from migrator.features.pacing import estimate
from migrator.model import limits
from migrator.model.budget import Budget
from migrator.model.call import Failure
from migrator.model.digest import key_of
from migrator.model.recipe import Action, Recipe
from migrator.model.save import NO_SAVE
from migrator.pipeline.replays import moves

LOOK_EVERY = 3
LONGEST_IN_WALKS = 5
"""A walk may go on from where another found something, until it is this many walks long."""
WORD = re.compile(r"[^\W_]+")

Wanted = dict[str, dict[str, int]]
"""By set, the IDs that no scenario's save holds, as text, each with how much it is wanted."""


class Plan(Struct, frozen=True):
    origin: Recipe
    """The revision and the seed."""
    functions: tuple[str, ...]
    starts: tuple[str, ...]
    routes: tuple[str, ...]
    wanted: Wanted
    walks: int
    steps: int
    saves: int


class Walked(Struct):
    picks: list[Recipe] = []
    moves: int = 0
    failure: Failure | None = None
    """The first that ended a walk."""
    unplayed: int = 0
    """The walks for which there was no time."""


def walk(plan: Plan, runner: BuildRunner, budget: Budget) -> Walked:
    """The first game is played however late it is, so that no build goes without."""
    cache, key = runner.scheduler.results.inputs, key_of("walks", runner.scheduler.key(runner.build), plan)
    if remembered := cache.get(key, runner.build):
        return msgspec.msgpack.decode(remembered, type=Walked)
    walker, hangs = Walker(plan, steps.look("now", plan.functions, runner.can_inspect)), 0
    what, began = f"random games on {runner.build.name}", budget.clock()
    for number in range(plan.walks):
        if number and not budget.left:
            walker.result.unplayed = plan.walks - number
            break
        runner.scheduler.progress.starts += 1
        with runner.slot.start(runner.build, NO_SAVE, moment="play") as launch:
            walker.walk(launch, number)
        estimate(runner.scheduler.progress, budget, began, what, number + 1, plan.walks)
        failure = launch.outcome.failure
        walker.result.failure = walker.result.failure or failure
        hangs += bool(failure and not failure.repeatable)
        if hangs * 4 >= limits.HANGS_PER_BUILD:
            break
    walker.result.picks = walker.novelty.picks(plan.saves, plan.routes)
    if plan.walks and not (hangs or walker.result.unplayed) and runner.slot.inputs.is_complete:
        cache.put(key, msgspec.msgpack.encode(walker.result), runner.slot.inputs)
    return walker.result


@dataclass
class Walker:
    plan: Plan
    look: list[steps.Step]

    def __post_init__(self) -> None:
        self.result, self.novelty = Walked(), Novelty(self.plan.wanted)
        self._dice = random.Random(f"{self.plan.origin.seed} {self.plan.origin.commit}")
        self._tried: Counter[Hashable] = Counter()
        self._leads: list[Recipe] = []
        self._lures: dict[Action, int] = {}

    def walk(self, launch: Launch, number: int) -> None:
        plan = self.plan
        recipe = replace(plan.origin, start=plan.starts[number // 2 % len(plan.starts)])
        if self._leads and number % 2:
            recipe = self._dice.choice(self._leads[-8:])
        made, outcome = Counter(recipe.actions), launch.take([*moves.script(recipe), moves.ask(0)])
        for step in range(1, plan.steps + 1):
            if outcome.failure or not (legal := moves.legal(outcome.values["moves 0"])):
                break
            action = self._choose(legal, recipe.actions)
            look = self.look if step % LOOK_EVERY == 0 else []
            if launch.take([moves.make(action, recipe.seed, made[action]), *look, moves.ask(0)]).failure:
                return
            made[action] += 1
            self.result.moves += 1
            recipe = replace(recipe, actions=(*recipe.actions, action))
            if look and self.novelty.note(recipe, outcome.observations["now"]):
                self._lead(recipe)
        ending = [*self.look, steps.save(plan.routes[0]), steps.capture("save")]
        if not launch.take(ending).failure and recipe.actions:
            self.novelty.note(recipe, outcome.observations["now"], outcome.saves["save"])

    def _lead(self, recipe: Recipe) -> None:
        self._lures.clear()
        if len(recipe.actions) < (LONGEST_IN_WALKS - 1) * self.plan.steps:
            self._leads.append(recipe)

    def _choose(self, legal: tuple[Action, ...], before: tuple[Action, ...]) -> Action:
        """Leans toward moves that name a wanted ID, and toward runs of up to three that are new."""
        weights = [
            1
            + self._lure(action) / (1 + self._tried[action,] / 10)
            + sum(weight for weight, run in _runs(before, action) if not self._tried[run])
            for action in legal
        ]
        [action] = self._dice.choices(legal, weights)
        self._tried.update(run for _, run in _runs(before, action))
        return action

    def _lure(self, action: Action) -> int:
        if action not in self._lures:
            words = set(WORD.findall(action))
            self._lures[action] = max(
                (want for name, want in self.novelty.missing() if words.intersection(WORD.findall(name))), default=0
            )
        return self._lures[action]


def _runs(before: tuple[Action, ...], action: Action) -> Iterator[tuple[int, Hashable]]:
    yield 40, (action,)
    yield 20, (*before[-1:], action, 2)
    yield 20, (*before[-2:], action, 3)

"""The steps that ask for the legal moves and make one."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from migrator.execution import steps
from migrator.execution.steps import Step
from migrator.model.call import Call
from migrator.model.errors import UsageError
from migrator.model.observation import Encoded
from migrator.model.recipe import NEW_GAME, Action, Recipe, action_of
from migrator.model.results import BuildMetadata


def can_explore(facts: BuildMetadata) -> bool:
    return {"actions", "act"} <= set(facts.functions)


def starts_of(facts: BuildMetadata) -> list[str]:
    return [NEW_GAME] * (NEW_GAME in facts.functions) + [f"scenario_{name}" for name in facts.scenarios]


def begin(start: str) -> Step:
    return steps.new() if start == NEW_GAME else steps.scenario(start.removeprefix("scenario_"))


def ask(number: int) -> Step:
    return Step(Call("actions", ("game",), "value", steps.seed_for("actions")), "value", f"moves {number}")


def make(action: Action, seed: int, repeats: int, spelling: Action | None = None) -> Step:
    """A move's dice do not depend on its place in the sequence, so that others can be taken out."""
    dice = zlib.crc32(f"{seed} {repeats} {action}".encode())
    return Step(
        Call("act", ("game", "value", "ctx"), "none", dice, (spelling or action).encode(), may_return_game=True)
    )


def script(recipe: Recipe, spellings: Sequence[Action] | None = None) -> list[Step]:
    """`spellings` are the same moves as another build names them."""
    plan, made = [begin(recipe.start)], Counter[Action]()
    for number, (action, spelling) in enumerate(zip(recipe.actions, spellings or recipe.actions, strict=True)):
        plan += [ask(number), make(action, recipe.seed, made[action], spelling)]
        made[action] += 1
    return plan


@lru_cache(maxsize=1000)
def legal(answer: Encoded) -> tuple[Action, ...]:
    moves = answer.decode()
    if not isinstance(moves, list | frozenset):
        raise UsageError(
            "`actions` must return a list of the moves that are legal now. docs/explore.md has an example."
        )
    return tuple(map(action_of, moves) if isinstance(moves, list) else sorted(map(action_of, moves)))

"""The steps that one launch of a game can be asked to take."""

import functools
import zlib
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from migrator.model.call import CONSTRUCT, INSPECT, TABLES, Call
from migrator.model.routes import function_for
from migrator.model.save import SEED

Kind = Literal["nothing", "observation", "catalog", "value", "game", "save", "swap", "empty"]

PLAY_ON = "plays on"
"""The label of the answer to a scenario that is played on a loaded game."""


class Step(Struct, frozen=True):
    call: Call | None
    gives: Kind = "nothing"
    label: str = ""
    """The name under which the outcome keeps what the step gave."""
    optional: bool = False
    """If it fails the launch ends, and that is no fault."""


def purpose(steps: Sequence[Step]) -> str:
    """Completes "v1.2 is", for whoever waits."""
    names = [step.call.name for step in steps if step.call]
    if played := [name.removeprefix("scenario_") for name in names if name.startswith("scenario_")]:
        return f"playing {played[0]}"
    if any(name.startswith("load") for name in names):
        return "loading a save"
    return f"running `{names[0]}`" if names and names[0].isidentifier() else "being read"


@functools.cache
def seed_for(moment: str) -> int:
    """The same in every run, but not at every moment, or dice rolled again would look the same."""
    return zlib.crc32(moment.encode(), SEED)


def rolled(seed: int, dice: int) -> int:
    return zlib.crc32(f"dice {dice}".encode(), seed) if dice else seed


def with_dice(step: Step, dice: int) -> Step:
    """Looking at the game draws the same numbers whatever the dice."""
    if not (dice and step.call and (step.gives == "nothing" or step.call.plays_on)):
        return step
    return replace(step, call=replace(step.call, seed=rolled(step.call.seed, dice)))


def scenario(name: str) -> Step:
    return Step(Call(f"scenario_{name}", ("ctx",), "game", seed_for("play")))


def new() -> Step:
    # Seeded like a load, so that a load which starts afresh gives this very game.
    return Step(Call("new", ("ctx",), "game", seed_for("load")))


def construct() -> Step:
    return Step(Call(CONSTRUCT, ("game",), "game", seed_for("load")))


def load(route: str, moment: str = "load") -> Step:
    return Step(Call(function_for("load", route), ("ctx",), "game", seed_for(moment)))


def save(route: str, moment: str = "save") -> Step:
    return Step(Call(function_for("save", route), ("game", "ctx"), "none", seed_for(moment)))


def resume(moment: str = "resume") -> Step:
    return Step(Call("resume", ("game", "ctx"), "none", seed_for(moment), may_return_game=True))


def observe(label: str) -> Step:
    return Step(Call("observe", ("game",), "value", seed_for("observe")), "observation", label)


def look(label: str, functions: Collection[str], can_inspect: bool, whole: bool = False) -> list[Step]:
    """With no `observe`, the inspected game stands for the observation. With one, it is inspected only if `whole`."""
    inspect = Call(INSPECT, ("game",), "value", seed_for("observe"))
    if "observe" not in functions:
        return [Step(inspect, "game", label) if can_inspect else Step(None, "empty", label)]
    return [observe(label), *([Step(inspect, "value", label)] if whole and can_inspect else [])]


def tables() -> Step:
    return Step(Call(TABLES, (), "value", seed_for("observe")), "value", "tables", optional=True)


def play_on(call: Call) -> Step:
    return Step(replace(call, plays_on=True), "value", PLAY_ON)


def catalog() -> Step:
    return Step(Call("catalog", (), "value", seed_for("catalog")), "catalog", "catalog")


def decode(route: str) -> Step:
    return Step(Call(function_for("decode", route), ("ctx",), "value", seed_for("decode")), "value", "decoded")


def expect(label: str, before: bytes, revision: str) -> Step:
    return Step(Call("expect", ("value", "ctx"), "value", seed_for("expect"), before, revision), "observation", label)


def capture(label: str) -> Step:
    """Takes the save that is in the workspace now."""
    return Step(None, "save", label)


def swap(save_id: str) -> Step:
    """Puts another save, which the scheduler has seen, under the running game."""
    return Step(None, "swap", save_id)

"""A replay recipe: all that it takes to make one save again. `schemas/replay.schema.json` describes the file."""

import json
from typing import Any

from msgspec import Struct

from migrator.model import wire
from migrator.model.save import START
from migrator.model.save_key import MAIN_ROUTE

NEW_GAME = "new"
Action = str
"""One move, as JSON text in the wire encoding."""


class Recipe(Struct, frozen=True, kw_only=True):
    revision: str
    commit: str | None = None
    start: str
    """`new`, or `scenario_<name>`."""
    seed: int
    clock: float = START
    route: str = MAIN_ROUTE
    actions: tuple[Action, ...]


def action_of(value: Any) -> Action:
    return json.dumps(wire.tagged(value), sort_keys=True)

"""Reads on from a loaded game into every branch, as a missing variable shows only where the story uses it."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import world
from .engine import renpy
from .prompts import Prompt
from .stage import Stage
from .steps import plain_moves
from .variables import KeptPersistent

LINES = int(os.environ.get("MIGRATOR_RENPY_LOOK_AHEAD", "2000"))
RETURNS = 5
"""How often one path may come back to a menu, once all its choices have been tried."""


def look_ahead(stage: Stage, prompt: Prompt) -> tuple[list[Exception], Prompt]:
    """Gives the crashes, and the prompt once the game is back where it was."""
    start, persistent = _frozen(), KeptPersistent()
    before = renpy.loadsave.location, renpy.config.rollback_length
    # The game may save as it goes. A short log makes a copy of the game cheap.
    world.save_in(tempfile.mkdtemp())
    renpy.config.rollback_length = 2
    try:
        crashes = list(_crashes(stage, prompt))
    finally:
        renpy.loadsave.location, renpy.config.rollback_length = before
    prompt = stage.go(partial(_thaw, start))
    persistent.restore()
    return crashes, prompt


def _crashes(stage: Stage, prompt: Prompt) -> Iterator[Exception]:
    untried: dict[tuple[str, int], bytes] = {}
    """By a menu and a choice's position, the game at that menu."""
    met: set[tuple[str, int]] = set()
    returns: Counter[str] = Counter()
    for _ in range(LINES):
        try:
            moves, at = plain_moves(prompt), 0
            if prompt.kind != "line":
                keys = [(prompt.where, each) for each in range(len(moves))]
                if not met.issuperset(keys):
                    untried.update(dict.fromkeys([key for key in keys if key not in met], _frozen()))
                    met.update(keys)
                key = next((key for key in keys if key in untried), None)
                if key:
                    del untried[key]
                    at = key[1]
                else:
                    returns[prompt.where] += 1
                    at = -returns[prompt.where] % (len(moves) or 1)
            if moves and returns[prompt.where] <= RETURNS:
                prompt = stage.go(moves[at])
            elif untried:
                # The nearest first, since the lines may run out.
                key = next(iter(untried))
                frozen = untried.pop(key)
                returns.clear()
                prompt = stage.go(partial(_thaw, frozen))
                if prompt.where == key[0] and key[1] < len(plain_moves(prompt)):
                    prompt = stage.go(plain_moves(prompt)[key[1]])
            else:
                return
        except Exception as error:
            yield error
            prompt = Prompt("end")


def _frozen() -> bytes:
    log = renpy.game.log
    return bytes(renpy.compat.pickle.dumps((log.freeze(None), log)))


def _thaw(frozen: bytes) -> Any:
    renpy.ui.reset()
    roots, log = renpy.compat.pickle.loads(frozen)
    log.unfreeze(roots)

"""A save that was broken on purpose, and what the new build made of it."""

from typing import Any, Literal

from msgspec import Struct

from migrator.model.call import Failure
from migrator.model.save import Save
from migrator.model.save_key import SaveKey

Kind = Literal["cut-short", "empty", "missing", "garbled", "without", "altered", "unsigned", "future-version"]


class Damage(Struct, frozen=True):
    kind: Kind
    save: Save
    part: str
    """The file, storage key or database record that was damaged."""
    phrase: str
    """Completes "A save ..."."""
    field: str = ""
    remains: bool = True
    """What is left of the part could still be mended by hand."""


class ProgressLoad(Struct, frozen=True):
    """One launch on a save. A state is a tree of `ids`, `balances` and `state`, or None if it was not reached."""

    loaded: dict[str, Any] | None = None
    resumed: dict[str, Any] | None = None
    failure: Failure | None = None


class DamageResult(Struct):
    damage: Damage
    load: ProgressLoad = ProgressLoad()
    destroyed: tuple[str, ...] = ()
    """The parts of the damaged save that are nowhere to be found, once the game has saved or given up."""
    later: dict[str, Any] | None = None
    """Where the game gave up and destroyed something: what the next load gives."""
    tried: bool = False


class DamageTest(Struct):
    """One real save, and each way in which it was damaged."""

    save_key: SaveKey
    save: Save
    parts: tuple[str, ...]
    intact: ProgressLoad
    initial_state: dict[str, Any] | None
    signed: bool
    """It carries a signature, so it must be refused once it is altered."""
    results: list[DamageResult] = []

"""The answer of `migrator ids`."""

from typing import Any, Literal

from msgspec import Struct


class Priced(Struct, frozen=True):
    id: str
    pays: dict[str, Any]


class Succession(Struct, frozen=True):
    old: Priced
    new: tuple[Priced, ...]
    basis: Literal["declared", "inferred", "guessed", "none"]
    covered: bool
    """Some scenario's save holds the old ID."""


class SetChanges(Struct, frozen=True):
    retired: tuple[Succession, ...]
    added: tuple[Priced, ...]
    """Without the successors of retired IDs."""
    repriced: tuple[tuple[Priced, Priced], ...]
    unchanged: int
    table: str | None
    """What lists the set: `catalog()`, or a table in the game's code. With none, only the IDs in saves are known."""


class IdChanges(Struct, frozen=True):
    old: str
    new: str
    sets: dict[str, SetChanges]
    doubts: tuple[str, ...]
    """Why the answer may be incomplete."""

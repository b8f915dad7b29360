"""The whole configuration, and the settings that it gives one revision."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from migrator.model.settings import Policy, Settings

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31536000}


class Range(Struct, frozen=True):
    """Revisions by ancestry, both ends included. An end that is not given is open."""

    first: str | None = None
    last: str | None = None
    only: tuple[str, ...] = ()
    """Names, with wildcards, or commits. If given, a revision must be one of them too."""


class Sabotage(Struct, frozen=True):
    files: tuple[str, ...] = ()


class Config(Struct, frozen=True):
    file: str = "migrator.toml"
    releases: tuple[str, ...] = ()
    oldest: str | None = None
    away: tuple[str, ...] = ("1h",)
    timeout: float = 60
    signed: bool = False
    sabotage: Sabotage = Sabotage()
    policy: Policy = Policy()
    common: dict[str, Any] = {}
    ranges: tuple[tuple[Range, dict[str, Any]], ...] = ()

    def settings(self, covers: Callable[[Range], bool], own: dict[str, Any] | None = None) -> Settings:
        """Ranges win over the revision's `own` settings, and later ones over earlier. Tables are merged key by key."""
        merged = dict(self.common)
        if own and "saves" in own:
            own = own | {"saves": sorted({*own["saves"], *merged.get("saves", ())})}
        for overrides in [own or {}, *(overrides for span, overrides in self.ranges if covers(span))]:
            for key, value in overrides.items():
                merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
        return msgspec.convert(merged, Settings)

    @property
    def absences(self) -> dict[str, float]:
        return {text: float(text[:-1]) * SECONDS[text[-1]] for text in self.away}

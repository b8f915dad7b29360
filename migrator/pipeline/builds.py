"""The builds that take part in a run."""

from dataclasses import dataclass, replace
from typing import Self

from migrator.model.build import Build
from migrator.model.snapshot import Snapshot, Unreadable


@dataclass(frozen=True)
class OldBuild:
    own: Build
    """With its own adapter, or the new build's if it has none."""
    lent: Build | None = None
    """With the new build's adapter, for the scenarios that its own lacks."""
    missing: str | None = None
    """Why its files cannot be read."""
    snapshots: tuple[Snapshot, ...] = ()
    unsupported: bool = False
    role: str = ""

    @property
    def has_other_adapter(self) -> bool:
        """Than the new build's."""
        if self.own.borrowed or self.lent is None:
            return not self.own.borrowed
        return self.own.adapter != self.lent.adapter or any(
            self.own.read(path) != text for path, text in self.lent.overlay.items()
        )


@dataclass(frozen=True)
class Builds:
    new: Build
    old: tuple[OldBuild, ...]
    gaps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unreadable: tuple[Unreadable, ...] = ()

    @property
    def runnable(self) -> list[Build]:
        return [self.new, *(old.own for old in self.old if not (old.missing or old.own.settings.skip))]

    def repeated(self) -> Self:
        """The same builds, sharing no process and no result with these."""
        old = tuple(
            replace(old, own=replace(old.own, repeat=1), lent=old.lent and replace(old.lent, repeat=1))
            for old in self.old
        )
        return replace(self, new=replace(self.new, repeat=1), old=old)

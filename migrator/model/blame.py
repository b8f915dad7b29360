"""What `migrator bisect` found."""

from typing import Literal

from msgspec import Struct

from migrator.model.report import Finding


class Probe(Struct, frozen=True):
    commit: str
    """A full commit ID, or `working tree`."""
    title: str
    result: Literal["good", "bad", "skipped"]
    reason: str = ""
    """Why it was skipped."""


class Blame(Struct, frozen=True):
    finding: Finding
    probes: tuple[Probe, ...]
    """In the order in which they were tried."""
    suspects: tuple[Probe, ...]
    """Oldest first. More than one where commits had to be skipped."""
    first: str | None
    """The first commit that shows the finding, or `working tree`. None if it cannot be told."""
    doubt: str | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.first else 3

"""What has to hold before a release is signed off."""

from typing import Literal

from msgspec import Struct

from migrator.model.report import EXIT_CODES, AcceptanceUse, Finding, Verdict

State = Verdict | Literal["skipped"]


class Item(Struct, frozen=True):
    title: str
    state: State
    summary: str
    findings: tuple[Finding, ...] = ()
    """What keeps it from passing."""


class ReleaseRow(Struct, frozen=True):
    name: str
    state: State
    routes: tuple[str, ...]
    has_snapshot: bool
    remark: str = ""


class IntendedChange(Struct, frozen=True):
    source: str
    """`expect`, or the reason that explains it."""
    example: str
    """As one save shows it."""
    revisions: tuple[str, ...] = ()


class Checklist(Struct, frozen=True):
    verdict: Verdict
    new: str
    items: tuple[Item, ...]
    releases: tuple[ReleaseRow, ...]
    acceptances: tuple[AcceptanceUse, ...]
    notices: tuple[Finding, ...]
    """Warnings, and what was not checked. None of them holds the release back."""
    accepted: tuple[Finding, ...] = ()
    """What the acceptances excused."""
    changes: tuple[IntendedChange, ...] = ()

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

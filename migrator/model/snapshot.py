"""Frozen saves with their controls. `schemas/snapshot.schema.json` is made from `Manifest`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from migrator.model.call import FailureKind
from migrator.model.save import AREAS, START

FOLDER = "snapshots"
FORMAT = 2
LATEST_CLOCK = 2**33
PLAYER = "player-"
"""A player's save stands in reports as a scenario of this name and its own."""

Sha256 = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
ObjectId = Annotated[str, Meta(pattern="^([0-9a-f]{40}|[0-9a-f]{64})$")]
Name = Annotated[str, Meta(min_length=1)]
File = Annotated[str, Meta(pattern=r"^[\w%-][\w%.-]*(/[\w%-][\w%.-]*)*$")]
"""A path inside the snapshot's folder."""
SavePath = Annotated[str, Meta(pattern=rf"^(?![\s\S]*[/\\]\.\.([/\\]|$))({'|'.join(AREAS)})/[^\x00]+$")]
"""A path as the game finds it."""
FoundNumber = Annotated[int, Meta(ge=0)]
"""A position in the manifest's `found`."""


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class FrozenFailure(Part, frozen=True):
    kind: FailureKind
    message: str
    step: str


class FrozenFound(Part, frozen=True):
    """A game at one moment, as the verifier reads it with no `observe`: running, and as the files that it saves."""

    game: File | None = None
    files: dict[SavePath, File | None] | None = None
    clock: Annotated[float, Meta(ge=0)] = START
    decoded: File | None = None


class FrozenVisit(Part, frozen=True):
    """The observations after one load, and after the resume that followed."""

    loaded: File | None = None
    resumed: File | None = None
    failure: FrozenFailure | None = None
    errors: tuple[FrozenFailure, ...] = ()
    found: dict[str, FoundNumber] = {}


class FrozenRun(Part, frozen=True):
    """What the release made of its own save."""

    first: FrozenVisit
    read_clock: bool
    again: FrozenVisit | None = None
    reload: FrozenVisit | None = None
    twice: FrozenVisit | None = None
    away: dict[str, FrozenVisit] = {}


class FrozenRoll(Part, frozen=True):
    """The same with other dice: for the play, or for what follows its save."""

    dice: tuple[int, int]
    live: File | None = None
    control: FrozenRun | None = None
    found: dict[str, FoundNumber] = {}


class FrozenFiles(Part, frozen=True):
    """A save: its files in the order of their writing, where null is an empty folder."""

    route: Name
    clock: Annotated[float, Meta(ge=0, lt=LATEST_CLOCK)]
    files: dict[SavePath, File | None]


class FrozenSave(FrozenFiles, frozen=True):
    """A save with its control."""

    scenario: Name
    seed: int
    control: FrozenRun
    live: File | None = None
    saved: File | None = None
    unsaved: File | None = None
    rolls: tuple[FrozenRoll, ...] = ()
    decoded: File | None = None
    borrowed: bool = False
    found: dict[str, FoundNumber] = {}


class Upgrade(FrozenFiles, frozen=True):
    """What a load and a save in this release made of an earlier release's save."""

    of: Sha256


class Manifest(Part, frozen=True):
    """The snapshot.migrator.json in a snapshot's folder."""

    format: int
    release: Name
    commit: ObjectId
    date: int
    released: bool
    functions: tuple[str, ...]
    saves: Annotated[tuple[FrozenSave, ...], Meta(min_length=1)]
    files: dict[File, Sha256]
    sha256: Sha256
    player: Name | None = None
    borrowed: bool = False
    catalog: File | None = None
    blanks: dict[str, File] = {}
    ancestors: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    upgrades: tuple[Upgrade, ...] = ()
    found: tuple[FrozenFound, ...] = ()
    found_blanks: dict[str, FoundNumber] = {}
    tables: File | None = None
    loaded_tables: File | None = None


@dataclass(frozen=True)
class Snapshot:
    """Read, and found to be as it was frozen."""

    folder: str
    """From the game's folder."""
    manifest: Manifest
    contents: Mapping[str, bytes]


class Unreadable(Struct, frozen=True):
    folder: str
    release: str
    """Going by the folder's name."""
    reason: str
    is_newer: bool = False
    """It may be whole, but is in a later format."""

"""A save: files, and the instant at which they were written."""

import os
import zlib
from collections.abc import Iterable, Mapping

import msgspec

from migrator.model.digest import digest
from migrator.model.machine import USUAL_MACHINE, PlayerMachine

START = 1_768_467_600.0
"""2026-01-15 09:00 UTC, when every scenario begins."""

SEED = 20260115

AREAS = ("dir", "home", "storage", "tree")
"""Every path in a save starts with one of these: `ctx.dir`, the home folder, browser storage, the game's tree."""


class Save:
    """Files are in the order of their writing. A path that ends in `/` is an empty folder."""

    def __init__(
        self, files: Mapping[str, bytes], clock: float = START, machine: PlayerMachine = USUAL_MACHINE
    ) -> None:
        """It is loaded on the `machine` that wrote it."""
        self.clock, self.machine = float(clock), machine
        self.id = digest(self._encode(sorted(files.items())))
        self._content: Mapping[str, bytes] | bytes = files

    @property
    def files(self) -> Mapping[str, bytes]:
        content = self._content
        return _decode(content)[0] if isinstance(content, bytes) else content

    def with_files(self, files: Mapping[str, bytes]) -> Save:
        return Save(files, self.clock, self.machine)

    def pack(self) -> bytes:
        """From then on the save is held compressed, as a long history has thousands."""
        content = self._content
        if not isinstance(content, bytes):
            content = self._content = zlib.compress(self._encode(content.items()), 1)
        return content

    @classmethod
    def unpack(cls, packed: bytes) -> Save:
        save = cls(*_decode(packed))
        save._content = packed
        return save

    def survives_in(self, after: Save) -> bool:
        return not self.lost_in(after)

    def lost_in(self, after: Save) -> list[str]:
        """The files whose content is no longer there, under any name."""
        kept = after.files.values()
        return [
            name
            for name, content in self.files.items()
            if not any(other.startswith(content) for other in kept) and content
        ]

    def _encode(self, files: Iterable[tuple[str, bytes]]) -> bytes:
        # Snapshots name saves by their IDs, which the usual machine is therefore no part of.
        machine = [self.machine] if self.machine != USUAL_MACHINE else []
        return msgspec.msgpack.encode((self.clock, [(os.fsencode(name), content) for name, content in files], *machine))


def _decode(packed: bytes) -> tuple[dict[str, bytes], float, PlayerMachine]:
    clock, files, *machine = msgspec.msgpack.decode(zlib.decompress(packed))
    named = {os.fsdecode(name): content for name, content in files}
    return named, clock, PlayerMachine(**machine[0]) if machine else USUAL_MACHINE


NO_SAVE = Save({})

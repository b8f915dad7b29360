"""Decides when a fork of a process that has imported the game, or loaded a save, is as good as doing that anew."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from migrator.model.call import Call, Reply
from migrator.model.save import Save
from migrator.runtimes.checkout import Additions
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import SaveTooLarge, Workspace


class Warm:
    """It is as good wherever all that the import looked at is the same: the clock, chance, and files of the save."""

    def __init__(
        self,
        build: str,
        started: Reply,
        start: Start,
        drew: bool,
        looked_at: list[str],
        before: Save,
        after: Save,
        additions: Additions,
    ) -> None:
        self.build, self.started, self.additions = build, started, additions
        old, new = before.files, after.files
        self._removed = old.keys() - new.keys()
        self._written = {name: content for name, content in new.items() if old.get(name) != content}
        self._paths = [*looked_at, *(name.rstrip("/") for name in (*self._written, *self._removed))]
        self._drew = drew
        self._world = self._seen(start, before)

    def fits(self, build: str, start: Start, save: Save) -> bool:
        return build == self.build and self._seen(start, save) == self._world

    def after_import(self, save: Save) -> Save | None:
        """The save as the import would have left it, or None where it changes nothing."""
        if not (self._written or self._removed):
            return None
        kept = {name: content for name, content in save.files.items() if name not in self._removed}
        return Save(kept | self._written, save.clock)

    def _seen(self, start: Start, save: Save) -> object:
        files = list(_look(self._paths, save.files)) if self._paths else []
        return (
            start.machine,
            start.clock if self.started.read_clock else None,
            start.import_seed if self._drew else None,
            files,
            # Files carry the time of their save.
            save.clock if any(files) else None,
        )


@dataclass(frozen=True)
class Loaded:
    """It is as good for the same start, save and call, once the workspace is as the load left it."""

    key: tuple[Start, str, Call]
    reply: Reply
    files: Save
    entries: dict[str, os.stat_result]
    output: bytes

    @classmethod
    def of(cls, key: tuple[Start, str, Call], reply: Reply, workspace: Workspace) -> Self | None:
        try:
            files = workspace.capture(workspace.restored.clock)
        except SaveTooLarge:
            return None
        return cls(key, reply, files, workspace.entries(), workspace.output.read_bytes())

    def put_back(self, workspace: Workspace) -> bool:
        """False, with nothing changed, if the load left what no save holds, such as a link or a temporary file."""
        before = workspace.restored
        workspace.restore(self.files)
        if _modes(workspace.entries()) != _modes(self.entries):
            workspace.restore(before)
            return False
        for name, status in self.entries.items():
            os.utime(workspace.root / name, ns=(status.st_atime_ns, status.st_mtime_ns))
        with workspace.open_output() as output:
            output.write(self.output)
        return True


def _modes(entries: Mapping[str, os.stat_result]) -> dict[str, int]:
    return {name: status.st_mode for name, status in entries.items()}


def _look(paths: list[str], files: Mapping[str, bytes]) -> Iterable[object]:
    """For a folder that was listed, all that is in it. For any other path, its content or whether it is a folder."""
    for path in paths:
        if path.endswith("/"):
            yield [entry for entry in files.items() if entry[0].startswith(path)]
        else:
            yield (files[path],) if path in files else any(name.startswith(f"{path}/") for name in files)

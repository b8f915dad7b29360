"""A folder that holds one build's files, and goes back to them whatever a game writes there."""

import os
import stat
import zlib
from pathlib import Path

from migrator.model.build import Build
from migrator.runtimes import cleanup, windows
from migrator.runtimes.folder_watcher import FolderWatcher

Signature = tuple[int, int, int, int]
FOLDER: Signature = (0, 0, 0, 0)
Additions = dict[str, tuple[int, bytes] | None]
"""By path, the mode and content of a file, or None for a folder."""
BYTECODE = "__pycache__"


class Checkout:
    """Moving to another build writes only the files that differ, so a long history costs one tree's space."""

    def __init__(self, root: Path) -> None:
        root.mkdir()
        self.root = root
        self._build: Build | None = None
        self._contents: dict[str, str] = {}
        self._settled: dict[str, Signature] = {}
        self.is_generated = False
        self._suspect = False
        self._watcher = FolderWatcher()

    def hold(self, build: Build) -> None:
        if self.is_generated:
            self._contents = {}
        self._build, self.is_generated = build, False
        wanted = {**build.tree.files, **build.overlay_digests}
        windows.check_names(wanted, build.name, "Leave them out with `exclude`, or run this on Linux.")
        folders = {path[:end] for path in wanted for end, letter in enumerate(path) if letter == "/"}
        on_disk = self._scan(saves_too=True)
        for path, signature in on_disk.items():
            current = wanted.get(path, "") == self._contents.get(path) and signature == self._settled.get(path)
            if not (path in folders if signature == FOLDER else current):
                cleanup.remove(f"{self.root}/{path}")
                on_disk[path] = FOLDER
        missing = [path for path in wanted if on_disk.get(path, FOLDER) == FOLDER]
        if from_tree := [path for path in missing if path not in build.overlay]:
            build.tree.export(from_tree, self.root)
        for path in missing:
            if path in build.overlay:
                self._write(path, build.overlay[path])
            if not os.path.islink(f"{self.root}/{path}"):
                # Python trusts cached bytecode by time and size, so the time must follow the content.
                time = 900_000_000 + zlib.crc32(wanted[path].encode()) % 800_000_000
                os.utime(f"{self.root}/{path}", (time, time))
        self._contents = wanted
        self._settle()

    def keep_generated(self) -> None:
        """Takes what a set-up command has just written as part of the build."""
        self.is_generated = True
        self._settle()

    def paths_in_saves(self) -> list[str]:
        return [path for path in self._contents if self._build and self._build.settings.is_in_saves(path)]

    def is_untouched(self) -> bool:
        self._suspect |= bool(self._watcher.touched())
        self._suspect = self._suspect and self._scan() != self._settled
        return not self._suspect

    def additions(self, most_bytes: int) -> Additions | None:
        """What a game has made outside its `saves` folders. None if it has done more than that."""
        if self.is_untouched():
            return {}
        now = self._scan()
        added = {path: now[path] for path in sorted(now.keys() - self._settled.keys())}
        are_plain = all(each == FOLDER or stat.S_ISREG(each[0]) for each in added.values())
        if not are_plain or self._settled.items() - now.items():
            return None
        if sum(size for _, size, *_ in added.values()) > most_bytes:
            return None
        return {
            path: None if each == FOLDER else (each[0], (self.root / path).read_bytes()) for path, each in added.items()
        }

    def add(self, additions: Additions) -> None:
        for path, file in additions.items():
            if file is None:
                (self.root / path).mkdir(exist_ok=True)
            else:
                self._write(path, file[1])
                (self.root / path).chmod(stat.S_IMODE(file[0]))

    def tidy(self, most_bytes: int) -> tuple[dict[str, bytes], bool]:
        """Removes what a game wrote outside its `saves` folders.

        Gives those files, and whether the tree is whole again. If not, the build must be held anew.
        """
        if self.is_untouched():
            return {}, True
        now = self._scan()
        changed = sorted(path for path, signature in now.items() if self._settled.get(path) != signature)
        stray = {}
        for path in changed:
            mode, size, *_ = now[path]
            if stat.S_ISREG(mode) and size <= most_bytes:
                stray[path] = (self.root / path).read_bytes()
                most_bytes -= size
        for path in changed:
            if path not in self._settled:
                cleanup.remove(f"{self.root}/{path}")
        return stray, all(now.get(path) == signature for path, signature in self._settled.items())

    def _write(self, path: str, content: bytes) -> None:
        target = self.root / path
        if not target.resolve().is_relative_to(self.root):
            raise ValueError(f"{path!r} leads outside the tree")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)

    def _settle(self) -> None:
        self._settled = self._scan()
        folders = ["", *(path for path, signature in self._settled.items() if signature == FOLDER)]
        self._watcher.watch({f"{self.root}/{path}": "tree" for path in folders})

    def _scan(self, saves_too: bool = False) -> dict[str, Signature]:
        saves = () if saves_too or not self._build else self._build.settings.saves
        found: dict[str, Signature] = {}
        pending = [""]
        while pending:
            folder = pending.pop()
            with os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    path = folder + entry.name
                    if entry.name == BYTECODE or path in saves:
                        continue
                    status = entry.stat(follow_symlinks=False)
                    if cleanup.is_folder(status):
                        found[path] = FOLDER
                        pending.append(path + "/")
                    else:
                        found[path] = (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return found

    def close(self) -> None:
        self._watcher.close()

"""The files that a result depended on, and whether they are still as they were."""

import contextlib
import functools
import hashlib
import os
import posixpath
import re
import shutil
import stat
import time
from typing import Literal

from msgspec import Struct

from migrator.model.build import Build
from migrator.model.digest import key_of

Kind = Literal["open", "stat", "exists", "write", "import", "list", "program"]
"""`import` is a folder that Python listed to find modules. `program` is a name that was looked up on PATH.
`list` is a folder that a bundler listed, which is no sign that the game wants the files in it."""
Read = tuple[Kind, bytes]

INSTALLED = re.compile(rb"^/(usr/(?!local/)|lib|bin/)|/libpython[^/]*$")
"""A package manager gives such a file a new size or time whenever it changes."""
MOST_HASHED_BYTES = 64 << 20
MODULES = (".py", ".pyc", ".so")


class Stamp(Struct, frozen=True, array_like=True):
    status: str
    content: str = ""
    """Another machine has the same file with other times, as a CI runner does."""


class Inputs(Struct, frozen=True):
    build: str = ""
    outside: dict[Read, Stamp] = {}
    tree: dict[Read, str] | None = None
    """None where any file of the build may matter."""
    absent: tuple[Read, ...] = ()
    """What the game looked for in its tree and did not find, and the folders that it listed."""
    is_complete: bool = True
    """False where it may have used something that could not be seen."""


class Stamps:
    """Files are looked at once in a run."""

    def __init__(self) -> None:
        self._began = time.time_ns()
        self._statuses: dict[Read, str] = {}
        self._unsettled: set[Read] = set()
        self.outside = functools.cache(self._outside)
        self.in_tree = functools.lru_cache(maxsize=8)(TreeStamps)

    def hold(self, inputs: Inputs, build: Build | None = None) -> bool:
        """Without a build, only what is outside the tree is compared."""
        if build and inputs.build != build.id:
            tree = self.in_tree(build)
            if (
                inputs.tree is None
                or tree.has_links
                or any(tree.of(read) != stamp for read, stamp in inputs.tree.items())
            ):
                return False
        return all(
            stamp.status == self._status(read) or (stamp.content and stamp.content == self.outside(read).content)
            for read, stamp in inputs.outside.items()
        )

    def on_disk(self) -> dict[Read, str]:
        """How all that was looked at is now."""
        return {read: _status(read) for read in list(self._statuses)}

    def changed(self) -> set[Read]:
        """Since it was looked at, or during the run before that."""
        return self._unsettled | {read for read, status in self.on_disk().items() if status != self._statuses[read]}

    def begin_run(self) -> None:
        """The stamps can serve another run, if nothing has `changed`."""
        self._began = time.time_ns()

    def _status(self, read: Read) -> str:
        return self._statuses[read] if read in self._statuses else self._statuses.setdefault(read, _status(read))

    def _outside(self, read: Read) -> Stamp:
        kind, path = read
        with contextlib.suppress(OSError, ValueError):
            if kind != "program" and stat.S_ISREG((status := os.stat(path)).st_mode):
                if status.st_ctime_ns > self._began:
                    self._unsettled.add(read)
                    self._status(read)
                    return Stamp("changed during the run")
                return Stamp(self._status(read), _content(path, status))
        return Stamp(self._status(read))


class TreeStamps:
    def __init__(self, build: Build) -> None:
        self._files = {**build.tree.files, **build.overlay_digests}
        self.has_links = any(entry.startswith("120000 ") for entry in self._files.values())
        self._folders: dict[str, set[str]] = {}
        for path in self._files:
            ending = ""
            while path:
                path, name = posixpath.split(path)
                is_known = path in self._folders
                self._folders.setdefault(path, set()).add(name + ending)
                path, ending = "" if is_known else path, "/"

    def of(self, read: Read) -> str:
        kind, path = read[0], os.fsdecode(read[1])
        if kind == "exists":
            return str(path in self._files)
        if path not in self._folders:
            return self._files.get(path, "")
        names = self._folders[path] if kind in ("open", "import", "list") else set()
        if kind == "import":
            # A folder with no module in it can hide none. Python also looks for it by name before it gives up.
            names = {name for name in names if any(each.endswith(MODULES) for each in self._within(path, name))}
        return key_of(sorted(map(os.fsencode, names)))

    def _within(self, folder: str, name: str) -> set[str]:
        return self._folders[posixpath.join(folder, name[:-1])] if name.endswith("/") else {name}


def _status(read: Read) -> str:
    kind, path = read
    if kind == "program":
        return ascii(shutil.which(os.fsdecode(path)))
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode) and kind != "stat":
            return key_of(sorted(set(os.listdir(path)) - {b"__pycache__"}))
    except OSError, ValueError:
        return ""
    if not stat.S_ISREG(status.st_mode):
        return str(stat.S_IFMT(status.st_mode))
    return f"{status.st_mode} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _content(path: bytes, status: os.stat_result) -> str:
    if INSTALLED.search(path):
        return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}"
    if status.st_size > MOST_HASHED_BYTES:
        return ""
    with open(path, "rb") as file:
        return f"{status.st_mode} {hashlib.file_digest(file, 'sha256').hexdigest()}"

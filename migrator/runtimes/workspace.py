"""The private folders in which one game at a time runs, and the save that is in them."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from migrator.model import limits
from migrator.model.build import Build
from migrator.model.errors import Unavailable, UsageError
from migrator.model.save import AREAS, NO_SAVE, Save
from migrator.runtimes import cleanup, machine, windows
from migrator.runtimes.checkout import Checkout
from migrator.runtimes.folder_watcher import FolderWatcher
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.reads import Reads

INHERITED = ("PATH", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR", "LD_LIBRARY_PATH")
"""The only variables of the developer's that a game gets."""

FIXED = {
    "TZ": "UTC",
    "LANG": machine.plain_locale(),
    "LC_ALL": machine.plain_locale(),
    "USER": "player",
    "LOGNAME": "player",
    "USERNAME": "player",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
}

FOLDERS = {
    "home": ("HOME", "USERPROFILE"),
    "home/.cache": ("XDG_CACHE_HOME",),
    "home/.config": ("XDG_CONFIG_HOME", "APPDATA", "WIN_PD_OVERRIDE_APPDATA"),
    "home/.local/share": ("XDG_DATA_HOME", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"),
    "home/.local/state": ("XDG_STATE_HOME",),
    "tmp": ("TMPDIR", "TEMP", "TMP", "XDG_RUNTIME_DIR"),
}

KNOWN_FOLDERS = {
    "win32": ("AppData", "AppData/Local", "AppData/LocalLow", "AppData/Roaming", "Documents", "Saved Games"),
    "darwin": ("Documents", "Library", "Library/Application Support", "Library/Preferences"),
}.get(sys.platform, ())
"""What every home folder on this system has, so that programs do not make it."""

SKELETON = dict.fromkeys(sorted(["dir", "storage", "home/.local", *FOLDERS, *(f"home/{n}" for n in KNOWN_FOLDERS)]))
ANY_WORKSPACE = b"migrator-00000000000000"
"""Stands for the workspace's name in saves and observations. It is as long, so that binary formats stay whole."""


class SaveTooLarge(Exception):
    pass


class Workspace:
    def __init__(self, supervisor: Supervisor) -> None:
        self.root = supervisor.folder()
        self.tree = self.root / "tree"
        self.dir = self.root / "dir"
        self.home = self.root / "home"
        self.storage = self.root / "storage"
        self.private = self.root / "private"
        """For a runtime's own files. It is no part of a save, and is not cleared between games."""
        self.output = self.root / "output"
        """Where the game's stdout and stderr go, through `open_output`."""
        self.output_limit, self.was_output_cut = limits.OUTPUT_BYTES, False
        self.revision = ""
        """The name of the held build."""
        self.ports: tuple[int | str, ...] = ()
        """What the config lets the held build reach."""
        self.checkout, self.reads = Checkout(self.tree), Reads()
        self._prefix = f"{self.root}/"
        self._name = self.root.name.encode()
        self._tree_saves: tuple[str, ...] = ()
        self._shipped: dict[str, bytes] = {}
        self._env: dict[str, str] = {}
        self.restored = NO_SAVE
        self._watcher = FolderWatcher()
        self._used: set[str] = set()
        """The areas that may hold more than their empty folders."""
        self.private.mkdir()
        self._make_skeleton()
        self.output.touch()
        supervisor.watch(self._bound_output)

    def hold(self, build: Build) -> None:
        """Makes the tree that of this build."""
        self._clear()
        self.output_limit = limits.OUTPUT_BYTES
        self._tree_saves = tuple(f"tree/{folder}" for folder in build.settings.saves)
        self._env, self.ports, self.revision = build.settings.env, build.settings.ports, build.name
        self.checkout.hold(build)
        self._shipped = {f"tree/{path}": build.read(path) or b"" for path in self.checkout.paths_in_saves()}
        self.restore(NO_SAVE)

    def environment(self) -> dict[str, str]:
        """All the variables that a game gets."""
        env = {name: os.environ[name] for name in INHERITED if name in os.environ} | FIXED
        env |= {name: str(self.root / folder) for folder, names in FOLDERS.items() for name in names}
        if sys.platform == "win32":
            env["HOMEDRIVE"], env["HOMEPATH"] = os.path.splitdrive(self.home)
        return env | self._env | {"GIT_CEILING_DIRECTORIES": str(self.root), cleanup.MARK: self.root.name}

    def restore(self, save: Save) -> None:
        """Leaves exactly this save in the workspace."""
        windows.check_names(save.files, "The save", "Check it on the system that wrote it.")
        self.restored = save
        self._clear()
        files = {name: content for name, content in self._shipped.items() if name not in save.files} | dict(save.files)
        for age, (name, content) in enumerate(reversed(files.items())):
            path = self._prefix + _checked(name)
            folder = name.rpartition("/")[0]
            if folder not in SKELETON:
                if not os.path.realpath(path).startswith(str(self.root) + os.sep):
                    raise UsageError(f"The save's file {name!r} leads outside its folder, through a link.")
                os.makedirs(self._prefix + folder, exist_ok=True)
            if not name.endswith("/"):
                with open(path, "wb") as file:
                    file.write(self.localize(content))
                # Games pick the newest slot, and reckon time away, by these times.
                written = int(save.clock * 1e9) - age * 1000
                os.utime(path, ns=(written, written))

    def capture(self, clock: float) -> Save:
        found: list[tuple[int, str, bytes]] = []
        size = 0
        for name, status in self._walk(*self._used_areas() - {"tmp"}, *self._tree_saves):
            if cleanup.is_folder(status):
                if name not in SKELETON and not os.listdir(self._prefix + name):
                    found.append((0, name + "/", b""))
            elif stat.S_ISREG(status.st_mode) or self._links_inside(name):
                size += status.st_size
                if size > limits.SAVE_BYTES:
                    raise SaveTooLarge(f"the save is past the limit of {limits.SAVE_BYTES // limits.MEBIBYTE} MiB")
                try:
                    content = self.generalize(windows.read_in_use(self._prefix + name))
                except PermissionError as error:
                    raise _in_use(name, "read") from error
                if self._shipped.get(name) != content:
                    found.append((status.st_mtime_ns, name, content))
        return Save({name: content for _, name, content in sorted(found)}, clock)

    def entries(self) -> dict[str, os.stat_result]:
        """All that is where a game may write, but for the folders that are always there."""
        return {
            name: status for name, status in self._walk(*self._used_areas(), *self._tree_saves) if name not in SKELETON
        }

    def generalize(self, content: bytes) -> bytes:
        """Makes absolute paths the same whichever workspace they were written in, as they are for a player."""
        return content.replace(self._name, ANY_WORKSPACE)

    def localize(self, content: bytes) -> bytes:
        return content.replace(ANY_WORKSPACE, self._name)

    def relative(self, text: str) -> str:
        """The text, with paths relative to the game's tree or the workspace."""
        for root in (self.tree, self.root):
            if sys.platform == "win32":
                # A file in a traceback is named as git names it.
                paths = re.escape(f"{root}\\") + r"""([^\n"':]*?)(?=[\n"':]| [A-Z]:|$)"""
                text = re.sub(paths, lambda path: path[1].replace("\\", "/"), text)
            for form in (f"{root.as_uri()}/", f"{root}{os.sep}"):
                text = text.replace(form, "")
        return text.replace(str(self.tree), ".").replace(self.root.name, ANY_WORKSPACE.decode())

    def open_output(self) -> IO[bytes]:
        return windows.open_to_append(str(self.output))

    def forget_output(self) -> None:
        self.was_output_cut = False
        if self.output.stat().st_size:
            os.truncate(self.output, 0)

    def recent_output(self) -> str:
        with self.output.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 2000))
            return self.relative(file.read(2000).decode(errors="replace"))

    def close(self) -> None:
        self._watcher.close()
        self.checkout.close()

    def _bound_output(self) -> None:
        try:
            if self.output.stat().st_size > self.output_limit:
                self.was_output_cut = True
                os.truncate(self.output, 0)
        except OSError:
            pass  # The workspace is already gone.

    def _used_areas(self) -> set[str]:
        self._used |= self._watcher.touched()
        return self._used

    def _clear(self) -> None:
        areas = self._used_areas()
        lacking = {folder for folder in SKELETON if _area(folder) in areas}
        for name, status in list(self._walk(*areas, *self._tree_saves)):
            if name in SKELETON and cleanup.is_folder(status):
                lacking.remove(name)
            else:
                try:
                    cleanup.remove(self._prefix + name)
                except PermissionError as error:
                    raise _in_use(name, "replaced") from error
        if lacking or not self._watcher.is_intact:
            self._make_skeleton()
        self._watcher.touched()
        self._used = set()

    def _make_skeleton(self) -> None:
        for folder in SKELETON:
            os.makedirs(self._prefix + folder, exist_ok=True)
        self._watcher.watch({self._prefix + folder: _area(folder) for folder in SKELETON})

    def _walk(self, *names: str) -> Iterator[tuple[str, os.stat_result]]:
        for name in names:
            try:
                status = os.lstat(self._prefix + name)
            except FileNotFoundError, NotADirectoryError:
                continue
            yield name, status
            if cleanup.is_folder(status):
                yield from self._walk(*(f"{name}/{child}" for child in os.listdir(self._prefix + name)))

    def _links_inside(self, name: str) -> bool:
        target = Path(self._prefix + name).resolve()
        return target.is_file() and target.is_relative_to(self.root)


def _area(name: str) -> str:
    return name.partition("/")[0]


def _in_use(name: str, action: str) -> Unavailable:
    return Unavailable(f"The game has locked {name}, so it cannot be {action}. Close it in the adapter's `save`.")


def _checked(name: str) -> str:
    area, *parts = name.replace("\\", "/").split("/")
    if area not in AREAS or not parts or ".." in parts or "\0" in name:
        raise UsageError(f"The save's file {name!r} leads outside its folder.")
    return name

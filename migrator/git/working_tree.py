"""The working tree as it would be committed: HEAD, with the changes on disk laid over it in memory.

GitPython's way to such a tree, `IndexFile.add` and `write_tree`, writes objects into the repository.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from migrator.git import attributes, commands, lfs
from migrator.git.objects import EXECUTABLE, FILE, FOLDER, LINK, SUBMODULE, Entry, Missing, Objects
from migrator.git.staging import Stage, index_entries
from migrator.model.errors import Unavailable

SMALL_FILE_BYTES = 1 << 20
KEPT_BYTES = 64 << 20
"""Small files are kept, up to this total, so that editing on during a run does not disturb it."""

STATUS = ("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
ABSENT = "000000"
SKIP_WORKTREE = "S"
"""As `git ls-files -v` marks a file. A small letter stands for assume-unchanged."""


class WorkingTree:
    def __init__(self, objects: Objects, scratch: Callable[[], Path]) -> None:
        self._objects, self._scratch = objects, scratch
        self._kept = 0
        self.hidden_edits: list[Path] = []
        """Changes that `git status` does not show, and that a commit would leave out."""

    def folder_id(self, root: Path, head: str | None, prefix: str = "") -> str:
        index = index_entries(root, prefix)
        staged = {path: entry for path, (_, entry) in index.items()}
        changes: dict[str, Entry | None] = {}
        for line in commands.run(root, *STATUS, "--", prefix or ".").split("\0"):
            if line.startswith(("1 ", "u ", "? ")):
                path, entry = self._change(root, line)
                if path.startswith(prefix):
                    changes[path] = entry
        marked = list(_marked(root, index))
        changes |= {path: self._tracked(root / path, staged[path], staged[path].mode) for path in marked}
        for path, entry in staged.items():
            # Marked files may be hidden in one that `git status` takes for clean.
            if entry.mode == SUBMODULE and changes.get(path, entry) == entry and (root / path / ".git").exists():
                changes[path] = self._nested(root / path)
        changes |= self._cleaned(root, changes, staged)
        self.hidden_edits += [root / path for path in marked if changes[path] != staged[path]]
        changes = {path.removeprefix(prefix): entry for path, entry in changes.items()}
        try:
            committed = self._objects.folder_at(head, prefix) if head else None
            return self._apply(committed or self._objects.empty_folder, changes)
        except Missing as error:
            raise Unavailable(f"The repository in {root} lacks the object {error}. `git fsck` tells more.") from error

    def _change(self, root: Path, line: str) -> tuple[str, Entry | None]:
        if line.startswith("?"):
            path = line[2:].rstrip("/")
            return path, self._on_disk(root / path)
        if line.startswith("u"):
            path = line.split(" ", 10)[-1]
            return path, self._on_disk(root / path)
        _, states, _, _, staged_mode, mode, _, staged_id, path = line.split(" ", 8)
        if states[1] == ".":
            return path, None if staged_mode == ABSENT else Entry(staged_mode, staged_id)
        if mode == ABSENT:
            return path, None
        return path, self._tracked(root / path, Entry(staged_mode, staged_id), mode)

    def _tracked(self, path: Path, staged: Entry, mode: str) -> Entry | None:
        if staged.mode == mode != SUBMODULE and self._is_checked_out_pointer(staged.id, path):
            return staged
        return self._on_disk(path, mode)

    def _cleaned(self, root: Path, changes: dict[str, Entry | None], staged: dict[str, Entry]) -> dict[str, Entry]:
        """The files read from disk that git would convert as it commits them."""
        on_disk = self._objects.uncommitted
        files = {
            path: entry
            for path, entry in changes.items()
            if entry and entry.mode in (FILE, EXECUTABLE) and entry.id in on_disk and (root / path).is_file()
        }
        values = attributes.attributes_of(root, files, ("filter", *attributes.OTHERS)) if files else {}
        paths = [path for path, entry in files.items() if _may_be_cleaned(on_disk[entry.id], values[path])]
        if not paths:
            return {}
        # git reads an attribute file from the index where a sparse checkout hides it.
        needed = {
            path: entry
            for path, entry in staged.items()
            if path in files or (path.endswith(attributes.FILE) and path not in changes)
        }
        stage = Stage(self._objects, root, self._scratch(), needed)
        ids = stage.ids(paths)
        paths = [path for path in paths if ids[path] != files[path].id]
        if new := [path for path in paths if not self._objects.find(ids[path])]:
            ids |= {path: self._keep(content) for path, content in stage.contents(new)}
        return {path: Entry(files[path].mode, ids[path]) for path in paths}

    def _is_checked_out_pointer(self, staged_id: str, path: Path) -> bool:
        """Without its filter, git takes the real content of an LFS file for a change."""
        staged = self._objects.find(staged_id)
        pointer = lfs.points_to(staged.content) if staged else None
        return pointer is not None and lfs.holds(path, *pointer)

    def _on_disk(self, path: Path, mode: str | None = None) -> Entry | None:
        try:
            status = path.lstat()
            if stat.S_ISLNK(status.st_mode):
                return Entry(LINK, self._keep(os.fsencode(os.readlink(path))))
            if stat.S_ISDIR(status.st_mode):
                return self._nested(path) if (path / ".git").exists() else None
            if not stat.S_ISREG(status.st_mode):
                return None
            mode = mode or (EXECUTABLE if os.name == "posix" and status.st_mode & stat.S_IXUSR else FILE)
            if status.st_size <= SMALL_FILE_BYTES and (self._kept < KEPT_BYTES or status.st_size < lfs.POINTER_BYTES):
                return Entry(mode, self._keep(path.read_bytes()))
            file_id = self._objects.id_of_file(path)
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise Unavailable(f"{path} cannot be read: {error.strerror}. Mend that, or let git ignore it.") from error
        self._objects.uncommitted.setdefault(file_id, path)
        return Entry(mode, file_id)

    def _keep(self, content: bytes) -> str:
        file_id = self._objects.id_of(content)
        self._objects.uncommitted[file_id] = content
        self._kept += len(content)
        return file_id

    def _nested(self, root: Path) -> Entry | None:
        self._objects.add_alternate(root)
        try:
            head = commands.run(root, "rev-parse", "--verify", "HEAD").strip()
        except commands.GitFailed:
            head = None
        folder_id = self.folder_id(root, head)
        if head and folder_id == self._objects.top_folder(head):
            return Entry(SUBMODULE, head)
        self._objects.nested_tops.add(folder_id)
        return Entry(FOLDER, folder_id)

    def _apply(self, folder_id: str, changes: dict[str, Entry | None]) -> str:
        if not changes:
            return folder_id
        before = self._objects.folder(folder_id)
        after: dict[str, Entry | None] = dict(before)
        deeper: defaultdict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                deeper[name][rest] = entry
            else:
                after[name] = entry
        empty = self._objects.empty_folder
        for name, inner in deeper.items():
            # A file or a nested repository may have taken the folder's place.
            if changes.get(name) is None:
                was = before.get(name)
                inner_id = self._apply(was.id if was and was.mode == FOLDER else empty, inner)
                after[name] = None if inner_id == empty else Entry(FOLDER, inner_id)
        return self._objects.add_folder({name: entry for name, entry in after.items() if entry})


def _marked(root: Path, index: Mapping[str, tuple[str, Entry]]) -> Iterator[str]:
    """The files that git is told not to look at, but for those that a sparse checkout hides."""
    marked = {
        path: letter.upper() for path, (letter, _) in index.items() if letter.islower() or letter == SKIP_WORKTREE
    }
    is_sparse = marked and "true" in commands.run(
        root, "config", "--type=bool", "--default=false", "core.sparseCheckout"
    )
    for path, letter in marked.items():
        is_hidden = is_sparse and letter == SKIP_WORKTREE and not os.path.lexists(root / path)
        if not is_hidden and index[path][1].mode != SUBMODULE:
            yield path


def _may_be_cleaned(content: bytes | Path, values: dict[str, str]) -> bool:
    """An LFS file has its real content in every tree."""
    if values.get("filter") == "lfs":
        return False
    return isinstance(content, Path) or b"\r\n" in content or any(value != "unset" for value in values.values())

"""Walks a tree's folders, into submodules and round what is excluded. Releases share the work for equal folders."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from migrator.git import attributes
from migrator.git.attributes import AttributeFiles
from migrator.git.objects import EXECUTABLE, FILE, FOLDER, LINK, SUBMODULE, Entry, Missing, Objects
from migrator.model.errors import UsageError

MAX_LINKS = 40


class MissingSubmodule(Missing):
    def __init__(self, path: str, commit: str) -> None:
        self.path, self.commit = path, commit
        self.others: list[str] = []


class Level(NamedTuple):
    """What is directly in one folder, by its path in the tree."""

    files: dict[str, str]
    folders: dict[str, Entry]
    attributes: bytes
    is_submodule: bool


class Scope(NamedTuple):
    """The attributes that bear on a folder."""

    files: AttributeFiles
    prefix: str
    """What its repository's root has before the tree's paths."""
    submodule: str = ""
    """What the tree has before its repository's paths."""

    def within(self, base: str, level: Level) -> Scope:
        scope = Scope((), "", base) if level.is_submodule else self
        return scope._replace(files=(*scope.files, (scope.path(base), level.attributes))) if level.attributes else scope

    def path(self, path: str) -> str:
        """From the root of its repository."""
        return self.prefix + path.removeprefix(self.submodule)


class Listing:
    def __init__(self, objects: Objects, exclude: Sequence[str]) -> None:
        self.exclude = tuple(exclude)
        self._objects = objects
        self._levels: dict[tuple[str, Entry], Level] = {}
        self._excluded = None
        if exclude:
            from pathspec import GitIgnoreSpec

            try:
                self._excluded = GitIgnoreSpec.from_lines(exclude)
            except ValueError as error:
                raise UsageError(f"`exclude` is not in the syntax of .gitignore: {error}.") from error

    def files(self, top: str, outer: Scope) -> dict[Scope, dict[str, str]]:
        """Each path, with its mode and ID."""
        files: dict[Scope, dict[str, str]] = {}
        pending = [("", Entry(FOLDER, top), outer)]
        missing: list[MissingSubmodule] = []
        while pending:
            base, folder, scope = pending.pop()
            try:
                level = self._level(base, folder)
            except MissingSubmodule as error:
                missing.append(error)
                continue
            scope = scope.within(base, level)
            files.setdefault(scope, {}).update(level.files)
            pending += [(path, entry, scope) for path, entry in level.folders.items()]
        if missing:
            missing[0].others = sorted(error.path for error in missing[1:])
            raise missing[0]
        return files

    def scope(self, top: str, outer: Scope, path: str) -> Scope:
        """Of a file, by its true path."""
        base, level = "", self._level("", Entry(FOLDER, top))
        scope = outer.within(base, level)
        for name in path.split("/")[:-1]:
            base += f"{name}/"
            level = self._level(base, level.folders[base])
            scope = scope.within(base, level)
        return scope

    def resolve(self, top: str, path: str) -> tuple[str, Entry | None] | None:
        """Follows links. Gives the true path and the file there, if any; None if the path leaves the tree."""
        trail: list[tuple[str, Entry | None]] = [("", Entry(FOLDER, top))]
        pending = path.split("/")[::-1]
        links = 0
        while pending:
            name = pending.pop()
            if name == "..":
                trail.pop()
                if not trail:
                    return None
            elif name not in ("", "."):
                step, entry = self._step(*trail[-1], name)
                if entry and entry.mode == LINK:
                    target = self.link_target(entry)
                    links += 1
                    if links > MAX_LINKS or target.startswith("/") or "\\" in target or ":" in target:
                        return None
                    pending += target.split("/")[::-1]
                else:
                    trail.append((step, entry))
        step, entry = trail[-1]
        return step, None if entry and entry.mode in (FOLDER, SUBMODULE) else entry

    def link_target(self, link: Entry) -> str:
        return self._content(link).decode(errors="surrogateescape")

    def _content(self, entry: Entry) -> bytes:
        kept = self._objects.uncommitted.get(entry.id)
        if kept is None:
            return self._objects.content(entry.id)
        return kept if isinstance(kept, bytes) else kept.read_bytes()

    def _step(self, base: str, folder: Entry | None, name: str) -> tuple[str, Entry | None]:
        if folder is None or folder.mode not in (FOLDER, SUBMODULE):
            return f"{base}/{name}", None
        path, level = base + name, self._level(base, folder)
        if path in level.files:
            return path, Entry(*level.files[path].split())
        return path + "/", level.folders.get(path + "/")

    def _level(self, base: str, folder: Entry) -> Level:
        if (base, folder) not in self._levels:
            folder_id = self._submodule(base[:-1], folder.id) if folder.mode == SUBMODULE else folder.id
            entries = self._objects.folder(folder_id)
            own = entries.get(attributes.FILE)
            content = self._content(own) if own and own.mode in (FILE, EXECUTABLE) else b""
            level = Level({}, {}, content, folder.mode == SUBMODULE or folder_id in self._objects.nested_tops)
            for name, entry in entries.items():
                is_folder = entry.mode in (FOLDER, SUBMODULE)
                path = sys.intern(base + name + "/" * is_folder)
                if _unsafe(name) or (self._excluded and self._excluded.match_file(path)):
                    continue
                if is_folder:
                    level.folders[path] = entry
                else:
                    level.files[path] = sys.intern(f"{entry.mode} {entry.id}")
            self._levels[base, folder] = level
        return self._levels[base, folder]

    def _submodule(self, path: str, commit: str) -> str:
        repository = self._objects.repository
        checkout = repository.root / repository.prefix / path
        if not self._objects.find(commit) and (checkout / ".git").exists():
            self._objects.add_alternate(checkout)
        try:
            return self._objects.top_folder(commit)
        except Missing:
            raise MissingSubmodule(path, commit) from None


def _unsafe(name: str) -> bool:
    """Names that git itself refuses to check out."""
    if sys.platform == "win32" and ("\\" in name or ":" in name or not name.strip(". ")):
        return True
    return name in ("", ".", "..") or "/" in name or name.lower() == ".git"

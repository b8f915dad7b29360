"""The game's folder as a checkout of one revision has it: `model.build.Tree`, filled from git."""

import contextlib
import io
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Literal

from migrator.git import lfs, remedies
from migrator.git.archive import Archiver
from migrator.git.attributes import FILE, Conversions, may_convert
from migrator.git.listing import Listing, MissingSubmodule, Scope
from migrator.git.objects import EXECUTABLE, LINK, Entry, Missing, Objects
from migrator.model.build import Revision
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable

FEW_FILES = 64
"""Up to here, asking the running git for each file is quicker than starting an archive."""


class GitTree:
    def __init__(
        self,
        revision: Revision,
        top: str | None,
        objects: Objects,
        listing: Listing,
        archiver: Archiver,
        conversions: Conversions,
    ) -> None:
        """`top` is the ID of the game's folder, or None if the clone lacks even that."""
        self._revision, self._known_top = revision, top
        self._objects, self._listing, self._archiver = objects, listing, archiver
        self._conversions = conversions
        self.asked: set[tuple[Literal["stat", "exists"], str]] = set()

    @property
    def id(self) -> str:
        top = self._known_top or key_of(self._revision.commit, self._objects.repository.prefix)
        # A clone that lacks them cannot give the files either.
        with contextlib.suppress(Missing):
            top = key_of(top, self._outer.files) if self._outer.files else top
        return key_of(top, self._listing.exclude) if self._listing.exclude else top

    @cached_property
    def files(self) -> Mapping[str, str]:
        """Each name is the mode, the ID, and the attributes by which a checkout converts the file."""
        with self._with_remedy():
            scopes = self._listing.files(self._top, self._outer)
        files: dict[str, str] = {}
        for scope, own in scopes.items():
            files |= own
            if may_convert(scope.files):
                found = zip(own, self._conversions.of(scope.files, list(map(scope.path, own))), strict=True)
                files |= {path: f"{own[path]} {conversion}" for path, conversion in found if conversion}
        return files

    def read(self, path: str) -> bytes | None:
        self.asked.add(("stat", path))
        return self.peek(path)

    def has(self, path: str) -> bool:
        self.asked.add(("exists", path))
        with self._with_remedy():
            return (self._listing.resolve(self._top, path) or (path, None))[1] is not None

    def peek(self, path: str) -> bytes | None:
        with self._with_remedy():
            true_path, entry = self._listing.resolve(self._top, path) or (path, None)
            if entry is None:
                return None
            scope = self._listing.scope(self._top, self._outer, true_path)
            if may_convert(scope.files) and (conversion := self._entry(true_path)[1]):
                found: list[bytes] = []
                self._stream({entry.id: [path]}, conversion, lambda _, stream: found.append(stream.read()))
                [content] = found
            else:
                content = self._content(entry.id, path)
            real = self._lfs_content(true_path, content)
            return real.read_bytes() if real else content

    def export(self, paths: Collection[str], folder: Path) -> None:
        entries = {path: self._entry(path) for path in paths}
        _make_folders(folder, {path.rpartition("/")[0] for path in paths})
        groups: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for path, (entry, conversion) in entries.items():
            if entry.mode != LINK:
                groups[conversion].setdefault(entry.id, []).append(path)
        for conversion, wanted in groups.items():
            with self._with_remedy(wanted):
                self._stream(wanted, conversion, partial(self._write, wanted, conversion, folder))
        with self._with_remedy():
            # Links come last, so that nothing is written through one.
            for path, (entry, _) in entries.items():
                if entry.mode == LINK:
                    self._link(path, self._listing.link_target(entry), folder)

    @property
    def _top(self) -> str:
        if self._known_top is None:
            raise Missing(self._revision.commit)
        return self._known_top

    @cached_property
    def _outer(self) -> Scope:
        """The attribute files above a game in a subfolder."""
        prefix = self._objects.repository.prefix
        folders = ["", *(prefix[: end + 1] for end, letter in enumerate(prefix) if letter == "/")][:-1]
        # Line endings mean nothing in one, and those on disk may be the machine's.
        files = ((folder, self._outer_file(folder).replace(b"\r\n", b"\n")) for folder in folders)
        return Scope(tuple((folder, content) for folder, content in files if content), prefix)

    def _outer_file(self, folder: str) -> bytes:
        if self._revision.commit is None:
            file = self._objects.repository.root / folder / FILE
            return file.read_bytes() if file.is_file() else b""
        folder_id = self._objects.folder_at(self._revision.commit, folder)
        entry = self._objects.folder(folder_id).get(FILE) if folder_id else None
        return self._objects.content(entry.id) if entry else b""

    def _entry(self, path: str) -> tuple[Entry, str]:
        mode, file_id, *conversion = self.files[path].split()
        return Entry(mode, file_id), " ".join(conversion)

    def _content(self, file_id: str, path: str) -> bytes:
        source = self._objects.uncommitted.get(file_id)
        if not isinstance(source, Path):
            return self._objects.content(file_id) if source is None else source
        with contextlib.suppress(OSError):
            content = source.read_bytes()
            if self._objects.id_of(content) == file_id:
                return content
        raise _edited(path)

    def _stream(self, wanted: Mapping[str, list[str]], conversion: str, take: Callable[[str, IO[bytes]], None]) -> None:
        uncommitted = self._objects.uncommitted
        if conversion:
            for file_id in wanted.keys() & uncommitted.keys():
                self._archiver.add(self._content(file_id, wanted[file_id][0]), conversion)
            self._archiver.stream(wanted, take, conversion)
            return
        for file_id in wanted.keys() & uncommitted.keys():
            source = uncommitted[file_id]
            if isinstance(source, Path) and not source.is_file():
                raise _edited(wanted[file_id][0])
            with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as content:
                take(file_id, content)
        committed = wanted.keys() - uncommitted.keys()
        if len(committed) > FEW_FILES:
            self._archiver.stream(committed, take)
        else:
            for file_id in sorted(committed):
                take(file_id, io.BytesIO(self._objects.content(file_id)))

    def _write(
        self, wanted: Mapping[str, list[str]], conversion: str, folder: Path, file_id: str, content: IO[bytes]
    ) -> None:
        paths = wanted[file_id]
        is_from_disk = not conversion and isinstance(self._objects.uncommitted.get(file_id), Path)
        beginning = content.read(lfs.POINTER_BYTES)
        copy_of = self._lfs_content(paths[0], beginning)
        for path in paths:
            target = folder / path
            permissions = 0o777 if self.files[path].startswith(EXECUTABLE) else 0o666
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
                descriptor = os.open(target, flags, permissions)
            except FileExistsError:
                continue
            with open(descriptor, "wb") as file:
                if copy_of:
                    with copy_of.open("rb") as original:
                        shutil.copyfileobj(original, file)
                else:
                    file.write(beginning)
                    shutil.copyfileobj(content, file)
            if is_from_disk and self._objects.id_of_file(target) != file_id:
                raise _edited(path)
            copy_of = target

    def _link(self, path: str, target: str, folder: Path) -> None:
        link = folder / path
        if os.path.lexists(link):
            return
        if inside := self._listing.resolve(self._top, path):
            with contextlib.suppress(OSError, ValueError):
                link.symlink_to(target, target_is_directory=inside[1] is None)
                return
        # As git does where links cannot be made. One that led outside would show a game the developer's files.
        link.write_bytes(os.fsencode(target))

    def _lfs_content(self, path: str, content: bytes) -> Path | None:
        pointer = lfs.points_to(content)
        if pointer is None:
            return None
        repository = self._objects.repository
        if real := lfs.locate(self._objects, *pointer, repository.root / repository.prefix / path):
            return real
        raise Unavailable(remedies.lfs_content(repository, self._revision, path))

    @contextlib.contextmanager
    def _with_remedy(self, paths_by_id: Mapping[str, list[str]] | None = None) -> Iterator[None]:
        repository = self._objects.repository
        try:
            yield
        except MissingSubmodule as error:
            message = remedies.submodule(self._objects, self._revision, error.path, error.commit)
            raise Unavailable(message + remedies.more_submodules(error.others)) from None
        except Missing as error:
            paths = sorted(path for name in error.args for path in (paths_by_id or {}).get(name, ()))
            raise Unavailable(remedies.objects(repository, self._revision, error.args[0], paths)) from None


def _make_folders(top: Path, folders: set[str]) -> None:
    top = top.resolve()
    for name in folders:
        if not (top / name).resolve().is_relative_to(top):
            raise Unavailable(f"The folder {name!r} leads outside the game's tree, through a link.")
        (top / name).mkdir(parents=True, exist_ok=True)


def _edited(path: str) -> Unavailable:
    return Unavailable(f"{path} changed while it was being checked. Run again.")

"""Reads git's objects through one long-lived process, and holds those that only the working tree has.

GitPython 3.2 cannot do this. In a SHA-256 repository `Repo.commit`, `Repo.tree` and `Git.get_object_data` all raise,
as they take IDs to have 20 bytes. And listing 20 releases of Tuxemon with `Tree.traverse` takes 1,370 ms, against
180 ms here, where equal folders are parsed once.
"""

import contextlib
import hashlib
import os
import re
import threading
from pathlib import Path
from typing import Any, NamedTuple

from migrator.git import commands
from migrator.git.repository import Repository

FOLDER, FILE, EXECUTABLE, LINK, SUBMODULE = "40000", "100644", "100755", "120000", "160000"


class Entry(NamedTuple):
    mode: str
    id: str


class Found(NamedTuple):
    id: str
    kind: str
    content: bytes


class Commit(NamedTuple):
    tree: str
    date: int
    has_parents: bool
    """As it was committed, even where a shallow clone lacks them."""

    @classmethod
    def parse(cls, content: bytes) -> Commit:
        header = content.partition(b"\n\n")[0]
        date = re.search(rb"^committer .*> +(\d+)", header, re.MULTILINE)
        return cls(header.split(maxsplit=2)[1].decode(), int(date[1]) if date else 0, b"\nparent " in header)


class Missing(Exception):
    """The clone lacks the objects that are its arguments."""


class Objects:
    """Safe to share between threads."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.git_dirs = repository.git_dirs()
        self.uncommitted: dict[str, bytes | Path] = {}
        """The content of changed files by ID, or where a large one lies."""
        self.nested_tops: set[str] = set()
        """The folders that stand for submodules with uncommitted changes."""
        self._folders: dict[str, dict[str, Entry]] = {}
        self._lock = threading.Lock()
        self._reader: Any = None
        id_size = hashlib.new(repository.algorithm).digest_size
        self._entry_pattern = re.compile(rb"0*(\d+) ([^\0]*)\0(.{%d})" % id_size, re.DOTALL)
        self.empty_folder = self.add_folder({})

    def find(self, name: str) -> Found | None:
        """The object for anything that `git rev-parse` understands. A name is never taken as an option."""
        if not name or re.search(r"[\0\r\n]", name):
            return None
        with self._lock:
            if self._reader is None:
                self._reader = commands.start(self.repository.root, "cat-file", "--batch", env=self.alternates_env())
            try:
                return self._request(name)
            except EOFError, BrokenPipeError:
                # git dies on some names, and on objects that a partial clone lacks.
                self._stop()
                return None
            except BaseException:
                self._stop()
                raise

    def commit(self, name: str) -> str | None:
        found = self.find(name)
        if found and found.kind == "tag":
            found = self.find(found.id + "^{}")
        return found.id if found and found.kind == "commit" else None

    def content(self, object_id: str) -> bytes:
        if found := self.find(object_id):
            return found.content
        raise Missing(object_id)

    def top_folder(self, commit: str) -> str:
        return Commit.parse(self.content(commit)).tree

    def folder(self, folder_id: str) -> dict[str, Entry]:
        if folder_id not in self._folders:
            self._folders[folder_id] = {
                commands.decode(name): Entry(mode.decode(), raw.hex())
                for mode, name, raw in self._entry_pattern.findall(self.content(folder_id))
            }
        return self._folders[folder_id]

    def folder_at(self, commit: str, prefix: str) -> str | None:
        folder_id = self.top_folder(commit)
        for name in prefix.split("/")[:-1]:
            entry = self.folder(folder_id).get(name)
            if entry is None or entry.mode != FOLDER:
                return None
            folder_id = entry.id
        return folder_id

    def add_folder(self, entries: dict[str, Entry]) -> str:
        """Keeps a folder in memory, under the ID that git would give it."""
        order = sorted(entries, key=lambda name: commands.encode(name + "/" * (entries[name].mode == FOLDER)))
        content = b"".join(
            commands.encode(f"{entries[name].mode} {name}\0") + bytes.fromhex(entries[name].id) for name in order
        )
        folder_id = self.id_of(content, "tree")
        self._folders[folder_id] = entries
        return folder_id

    def id_of(self, content: bytes, kind: str = "blob") -> str:
        return hashlib.new(self.repository.algorithm, f"{kind} {len(content)}\0".encode() + content).hexdigest()

    def id_of_file(self, path: Path) -> str:
        header = f"blob {path.stat().st_size}\0".encode()
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.new(self.repository.algorithm, header)).hexdigest()

    def add_alternate(self, work_tree: Path) -> None:
        """Makes the objects of a nested repository readable too."""
        git_dir = Repository.around(work_tree).common_dir
        with self._lock:
            if git_dir not in self.git_dirs:
                self.git_dirs.append(git_dir)
                self._stop()

    def alternates_env(self) -> dict[str, str]:
        """The variables with which any git sees all these objects."""
        folders = (
            (git_dir / "objects").as_posix().replace("\\", "\\\\").replace('"', '\\"') for git_dir in self.git_dirs
        )
        return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(f'"{folder}"' for folder in folders)}

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _request(self, name: str) -> Found | None:
        self._reader.stdin.write(commands.encode(name) + b"\n")
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if not header:
            raise EOFError
        if not header[-1].isdigit():
            return None
        content = self._reader.stdout.read(int(header[2]))
        if self._reader.stdout.read(1) != b"\n":
            raise EOFError
        return Found(header[0].decode(), header[1].decode(), content)

    def _stop(self) -> None:
        if reader := self._reader:
            self._reader = None
            for pipe in (reader.stdin, reader.stdout, reader.stderr):
                with contextlib.suppress(OSError):
                    pipe.close()
            reader.wait()

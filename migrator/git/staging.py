"""What `git add` would make of files on disk: line endings, `ident`, encodings and clean filters.

`git hash-object` does not read the index, so it converts line endings where `git add` would not.
"""

import io
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from migrator.git import commands
from migrator.git.objects import Entry, Objects


def index_entries(root: Path, prefix: str = "", env: Mapping[str, str] | None = None) -> dict[str, tuple[str, Entry]]:
    """By path, each with the letter that `git ls-files -v` gives it."""
    lines = commands.run(root, "ls-files", "-v", "--stage", "-z", "--", prefix or ".", env=env).split("\0")[:-1]
    rows = ((path, fields.split()) for fields, _, path in (line.partition("\t") for line in lines))
    return {path: (letter, Entry(mode, file_id)) for path, (letter, mode, file_id, _) in rows}


class Stage:
    """An index and an object store in a scratch folder, so that the repository is only read."""

    def __init__(self, objects: Objects, root: Path, folder: Path, staged: Mapping[str, Entry]) -> None:
        self._objects, self._root, self._folder, self._staged = objects, root, folder, staged
        (folder / "objects").mkdir()

    def ids(self, paths: Collection[str]) -> dict[str, str]:
        return self._add(paths, "--info-only")

    def contents(self, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Not for files that the repository has already, as git would touch its objects."""
        ids = self._add(paths)
        feed = "".join(f"{ids[path]}\n" for path in paths)
        output = commands.run(self._root, "cat-file", "--batch=%(objectsize)", feed=feed, env=self._env)
        stream = io.BytesIO(commands.encode(output))
        for path in paths:
            yield path, stream.read(int(stream.readline()) + 1)[:-1]

    @property
    def _env(self) -> dict[str, str]:
        own = {"GIT_INDEX_FILE": str(self._folder / "index"), "GIT_OBJECT_DIRECTORY": str(self._folder / "objects")}
        return self._objects.alternates_env() | own

    def _add(self, paths: Collection[str], *options: str) -> dict[str, str]:
        (self._folder / "index").unlink(missing_ok=True)
        listing = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in self._staged.items())
        commands.run(self._root, "update-index", "-z", "--index-info", feed=listing, env=self._env)
        feed = "".join(f"{path}\0" for path in paths)
        commands.run(self._root, "update-index", "--add", *options, "-z", "--stdin", feed=feed, env=self._env)
        return {path: entry.id for path, (_, entry) in index_entries(self._root, env=self._env).items()}

"""Reads the saves that players sent."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from migrator.model import limits
from migrator.model.errors import UsageError
from migrator.model.save import AREAS

CLUTTER = re.compile(r"\..*|__MACOSX|Thumbs\.db|desktop\.ini")


@dataclass(frozen=True)
class Sent:
    source: Path
    name: str
    files: dict[str, bytes]
    """In the order of their writing."""
    written: int


def read_sent(paths: Sequence[Path], whole: bool, name: str | None) -> list[Sent]:
    """Each file or folder inside a folder is one save, unless the folder is to be taken `whole`."""
    sources = [entry for path in paths for entry in (_entries(path) if path.is_dir() and not whole else [path])]
    if not sources:
        raise UsageError(f"There is no save in {', '.join(map(str, paths))}.")
    if name and len(sources) > 1:
        raise UsageError(
            f"--name is for one save, but there are {len(sources)}. For a save of several files, add --whole."
        )
    names = [_label(name or source.resolve().stem) for source in sources]
    names = [
        each if names.count(each) == 1 else _label(source.name) for each, source in zip(names, sources, strict=True)
    ]
    if clash := next((each for each in names if names.count(each) > 1), None):
        raise UsageError(f"Several saves would be called `{clash}`. Rename them, or add each with its own --name.")
    return list(map(_read, sources, names, strict=False))


def place_in_save(path: str, is_folder: bool) -> str:
    """What `--as` names, as a path in a save. It is in `ctx.dir`, unless it starts with another area."""
    clean = posixpath.normpath(re.sub("^~/", "home/", path.replace("\\", "/")))
    if clean.startswith("/") or clean[1:2] == ":" or ".." in clean.split("/"):
        raise UsageError(f"--as {path} leads outside the save's folder. Give a path from `ctx.dir`, or one under `~/`.")
    clean = posixpath.normpath(clean if clean.partition("/")[0] in AREAS else f"dir/{clean}")
    return f"{clean}/" if is_folder or clean in AREAS or path.endswith(("/", "\\")) else clean


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").lower() or "save"


def _is_clutter(entry: Path) -> bool:
    """Games save under a home folder's hidden ones, such as `.local`."""
    return bool(CLUTTER.fullmatch(entry.name)) and not (entry.parent.name == "home" and entry.is_dir())


def _entries(folder: Path) -> list[Path]:
    """A link in what was sent could lead to any of the developer's files."""
    entries = sorted(entry for entry in folder.iterdir() if not _is_clutter(entry))
    if link := next(
        (entry for entry in entries if entry.resolve().parent != folder.resolve() or entry.is_symlink()), None
    ):
        raise UsageError(f"{link} is a link, and is not followed. Replace it with a copy, or remove it.")
    return entries


def _files_in(folder: Path) -> list[Path]:
    return [file for entry in _entries(folder) for file in (_files_in(entry) if entry.is_dir() else [entry])]


def _read(source: Path, name: str) -> Sent:
    try:
        files = _files_in(source) if source.is_dir() else [source]
        files = sorted(filter(Path.is_file, files), key=lambda file: file.stat().st_mtime_ns)
        if not files:
            raise UsageError(f"There is no file in {source}." if source.is_dir() else f"There is no file {source}.")
        if sum(file.stat().st_size for file in files) > limits.SAVE_BYTES:
            raise UsageError(f"{source} is past the limit of {limits.SAVE_BYTES // limits.MEBIBYTE} MiB for a save.")
        top = source if source.is_dir() else source.parent
        contents = {file.relative_to(top).as_posix(): file.read_bytes() for file in files}
        return Sent(source, name, contents, int(files[-1].stat().st_mtime))
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from error

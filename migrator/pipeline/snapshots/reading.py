"""Opens the snapshots in a game's folder, and makes sure that each is as it was frozen."""

import json
import os
import posixpath
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec

from migrator.model import limits
from migrator.model.digest import digest
from migrator.model.snapshot import FOLDER, FORMAT, Manifest, Snapshot, Unreadable
from migrator.pipeline.snapshots.layout import GIT_FILES, MANIFEST, PREVIOUS, folder_name, release_in, seal

LFS_POINTER = b"version https://git-lfs"


class Damaged(Exception):
    pass


def read_snapshots(game: Path) -> list[Snapshot | Unreadable]:
    """Whatever else the folder holds is none of our business."""
    top = game / FOLDER
    folders = {path.name[1 : -len(PREVIOUS)]: path for path in top.glob(f".*{PREVIOUS}") if is_snapshot(path)}
    folders |= {path.name: path for path in top.glob("[!.]*") if is_snapshot(path)}
    return [read_snapshot(folder, name) for name, folder in sorted(folders.items())]


def bulk_patterns(game: Path) -> tuple[str, ...]:
    """What no build needs in its tree. Where the folder holds others' folders too, the game may need anything."""
    folders = [folder for folder in (game / FOLDER).glob("[!.]*") if folder.is_dir()]
    ours = folders and all(map(is_snapshot, folders))
    return tuple(f"/{FOLDER}/*/{name}/" for name in ("saves", "control", "upgrades", "blank")) if ours else ()


def is_snapshot(folder: Path) -> bool:
    """Also where its manifest was deleted."""
    if os.path.lexists(folder / MANIFEST):
        return True
    marker, first_line = folder / ".gitattributes", GIT_FILES[".gitattributes"].splitlines()[0]
    return marker.is_file() and marker.read_bytes().startswith(first_line)


def read_snapshot(folder: Path, own_name: str) -> Snapshot | Unreadable:
    name, release = f"{FOLDER}/{own_name}", release_in(own_name)
    root = os.path.join(os.path.realpath(folder.parent), folder.name)
    try:
        _refuse_link(root, "")
        table = json.loads(_read(root, MANIFEST))
        if isinstance(table, dict) and isinstance(table.get("format"), int) and table["format"] > FORMAT:
            reason = f"it is in format {table['format']}, and this migrator reads up to {FORMAT}"
            return Unreadable(name, release, reason, is_newer=True)
        manifest = msgspec.convert(table, Manifest)
        if seal(table) != manifest.sha256:
            raise Damaged(f"{MANIFEST} was edited")
        if own_name != folder_name(manifest.release, manifest.player):
            raise Damaged(f"it was frozen from {manifest.release}, not from {release}")
        saves = [*(each.files for each in (*manifest.saves, *manifest.upgrades)), *(f.files for f in manifest.found)]
        if any(map(_has_file_as_folder, filter(None, saves))):
            raise Damaged("a save has a file and a folder of one name")
        for inner in sorted({posixpath.dirname(file) for file in manifest.files}):
            _refuse_link(root, inner)
        contents = {file: _as_frozen(file, _read(root, file), sha256) for file, sha256 in manifest.files.items()}
    except Damaged as error:
        return Unreadable(name, release, str(error))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        return Unreadable(name, release, f"{MANIFEST} is not valid ({error})")
    return Snapshot(name, manifest, contents)


def _refuse_link(root: str, inner: str) -> None:
    if not (os.path.realpath(os.path.join(root, inner)) + os.sep).startswith(root + os.sep):
        raise Damaged(f"{inner or 'its folder'} is a link that leads elsewhere")


def _read(root: str, file: str) -> bytes:
    path = os.path.join(root, *file.split("/"))
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Damaged(f"{file} is a link, or is not a plain file")
        if status.st_size > limits.SAVE_BYTES:
            raise Damaged(f"{file} is past the limit of {limits.SAVE_BYTES // limits.MEBIBYTE} MiB")
        with open(path, "rb") as opened:
            return opened.read()
    except FileNotFoundError, NotADirectoryError:
        raise Damaged(f"{file} is missing") from None


def _as_frozen(file: str, content: bytes, sha256: str) -> bytes:
    for spelling in _spellings(content):
        if digest(spelling) == sha256:
            return spelling
    raise Damaged(f"{file} is still in Git LFS" if content.startswith(LFS_POINTER) else f"{file} was edited")


def _spellings(content: bytes) -> Iterator[bytes]:
    """A checkout or an editor may have changed the line endings. The hash says which are the true ones."""
    yield content
    yield (plain := content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    yield plain.replace(b"\n", b"\r\n")


def _has_file_as_folder(paths: Collection[str]) -> bool:
    return any(path[:end] in paths for path in paths for end, letter in enumerate(path) if letter == "/")

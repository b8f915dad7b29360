"""Puts a snapshot's files in the game's folder: all of them, or none. What the user keeps among them stays."""

import contextlib
import filecmp
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from migrator.files import write_whole
from migrator.model.errors import UsageError
from migrator.pipeline.snapshots.layout import GIT_FILES, MANIFEST, draft_of, previous_of, seal


def write_snapshot(folder: Path, files: Mapping[str, bytes]) -> None:
    """No portable call swaps two folders. Between the two renames, readers take the previous one."""
    draft = draft_of(folder)
    recover(folder)
    try:
        for name, content in {**files, **_extended_git_files(folder)}.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(draft / name, content)
        if folder.exists():
            _copy_users_files(folder, draft)
            folder.rename(previous_of(folder))
        draft.rename(folder)
    except OSError as error:
        raise UsageError(f"The snapshot could not be written to {folder}: {error.strerror}.") from error
    finally:
        recover(folder)


def recover(folder: Path) -> None:
    """Ends a replacement, wherever it stopped."""
    draft, previous = draft_of(folder), previous_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    try:
        if previous.exists() and folder.exists():
            # The folder may have come back from git, without what was never committed.
            _copy_users_files(previous, folder)
            # Half removed, it must not be read.
            previous.rename(draft)
            shutil.rmtree(draft, ignore_errors=True)
        elif previous.exists():
            previous.rename(folder)
    except OSError as error:
        raise UsageError(f"The snapshot in {previous} could not be moved: {error.strerror}. Run this again.") from error


def _extended_git_files(folder: Path) -> dict[str, bytes]:
    found = {name: (folder / name).read_bytes() for name in GIT_FILES if (folder / name).is_file()}
    return {name: content for name, content in found.items() if content.startswith(GIT_FILES[name])}


def _copy_users_files(old: Path, new: Path) -> None:
    """Without a sound manifest, that is each file whose name the new snapshot does not use."""
    listed = _listed_files(old)
    own = {old / name for name in (MANIFEST, *GIT_FILES, *(listed or ()))}
    for source in (path for path in _leaves(old) if path not in own):
        target = new / source.relative_to(old)
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            if _is_folder(source):
                target.mkdir()
            else:
                shutil.copy2(source, target, follow_symlinks=False)
        elif not (_is_alike(source, target) or (listed is None and source.is_file())):
            raise UsageError(f"{source} is not part of the snapshot, and the new one needs its name. Move it.")


def _listed_files(folder: Path) -> list[str] | None:
    with contextlib.suppress(OSError, ValueError, RecursionError, AttributeError, KeyError, TypeError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if seal(manifest) == manifest["sha256"]:
            return list(manifest["files"])
    return None


def _leaves(folder: Path) -> Iterator[Path]:
    """Files, links and empty folders."""
    for path in folder.iterdir():
        yield from _leaves(path) if _is_folder(path) and any(path.iterdir()) else [path]


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_alike(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    return other.is_dir() if one.is_dir() else filecmp.cmp(one, other, shallow=False)

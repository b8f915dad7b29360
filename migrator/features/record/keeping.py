"""Keeps a recording on disk until it is in a snapshot."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

PREFIX = "recording-"


def keep_files(game: Path, files: Mapping[str, bytes], clock: int) -> Path:
    """As `snapshot add --whole` reads them, with the time of recording as their age."""

    def write(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            os.utime(folder / name, (clock, clock))

    return _filled(game, write)


def keep_profile(game: Path, profile: Path) -> Path:
    def copy(folder: Path) -> None:
        shutil.copytree(profile, folder, ignore=shutil.ignore_patterns("Singleton*", "*Cache"), dirs_exist_ok=True)

    return _filled(game, copy)


def _filled(game: Path, fill: Callable[[Path], None]) -> Path:
    """A new folder in the game's, or among the temporary files if that cannot be written."""

    def make(parent: Path | None) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        # So it is no part of the new build, and is not committed by mistake.
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        fill(folder)
        return folder

    with contextlib.suppress(OSError):
        return make(game)
    return make(None)

"""Finds the content that Git LFS pointers stand for, without Git LFS."""

import hashlib
import re
from pathlib import Path

from migrator.git.objects import Objects

POINTER_BYTES = 1024
POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*"
)


def points_to(content: bytes) -> tuple[str, int] | None:
    """The SHA-256 and size of the real content, if this is a pointer."""
    match = POINTER.fullmatch(content) if len(content) < POINTER_BYTES else None
    return (match[1].decode(), int(match[2])) if match else None


def locate(objects: Objects, checksum: str, size: int, checked_out: Path) -> Path | None:
    stores = [git_dir / "lfs" for git_dir in objects.git_dirs]
    if moved := objects.repository.settings.get("lfs.storage"):
        stores.append(objects.repository.common_dir / Path(moved).expanduser())
    for store in stores:
        path = store / "objects" / checksum[:2] / checksum[2:4] / checksum
        if path.is_file() and path.stat().st_size == size:
            return path
    return checked_out if holds(checked_out, checksum, size) else None


def holds(path: Path, checksum: str, size: int) -> bool:
    if not path.is_file() or path.stat().st_size != size:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum

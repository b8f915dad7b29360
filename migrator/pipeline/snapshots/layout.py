"""Names in a snapshot, which git and every file system keep as they are."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from migrator.model.digest import digest

MANIFEST = "snapshot.migrator.json"
GIT_FILES = {
    ".gitattributes": b"# A migrator snapshot, kept byte for byte.\n* -text -filter -ident !working-tree-encoding\n",
    ".gitignore": b"# Saves are often ignored, but these belong in git.\n!*\n",
}
PREVIOUS = ".migrator-previous"
LONGEST_PART = 60
UNSAFE = re.compile(r"[^A-Za-z0-9_.-]|^\.|\.$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).", re.IGNORECASE | re.ASCII)


def escaped(name: str) -> str:
    return UNSAFE.sub(lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode(errors="surrogatepass")), name)


def part(name: str) -> str:
    """One step of a path. The manifest has the true name, so a long one can be cut."""
    safe = escaped(name) or "%"
    return safe if len(safe) <= LONGEST_PART else f"{safe[:30]}-{digest(safe.encode())[:8]}-{safe[-20:]}"


def folder_name(release: str, player: str | None = None) -> str:
    return escaped(release) + (f"@{part(player)}" if player else "")


def draft_of(folder: Path) -> Path:
    """Where a snapshot is written, and where one is removed. It is never read."""
    return folder.with_name(f".{folder.name}.migrator-draft")


def previous_of(folder: Path) -> Path:
    """Where a snapshot waits while it is replaced. It stands for the folder until the new one is there."""
    return folder.with_name(f".{folder.name}{PREVIOUS}")


def release_in(name: str) -> str:
    return unquote(name.partition("@")[0])


def seal(manifest: dict[str, Any]) -> str:
    """The SHA-256 of all else in a manifest, however it is laid out."""
    rest = {key: value for key, value in manifest.items() if key != "sha256"}
    return digest(json.dumps(rest, separators=(",", ":")).encode())

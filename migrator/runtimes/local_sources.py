"""Names the state of what an installer takes from this machine: settings files, archives, folders, repositories."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

PACKAGE_FILES = (".whl", ".gz", ".tgz", ".zip", ".bz2", ".xz", ".html")


def read_settings(path: str | Path) -> str:
    try:
        return Path(path).read_text("utf-8", errors="replace")
    except OSError:
        return ""


def local_path(place: str) -> str | None:
    """The path that an absolute path or a `file:` URL stands for."""
    if place.startswith(("file:", "git+file:")):
        # Imported late, as it brings the whole HTTP client.
        from urllib.request import url2pathname

        place = url2pathname(urlsplit(place).path)
    place = os.path.expanduser(place)
    return place if os.path.isabs(place) else None


def source_stamps(places: Iterable[str], whole_folders: bool = False) -> dict[str, object]:
    """Changes when one of the places that are on this machine does. In a folder, only packages count by default."""
    stamps: dict[str, object] = {}
    for place in places:
        if (path := local_path(place)) is None:
            continue
        if place.startswith("git+"):
            command = ["git", "ls-remote", path if os.path.exists(path) else re.sub(r"@[^@]*$", "", path)]
            stamps[place] = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
        else:
            stamps[place] = sorted(_files(path, whole_folders))
    return stamps


def _files(path: str, whole: bool, depth: int = 0) -> Iterator[tuple[str, int, int, int]]:
    with contextlib.suppress(OSError):
        if not os.path.isdir(path):
            if whole or not depth or path.endswith(PACKAGE_FILES):
                status = os.stat(path)
                yield path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        # An index has a folder for each package, and no deeper ones.
        elif depth < 2 or (whole and not os.path.islink(path)):
            for name in set(os.listdir(path)) - {".git"}:
                yield from _files(os.path.join(path, name), whole, depth + 1)

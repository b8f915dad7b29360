"""What one file says that a project needs, and the reading that all formats share."""

import codecs
import os
import posixpath
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

from migrator.model.build import Build


class Unreadable(Exception):
    """Names the file and what is wrong with it."""


@dataclass
class Needs:
    requirements: list[str] = field(default_factory=list)
    """As in a requirements file. A local path is relative to the project's folder."""
    constraints: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    """Lines of a requirements file that say where packages come from."""
    overrides: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    uv_settings: dict[str, Any] = field(default_factory=dict)
    pips_rule: bool = False
    """It names an extra index as pip does, so the best version of all indexes is meant."""
    extras: dict[str, list[str]] = field(default_factory=dict)
    name: str = ""
    python: str = ""
    unknown: str = ""
    """Names a list of requirements that only running the file would give."""


def name_of(requirement: str) -> str:
    """The normalised name of the package, or nothing for a bare path or URL."""
    match = re.match(r"([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;@]|--hash)", requirement.strip())
    if not match or match[1].endswith((".whl", ".zip", ".tar.gz")):
        return ""
    return re.sub(r"[-_.]+", "-", match[1]).lower()


def pinned_version(requirement: str) -> str | None:
    match = re.match(r"[^;@]*==\s*([^\s;,)*]+)(?:$|[\s;)])", requirement)
    return match[1] if match else None


def with_marker(requirement: str, *markers: str | None) -> str:
    given = [marker for marker in markers if marker]
    if not given:
        return requirement
    return f"{requirement} ; " + (given[0] if len(given) == 1 else " and ".join(f"({marker})" for marker in given))


def join(folder: str, path: str) -> str:
    if os.path.isabs(path):
        return path
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))


def located(folder: str, place: str) -> str:
    """A URL as it is, and a path as seen from the game's folder."""
    return place if "://" in place or place.startswith("${") else join(folder, os.path.expanduser(place))


def read_text(build: Build, path: str) -> str | None:
    content = build.read(path)
    if content is None:
        return None
    # `pip freeze > requirements.txt` writes UTF-16 in PowerShell.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace").replace("\r\n", "\n")


def read_toml(build: Build, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(build, path) or "")
    except tomllib.TOMLDecodeError as error:
        raise Unreadable(f"{path} is not valid TOML: {error}") from error

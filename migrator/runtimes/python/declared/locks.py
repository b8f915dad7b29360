"""Reads lock files: `uv.lock` through `uv export`, the others by hand.

uv 0.14 reads no lock of Poetry, PDM or Pipenv. It installs a `pylock.toml` whole, and refuses one as constraints.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from migrator.model.build import Build
from migrator.runtimes.python.declared import poetry
from migrator.runtimes.python.declared.needs import Needs, Unreadable, name_of, read_text, read_toml, with_marker

ExportLock = Callable[[bytes], list[str]]
"""Gives the pins in the content of a `uv.lock`."""


def read_lock(build: Build, export_lock: ExportLock) -> Needs:
    """Gives pins as constraints, which leaves development tools out.

    Requirements are given too where the lock lists just what the game needs, for a game that has no other list.
    """
    if content := build.read("uv.lock"):
        # An archive's URL pins nothing, and would clash with a newer one in the project.
        return Needs(constraints=[pin for pin in export_lock(content) if " @ " not in pin or " @ git+" in pin])
    for path, pins in (("poetry.lock", _poetry), ("pdm.lock", _pdm)):
        if packages := read_toml(build, path).get("package"):
            return Needs(constraints=_unambiguous([line for package in packages if (line := pins(package))]))
    if lock := read_toml(build, "pylock.toml"):
        packages = lock.get("packages", [])
        # Markers on extras and groups exist only in this format, and are false for a plain install.
        defaults = [f"{quote}{group}{quote}" for group in lock.get("default-groups", []) for quote in "'\""]
        lines = [_pylock(package, defaults) for package in packages]
        return Needs(lines, lines, python=lock.get("requires-python", ""))
    if text := read_text(build, "Pipfile.lock"):
        try:
            lock = json.loads(text)
        except ValueError as error:
            raise Unreadable(f"Pipfile.lock is not valid JSON: {error}") from error
        lines = [poetry.requirement(name, entry) for name, entry in lock.get("default", {}).items()]
        return Needs(lines, lines, poetry.pipenv_sources(lock.get("_meta", {}).get("sources", [])))
    return Needs()


def pylock_pin(package: dict[str, Any]) -> str:
    name = package["name"]
    if vcs := package.get("vcs"):
        return f"{name} @ {poetry.location({**vcs, 'git': vcs['url'], 'rev': vcs['commit-id']})}"
    if place := package.get("archive") or package.get("directory"):
        subdirectory = f"#subdirectory={place['subdirectory']}" if place.get("subdirectory") else ""
        return f"{name} @ {place.get('url') or place['path']}{subdirectory}"
    return f"{name}=={package['version']}"


def _pylock(package: dict[str, Any], default_groups: list[str]) -> str:
    marker = package.get("marker", "")
    if "dependency_groups" not in marker and "extras" not in marker:
        return with_marker(pylock_pin(package), marker)
    for group in default_groups:
        marker = marker.replace(f"{group} in dependency_groups", "python_version > '0'")
    return with_marker(pylock_pin(package), re.sub(r"""['"][\w.-]+['"] in \w+""", "python_version < '0'", marker))


def _poetry(package: dict[str, Any]) -> str | None:
    source = package.get("source", {})
    if source.get("type") == "git":
        commit = source.get("resolved_reference") or source.get("reference")
        return poetry.requirement(package["name"], {**source, "git": source["url"], "rev": commit})
    if source.get("type") in ("directory", "file", "url"):
        return None
    marker = package.get("markers", "")
    marker = marker.get("main", "") if isinstance(marker, dict) else marker
    return with_marker(f"{package['name']}=={package['version']}", "" if "extra" in marker else marker)


def _pdm(package: dict[str, Any]) -> str | None:
    if "git" in package:
        return poetry.requirement(package["name"], {**package, "rev": package.get("revision"), "extras": []})
    if "path" in package or "url" in package:
        return None
    return with_marker(f"{package['name']}=={package['version']}", package.get("marker"))


def _unambiguous(pins: list[str]) -> list[str]:
    """Older locks list several versions of a package and do not say when each holds. The date then decides."""
    pins = list(dict.fromkeys(pins))
    versions = Counter(map(name_of, pins))
    return [pin for pin in pins if versions[name_of(pin)] == 1 or ";" in pin]

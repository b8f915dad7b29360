"""Which package manager a game uses, in which version, and how that one is told to install."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from migrator.model.build import Build
from migrator.model.errors import Unavailable

NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
LOCKS = {"npm": NPM_LOCKS, "pnpm": ("pnpm-lock.yaml",), "yarn": ("yarn.lock",), "bun": ("bun.lock", "bun.lockb")}
PNPM_WORKSPACE = "pnpm-workspace.yaml"
NOT_FOR_NPM = ("workspace:", "catalog:", "link:", "portal:", "patch:")


class Versions(NamedTuple):
    fetched: str
    accepted: str
    """A pattern for the versions that will do if one is on PATH."""


BY_LOCK = {
    ("pnpm", "5.3"): Versions("6", r"6\..*"),
    ("pnpm", "5.4"): Versions("7", r"7\..*"),
    ("pnpm", "6.0"): Versions("8", r"8\..*"),
    ("pnpm", "6.1"): Versions("8", r"8\..*"),
    ("pnpm", "9.0"): Versions("10", r"(9|\d\d)\..*"),
    ("yarn", "1"): Versions("1", r"1\..*"),
    ("yarn", "4"): Versions("2", r"2\..*"),
    ("yarn", "5"): Versions("3.1", r"3\.1\..*"),
    ("yarn", "6"): Versions("3", r"3\.[2-9]\..*"),
    ("yarn", "8"): Versions("4.13", r"4\.(\d|1[0-3])\..*"),
    ("yarn", "9"): Versions("4.14", r"4\.14\..*"),
    ("yarn", "10"): Versions("4", r"4\.(1[5-9]|[2-9]\d)\..*"),
    ("bun", ""): Versions("1", r"1\..*"),
}
WITH_DATES = {
    "pnpm": Versions("10", r"(10\.(1[6-9]|[2-9]\d)|1[1-9]\.\d+)\..*"),
    "yarn": Versions("4", r"4\.[1-9]\d\..*"),
    "bun": Versions("1", r"1\.([3-9]|\d\d)\..*"),
}
"""For a game without a lock file: these can leave out what was published after a date."""


@dataclass(frozen=True)
class Manager:
    """Any but npm."""

    name: str
    versions: Versions
    locked: bool
    reason: str
    """What in the game asks for it."""
    script: str | None = None
    """The release of Yarn that is committed in the tree."""
    workspace: str | None = None
    """A `pnpm-workspace.yaml` for a game that lists its workspaces in package.json."""

    @property
    def is_modern_yarn(self) -> bool:
        return self.name == "yarn" and self.versions.fetched.partition(".")[0] not in ("0", "1")

    @property
    def package(self) -> str:
        return f"{'@yarnpkg/cli-dist' if self.is_modern_yarn else self.name}@{self.versions.fetched}"

    def arguments(self, before: int | None) -> list[str]:
        if self.locked:
            return ["install", "--immutable" if self.is_modern_yarn else "--frozen-lockfile"]
        age = _minutes_since(before)
        return {
            "pnpm": ["install", "--no-frozen-lockfile", *([f"--config.minimum-release-age={age}"] if age else [])],
            "yarn": ["install", "--no-immutable"],
            "bun": ["install", *([f"--minimum-release-age={age * 60}"] if age else [])],
        }[self.name]

    def variables(self, downloads: Path, before: int | None) -> dict[str, str]:
        """They have it fill a plain `node_modules` with files of its own, and start no other version of itself."""
        if self.name == "pnpm":
            settings = {
                "store_dir": str(downloads / "pnpm"),
                "package_import_method": "clone-or-copy",
                "enable_global_virtual_store": "false",
                "manage_package_manager_versions": "false",
                "package_manager_strict": "false",
                "pm_on_fail": "ignore",
                "update_notifier": "false",
            }
            return {f"{tool}_config_{key}": value for tool in ("npm", "pnpm") for key, value in settings.items()}
        if self.name == "bun":
            return {"BUN_INSTALL_CACHE_DIR": str(downloads / "bun"), "DO_NOT_TRACK": "1"}
        if not self.is_modern_yarn:
            return {
                "YARN_IGNORE_PATH": "1",
                "YARN_CACHE_FOLDER": str(downloads / "yarn-1"),
                "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
            }
        return {
            "YARN_IGNORE_PATH": "1",
            "YARN_GLOBAL_FOLDER": str(downloads / "yarn"),
            "YARN_NODE_LINKER": "node-modules",
            "YARN_ENABLE_TELEMETRY": "0",
        } | ({} if self.locked else {"YARN_NPM_MINIMAL_AGE_GATE": str(_minutes_since(before))})


def manager_of(build: Build, manifest: dict[str, Any], specs: Sequence[str]) -> Manager | None:
    """None where npm will do. `specs` are the versions that the game and its workspaces ask for."""
    locks = {name: file for name, files in LOCKS.items() for file in files if build.read(file) is not None}
    name, version = _named(manifest)
    beyond_npm = any(spec.startswith(NOT_FOR_NPM) for spec in specs)
    if beyond_npm:
        locks.pop("npm", None)
    # npm takes the versions from a Yarn 1 lock, but knows no `resolutions`.
    elif not name and _lock_version(build, "yarn") == "1" and (len(locks) > 1 or "resolutions" not in manifest):
        locks.pop("yarn", None)
    name = name or _by_locks(build, locks)
    if name == "npm":
        return None
    if name in locks:
        return _locked(build, name, version, locks[name])

    is_pnpm = build.read(PNPM_WORKSPACE) is not None
    is_yarn_1 = not name and build.read("yarn.lock") is not None
    if is_yarn_1 or not (beyond_npm or is_pnpm or "pnpm" in manifest or (name and "resolutions" in manifest)):
        return None
    name = name or ("yarn" if build.read(".yarnrc.yml") is not None else "pnpm")
    members = manifest.get("workspaces") if name == "pnpm" and not is_pnpm else None
    members = members.get("packages") if isinstance(members, dict) else members
    # Laid out as npm and Yarn do, whose way of listing workspaces this is.
    workspace = members and json.dumps({"packages": members, "nodeLinker": "hoisted", "linkWorkspacePackages": True})
    return Manager(name, WITH_DATES[name], False, "package.json", workspace=workspace or None)


def _named(manifest: dict[str, Any]) -> tuple[str, str]:
    if not (field := manifest.get("packageManager")):
        return "", ""
    match = re.fullmatch(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)(\+.*)?", str(field))
    if not match:
        raise Unavailable(
            f"`packageManager` in package.json is {field!r}. It must name a version of npm, pnpm, yarn or bun, "
            'such as "pnpm@10.4.1".'
        )
    return match[1], match[2]


def _by_locks(build: Build, locks: dict[str, str]) -> str:
    named = [name for name in locks if len(locks) == 1 or re.search(rf"\b{name}\b", build.settings.setup or "")]
    if locks and len(named) != 1:
        raise Unavailable(
            f"{build.name} has {' and '.join(locks.values())}, and does not say which holds. Set `packageManager` "
            "in package.json, or leave the unused one out with `exclude`."
        )
    return named[0] if named else ""


def _locked(build: Build, name: str, version: str, lock: str) -> Manager:
    found = re.search(r"""(?m)^yarnPath:\s*["']?(?:\./)?([^"'\r\n]+)""", _text(build, ".yarnrc.yml"))
    script = found[1] if name == "yarn" and found and build.read(found[1]) is not None else None
    if script:
        return Manager(name, WITH_DATES[name], True, "`yarnPath`", script)
    if version:
        return Manager(name, Versions(version, re.escape(version) + r"(\..*)?"), True, "`packageManager`")
    if versions := BY_LOCK.get((name, _lock_version(build, name))):
        return Manager(name, versions, True, lock)
    raise Unavailable(
        f"No known version of {name} writes a {lock} like that of {build.name}. Set `packageManager` in "
        "package.json, or leave the file out with `exclude`."
    )


def _lock_version(build: Build, name: str) -> str:
    pattern = r"""(?m)^(?:lockfileVersion:|__metadata:\s+version:)\s*["']?([\d.]+)"""
    found = re.search(pattern, _text(build, LOCKS[name][0]))
    return found[1] if found else "1" if name == "yarn" else ""


def _text(build: Build, path: str) -> str:
    return (build.read(path) or b"").decode(errors="replace")


def _minutes_since(date: int | None) -> int:
    return max(0, int(time.time() - date) // 60) if date else 0

"""What a build says about its npm packages, and the name of all that decides them."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from migrator.model.build import Build
from migrator.model.digest import digest, key_of
from migrator.model.errors import Unavailable
from migrator.runtimes import cleanup
from migrator.runtimes.javascript.managers import NPM_LOCKS, PNPM_WORKSPACE, Manager, manager_of
from migrator.runtimes.javascript.programs import node_stamp
from migrator.runtimes.javascript.registry import PROJECT_FILES, Registry
from migrator.runtimes.local_sources import source_stamps
from migrator.runtimes.protocol import Context

KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
RESOLUTION = (*KINDS, "peerDependenciesMeta", "overrides", "allowScripts")
INSTALL_HOOKS = ("preinstall", "install", "postinstall")
LOCAL = ("file:", ".")


@dataclass(frozen=True)
class Packages:
    files: Mapping[str, bytes]
    """All that npm reads to choose them."""
    registry: Registry
    before: int | None = None
    """Nothing published later is used, where there is no lock file or it does not fit."""
    today: str | None = None
    in_tree: bool = False
    """They link to the game's own files, or its scripts change them, so no other build can share them."""
    manager: Manager | None = None
    """npm, if none."""
    outside: tuple[str, ...] = ()
    """The places outside the tree that packages may come from."""
    lags: bool = False
    """It is the new build, and its lock file may be for other dependencies, so today counts."""
    is_trimmed: bool = False
    """The `package.json` in `files` leaves out some of the game's packages."""

    @property
    def locked(self) -> bool:
        return self.manager.locked if self.manager else any(name in self.files for name in NPM_LOCKS)

    @property
    def date(self) -> str:
        return self.today or str(self.before)

    @property
    def key(self) -> str:
        files = {name: digest(content) for name, content in self.files.items()}
        date = None if self.locked and not self.lags else self.date
        outside = source_stamps(self.outside, whole_folders=True)
        return key_of(files, date, self.manager, self.registry.key, outside, node_stamp())


def packages_key(packages: Packages | None, build: Build, context: Context) -> str | None:
    if packages and not build.is_new and source_stamps(packages.outside):
        context.with_local_packages.add(build.id)
    return packages.key if packages else None


def declared(build: Build) -> Packages | None:
    manifest = manifest_of(build)
    has_members = "workspaces" in manifest or build.read(PNPM_WORKSPACE) is not None
    specs = _specs(manifest)
    if not (specs or has_members) or any(path.startswith("node_modules/") for path in build.tree.files):
        return None
    for path in build.tree.files if has_members else ():
        # A file of this name need not be a workspace's. The package manager will say if it is.
        with contextlib.suppress(Unavailable):
            specs += _specs(manifest_of(build, path)) if path.endswith("/package.json") else []
    # Without the name and version, releases that changed no dependency share one installation.
    files = {"package.json": json.dumps({key: manifest[key] for key in RESOLUTION if key in manifest}).encode()}
    for name in (*NPM_LOCKS, "yarn.lock", ".npmrc"):
        if (content := build.read(name)) is not None:
            files[name] = _unversioned(content) if name in NPM_LOCKS else content
    manager = manager_of(build, manifest, specs)
    hooked = any(hook in manifest.get("scripts", {}) for hook in INSTALL_HOOKS)
    return Packages(
        files,
        Registry(b"\n".join(build.read(name) or b"" for name in PROJECT_FILES).decode(errors="replace")),
        before=None if build.is_current else build.revision.date,
        today=datetime.now(UTC).date().isoformat() if build.is_current else None,
        in_tree=bool(manager) or has_members or hooked or any(spec.startswith(LOCAL) for spec in specs),
        manager=manager,
        outside=tuple(re.sub(r"^(link|portal):|^file:(?=~)", "", spec) for spec in specs if "/" in spec),
        lags=build.is_current and any(_lags(files[name], manifest) for name in NPM_LOCKS if name in files),
    )


def named(specs: Sequence[str], scripts: bool = False) -> Packages:
    """Packages given as `name@version`."""
    split = [(spec[0] + spec[1:].partition("@")[0], spec[1:].partition("@")[2] or "latest") for spec in specs]
    manifest: dict[str, Any] = {"dependencies": dict(split)}
    if scripts:
        manifest["allowScripts"] = {name: True for name, _ in split}
    npmrc = b"legacy-peer-deps=true\n" + (b"" if scripts else b"ignore-scripts=true\n")
    return Packages({"package.json": json.dumps(manifest).encode(), ".npmrc": npmrc}, Registry())


def link(place: Path, modules: Path | None) -> None:
    """Makes `place` lead to these packages, or to none."""
    if sys.platform == "win32":
        import _winapi

        # A junction needs no privilege, and `rmdir` removes it without touching what it leads to.
        if os.path.lexists(place):
            os.rmdir(place)
        if modules:
            _winapi.CreateJunction(str(modules), str(place))
    else:
        cleanup.remove(str(place))
        if modules:
            place.symlink_to(modules)


def manifest_of(build: Build, path: str = "package.json") -> dict[str, Any]:
    try:
        manifest = json.loads(build.read(path) or b"{}")
    except ValueError as error:
        raise Unavailable(f"package.json is not valid JSON: {error}.") from error
    if not isinstance(manifest, dict) or not all(
        isinstance(manifest.get(key, {}), dict) for key in (*KINDS, "scripts")
    ):
        raise Unavailable("package.json must be an object, as must its dependencies and scripts.")
    return manifest


def _specs(manifest: dict[str, Any]) -> list[str]:
    return [str(spec) for kind in KINDS for spec in manifest.get(kind, {}).values()]


def _lags(lock: bytes, manifest: dict[str, Any]) -> bool:
    """Locks from before npm 7 do not say what they were written for, and are taken to lag."""
    try:
        root = json.loads(lock)["packages"][""]
        return any(root.get(kind, {}) != manifest.get(kind, {}) for kind in KINDS)
    except ValueError, LookupError, TypeError, AttributeError:
        return True


def _unversioned(content: bytes) -> bytes:
    try:
        lock = json.loads(content)
        for entry in (lock, lock.get("packages", {}).get("", {})):
            entry.pop("version", None)
    except ValueError, AttributeError:
        return content  # npm will say what is wrong with it.
    return json.dumps(lock).encode()

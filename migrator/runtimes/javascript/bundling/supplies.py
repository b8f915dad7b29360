"""The packages for a bundle: as few as will do, outside the tree where they can be, and without those that fail."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.javascript.building import build_tree
from migrator.runtimes.javascript.managers import LOCKS, PNPM_WORKSPACE
from migrator.runtimes.javascript.packages import KINDS, Packages, declared, manifest_of
from migrator.runtimes.javascript.registry import PROJECT_FILES
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

LINKED = ("file:", "link:", "portal:", "workspace:", ".")
INSTALLED_WITH = ("patches/", ".yarn/patches/", ".yarn/plugins/", ".pnpmfile.")
AROUND_A_GAME = re.compile(
    r"electron|^nw(-builder)?$|^@(tauri-apps|capacitor)/(cli|assets)$|^cordova|^@types/|^vue-tsc$"
    r"|cypress|puppeteer|playwright|vitest|jest|jsdom|test-utils|testing-library|storybook|(es|ox|style)lint|prettier"
)
"""Wrappers, test runners and linters."""
NO_REGISTRY = re.compile(r"npm error code (ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E5\d\d)|META_FETCH_FAIL")
"""No package is to blame, and each further try would be as slow."""


def for_bundle(build: Build, without: Collection[str] = ()) -> Packages | None:
    """Unless they link to the game's own files, builds share them, so that an edit installs nothing."""
    packages = declared(build)
    if packages is None:
        return None
    whole = manifest_of(build)
    manifest = dict(whole) if packages.manager else json.loads(packages.files["package.json"])
    for kind in KINDS & manifest.keys():
        manifest[kind] = {name: spec for name, spec in manifest[kind].items() if name not in without}
    has_members = "workspaces" in whole or re.search(rb"(?m)^packages:", build.read(PNPM_WORKSPACE) or b"")
    in_tree = bool(has_members) or any(spec.startswith(LINKED) for spec in _specs(manifest).values())
    in_tree |= packages.in_tree and bool(build.settings.setup)
    files, manager = dict(packages.files), packages.manager
    if in_tree:
        manifest = whole | manifest
    else:
        # Other scripts of the game's need its tree, and are for `setup` to run.
        patches = "patch-package" in str(whole.get("scripts", {}).get("postinstall"))
        manifest["scripts"] = {"postinstall": "patch-package"} if patches else {}
        manifest.pop("version", None)
        names = [*LOCKS[manager.name], *PROJECT_FILES] if manager else []
        names += [path for path in build.tree.files if path.startswith(INSTALLED_WITH) and (manager or patches)]
        files |= {name: content for name in names if (content := build.read(name)) is not None}
    files["package.json"] = json.dumps(manifest).encode()
    manager = replace(manager, locked=False) if manager and without else manager
    return replace(packages, files=files, in_tree=in_tree, manager=manager, is_trimmed=bool(without))


class Supplies:
    """Puts a build's packages within reach of its tree."""

    def __init__(self, build: Build, workspace: Workspace, context: Context, env: dict[str, str]) -> None:
        self._build, self._workspace, self._context, self._env = build, workspace, context, env
        self._all = for_bundle(build)
        self.names = set(_specs(manifest_of(build))) if self._all else set()
        self.failed: dict[str, str] = {}
        """The packages that could not be installed, each with what the package manager said."""

    @property
    def can_be_trimmed(self) -> bool:
        """Only npm installs a part of its lock file, and a build command or a patch may need any package."""
        has_patches = any(name.startswith("patches/") for name in self._all.files) if self._all else False
        has_members = "workspaces" in manifest_of(self._build)
        return not (self._all is None or self._all.manager or self._build.settings.setup or has_patches or has_members)

    def likely(self, config: str) -> set[str]:
        """What a build with this config may load. A package with an install script is slow, and seldom one of them."""
        lock = self._build.read("package-lock.json") or b""
        scripted = re.findall(
            r'"node_modules/([^"]+)": \{[^{}]*"hasInstallScript": true', lock.decode(errors="replace")
        )
        return {name for name in self.names if name in config or not (AROUND_A_GAME.search(name) or name in scripted)}

    def provide(self, wanted: Collection[str]) -> None:
        """Carries on without those that fail. The bundler refuses to import them."""
        if self._all is None:
            return build_tree(self._build, None, self._workspace, self._context, self._env)
        from filelock import FileLock

        # A build that waits for the same packages learns of a failure, and does not repeat it.
        with FileLock(self._record.with_suffix(".lock")):
            return self._install(wanted)

    def _install(self, wanted: Collection[str]) -> None:
        if self._record.exists():
            self.failed = json.loads(self._record.read_text("utf-8"))
        while True:
            remaining = set(wanted) - self.failed.keys()
            try:
                is_empty = not remaining and self.can_be_trimmed
                packages = None if is_empty else for_bundle(self._build, self.names - remaining)
                return build_tree(self._build, packages, self._workspace, self._context, self._env)
            except Unavailable as error:
                culprits = self._culprits(str(error), remaining)
                if not culprits:
                    self.forget_failures()
                    raise
                self.failed |= dict.fromkeys(culprits, str(error))
                self._record.write_text(json.dumps(self.failed), "utf-8")
                self._workspace.checkout.hold(self._build)

    def forget_failures(self) -> None:
        """The next run tries them again, since the cause may have been the network."""
        if self.failed:
            self._record.unlink(missing_ok=True)

    @property
    def _record(self) -> Path:
        key = key_of("failed", self._all and self._all.key)
        return cached_folder(self._context.cache, "npm", key, lambda _: None) / "failed.json"

    def _culprits(self, output: str, names: set[str]) -> set[str]:
        """Those that a failed install names, or else those that may have brought in what it names."""
        if not re.match(r"`(npm|pnpm|yarn|bun) ", output):
            return set()
        specs = _specs(manifest_of(self._build))
        found, is_offline = set(), NO_REGISTRY.search(output)
        for name in names:
            as_package = rf"""(node_modules[/\\]|\d/|\.\w+/|[\s'"]){re.escape(name)}(?=[@'"]|/-/| - |:\s|$)"""
            place = specs[name].partition("#")[0].rpartition("/")[2]
            is_placed = place and "/" in specs[name] and re.search(rf"/{re.escape(place)}(?![\w-])", output)
            if is_placed or (not is_offline and re.search(as_package, unquote(output), re.MULTILINE)):
                found.add(name)
        return found if found or is_offline else names - self._mentioned(names)

    def _mentioned(self, names: set[str]) -> set[str]:
        """Those that any of the game's scripts or settings names, and those that Vite loads unasked."""
        paths = [
            path for path in self._build.tree.files if re.search(r"\.([cm]?[jt]sx?|vue|svelte|\w?css|html)$", path)
        ]
        paths += [path for path in self._build.tree.files if re.search(r"tsconfig|postcssrc", path)]
        text = b"\n".join([*(self._build.tree.peek(path) or b"" for path in paths), *self._build.overlay.values()])
        unasked = re.compile(r"vite|sass(-embedded)?|less|stylus|postcss|tslib|typescript|vue|react|@iconify.*")
        return {name for name in names if unasked.fullmatch(name) or name.encode() in text}


def _specs(manifest: dict[str, Any]) -> dict[str, str]:
    return {name: str(spec) for kind in KINDS for name, spec in manifest.get(kind, {}).items()}

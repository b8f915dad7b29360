"""Gets a build ready to be served: its packages, its build command, and the files that the config names."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from msgspec.structs import asdict, replace

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable
from migrator.model.settings import Browser, Settings
from migrator.runtimes.browser.programs import chromium
from migrator.runtimes.browser.server import VIRTUALENV
from migrator.runtimes.javascript.building import build_tree
from migrator.runtimes.javascript.bundling.bundles import Bundle, bundled
from migrator.runtimes.javascript.bundling.recipe import helpers_of, recipe_of
from migrator.runtimes.javascript.bundling.supplies import for_bundle
from migrator.runtimes.javascript.installing import cached_packages
from migrator.runtimes.javascript.packages import Packages, declared, named, packages_key
from migrator.runtimes.javascript.programs import node_stamp, with_node
from migrator.runtimes.javascript.registry import Registry
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

if TYPE_CHECKING:
    from migrator.runtimes.python.environments import Environments

PYTHON_COMMAND = re.compile(
    r"\b(python[\d.]*|flask|uvicorn|gunicorn|hypercorn|daphne|waitress-serve|django-admin)\b|\.py\b"
)
PACKAGES = "node_modules/"


@dataclass(frozen=True)
class Site:
    revision: str
    browser: Browser
    adapter_url: str
    server_env: dict[str, str]
    files: dict[str, Any]
    """What the controller needs to open a tab on it."""


class Sites:
    """Shared between threads."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def fingerprint(self, settings: Settings) -> str:
        node = node_stamp() if _has_commands(settings) else None
        python = self._environments.fingerprint(settings) if _needs_python(settings) else None
        return key_of(node, Registry().key, python)

    def environment_key(self, build: Build) -> str:
        python = self._environments.environment_key(build) if _needs_python(build.settings) else None
        recipe = recipe_of(build)
        packages = for_bundle(build) if recipe else _packages(build)
        return key_of(packages_key(packages, build, self._context), python, recipe and (recipe, node_stamp()))

    def prepare(self, build: Build, workspace: Workspace) -> Site:
        browser = build.settings.browser or Browser()
        env = self._environment(build, workspace)
        bundle = None
        if recipe := recipe_of(build):
            bundle = bundled(build, recipe, workspace, self._context, env)
            browser = replace(browser, page=_address(bundle, browser.page))
        else:
            build_tree(build, _packages(build), workspace, self._context, env)
        modules = [workspace.root / "node_modules", workspace.tree / "node_modules"]
        if browser.packages:
            modules.insert(0, cached_packages(named(browser.packages), workspace, self._context))

        def located(name: str, key: str) -> str:
            if file := next((place for place in _places(name, workspace.tree, modules) if place.is_file()), None):
                workspace.reads.note([file])
                return str(file)
            raise Unavailable(f"{build.name} has no file {name!r}, which `{key}` under [browser] names.")

        root = (workspace.tree / browser.root).resolve()
        if not (root.is_dir() and root.is_relative_to(workspace.tree)):
            raise Unavailable(f"{build.name} has no folder {browser.root!r}, which `root` under [browser] names.")
        workspace.reads.paths.append(("stat", os.fsencode(root)))
        files = {
            "build": build.id,
            "executable": chromium(browser.executable),
            "tree": str(workspace.tree),
            "root": str(root),
            "bundle": bundle and asdict(bundle.layout) | {"folder": str(bundle.folder)},
            "modules": list(map(str, modules)),
            "ports": build.settings.ports,
            "served": bool(browser.server),
            "adapterFiles": [build.adapter, *helpers_of(build)],
            "before": [(name, located(name, "before")) for name in browser.before],
            "urls": {url: name and located(name, "urls") for url, name in browser.urls.items()},
        }
        return Site(build.name, browser, f"/{quote(build.adapter)}", env, files)

    def renew(self) -> None:
        vars(self).pop("_environments", None)

    @cached_property
    def _environments(self) -> Environments:
        from migrator.runtimes.python.environments import Environments

        return Environments(self._context)

    def _environment(self, build: Build, workspace: Workspace) -> dict[str, str]:
        env = workspace.environment()
        if _has_commands(build.settings):
            env = with_node(env, workspace.tree)
        if _needs_python(build.settings):
            python = self._environments.prepare(build)
            folders = [workspace.tree / folder for folder in (*build.settings.path, ".", "src", *python.paths)]
            env |= {
                "PATH": os.pathsep.join([str(python.python.parent), env.get("PATH", "")]),
                "PYTHONPATH": os.pathsep.join(map(str, folders)),
                VIRTUALENV: str(python.folder),
                "PYTHONHASHSEED": "0",
                "PYTHONUNBUFFERED": "1",
            }
        return env


def _address(bundle: Bundle, page: str) -> str:
    """A router knows the page as `/`, and would find no route for `/index.html`."""
    path = re.sub(r"(^|/)index\.html$", r"\1", bundle.layout.page)
    return bundle.layout.base + quote(path) + re.sub(r"^[^?#]*", "", page)


def _has_commands(settings: Settings) -> bool:
    return bool(settings.setup or (settings.browser and settings.browser.server))


def _needs_python(settings: Settings) -> bool:
    commands = f"{settings.setup or ''} {settings.browser and settings.browser.server}"
    return _has_commands(settings) and bool(settings.python or settings.requirements or PYTHON_COMMAND.search(commands))


def _packages(build: Build) -> Packages | None:
    """A page that is served as it is needs none of the linters and packagers that its developers use."""
    browser = build.settings.browser or Browser()
    page = build.read(f"{browser.root}/{browser.page}".removeprefix("./").partition("?")[0]) or b""
    from_config = not browser.packages and any(PACKAGES in name for name in (*browser.before, *browser.urls.values()))
    return declared(build) if _has_commands(build.settings) or from_config or PACKAGES.encode() in page else None


def _places(name: str, tree: Path, modules: list[Path]) -> Iterator[Path]:
    """Where a file may be, leaving out those that `..` or a link would lead out of."""
    inside = [(folder, name.removeprefix(PACKAGES)) for folder in modules] if name.startswith(PACKAGES) else []
    for folder, path in [*inside, (tree, name)]:
        if (place := (folder / path).resolve()).is_relative_to(folder.resolve()):
            yield place

"""Decides whether a build is bundled, and by which tool, from what its page and its adapter need."""

import functools
import posixpath
import re
from fnmatch import fnmatchcase

from msgspec import Struct

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.model.settings import Browser
from migrator.runtimes.javascript.bundling.page import IMPORT_MAP, Script, scripts_of
from migrator.runtimes.javascript.bundling.sources import COMPILED, TYPESCRIPT, Platform, exists, need_bundler, text_of

VITE_CONFIGS = tuple(f"vite.config.{ending}" for ending in ("js", "mjs", "ts", "cjs", "mts", "cts"))
VITE = re.compile(r'"vite"\s*:\s*"(?!vite\b)')
"""As a dependency, and not as the name of a script."""
BUNDLER = re.compile(r'"(webpack|parcel|parcel-bundler|esbuild|rollup|react-scripts|browserify|typescript)"\s*:')
ALIAS_MARKS = ("@/", "~", "$")


class Recipe(Struct, frozen=True):
    adapter: str
    with_vite: bool
    """Or else with esbuild."""
    vite_config: str | None = None
    page: str | None = None
    """Its path in the tree. None under Node."""
    root: str = "."
    scripts: tuple[Script, ...] = ()
    entry: str | None = None
    helpers: tuple[str, ...] = ()


@functools.lru_cache(maxsize=64)
def recipe_of(build: Build) -> Recipe | None:
    """None where the sources run as they are."""
    return _for_page(build) if build.runtime == "browser" else _for_node(build)


def helpers_of(build: Build) -> list[str]:
    patterns = build.settings.helpers
    paths = [*build.tree.files, *build.overlay] if patterns else []
    return [path for path in paths if any(fnmatchcase(path, each) or path.startswith(f"{each}/") for each in patterns)]


def _for_node(build: Build) -> Recipe | None:
    has_loader = re.search(r"--(import|require|(experimental-)?loader)\b", build.settings.env.get("NODE_OPTIONS", ""))
    if has_loader or _is_left_to_setup(build):
        return None
    manifest, config = text_of(build, "package.json") or "", _vite_config(build, build.adapter)
    is_taken_for_commonjs = build.adapter.endswith(".ts") and re.search(r'"type"\s*:\s*"commonjs"', manifest)
    if is_taken_for_commonjs or need_bundler(build, [_adapter(build)], Platform(".", True, _aliases(build, config))):
        # A game that is made for Node may have Vite only for its tests.
        return Recipe(build.adapter, bool(VITE.search(manifest) and (config or exists(build, "index.html"))), config)
    return None


def _for_page(build: Build) -> Recipe | None:
    browser = build.settings.browser or Browser()
    page = re.sub(r"(^|/)$", r"\1index.html", re.split(r"[?#]", browser.page)[0])
    page = posixpath.normpath(f"{browser.root}/{page}")
    html, manifest, config = text_of(build, page), text_of(build, "package.json") or "", _vite_config(build, page)
    has_vite = bool(VITE.search(manifest))
    platform = Platform(browser.root, bool(IMPORT_MAP.search(html or "")))
    for_adapter = need_bundler(build, [_adapter(build)], platform)
    if browser.server or (html is None and (build.settings.setup or not (has_vite and config))):
        if for_adapter and not browser.server and build.settings.setup and build.adapter.endswith(TYPESCRIPT):
            raise Unavailable(
                f"{build.adapter} imports sources that need a bundler, but the page comes from `setup`, so the adapter "
                "would get a second copy of the game. Take `setup` and `root` out, and the two are bundled together."
            )
        return None

    scripts = scripts_of(html or "", page, browser)
    missing = [each for each in scripts if each.file and not _is_served(build, each.file)]
    modules = [
        (each.file, text_of(build, each.file) or "") if each.file else (page, each.code)
        for each in scripts
        if each.is_module
    ]
    loads_sources = any(each.file and each.file.endswith(COMPILED) for each in scripts)
    if _is_left_to_setup(build) and not (loads_sources or browser.entry):
        return None
    for_page = (
        html is None  # Vite's `root` may lead to it.
        or loads_sources
        or need_bundler(build, modules, platform)
        or (has_vite and bool(modules) and any(path.startswith("public/") for path in build.tree.files))
    )
    is_built = BUNDLER.search(manifest) or exists(build, "tsconfig.json")
    lacks_code = missing or not re.search(r"(?i)<script\b", html or "")
    if not (for_page or for_adapter or browser.entry or (is_built and lacks_code and not build.settings.setup)):
        return None
    with_vite = has_vite and not browser.entry and (for_page or bool(modules and not missing))
    helpers = tuple(helpers_of(build))
    return Recipe(build.adapter, with_vite, config, page, browser.root, tuple(scripts), browser.entry, helpers)


def _is_left_to_setup(build: Build) -> bool:
    """Such an adapter is written for what the game's own build command makes, which cannot be seen from here."""
    return bool(build.settings.setup) and not build.adapter.endswith(TYPESCRIPT)


def _adapter(build: Build) -> tuple[str, str]:
    return build.adapter, text_of(build, build.adapter) or ""


def _is_served(build: Build, path: str) -> bool:
    return exists(build, path) or exists(build, f"public/{path}")


def _vite_config(build: Build, beside: str) -> str | None:
    """The one that the `build` script names, or else the nearest above this file."""
    script = re.search(r'"build"\s*:\s*"([^"]*)', text_of(build, "package.json") or "")
    if named := re.search(r"\bvite build\b[^&|;]*?\s(?:--config|-c)[ =]+([^\s&|;]+)", script[1] if script else ""):
        return posixpath.normpath(named[1])
    while beside.strip("/"):
        beside = posixpath.dirname(beside)
        for name in VITE_CONFIGS:
            if exists(build, path := posixpath.join(beside, name)):
                return path
    return None


def _aliases(build: Build, vite_config: str | None) -> list[str]:
    """Node would take these for packages. A name too many costs no more than a bundle that was not needed."""
    found = list(ALIAS_MARKS)
    for name in ("tsconfig.json", "tsconfig.app.json", "jsconfig.json"):
        text = text_of(build, name) or ""
        paths = re.search(r'"paths"\s*:\s*\{([^}]*)', text)
        found += re.findall(r'"([^"*]+)\*?"\s*:', paths[1] if paths else "")
        if base := re.search(r'"baseUrl"\s*:\s*"([^"]*)', text):
            folder = f"{posixpath.normpath(base[1])}/".removeprefix("./")
            inside = {path.removeprefix(folder) for path in build.tree.files if path.startswith(folder)}
            found += {re.split(r"(?<=/)|\.", path)[0] for path in inside if path.endswith((*COMPILED, ".js"))} - {""}
    aliases = re.search(r"\balias\s*:\s*([^}\]]*)", (vite_config and text_of(build, vite_config)) or "")
    return found + re.findall(
        r"""[{,]\s*(?:find\s*:\s*)?["']?([@#~$\w][\w/-]+)["']?\s*[:,]""", aliases[1] if aliases else ""
    )

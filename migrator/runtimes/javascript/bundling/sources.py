"""Follows a build's imports, to tell whether they run without a bundler."""

import posixpath
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from migrator.model.build import Build

PLAIN = (".js", ".mjs", ".cjs")
TYPESCRIPT = (".ts", ".mts")
COMPILED = (*TYPESCRIPT, ".cts", ".tsx", ".jsx", ".vue", ".svelte")
IMPORT = re.compile(
    r"""(?m)(?:^|;)[ \t]*(?:import|export)\b(?!\s+type\b)(?:[\w\s$*{},]{0,9999}?\bfrom)?"""
    r"""\s*["']([^"'\n]+)["'](\s*with\b)?"""
)
LATE_IMPORT = re.compile(r"""\bimport\(\s*["']([^"'\n]+)["']\s*(,)?""")
COMMENT = re.compile(r"(?ms)^[ \t]*(?:/\*.*?\*/|//[^\n]*)")
BUNDLERS_META = re.compile(r"\bimport\.meta\.(env\.|glob)")
BEYOND_TYPES = re.compile(
    r"(?m)\b(enum|namespace)\s+\w+\s*\{|^\s*@\w|\bconstructor\s*\([^)]*\b(private|protected|public|readonly)\s"
)
"""TypeScript that does not run once its types are blanked out."""


class Platform(NamedTuple):
    root: str
    """The folder that `/` stands for."""
    has_packages: bool
    """It finds a package by its bare name, as Node does, or a page with an import map."""
    aliases: Collection[str] = ()
    """How the names begin that are not packages."""


def text_of(build: Build, path: str) -> str | None:
    """Only peeks: what is decided from it becomes part of the key of every result."""
    content = build.overlay[path] if path in build.overlay else build.tree.peek(path)
    return None if content is None else content.decode("utf-8-sig", errors="replace")


def exists(build: Build, path: str) -> bool:
    return path in build.overlay or path in build.tree.files


def locate(address: str, importer: str, root: str) -> str:
    """The path in the tree for a URL that is relative, or begins with a slash."""
    folder = root if address.startswith("/") else posixpath.dirname(importer)
    return posixpath.normpath(posixpath.join(folder, re.split(r"[?#]", address)[0].lstrip("/")))


def need_bundler(build: Build, modules: Iterable[tuple[str, str]], platform: Platform) -> bool:
    """`modules` are the paths and texts to start from."""
    pending, seen = list(modules), set()
    while pending:
        path, text = pending.pop()
        text = COMMENT.sub("", text)
        if BUNDLERS_META.search(text) or (path.endswith(TYPESCRIPT) and BEYOND_TYPES.search(text)):
            return True
        late = [each for each in LATE_IMPORT.findall(text) if each[0].startswith((".", "/", *platform.aliases))]
        for name, has_attributes in [*IMPORT.findall(text), *late]:
            if re.match(r"(https?:)?//|(node|data|blob|file):", name):
                continue
            if not name.startswith((".", "/")):
                if not platform.has_packages or name.startswith(tuple(platform.aliases)):
                    return True
            elif not exists(build, target := locate(name, path, platform.root)):
                if _has_other_spelling(build, target):
                    return True
            elif not target.endswith(PLAIN):
                if not has_attributes:
                    return True
            elif target not in seen:
                seen.add(target)
                pending.append((target, text_of(build, target) or ""))
    return False


def _has_other_spelling(build: Build, path: str) -> bool:
    """A bundler adds an ending or `/index`, and takes `game.ts` for `game.js`."""
    stems = path, f"{path}/index", re.sub(r"\.[cm]?js$", "", path)
    return any(exists(build, stem + ending) for stem in stems for ending in (*COMPILED, *PLAIN))

"""Lends today's adapter, and what belongs to it, to a build that lacks it. Never any of the game's own code."""

import ast
import functools
import posixpath
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from migrator.model.build import Build
from migrator.pipeline.project import Project


@dataclass(frozen=True)
class Lender:
    project: Project
    source: Build | None
    """The new build. What that lacks is read from the disk, where git may be ignoring it."""

    def read(self, path: str) -> bytes | None:
        content = self.source.read(path) if self.source else None
        file = self.project.folder / path
        return file.read_bytes() if content is None and file.is_file() else content

    def _has(self, path: str) -> bool:
        return bool(self.source and self.source.has(path)) or (self.project.folder / path).is_file()

    def equip(self, build: Build) -> Build:
        """Adds the files that the config names and the build lacks."""
        browser = build.settings.browser
        names = [*browser.before, *browser.urls.values()] if browser else []
        names = [posixpath.normpath(name) for name in [*names, *self._helpers(build)]]
        lacking = [name for name in names if not name.startswith(("/", "..")) and not build.has(name)]
        return self._with(build, lacking) if lacking else build

    def lend(self, build: Build) -> Build:
        names = [build.adapter, *self._helpers(build), *self._imported_helpers(build)]
        return replace(self.equip(self._with(build, names)), borrowed=True)

    def _with(self, build: Build, names: list[str]) -> Build:
        files = {name: content for name in names if (content := self.read(name)) is not None}
        return replace(build, overlay={**build.overlay, **files})

    def _helpers(self, build: Build) -> list[str]:
        folder, patterns = self.project.folder, build.settings.helpers
        found = {path.relative_to(folder).as_posix() for pattern in patterns for path in folder.glob(pattern)}
        if patterns and self.source:
            found.update(path for path in self.source.tree.files if any(fnmatchcase(path, each) for each in patterns))
        return sorted(found)

    def _imported_helpers(self, build: Build) -> list[str]:
        """The modules beside a Python adapter that it always imports.

        If the old build has any of them, or none of the adapter's other imports, that folder is the game itself.
        """
        if build.runtime != "python":
            return []
        folder = posixpath.dirname(build.adapter)
        beside: list[str] = []
        has_game = False
        pending = [build.adapter]
        while pending:
            for module, always in _imports(self.read(pending.pop()) or b""):
                file = posixpath.join(folder, module.replace(".", "/").removeprefix(f"{folder}/") + ".py")
                if posixpath.dirname(file) != folder or file == build.adapter or not self._has(file):
                    has_game |= _provides(build, module)
                elif build.has(file):
                    return []
                elif always and file not in beside:
                    beside.append(file)
                    pending.append(file)
        return beside if has_game else []


def _provides(build: Build, module: str) -> bool:
    stems = [posixpath.normpath(f"{root}/{module.replace('.', '/')}") for root in (".", "src", *build.settings.path)]
    return any(build.has(stem + ending) for stem in stems for ending in (".py", "/__init__.py"))


@functools.lru_cache(maxsize=32)
def _imports(source: bytes) -> list[tuple[str, bool]]:
    """Each module that the source may import, and whether it does so whatever happens."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return []
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(alias.name, node in tree.body) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            members = [".".join(filter(None, [node.module, alias.name])) for alias in node.names]
            found += [(name, node in tree.body) for name in filter(None, [node.module, *members])]
    return found

"""Tells from its files what kind of game a folder holds. Nothing of the game's is run."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from migrator.runtimes.command.engines.godot import is_godot_4

NEEDS_BUNDLER = (".ts", ".mts", ".tsx", ".jsx", ".vue", ".svelte")
LANGUAGES = {".py": "python", ".lua": "lua", ".rpy": "renpy", ".cs": "csharp"}
LANGUAGES |= dict.fromkeys((".js", ".mjs", ".cjs", *NEEDS_BUNDLER), "node")
MANIFESTS = {
    "pyproject.toml": "python",
    "setup.py": "python",
    "requirements.txt": "python",
    "package.json": "node",
    "main.lua": "lua",
    "conf.lua": "lua",
}
NOT_THE_GAME = {"node_modules", "venv", "site-packages", "__pycache__", "vendor", "docs", "tests", "test", "coverage"}
USES_LOVE = re.compile(rb"\blove\.(conf|load|update|draw|run|graphics|filesystem)\b")
PAGE_FOLDERS = (".", "public", "www", "web", "src", "static", "app", "game")


@dataclass(frozen=True)
class Detected:
    kind: str | None
    page: str
    package: str
    """The largest Python package or module."""
    is_bundled: bool
    """Its scripts need a bundler or a compiler."""


def detect(folder: Path) -> Detected:
    sizes = _files(folder)
    page = _page(list(sizes))
    code: Counter[str] = Counter()
    for path, size in sizes.items():
        if language := LANGUAGES.get(path.suffix, "node" if path == page else None):
            code[language] += size + 1
    # A manifest says more than a pile of scripts does, and the larger body of code decides between manifests.
    declared = {language for name, language in MANIFESTS.items() if PurePosixPath(name) in sizes}
    declared |= {"node"} if page and page.parent.name == "" else set()
    kind = max(sorted(declared or code), key=code.__getitem__, default=None)
    kind = _engine(folder, list(sizes)) or ("browser" if kind == "node" and page else kind)
    sources = (path for path in sizes if not path.name.endswith(".d.ts"))
    is_bundled = any(path.suffix in NEEDS_BUNDLER or path.name.startswith("vite.config.") for path in sources)
    return Detected(kind, str(page or "index.html"), _package(sizes), is_bundled)


def _engine(folder: Path, files: list[PurePosixPath]) -> str | None:
    """An engine's own files say more than the tools that lie beside them."""
    if (project := folder / "project.godot").is_file():
        return "godot4" if is_godot_4(project.read_bytes()) else "godot"
    if any(path.suffix == ".rpy" and path.parts[0] == "game" for path in files):
        return "renpy"
    starts = (path for path in files if path.name in ("main.lua", "conf.lua") and len(path.parts) <= 2)
    if any(USES_LOVE.search((folder / path).read_bytes()) for path in starts):
        return "love"
    return "csharp" if (folder / "ProjectSettings/ProjectVersion.txt").is_file() else None


def _files(folder: Path) -> dict[PurePosixPath, int]:
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in NOT_THE_GAME and not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith("migrator_adapter.")):
            if (file.suffix in LANGUAGES or file.suffix == ".html" or file.name in MANIFESTS) and file.is_file():
                found[PurePosixPath(file.relative_to(folder).as_posix())] = file.stat().st_size
    return found


def _page(files: list[PurePosixPath]) -> PurePosixPath | None:
    indexes = (PurePosixPath(folder, "index.html") for folder in PAGE_FOLDERS)
    at_top = (path for path in files if path.suffix == ".html" and len(path.parts) == 1)
    return next((path for path in indexes if path in files), None) or next(at_top, None)


def _package(sizes: dict[PurePosixPath, int]) -> str:
    packages: Counter[str] = Counter()
    for path, size in sizes.items():
        name = path.with_suffix("").parts[path.parts[0] == "src"] if path.suffix == ".py" else ""
        if name.isidentifier() and name != "setup":
            packages[name] += size
    return max(packages, key=packages.__getitem__, default="your_game")

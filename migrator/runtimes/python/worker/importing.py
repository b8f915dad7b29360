"""Imports the adapter, and shows which modules the game looks for."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from importlib.machinery import FileFinder, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

STARTUP_MODULES = frozenset(["os", "stat", "abc", "codecs", "io", "site", "encodings", "genericpath", "posixpath"])
"""Python has imported these before any game starts, so a game's file of the same name never counts."""
IMPORT_MARK = "/./." if sys.platform == "linux" else ""
"""At the end of a listed folder's path, it tells the verifier that only the modules in it matter."""
MISSED: dict[str, None] = {}
"""The modules that were looked for in vain."""


def show_lookups(tree: str) -> None:
    """Python finds modules in a folder's listing, so the verifier would see neither which it wants nor why it lists."""
    fill = vars(FileFinder)["_fill_cache"]

    def marked(finder: Any) -> None:
        path = finder.path
        finder.path += IMPORT_MARK if path.startswith(tree) else ""
        try:
            fill(finder)
        finally:
            finder.path = path

    class LastFinder:
        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> None:
            MISSED[name] = None
            for folder in (each for each in path or sys.path if str(each).startswith(tree)):
                for ending in ("", ".py", "/__init__.py"):
                    os.path.exists(os.path.join(folder, name.rpartition(".")[2] + ending))

    FileFinder._fill_cache = marked  # type: ignore[attr-defined]
    sys.meta_path.append(LastFinder)


def import_adapter(tree: str, adapter: str, folders: list[str]) -> ModuleType:
    *packages, file = adapter.split("/")
    name, home = file[: -len(".py")], os.path.join(tree, *packages)
    in_package = packages and all(
        os.path.isfile(os.path.join(tree, *packages[: depth + 1], "__init__.py")) for depth in range(len(packages))
    )
    wanted = [os.path.normpath(os.path.join(tree, folder)) for folder in [*folders, ".", "src"]]
    sys.path[:0] = [folder for folder in dict.fromkeys([*wanted, home]) if folder == tree or os.path.isdir(folder)]
    sys.argv[:] = [os.path.join(home, file)]
    # Not `importlib.invalidate_caches`, which in newer Pythons imports `email` and much else.
    for folder, finder in list(sys.path_importer_cache.items()):
        if finder is None or folder.startswith(tree) or not os.path.isabs(folder):
            del sys.path_importer_cache[folder]
    for module in shadowed(tree, {module.partition(".")[0] for module in sys.modules} - STARTUP_MODULES):
        for loaded in [loaded for loaded in sys.modules if loaded.partition(".")[0] == module]:
            del sys.modules[loaded]
    if in_package:
        return importlib.import_module(".".join([*packages, name]))
    loader: Any = SourceFileLoader(name, sys.argv[0])
    spec: Any = importlib.util.spec_from_file_location(name, sys.argv[0], loader=loader)
    sys.modules[name] = imported = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(imported)
    return imported


def functions_of(adapter: ModuleType) -> list[str]:
    return [
        name for name, value in vars(adapter).items() if callable(value) and not _is_the_games(name, value, adapter)
    ]


def _is_the_games(name: str, function: Any, adapter: ModuleType) -> bool:
    """`from storage import save_game, load_game` makes no route."""
    code = getattr(function, "__code__", None)
    if not (code and name.startswith(("save_", "load_"))) or name != code.co_name:
        return False
    takes_context = {"ctx", "context"} & set(code.co_varnames[: code.co_argcount])
    return function.__module__ != adapter.__name__ and not takes_context


def shadowed(tree: str, names: set[str]) -> list[str]:
    """Those of these modules that the game has a module of its own for."""
    inside = [folder for folder in sys.path if names and os.path.abspath(folder).startswith(tree)]
    folders = [folder for folder in inside if folder == tree or os.path.isdir(folder)]
    present = {entry.partition(".")[0] for folder in folders for entry in os.listdir(folder + IMPORT_MARK)}
    candidates = (names & present) - {"__main__", *sys.builtin_module_names}
    return [name for name in candidates if getattr(PathFinder.find_spec(name, folders), "loader", None)]


def libraries(tree: str, before: set[str]) -> list[str]:
    """The top-level modules, other than the game's, that have been imported since."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return [
        name
        for name, file in files.items()
        if name not in before and "." not in name and name[0] != "_" and file and not str(file).startswith(tree)
    ]

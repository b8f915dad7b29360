"""How a checkout converts files, by the attributes that a tree holds itself. No machine's settings count."""

import os
import re
import threading
from collections.abc import Callable, Collection
from pathlib import Path

from migrator.git import commands

FILE = ".gitattributes"
CONVERTING = re.compile(rb"\s(eol=crlf|ident\b|working-tree-encoding=)")
LINE_ENDINGS = ("text", "crlf", "eol")
OTHERS = ("ident", "working-tree-encoding")
OWN_FILES_ONLY = {
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.attributesFile",
    "GIT_CONFIG_VALUE_0": os.devnull,
}

AttributeFiles = tuple[tuple[str, bytes], ...]
"""Those that bear on one folder, outermost first: the folder of each from the repository's root, and its content."""


def may_convert(files: AttributeFiles) -> bool:
    return any(CONVERTING.search(content) for _, content in files)


def attributes_of(
    root: Path, paths: Collection[str], names: Collection[str], env: dict[str, str] | None = None
) -> dict[str, dict[str, str]]:
    """Each path's values, as `git check-attr` words them."""
    feed = "".join(f"{path}\0" for path in paths)
    words = commands.run(root, "check-attr", "-z", "--stdin", *names, feed=feed, env=env).split("\0")
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    for path, name, value in zip(words[::3], words[1::3], words[2::3], strict=False):
        if value != "unspecified":
            found[path][name] = value
    return found


class Conversions:
    """Asks git in scratch repositories that hold nothing but the attribute files. Releases share the answers."""

    def __init__(self, scratch: Callable[[], Path]) -> None:
        self._scratch = scratch
        self._lock = threading.Lock()
        self._known: dict[AttributeFiles, tuple[Path, dict[str, str]]] = {}

    def of(self, files: AttributeFiles, paths: Collection[str]) -> list[str]:
        """For each path from the repository's root, the attributes that convert it. Empty if none does."""
        with self._lock:
            if files not in self._known:
                self._known[files] = self._repository(files), {}
            root, known = self._known[files]
            if unknown := [path for path in paths if path not in known]:
                found = attributes_of(root, unknown, (*LINE_ENDINGS, *OTHERS), OWN_FILES_ONLY)
                known |= {path: _conversion(values) for path, values in found.items()}
            return [known[path] for path in paths]

    def _repository(self, files: AttributeFiles) -> Path:
        root = self._scratch()
        commands.run(root, "init", "--quiet", "--template=")
        for folder, content in files:
            (root / folder).mkdir(parents=True, exist_ok=True)
            (root / folder / FILE).write_bytes(content)
        return root


def _conversion(values: dict[str, str]) -> str:
    def written(name: str) -> str:
        value = values.get(name)
        return {None: f"!{name}", "set": name, "unset": f"-{name}"}.get(value, f"{name}={value}")

    names = [*LINE_ENDINGS] if values.get("eol") == "crlf" else []
    return " ".join(map(written, names + [name for name in OTHERS if values.get(name, "unset") != "unset"]))

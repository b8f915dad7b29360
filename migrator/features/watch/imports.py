"""Tells when a Python game may want other libraries than those that its kept processes have imported ahead."""

import re

from migrator.model.build import Tree
from migrator.model.digest import digest, key_of

IMPORT = re.compile(rb"\bimport\b|__import__|import_module")


class Imports:
    def __init__(self) -> None:
        self._by_content: dict[str, list[str]] = {}

    def key(self, tree: Tree) -> str:
        """Names the lines of the tree that import something. Each file is read once."""
        sources = {content: path for path, content in tree.files.items() if path.endswith(".py")}
        for content in sources.keys() - self._by_content.keys():
            lines = (tree.read(sources[content]) or b"").splitlines()
            self._by_content[content] = list(map(digest, filter(IMPORT.search, lines)))
        return key_of(sorted(line for content in sources for line in self._by_content[content]))

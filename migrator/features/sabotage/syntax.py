"""Python, JavaScript and TypeScript, parsed by tree-sitter. The grammars' names for a thing stand side by side."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

PYTHON, PAGES = (".py",), (".html", ".htm")
GRAMMARS = {
    PYTHON: tree_sitter_python.language,
    (".js", ".mjs", ".cjs", ".jsx", *PAGES): tree_sitter_javascript.language,
    (".ts", ".mts", ".cts"): tree_sitter_typescript.language_typescript,
    (".tsx",): tree_sitter_typescript.language_tsx,
}
ENDINGS = tuple(ending for endings in GRAMMARS for ending in endings)

FUNCTIONS = {
    *("function_definition", "lambda"),
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function", "generator_function_declaration"),
}
BLOCKS = {"module", "block", "program", "statement_block", "switch_case", "switch_default"}
NAMES = {"identifier", "property_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
INLINE_SCRIPT = re.compile(
    rb"(?is)<script\b(?![^>]*\btype\s*=\s*[\"']?(?!module|text/javascript)\w)[^>]*>(.*?)</script"
)


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.is_python = path.endswith(PYTHON)

    @cached_property
    def root(self) -> Node:
        grammar = next(grammar for endings, grammar in GRAMMARS.items() if self.path.endswith(endings))
        code = _scripts_alone(self.content) if self.path.endswith(PAGES) else self.content
        return Parser(Language(grammar())).parse(code).root_node

    def text(self, node: Node | None) -> bytes:
        return self.content[node.start_byte : node.end_byte] if node else b""

    def line(self, position: int) -> int:
        return self.content.count(b"\n", 0, position) + 1

    def names(self, node: Node) -> set[bytes]:
        return {self.text(each) for each in walk(node) if each.type in NAMES}

    def before(self, statement: Node, addition: bytes) -> Edit:
        """Puts another statement ahead of this one."""
        start = statement.start_byte
        margin = self.content[self.content.rfind(b"\n", 0, start) + 1 : start].removeprefix(b"\xef\xbb\xbf")
        if self.is_python and margin.strip():
            return Edit(start, start, addition + b"; ")
        ending = b"" if self.is_python or addition.endswith((b";", b"}")) else b";"
        newline = b"\r\n" if b"\r\n" in self.content else b"\n"
        return Edit(start, start, addition + ending + (b" " if margin.strip() else newline + margin))

    def edited(self, edits: Iterable[Edit]) -> bytes:
        pieces, done = [], 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            pieces += [self.content[done : edit.start], edit.text]
            done = edit.end
        return b"".join([*pieces, self.content[done:]])


def walk(node: Node) -> Iterator[Node]:
    """The node and all inside it, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def around(node: Node) -> Iterator[Node]:
    """From the node's parent outwards."""
    while node.parent:
        yield (node := node.parent)


def members(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def statement_of(node: Node) -> Node:
    return next((each for each in (node, *around(node)) if each.parent and each.parent.type in BLOCKS), node)


def _scripts_alone(page: bytes) -> bytes:
    """The page with all but its scripts blanked out, so that positions stay as they are."""
    code = bytearray(re.sub(rb"[^\n]", b" ", page))
    for script in INLINE_SCRIPT.finditer(page):
        code[script.start(1) : script.end(1) + 1] = script[1] + b";"
    return bytes(code)

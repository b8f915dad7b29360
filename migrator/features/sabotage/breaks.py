"""The small breaks that a migration can suffer."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from migrator.features.sabotage.syntax import BLOCKS, FUNCTIONS, Edit, Source, around, members, walk

Kind = Literal["drop-entry", "swap-targets", "skip-step", "shift-version", "repeat-step"]

TABLES = {"dictionary", "object"}
SEQUENCES = {"list", "tuple", "set", "array"}
COMPOUNDS = {"if_statement", "for_statement", "for_in_statement", "while_statement", "switch_statement"}
GUARDS = {"raise_statement", "throw_statement"}
HANDLERS = {"except_clause", "catch_clause"}
ASSIGNMENTS = {"assignment", "assignment_expression"}
VERSION = re.compile(rb"(?i)vers|schema|format|revision|\b_*(v|ver|rev)\b")
CHATTER = re.compile(rb"(?i)(self\.|this\.)?_*(print|console|log|logger|logging|warnings)\s*[.(]")
SHIFTS = {b"<": b"<=", b"<=": b"<", b">": b">=", b">=": b">"}
LONGEST_QUOTE = 60


@dataclass(frozen=True, eq=False)
class Break:
    kind: Kind
    source: Source
    node: Node
    """What is broken. Two shifts of one comparison share it."""
    edits: tuple[Edit, ...]
    phrase: str

    @property
    def content(self) -> bytes:
        return self.source.edited(self.edits)

    @property
    def line(self) -> int:
        return self.source.line(self.node.start_byte)

    @property
    def lines(self) -> range:
        end = max(self.node.end_byte, *(edit.end for edit in self.edits))
        return range(self.line, self.source.line(end) + 1)

    @property
    def function(self) -> str:
        names = (each.child_by_field_name("name") for each in around(self.node) if each.type in FUNCTIONS)
        return self.source.text(next(filter(None, names), None)).decode(errors="replace")

    def is_within(self, other: Break) -> bool:
        inside = other.node.start_byte <= self.node.start_byte and self.node.end_byte <= other.node.end_byte
        return self is not other and self.source is other.source and inside


def breaks_in(source: Source, region: Node) -> Iterator[Break]:
    for node in walk(region):
        makers = [make for make in (_entries, _steps, _comparisons) if node.type in APPLIES[make]]
        if makers and not any(_is_for_faults(each) for each in (node, *around(node))):
            yield from (each for make in makers for each in make(source, node))


def _is_for_faults(node: Node) -> bool:
    """No whole save reaches code that refuses a bad one. `migrator damage` tests that."""
    body = node.child_by_field_name("consequence") if node.type == "if_statement" else None
    if body and not node.child_by_field_name("alternative"):
        last = members(body)[-1:] if body.type in BLOCKS else [body]
        return any(each.type in GUARDS for each in last)
    return node.type in HANDLERS | GUARDS


def _entries(source: Source, table: Node) -> Iterator[Break]:
    entries = members(table)
    parent = table.parent
    if parent is None or (table.type in SEQUENCES and not _is_table(table, parent, entries)):
        return
    for entry in entries:
        comma = entry.next_sibling
        end = comma.end_byte if comma and comma.type == "," else entry.end_byte
        edit = Edit(entry.start_byte, end, b"")
        yield Break("drop-entry", source, entry, (edit,), f"dropping the entry {_quote(source, entry)}")
    targets = [(entry, target) for entry in entries if (target := _target(entry))]
    for (entry, first), (_, second) in itertools.pairwise(targets):
        if first.type == second.type and source.text(first) != source.text(second):
            edits = (_replace(first, source.text(second)), _replace(second, source.text(first)))
            phrase = f"swapping the targets {_quote(source, first)} and {_quote(source, second)}"
            yield Break("swap-targets", source, entry, edits, phrase)


def _is_table(sequence: Node, parent: Node, entries: list[Node]) -> bool:
    """As against one row of a table, a type's arguments, or the values that a function returns."""
    if parent.type == "subscript" or any(each.type == "type" for each in around(sequence)):
        return False
    is_row = parent.type in SEQUENCES and len(entries) == 2
    return not is_row and (sequence.type != "tuple" or (len(entries) > 1 and parent.type != "return_statement"))


def _target(entry: Node) -> Node | None:
    if entry.type == "pair":
        return entry.child_by_field_name("value")
    return members(entry)[1] if entry.type in SEQUENCES and len(members(entry)) == 2 else None


def _steps(source: Source, statement: Node) -> Iterator[Break]:
    text, parent = source.text(statement), statement.parent
    inner = members(statement)[0] if statement.type == "expression_statement" else statement
    is_idle = inner.type in ("string", "ellipsis") or CHATTER.match(text) or text.startswith(b"super")
    if is_idle or parent is None or _names_something(source, inner):
        return
    quote = _quote(source, statement)
    nothing = b"pass" if source.is_python else b";"
    yield Break("skip-step", source, statement, (_replace(statement, nothing),), f"skipping {quote}")
    if statement.type in ("while_statement", "delete_statement"):
        return
    if statement.type in COMPOUNDS:
        # A step that raises the version would not run again, so its body is repeated instead.
        condition = statement.child_by_field_name("condition")
        body = statement.child_by_field_name("consequence")
        if not (condition and body and VERSION.search(source.text(condition)) and len(members(body)) > 1):
            body = None
        if body and body.type in BLOCKS:
            first, last = members(body)[0], members(body)[-1]
            edit = source.before(first, source.content[first.start_byte : last.end_byte])
            edit = edit if source.is_python else source.before(first, source.text(body))
            yield Break("repeat-step", source, statement, (edit,), f"running the body of {quote} twice")
            return
    edits = (source.before(statement, text),)
    if parent.type not in BLOCKS:
        edits = (_replace(statement, b"{ %b; %b }" % (text.rstrip(b";"), text)),)
    yield Break("repeat-step", source, statement, edits, f"running {quote} twice")


def _names_something(source: Source, expression: Node) -> bool:
    """Without a name's only assignment the code cannot run at all, which any scenario shows."""
    left = expression.child_by_field_name("left") if expression.type in ASSIGNMENTS else None
    if left is None or left.type not in ("identifier", "pattern_list", "tuple_pattern"):
        return False
    scope = next((each for each in around(expression) if each.type in FUNCTIONS), source.root)
    names = source.names(left)
    earlier = (each for each in walk(scope) if each.end_byte <= expression.start_byte and each.type == "identifier")
    return source.is_python and not any(source.text(each) in names for each in earlier)


def _comparisons(source: Source, node: Node) -> Iterator[Break]:
    if len(node.children) != 3:
        return
    left, operator, right = node.children
    sign = source.text(operator)
    if sign not in (*SHIFTS, b"==", b"===", b"!=", b"!==") or not VERSION.search(source.text(node)):
        return
    bound = left if left.type in ("integer", "number") else right
    if bound.type in ("none", "null", "undefined", "true", "false"):
        return
    edits = [_replace(operator, SHIFTS[sign])] if sign in SHIFTS else []
    text = source.text(bound)
    if text.isdigit():
        # With the other operator, that makes one shift each way.
        upward = (sign in (b"<=", b">")) == (bound is right)
        steps = (1, -1) if sign not in SHIFTS else (1,) if upward else (-1,)
        edits += [_replace(bound, b"%d" % (int(text) + step)) for step in steps]
    elif sign in SHIFTS and bound.type in ("identifier", "attribute", "member_expression"):
        edits.append(_replace(bound, text + (b" + 1" if sign in (b"<=", b">") else b" - 1")))
    for edit in edits:
        shifted = source.content[node.start_byte : edit.start] + edit.text + source.content[edit.end : node.end_byte]
        yield Break("shift-version", source, node, (edit,), f"shifting {_quote(source, node)} to {_short(shifted)}")


def _replace(node: Node, text: bytes) -> Edit:
    return Edit(node.start_byte, node.end_byte, text)


def _quote(source: Source, node: Node) -> str:
    return _short(source.text(node))


def _short(code: bytes) -> str:
    text = " ".join(code.decode(errors="replace").split())
    return f"`{text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + '…'}`"


APPLIES = {
    _entries: TABLES | SEQUENCES,
    _steps: COMPOUNDS | {"expression_statement", "delete_statement"},
    _comparisons: {"comparison_operator", "binary_expression"},
}

"""Paths into a normalized state, and their names in reports and in the config."""

import enum
import functools
import itertools
import re
from collections.abc import Iterator
from fnmatch import translate
from typing import Any

from migrator.analysis.messages import format_id
from migrator.analysis.values import MISSING, Counts, copy_collection

type Path = tuple[Any, ...]
"""A source, followed by the keys that lead to a value."""
type Pattern = tuple[Any, ...]
"""A path with wildcards in place of list indexes and IDs."""
type Tree = dict[str, Any]
"""A normalized state: the data of each source that was captured."""

IDS, BALANCES, STATE = OBSERVED_SOURCES = ("ids", "balances", "state")
"""The sections of the adapter's `observe`."""
SAVE = "save"
"""The decoded files of the save."""
OTHER_SLOTS = "other slots"
"""Decoded files that hold another game, which a load need not upgrade."""
FILES = "files"
"""The files that cannot be decoded."""
GAME = "game"
"""The running game."""


class Wildcard(enum.Enum):
    ANY_KEY = "*"
    ANY_INDEX = "[]"
    ORDER = "order"
    """The last part of the path of a list's order."""

    __hash__ = object.__hash__


ANY_KEY, ANY_INDEX, ORDER = Wildcard.ANY_KEY, Wildcard.ANY_INDEX, Wildcard.ORDER


class Index(int):
    """A position in a list, as opposed to a key that is an integer."""

    __slots__ = ()


def get_child(node: Any, key: Any) -> Any:
    """Return the value under `key`: 0 for an ID that `Counts` lacks, and `MISSING` for any other absent value."""
    if key is ORDER:
        return getattr(node, "order", node)
    if isinstance(node, dict):
        return node.get(key, 0 if isinstance(node, Counts) else MISSING)
    if isinstance(node, list) and isinstance(key, int) and 0 <= key < len(node):
        return node[key]
    return MISSING


def get_value(tree: Any, path: Path) -> Any:
    for key in path:
        tree = get_child(tree, key)
    return tree


def copy_tree(node: Any) -> Any:
    if isinstance(node, dict):
        items = {key: copy_tree(item) for key, item in node.items()}
        return copy_collection(node, items, getattr(node, "order", None))
    return list(map(copy_tree, node)) if isinstance(node, list) else node


def set_value(tree: Any, path: Path, value: Any) -> None:
    """Store `value` at `path`, with new dicts on the way where there is no container. `MISSING` deletes the key."""
    for key, next_key in itertools.pairwise(path):
        child = get_child(tree, key)
        if not (isinstance(child, dict) or (isinstance(child, list) and type(next_key) is Index)):
            if value is MISSING or (isinstance(tree, list) and key >= len(tree)):
                return
            child = tree[key] = {}
        tree = child
    if isinstance(tree, list):
        tree[path[-1] : path[-1] + 1] = [] if value is MISSING else [value]
    elif value is MISSING:
        tree.pop(path[-1], None)
    else:
        tree[path[-1]] = value


def list_children(node: Any) -> list[tuple[Any, Any]]:
    if isinstance(node, dict):
        return list(node.items())
    return [(Index(index), item) for index, item in enumerate(node)] if isinstance(node, list) else []


def find_matches(tree: Any, pattern: Pattern) -> list[tuple[Path, Any]]:
    """Return the path and the value of each node of `tree` that `pattern` matches."""
    matches: list[tuple[Path, Any]] = [((), tree)]
    for part in pattern:
        if part is ANY_KEY or part is ANY_INDEX:
            kind = dict if part is ANY_KEY else list
            parents = [(path, node) for path, node in matches if isinstance(node, kind)]
            matches = [((*path, key), child) for path, node in parents for key, child in list_children(node)]
        else:
            matches = [((*path, part), node[part]) for path, node in matches if isinstance(node, dict) and part in node]
    return matches


def walk_leaves(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield each scalar and each empty container below `node`, which is at `path`."""
    children = list_children(node)
    if not children:
        yield path, node
    for key, child in children:
        yield from walk_leaves(child, (*path, key))


def has_wildcard(pattern: Pattern) -> bool:
    return ANY_KEY in pattern or ANY_INDEX in pattern


def format_path(path: Path) -> str:
    """Return a path without its source, such as `party[0].hp`."""
    text = ""
    for part in path[1:]:
        if type(part) is Index:
            text += f"[{part}]"
        elif part is ANY_INDEX:
            text += "[]"
        elif part is not ORDER:
            text += ".*" if part is ANY_KEY else f".{format_id(part)}"
    return text.removeprefix(".") or path[0]


def format_subject(path: Path) -> str:
    """Return a path without its list indexes, such as `party[].hp`, so that one list is one subject."""
    text = format_path(tuple(ANY_INDEX if type(part) is Index else part for part in path))
    while text.endswith("[]"):
        text = text.removesuffix("[]")
    return text


def matches_wildcard(pattern: str, subject: str) -> bool:
    """Return True if `pattern`, in which `*` stands for any text and all else is literal, matches `subject`."""
    return pattern == subject or ("*" in pattern and bool(_compile_wildcard(pattern).fullmatch(subject)))


@functools.cache
def _compile_wildcard(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(re.sub(r"[?[]", r"[\g<0>]", pattern)))

"""The running game as plain data, level by level, within a limit on its size."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from .encoding import identity, sorted_set, tag
from .reading import LEFT_OUT, Namespace, Reader, is_a

INSPECT = "<inspect>"
UNREAD = "<unread>"
LEVELS = 40
CHARACTERS_PER_VALUE = 256
"""A long text counts as several values."""
KEY_LEVELS, KEY_ITEMS = 2, 16


class Node:
    """A container, or a long text."""

    __slots__ = ("inner", "items", "keys", "shape", "size", "total", "values")

    def __init__(self, shape: str, items: Any, size: int) -> None:
        self.shape, self.items = shape, items
        self.size = self.total = size
        """How many values it holds itself, and how many with all that is known to be inside those."""
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.inner: list[Node] = []

    def cut(self) -> None:
        self.shape, self.items, self.size, self.total, self.inner = "scalar", UNREAD, 0, 0, []


def inspect(game: Any, reader: Reader, limit: int) -> Any:
    # `True` says that a load went well, and is no game.
    if game is None or is_a(game, (bool, ModuleType)):
        game = _globals(game, reader)
    elif is_a(game, type) and reader.is_own_class(game):
        game = Namespace(reader.names(game))
    return Inspection(reader).run(game, limit)


def _globals(game: Any, reader: Reader) -> Namespace:
    found = reader.names(game) if is_a(game, ModuleType) else {}
    for name, module in sorted(reader.modules().items()):
        names = reader.names(module) if module is not game else None
        if names:
            found.setdefault(name, Namespace(names))
    return Namespace(found)


class Inspection:
    def __init__(self, reader: Reader) -> None:
        self._read = reader.read
        self._met: dict[int, Any] = {}
        """At shallower levels. The values are held so that no `id` is used again."""
        self._meeting: dict[int, Any] = {}

    def run(self, game: Any, limit: int) -> Any:
        top = Node("list", [game], 0)
        self._open(top)
        level = top.inner
        for _ in range(LEVELS):
            self._met.update(self._meeting)
            self._meeting = {}
            if _count(top) > limit + 1:
                _shrink(top, limit + 1)
                level = _unopened(top)
            for node in level:
                self._open(node)
            level = [inner for node in level for inner in node.inner]
            if not level:
                break
        for node in level:
            node.cut()
        return next(iter(_encoded(top)), None)

    def _open(self, node: Node) -> None:
        if node.shape == "scalar":
            return
        items, node.items = list(node.items), None
        if node.shape in ("list", "set"):
            node.values = [value for value in map(self._child, items) if value is not LEFT_OUT]
        else:
            for key, item in items:
                name = key if type(key) is str and len(key) <= CHARACTERS_PER_VALUE else self._key(key, KEY_LEVELS)
                value = LEFT_OUT if name is LEFT_OUT else self._child(item)
                if value is not LEFT_OUT:
                    node.keys.append(name)
                    node.values.append(value)
        node.size = len(node.values)
        node.inner = [value for value in node.values if type(value) is Node]

    def _child(self, value: Any) -> Any:
        kind = type(value)
        if kind is bool or value is None or (kind is str and len(value) <= CHARACTERS_PER_VALUE):
            return value
        if identity(value) in self._met:
            return LEFT_OUT
        holds, found = self._read(value)
        if not holds:
            size = _length(found) // CHARACTERS_PER_VALUE
            return Node("scalar", found, size) if size else found
        # Equal tuples are one object or several by accident, and no cycle is made of them alone.
        if not issubclass(kind, (tuple, frozenset)):
            self._meeting[identity(value)] = value
        return Node(found[0], found[1], len(found[1]))

    def _key(self, key: Any, levels: int) -> Any:
        """A key that holds other values stands for the first few levels of them."""
        holds, found = self._read(key)
        if not holds:
            return found if _length(found) <= CHARACTERS_PER_VALUE else LEFT_OUT
        shape, items = found
        if not levels or len(items) > KEY_ITEMS:
            return LEFT_OUT
        node = Node(shape, None, 0)
        for name, item in enumerate(items) if shape in ("list", "set") else items:
            pair = self._key(name, 0), self._key(item, levels - 1)
            if pair[0] is not LEFT_OUT and pair[1] is not LEFT_OUT:
                node.keys.append(pair[0])
                node.values.append(pair[1])
        return _encoded(node)


def _length(scalar: Any) -> int:
    text = scalar["v"] if type(scalar) is dict else scalar
    return len(text) if type(text) is str else 0


def _count(node: Node) -> int:
    node.total = node.size + sum(map(_count, node.inner)) if node.inner else node.size
    return node.total


def _shrink(node: Node, room: int) -> None:
    """Small containers stay whole, and the large ones share what is left. Equal ones fare alike, in any order."""
    room -= node.size
    large = sorted(node.inner, key=lambda inner: inner.total, reverse=True)
    while large:
        while large and large[-1].total * len(large) <= room:
            room -= large.pop().total
        widest = max((inner.size for inner in large), default=0)
        if widest * len(large) <= room:
            break
        for inner in large:
            if inner.size == widest:
                inner.cut()
        large = [inner for inner in large if inner.total]
    for inner in large:
        _shrink(inner, room // len(large))


def _unopened(node: Node) -> list[Node]:
    return [node] if node.items is not None else [each for inner in node.inner for each in _unopened(inner)]


def _encoded(node: Node) -> Any:
    if node.shape == "scalar":
        return node.items
    values = node.values
    if node.inner:
        values = [_encoded(value) if type(value) is Node else value for value in values]
    if node.shape in ("list", "set"):
        return values if node.shape == "list" else sorted_set(values)
    if set(map(type, node.keys)) <= {str} and "$" not in node.keys:
        return dict(zip(node.keys, values))
    return tag("map", list(zip(node.keys, values)))

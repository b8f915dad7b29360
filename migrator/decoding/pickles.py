"""A pickle as plain data. An object stands for its attributes."""

import io
import pickle
import re
import struct
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from migrator.decoding.data import VALUE_BYTES, Budget, Decoded, members, origins, same
from migrator.decoding.stand_ins import Dumper, Instance, Loader, Name
from migrator.model.wire import hashable

CONTAINERS = (dict, list, tuple, set, frozenset, Instance)
LEFT_OUT: Any = object()


def read(content: bytes, budget: Budget) -> Decoded:
    # A pickle is several times slower to read than JSON.
    budget.spend(3 * len(content))
    roots = _load(content, budget)
    data = [Graph(root, budget).data for root in roots]
    return Decoded(data if len(roots) > 1 else data[0], partial(_write, content))


def _load(content: bytes, budget: Budget) -> list[Any]:
    file, roots = io.BytesIO(content), []
    try:
        while file.tell() < len(content):
            roots.append(Loader(file, budget).load())
    except (pickle.PickleError, EOFError, struct.error, AssertionError) as error:
        raise ValueError(error) from error
    return roots


def _write(content: bytes, data: Any) -> bytes:
    budget, file = Budget(), io.BytesIO()
    roots = _load(content, budget)
    protocol = content[1] if content.startswith(pickle.PROTO) else int(bool(re.search(rb"[\0-\x08]", content)))
    for root, new in zip(roots, data if len(roots) > 1 else [data], strict=True):
        try:
            Dumper(file, protocol).dump(Graph(root, budget).edited(root, new))
        except pickle.PickleError as error:
            raise ValueError(error) from error
    return file.getvalue()


class Shown(NamedTuple):
    data: Any
    size: int
    kept: dict[Any, tuple[Any, Any]]
    """By a member's key in the data, its real key and value."""
    left_out: list[tuple[Any, Any]]


class Graph:
    """Each container is shown where it is nearest to the root, so that an item's `owner` does not repeat the game."""

    def __init__(self, root: Any, budget: Budget) -> None:
        self.budget = budget
        self.levels = {id(root): 0}
        self.shown: dict[int, Shown | None] = {}
        queue = [root]
        for node in queue:
            for child in _children(_body(node)):
                if isinstance(child, CONTAINERS) and id(child) not in self.levels:
                    self.levels[id(child)] = self.levels[id(node)] + 1
                    queue.append(child)
        self.data = self._plain(root)

    def _plain(self, node: Any, level: int = 0) -> Any:
        if not isinstance(node, CONTAINERS):
            self.budget.spend(VALUE_BYTES + (len(node) if isinstance(node, str | bytes) else 0))
            return _scalar(node)
        if self.levels[id(node)] < level and not _is_value(node):
            return LEFT_OUT
        if id(node) not in self.shown:
            self.shown[id(node)] = None
            shown = self.shown[id(node)] = self._show(node)
            return shown.data
        if not (again := self.shown[id(node)]):
            return LEFT_OUT
        self.budget.spend(again.size)
        return again.data

    def _show(self, node: Any) -> Shown:
        body, level, start = _body(node), self.levels[id(node)], self.budget.left
        self.budget.spend(VALUE_BYTES, level)
        if not isinstance(body, CONTAINERS):
            return Shown(self._plain(body), start - self.budget.left, {}, [])
        data: dict[Any, Any] = {}
        kept, left_out = {}, []
        for key, child in members(body):
            name, item = self._plain(key) if isinstance(body, dict) else len(data), self._plain(child, level + 1)
            if name is LEFT_OUT or item is LEFT_OUT:
                left_out.append((key, child))
            else:
                name = hashable(item if isinstance(body, set | frozenset) else name)
                data[name], kept[name] = item, (key, child)
        shown: Any = frozenset(data) if isinstance(body, set | frozenset) else data
        if isinstance(body, list | tuple):
            shown = list(data.values())
        return Shown(shown, start - self.budget.left, kept, left_out)

    def edited(self, node: Any, new: Any, copy: bool = False) -> Any:
        """The node, made to show as `new`. It is changed in place, so that what refers to it still does."""
        shown = self.shown.get(id(node))
        old = shown.data if shown else _scalar(node)
        if same(old, new) and not (copy and shown):
            return node
        if not shown or type(old) is not type(new):
            return new
        if isinstance(new, frozenset):
            kept = [shown.kept[name][1] if name in old else self._key(shown, 1, name) for name in sorted(new, key=repr)]
            new = kept + [child for _, child in shown.left_out]
        elif isinstance(new, dict | list):
            # A member that is added beside its sibling is a copy, so it is of the same class.
            built, used, sources = dict(members(new)), set(), origins(old, new)
            for key, origin in reversed(sources.items()):
                built[key] = self.edited(shown.kept[origin][1], new[key], copy or origin in used)
                used.add(origin)
            if isinstance(new, dict):
                new = {shown.kept[key][0] if key in old else self._key(shown, 0, key): built[key] for key in built}
                new.update(shown.left_out)
            else:
                new = list(built.values())
                for at, child in shown.left_out:
                    new.insert(at, child)
        return _filled(node, new, copy)

    def _key(self, shown: Shown, side: int, name: Any) -> Any:
        """A new key or member of a set is of its siblings' enum, if they have one."""
        sibling = next(iter(shown.kept.values()), (None, None))[side]
        return self.edited(sibling, name, copy=True) if isinstance(sibling, Instance) else name


def _children(body: Any) -> Any:
    return [*body.values(), *body] if isinstance(body, dict) else body if isinstance(body, CONTAINERS) else ()


def _scalar(node: Any) -> Any:
    if isinstance(node, str):
        return f"{node.module}.{node}" if isinstance(node, Name) else str(node)
    if isinstance(node, bytes | bytearray | memoryview):
        return bytes(node)
    if node is None or isinstance(node, int | float | Decimal):
        return node
    raise ValueError("no plain data")


def _is_value(node: Any) -> bool:
    """Such as a member of an enum, or a constant tuple: it is shared without belonging anywhere."""
    if isinstance(node, Instance):
        return node.state is None and node.items is None and node.entries is None and not isinstance(_body(node), dict)
    return isinstance(node, tuple | frozenset)


def _tables(node: Instance) -> list[dict[Any, Any]]:
    """With `__slots__`, the state is a pair."""
    state = node.state
    pair = type(state) is tuple and len(state) == 2 and isinstance(state[0], dict | None) and type(state[1]) is dict
    return [table for table in (node.entries, *(state if pair else [state])) if isinstance(table, dict)]


def _arguments(node: Instance) -> list[int]:
    return [at for at, value in enumerate(node.args) if value is not None and not isinstance(value, Name)]


def _body(node: Any) -> Any:
    """What an object stands for: its attributes, or else its items, its state or the arguments that make it."""
    if not isinstance(node, Instance):
        return node
    if tables := _tables(node):
        merged = {key: value for table in reversed(tables) for key, value in table.items()}
        return merged if node.items is None else merged | {"items": node.items}
    if node.items is not None:
        return node.items
    if node.state is not None:
        return _body(node.state)
    values = [node.args[at] for at in _arguments(node)]
    return _body(values[0]) if len(values) == 1 else values or {}


def _filled(node: Any, body: Any, copy: bool) -> Any:
    """The inverse of `_body`."""
    if not isinstance(node, CONTAINERS):
        return body
    if not isinstance(node, Instance):
        if copy or isinstance(node, tuple | frozenset):
            return type(node)(body)
        node.clear()
        node.extend(body) if isinstance(node, list) else node.update(body)
        return node
    node = replace(node) if copy or _is_value(node) else node
    if tables := _tables(node):
        if node.items is not None:
            node.items = body.pop("items")
        filled: dict[int, dict[Any, Any]] = {id(table): {} for table in tables}
        for key, value in body.items():
            filled[id(next((table for table in tables if key in table), tables[0]))][key] = value
        state = node.state
        node.entries = filled.get(id(node.entries))
        node.state = (
            tuple(filled.get(id(each), each) for each in state)
            if type(state) is tuple
            else filled.get(id(state), state)
        )
    elif node.items is not None:
        node.items = body
    elif node.state is not None:
        node.state = _filled(node.state, body, copy)
    elif places := _arguments(node):
        values = [_filled(node.args[places[0]], body, copy)] if len(places) == 1 else body
        args = dict(enumerate(node.args)) | dict(zip(places, values, strict=True))
        node.args = tuple(args.values())
    else:
        node.state = body or None
    return node

"""Tells the maps in a game's states, whose keys are IDs, from its records, whose keys are field names."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from migrator.analysis.paths import ANY_INDEX, ANY_KEY, BALANCES, IDS, ORDER, Index, Path, Pattern, Tree
from migrator.analysis.values import Collection, Counts, get_type_name, is_empty

type Columns = dict[Pattern, list[Any]]
"""All the values of a tree at each pattern."""


class Layout:
    """Decides where wildcards stand. That selects labels and groups, and the candidates for a rename."""

    def __init__(self, trees_by_build: Sequence[Sequence[Tree]]) -> None:
        self._maps: set[Pattern] = set()
        self._columns: dict[int, tuple[Tree, Columns]] = {}
        self._ids: dict[int, dict[Pattern, Counter[Any]]] = {}
        self._patterns: dict[Path, Pattern] = {(): ()}
        self._learn((), [list({id(tree): tree for tree in trees}.values()) for trees in trees_by_build])

    def is_map(self, pattern: Pattern) -> bool:
        return pattern in self._maps or (len(pattern) == 2 and pattern[0] == IDS)

    def get_pattern(self, path: Path) -> Pattern:
        """Return `path` with a wildcard in place of each list index and each ID."""
        if not path:
            return ()
        if path[:-1] not in self._patterns:
            self._patterns[path[:-1]] = self.get_pattern(path[:-1])
        parent, key = self._patterns[path[:-1]], path[-1]
        if type(key) is Index:
            return (*parent, ANY_INDEX)
        return (*parent, ANY_KEY if key is not ORDER and self.is_map(parent) else key)

    def get_columns(self, tree: Tree) -> Columns:
        if id(tree) not in self._columns:
            columns: Columns = {}
            self._collect((), [tree], columns)
            self._columns[id(tree)] = tree, columns
        return self._columns[id(tree)][1]

    def count_ids(self, tree: Tree) -> dict[Pattern, Counter[Any]]:
        """Return the strings and keys that `tree` holds.

        The keys of a map at `pattern` are under `(*pattern, ANY_KEY)`.

        A key with an empty value is only a placeholder, and is not held.
        """
        if id(tree) not in self._ids:
            counts: dict[Pattern, Counter[Any]] = {}
            for pattern, values in self.get_columns(tree).items():
                if strings := [value for value in values if isinstance(value, str) and value]:
                    counts.setdefault(pattern, Counter()).update(strings)
                if self.is_map(pattern):
                    keys = counts.setdefault((*pattern, ANY_KEY), Counter())
                    for node in values:
                        if isinstance(node, Collection):
                            keys.update(node.keys())
                        elif isinstance(node, dict):
                            keys.update(key for key, item in node.items() if item == {} or not is_empty(item))
            self._ids[id(tree)] = counts
        return self._ids[id(tree)]

    def _collect(self, pattern: Pattern, values: list[Any], columns: Columns) -> None:
        columns[pattern] = values
        for key, children in self._group_children(pattern, values).items():
            self._collect((*pattern, key), children, columns)

    def _group_children(self, pattern: Pattern, values: list[Any]) -> dict[Any, list[Any]]:
        children: dict[Any, list[Any]] = {}
        is_map = self.is_map(pattern)
        for value in values:
            if type(value) is list:
                if value:
                    children.setdefault(ANY_INDEX, []).extend(value)
            elif isinstance(value, dict):
                if not is_map:
                    for key, item in value.items():
                        children.setdefault(key, []).append(item)
                elif value:
                    children.setdefault(ANY_KEY, []).extend(value.values())
        return children

    def _learn(self, pattern: Pattern, values_by_build: list[list[Any]]) -> None:
        dicts_by_build = [[value for value in values if isinstance(value, dict)] for values in values_by_build]
        # A container that no game fills is taken for a collection of IDs.
        is_unfilled = not any(value for values in values_by_build for value in values)
        if len(pattern) > 1 and pattern[0] != BALANCES and (is_unfilled or _are_maps(dicts_by_build)):
            self._maps.add(pattern)
        children_by_build = [self._group_children(pattern, values) for values in values_by_build]
        for key in {key: None for children in children_by_build for key in children}:
            values = [children.get(key, []) for children in children_by_build]
            if any(not {dict, list}.isdisjoint(map(_get_container_type, each)) for each in values):
                self._learn((*pattern, key), values)


def _get_container_type(value: Any) -> type:
    return dict if isinstance(value, dict) else type(value)


def _are_maps(dicts_by_build: list[list[dict[Any, Any]]]) -> bool:
    """Return True if the dicts at one pattern are keyed by IDs or numbers, and not by field names."""
    dicts = [node for nodes in dicts_by_build for node in nodes]
    if any(isinstance(node, Collection | Counts) for node in dicts):
        return True
    keys_by_build = [set(map(frozenset, nodes)) for nodes in dicts_by_build]
    keys = frozenset().union(*(each for key_sets in keys_by_build for each in key_sets))
    if not keys:
        return False
    if all(not isinstance(key, str) or key.isdigit() for key in keys):
        return True
    has_varying_keys = any(len(key_sets) > 1 for key_sets in keys_by_build)
    first_values = next(node for node in dicts if node).values()
    if not has_varying_keys and not all(type(value) is dict for value in first_values):
        return False
    values = [value for node in dicts for value in node.values()]
    if len(set(map(get_type_name, values)) - {"null"}) > 1:
        return False
    if has_varying_keys:
        return not any(type(value) is dict for value in values) or _share_a_field(values)
    return len(keys) > 2 and _share_a_field(values)


def _share_a_field(records: list[Any]) -> bool:
    key_sets = {frozenset(record) for record in records if isinstance(record, dict) and record}
    return not key_sets or bool(frozenset.intersection(*key_sets))

"""Rewrites states under the new names of IDs and fields."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from migrator.analysis.layout import Layout
from migrator.analysis.paths import (
    ANY_INDEX,
    ANY_KEY,
    Index,
    Path,
    Pattern,
    Tree,
    find_matches,
    get_value,
    set_value,
)
from migrator.analysis.renames.fields import move_path
from migrator.analysis.renames.ids import IdRenames
from migrator.analysis.values import MISSING, Counts, copy_collection, is_finite, subtract


@dataclass(eq=False)
class Renames:
    """The renames between one old build and the new one."""

    layout: Layout
    ids: IdRenames = field(default_factory=IdRenames)
    fields: dict[Pattern, Pattern] = field(default_factory=dict)
    _results: dict[tuple[int, bool], tuple[Tree, Tree]] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.ids.by_pattern or self.ids.everywhere or self.fields)

    def apply(self, tree: Tree, is_migrated: bool = False) -> Tree:
        """Return `tree` under the new names.

        A migrated state is rewritten too, since a game may convert a file only when it reads it. The references
        comparison reports the old names that remain after the resume.
        """
        if self.is_empty:
            return tree
        if (id(tree), is_migrated) not in self._results:
            renamed = self._rename_ids(tree, (), is_migrated)
            if self.fields:
                renamed = self._move_fields(renamed)
            self._results[id(tree), is_migrated] = tree, renamed
        return self._results[id(tree), is_migrated][1]

    def rename_value(self, value: Any) -> Any:
        """Return plain data, such as a recipe's move, with the new name of each renamed ID."""
        if isinstance(value, dict):
            return {self.rename_value(key): self.rename_value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.rename_value, value))
        rename = self.ids.everywhere.get(value) if isinstance(value, str) else None
        return rename.replacements[0] if rename else value

    def rename_path(self, path: Path) -> Path:
        """Return the path in the new build of the value that an old state has at `path`."""
        pattern = self.layout.get_pattern(path)
        keys = [
            self._list_replacements(pattern[: depth + 1], key, False)[0] if pattern[depth] is ANY_KEY else key
            for depth, key in enumerate(path)
        ]
        source = next((pattern[:end] for end in range(len(path) + 1) if pattern[:end] in self.fields), None)
        return move_path(tuple(keys), source, self.fields[source]) if source else tuple(keys)

    def find_old_ids(self, pattern: Pattern, name: Any) -> list[Any]:
        """Return the removed IDs that `name` replaces at `pattern`."""
        return self._old_ids.get((pattern, name)) or self._old_ids.get((None, name), [])

    def find_old_field(self, pattern: Pattern) -> Pattern | None:
        """Return the old pattern of the moved field that is or holds `pattern`."""
        sources = self._old_fields
        return next((sources[pattern[:end]] for end in range(len(pattern) + 1) if pattern[:end] in sources), None)

    @cached_property
    def _old_fields(self) -> dict[Pattern, Pattern]:
        return {target: source for source, target in self.fields.items()}

    @cached_property
    def _old_ids(self) -> dict[tuple[Pattern | None, Any], list[Any]]:
        old_ids: dict[tuple[Pattern | None, Any], list[Any]] = {}
        for pattern, renames in (*self.ids.by_pattern.items(), (None, self.ids.everywhere)):
            for old, rename in renames.items():
                for new in rename.replacements:
                    old_ids.setdefault((pattern, new), []).append(old)
        return old_ids

    def _list_replacements(self, pattern: Pattern, name: Any, is_migrated: bool) -> tuple[Any, ...]:
        # In a migrated state, a name that also replaces another one may already be the new one.
        rename = self.ids.get_rename(pattern, name)
        if rename is None or (is_migrated and name in self.ids.current):
            return (name,)
        return rename.replacements

    @cached_property
    def _renamed_ids(self) -> set[Any]:
        return set(self.ids.everywhere).union(*self.ids.by_pattern.values())

    @cached_property
    def _moved_prefixes(self) -> set[Pattern]:
        return {pattern[: end + 1] for pattern in (*self.fields, *self.fields.values()) for end in range(len(pattern))}

    def _is_unaffected(self, items: list[Any], item_pattern: Pattern) -> bool:
        """Return True for a list of flat records, such as a map's tiles, with no renamed ID and no moved field."""
        if item_pattern in self._moved_prefixes or self.layout.is_map(item_pattern) or set(map(type, items)) != {dict}:
            return False
        values = list(chain.from_iterable(map(dict.values, items)))
        is_flat = not any(issubclass(kind, dict | list) for kind in set(map(type, values)))
        return is_flat and self._renamed_ids.isdisjoint(values)

    def _rename_ids(self, node: Any, pattern: Pattern, is_migrated: bool) -> Any:
        """Return a copy of `node`, which shares only the lists that no rename affects."""
        if isinstance(node, str):
            return self._list_replacements(pattern, node, is_migrated)[0]
        if isinstance(node, list):
            if self._is_unaffected(node, (*pattern, ANY_INDEX)):
                return node
            return [self._rename_ids(item, (*pattern, ANY_INDEX), is_migrated) for item in node]
        if not isinstance(node, dict):
            return node
        if not self.layout.is_map(pattern):
            items = {key: self._rename_ids(item, (*pattern, key), is_migrated) for key, item in node.items()}
            return copy_collection(node, items, getattr(node, "order", None))
        return self._rename_keys(node, (*pattern, ANY_KEY), is_migrated)

    def _rename_keys(self, node: dict[Any, Any], pattern: Pattern, is_migrated: bool) -> dict[Any, Any]:
        """Merged IDs add their counts, but count once in a list. A record that would replace another keeps its key."""
        order = getattr(node, "order", None)
        new_keys = {key: self._list_replacements(pattern, key, is_migrated) for key in node}
        items = {key: self._rename_ids(node[key], pattern, is_migrated) for key in node if new_keys[key] == (key,)}
        merged_keys = set()
        for key in [key for key in node if key not in items]:
            value = self._rename_ids(node[key], pattern, is_migrated)
            for new_key in new_keys[key]:
                if new_key not in items:
                    items[new_key] = value
                    merged_keys.add(new_key)
                elif isinstance(node, Counts) and order is not None and new_key in merged_keys:
                    new_keys[key] = ()
                elif is_finite(value) and is_finite(items[new_key]):
                    items[new_key] = subtract(items[new_key], -value)
                else:
                    items[key], new_keys[key] = value, (key,)
        if order:
            order = tuple(new_key for key in order for new_key in new_keys.get(key, (key,)))
        return copy_collection(node, items, order)

    def _move_fields(self, tree: Tree) -> Tree:
        moved = []
        for source, target in self.fields.items():
            for path, value in find_matches(tree, source):
                new_path = move_path(path, source, target)
                if new_path[: len(path)] != path or not isinstance(value, dict):
                    moved.append((path, new_path, value))
        for path, _, _ in moved:
            set_value(tree, path, MISSING)
        for path, new_path, value in moved:
            ancestors = [get_value(tree, new_path[:end]) for end in range(1, len(new_path))]
            is_blocked = any(
                node not in (MISSING, []) and not isinstance(node, list if type(key) is Index else dict)
                for node, key in zip(ancestors, new_path[1:], strict=True)
            )
            if is_blocked:
                # Another value stands where the new field's record would be.
                set_value(tree, path, value)
            elif not (isinstance(ancestors[-1], dict) and new_path[-1] in ancestors[-1]):
                set_value(tree, new_path, value)
        for path, _, _ in moved:
            # A record whose fields have all moved is gone with them.
            while len(path := path[:-1]) > 1 and get_value(tree, path) == {}:
                set_value(tree, path, MISSING)
        return tree

"""Chooses the edits that make the saves which no scenario has played."""

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from migrator.analysis.context import ReleaseContext
from migrator.analysis.id_sets import IdSet, list_id_sets
from migrator.analysis.paths import (
    ANY_KEY,
    SAVE,
    Path,
    Tree,
    find_matches,
    format_subject,
    get_value,
    has_wildcard,
    list_children,
)
from migrator.analysis.values import FALSE, Counts, is_empty, is_number
from migrator.model.observation import Id
from migrator.model.results import Edit, EditItem, SaveCase

PLAYER_NAME_FIELD = re.compile(r"(?i)(player|user|nick|display|hero|char|character|profile|pet|own|custom)?_?name|nick")
NON_ASCII_NAMES = ("Zoë Müller", "Žofie 勇者")
ASCII_NAME = "Zoe"
MAX_ITEMS = 1000
MAX_COUNTER_VALUES = 6
"""Between two values of a counter that were seen."""
MAX_COUNTER_GAP = 50
MAX_AMOUNT = 10**8
"""A larger number is likely to be a time."""
MAX_LIST_ITEMS = 3
"""The items of a long list, such as a map's tiles, are all of a kind."""
ID_TEXT = re.compile(r"(?![-+.\d]+(e[-+]?\d+)?$)\S{1,60}( \S{1,20}){0,3}", re.IGNORECASE)

type PlannedEdit = tuple[SaveCase, Edit]


class EditPlanner:
    def __init__(self, context: ReleaseContext, cases: list[SaveCase], saved_ids: set[Id]) -> None:
        """`cases` are one old build's saves of one route, the largest first. `saved_ids` are in any old save."""
        self._context, self._saved_ids = context, saved_ids
        self._route = cases[0].save_key.route
        trees = ((case, context.reader.read_played(case.play, self._route)) for case in cases)
        self._trees = [(case, tree) for case, tree in trees if tree and SAVE in tree]
        self._old_trees = [tree for tree in context.old_games.trees if SAVE in tree]
        self._id_sets = [
            each for each in list_id_sets(context) if each.pattern[0] == SAVE and each.old_table and each.new_table
        ]

    def plan_removed_ids(self, done: set[Id]) -> Iterator[PlannedEdit]:
        """Yield each removed ID that no save holds, and declared ones in batches that tell them apart.

        Adds to `done`.
        """
        for id_set in self._id_sets:
            removed = [name for name in id_set.old_table if name not in id_set.new_table and name not in done]
            removed = [name for name in removed if isinstance(name, str) and ID_TEXT.fullmatch(name)]
            location = self._find_location(id_set) if removed else None
            if location is None:
                continue
            done.update(removed)
            held = self._list_held(id_set)
            batches = [[name for name in removed if name not in held]]
            if id_set.pattern[-1] is not ANY_KEY:
                batches = [[name] for name in batches[0]]
            renames = self._context.renames.ids.everywhere
            declared = [name for name in removed if name in renames and renames[name].basis == "declared"]
            for bit in range(len(declared).bit_length() if len(declared) > 1 and id_set.is_inventory else 0):
                batches.append([name for number, name in enumerate(declared, start=1) if number >> bit & 1])
            case, path = location
            for batch in filter(None, batches):
                yield (
                    case,
                    Edit(
                        "removed ID", _create_items(path, batch), _to_edit_path(path) if id_set.is_inventory else None
                    ),
                )

    def plan_listed_ids(self) -> Iterator[PlannedEdit]:
        """Yield the IDs that both builds list and no save holds, for each collection of what players earn."""
        for id_set in self._id_sets:
            held = self._list_held(id_set)
            names = [
                name
                for name in id_set.old_table
                if name in id_set.new_table and name not in held and isinstance(name, str)
            ]
            collections = [get_value(tree, id_set.pattern[:-1]) for tree in self._old_trees]
            has_varying_keys = (
                len({frozenset(each) for each in collections if isinstance(each, dict | list)}) > 1
                if id_set.pattern[-1] is ANY_KEY and not has_wildcard(id_set.pattern[:-1])
                else False
            )
            if names and (id_set.is_inventory or has_varying_keys) and (location := self._find_location(id_set)):
                yield location[0], Edit("listed ID", _create_items(location[1], names))

    def plan_flags(self) -> Iterator[PlannedEdit]:
        """Yield each zero or false flag that every save has, in a field that the new build has too."""
        new_trees = self._context.reader.new_games.trees
        for case, tree in self._trees[:1]:
            items = [
                _create_item(path, True if value is FALSE else type(value)(1))
                for path, value in self._list_leaves(tree)
                if value is FALSE or value == 0
                if all(is_empty(get_value(each, path)) for each in self._old_trees)
                if any(get_value(each, path) in (0, FALSE) for each in new_trees)
            ]
            if items:
                yield case, Edit("flag", tuple(items[:MAX_ITEMS]))

    def plan_counters(self) -> Iterator[PlannedEdit]:
        """A number is a counter if two of its values differ by one. Each save is taken up to the next value seen."""
        trees = [*self._old_trees, *filter(None, [self._context.get_new_initial(self._route)])]
        done: set[tuple[Path, int]] = set()
        for case, tree in self._trees:
            batches: dict[int, list[EditItem]] = {}
            for path, value in self._list_leaves(tree):
                if type(value) is not int or (path, value) in done:
                    continue
                seen = {each for other in trees if type(each := get_value(other, path)) is int}
                upper = min((each for each in seen if each > value), default=value)
                if 1 < upper - value <= MAX_COUNTER_GAP and any(each + 1 in seen for each in seen):
                    done.add((path, value))
                    stride = -(-(upper - value - 1) // MAX_COUNTER_VALUES)
                    for number, between in enumerate(range(upper - 1, value, -stride)):
                        batches.setdefault(number, []).append(_create_item(path, between))
            yield from ((case, Edit("counter", tuple(items[:MAX_ITEMS]))) for items in batches.values())

    def plan_names(self) -> Iterator[PlannedEdit]:
        id_patterns = {each.pattern for each in list_id_sets(self._context) if each.old_table}
        for case, tree in self._trees[:1]:
            paths = {
                self._context.layout.get_pattern(path): path
                for path, value in self._list_leaves(tree)
                if isinstance(value, str) and PLAYER_NAME_FIELD.fullmatch(str(path[-1]))
            }
            paths = {pattern: path for pattern, path in paths.items() if pattern not in id_patterns}
            for name in NON_ASCII_NAMES if paths else ():
                yield case, Edit("name", tuple(_create_item(path, name) for path in paths.values()))

    def plan_extremes(self) -> Iterator[PlannedEdit]:
        """Yield a value far beyond all that was played, for each balance that play moves."""
        for case, tree in self._trees[:1]:
            items = [
                _create_item(path, value * 100 + 7)
                for path, value in self._list_leaves(tree)
                if type(value) in (int, float) and 1 < value < MAX_AMOUNT and self._context.is_balance(path, value)
                if len({repr(get_value(each, path)) for each in self._old_trees}) > 1
            ]
            if items:
                yield case, Edit("extreme", tuple(items[:MAX_ITEMS]))

    @cached_property
    def _inventory_paths(self) -> set[Path]:
        return {each.pattern[:-1] for each in list_id_sets(self._context) if each.is_inventory}

    def _list_held(self, id_set: IdSet) -> set[Id]:
        """A record that is the same in every game is only a row of a table, and is not held."""
        if id_set.is_inventory or id_set.pattern[-1] is not ANY_KEY:
            return self._saved_ids
        maps = [
            node
            for tree in self._old_trees
            for _, node in find_matches(tree, id_set.pattern[:-1])
            if isinstance(node, dict)
        ]
        if len(maps) < 2:
            return self._saved_ids
        return self._saved_ids - {name for name in maps[0] if all(each.get(name) == maps[0][name] for each in maps)}

    def _find_location(self, id_set: IdSet) -> tuple[SaveCase, Path] | None:
        """Return the largest save that has a collection or field for `id_set`, and its path."""
        pattern = id_set.pattern[:-1] if id_set.pattern[-1] is ANY_KEY else id_set.pattern
        for case, tree in self._trees:
            for path, value in find_matches(tree, pattern):
                if value or (id_set.is_inventory and value is not None):
                    return case, path
        return None

    def _list_leaves(self, tree: Tree) -> Iterator[tuple[Path, Any]]:
        pending: list[tuple[Path, Any]] = [((SAVE,), tree[SAVE])]
        reader = self._context.reader
        for path, node in pending:
            if isinstance(node, Counts) or path in self._inventory_paths:
                continue
            if reader.policy.ignore and path[1:] and reader.is_ignored(format_subject(path)):
                continue
            if isinstance(node, dict | list):
                children = list_children(node if isinstance(node, dict) else node[:MAX_LIST_ITEMS])
                pending += [((*path, key), child) for key, child in children if isinstance(key, str | int)]
            elif isinstance(node, str) or is_number(node) or node is FALSE:
                yield path, node


def create_baseline(edit: Edit) -> Edit:
    """Return the edit with which `edit` is compared: the same without its items, or with ASCII names."""
    items = tuple(EditItem(item.path, ASCII_NAME) for item in edit.items if edit.kind == "name")
    return Edit(edit.kind, items, edit.cleared_path, edit.machine)


def _create_items(path: Path, names: Iterable[Any]) -> tuple[EditItem, ...]:
    return tuple(_create_item(path, name) for name in itertools.islice(names, MAX_ITEMS))


def _create_item(path: Path, value: Any) -> EditItem:
    return EditItem(_to_edit_path(path), value)


def _to_edit_path(path: Path) -> tuple[str | int, ...]:
    return tuple(int(part) if isinstance(part, int) else part for part in path[1:])

"""Makes an edit in a save's data, and writes that back as the game had it."""

import copy
from collections.abc import Callable
from typing import Any

from migrator.analysis.files import DECODED, Files, join_files, split_files
from migrator.analysis.normalize import Normalizer, decode_files, list_record_keys
from migrator.analysis.paths import SAVE
from migrator.analysis.values import is_number
from migrator.decoding.cached import data_of
from migrator.execution.plans import Plans
from migrator.model.results import CapturedState, Edit
from migrator.model.save import Save
from migrator.pipeline.decoding import encode_save

INSERTED_COUNT = 3
"""The count of an ID that is put in a map of counts, unless all its counts are 1."""


def apply_edit(normalizer: Normalizer, state: CapturedState, edit: Edit, plans: Plans) -> Save | None:
    """Return the save of `state` with `edit`, or None if it has no such field or cannot be written."""

    def change_files(files: Files) -> bool:
        mounts = normalizer.file_layout.mount_files(files, plans.route)
        tree = join_files(files, mounts)
        is_applied = _Editor(normalizer, tree[SAVE]).apply(edit)
        files |= split_files(tree, mounts)
        return is_applied

    written = rewrite_save(state, change_files, plans)
    return written and Save(written.files, written.clock, edit.machine)


def rewrite_save(state: CapturedState, change_files: Callable[[Files], bool], plans: Plans) -> Save | None:
    """`change_files` gets a copy of each file's data by its path, and returns whether it has made its change."""
    save, files = state.save, copy.deepcopy(decode_files(state))
    if not (save and files and change_files(files)):
        return None
    if DECODED in files:
        return encode_save(plans, files[DECODED], save) if plans.metadata.has("encode", plans.route) else None
    data = data_of(save)
    return data.written({name: files[path] for name, path in data.files.items()})


class _Editor:
    def __init__(self, normalizer: Normalizer, data: dict[Any, Any]) -> None:
        self._normalizer, self._data = normalizer, data

    def apply(self, edit: Edit) -> bool:
        """Return True if the IDs of `edit` were all inserted, or any of its values was set."""
        is_id_edit = edit.kind in ("removed ID", "listed ID")
        counts = [node for item in edit.items[:1] if is_id_edit and isinstance(node := self._get(item.path), dict)]
        count = 1 if counts and counts[0] and all(each in (0, 1) for each in counts[0].values()) else INSERTED_COUNT
        if counts and counts[0] and all(isinstance(each, bool) for each in counts[0].values()):
            count = True
        if edit.cleared_path and (location := self._locate(edit.cleared_path)):
            location[0][location[1]] = type(location[0][location[1]])()
        if is_id_edit:
            return all(self._insert_id(item.path, item.value, count) for item in edit.items)
        locations = [(self._locate(item.path), item.value) for item in edit.items]
        for location, value in locations:
            if location:
                location[0][location[1]] = value
        return not locations or any(location for location, _ in locations)

    def _insert_id(self, path: tuple[Any, ...], name: Any, count: int) -> bool:
        """Put `name` beside the IDs at `path`, or in place of the one that is there."""
        location = self._locate(path)
        if location is None:
            return False
        parent, key = location
        node = parent[key]
        if isinstance(node, str):
            parent[key] = name
        elif isinstance(node, frozenset):
            parent[key] = node | {name}
        elif isinstance(node, list) and (id_field := self._normalizer.find_id_field(node, key)):
            keys = list_record_keys(node, id_field)
            if name not in keys:
                node.append(copy.deepcopy(node[-1]) | {id_field: name})
            index = keys.index(name) if name in keys else -1
            node[index] = _fill_numbers(node[index])
        elif isinstance(node, list):
            node += [] if name in node else [name]
        elif isinstance(node, dict) and all(isinstance(each, int | float) for each in node.values()):
            node[name] = count
        elif isinstance(node, dict):
            node[name] = _fill_numbers(copy.deepcopy(node.get(name, next(reversed(node.values())))))
        else:
            return False
        return True

    def _get(self, path: tuple[Any, ...]) -> Any:
        location = self._locate(path)
        return location[0][location[1]] if location else None

    def _locate(self, path: tuple[Any, ...]) -> tuple[Any, Any] | None:
        """Return the container and the key of the value at `path`, in which lists of records are keyed by ID."""
        parent: Any = {None: self._data}
        key: Any = None
        for part in path:
            node = parent[key]
            keys = list(node) if isinstance(node, dict) and part in node else []
            if isinstance(node, list):
                id_field = self._normalizer.find_id_field(node, key)
                keys = list_record_keys(node, id_field) if id_field else list(range(len(node)))
            if part not in keys:
                return None
            parent, key = node, part if isinstance(node, dict) else keys.index(part)
        return parent, key


def _fill_numbers(record: Any) -> Any:
    """Return `record` with each zero raised to one, since an ID with no amount cannot show its loss."""
    if isinstance(record, dict):
        return record | {
            key: _fill_numbers(value) for key, value in record.items() if is_number(value) or value is False
        }
    return (True if record is False else 1) if record == 0 else record

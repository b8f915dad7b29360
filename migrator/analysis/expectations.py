"""Presents saved data to the adapter's `expect` as an observation, and applies what it returns."""

from typing import Any

from migrator.analysis.diff import diff_values
from migrator.analysis.messages import to_plain_data
from migrator.analysis.paths import (
    BALANCES,
    IDS,
    ORDER,
    STATE,
    Path,
    Tree,
    copy_tree,
    format_path,
    get_value,
    set_value,
)
from migrator.analysis.states import StateReader
from migrator.analysis.values import MISSING, Counts, is_number
from migrator.model import wire
from migrator.model.observation import Observation


def build_observation(reader: StateReader, tree: Tree, source: str) -> tuple[Observation, dict[str, Path]]:
    """Return one `source` of `tree` as an observation, and the path of each of its ID sets and balances."""
    sections: dict[str, dict[str, Any]] = {IDS: {}, BALANCES: {}}
    paths: dict[str, Path] = {}

    def split_record(record: dict[Any, Any], path: Path) -> dict[Any, Any]:
        rest = {}
        for key, value in record.items():
            child = (*path, key)
            is_map = reader.layout.is_map(child)
            if is_number(value):
                section = BALANCES
            elif is_map and (value == [] or (isinstance(value, dict) and all(map(is_number, value.values())))):
                section, value = IDS, dict(value)
            else:
                is_record = type(value) is dict and not is_map
                rest[key] = split_record(value, child) if is_record else to_plain_data(value)
                continue
            sections[section][format_path(child)] = value
            paths[format_path(child)] = child
        return rest

    root = tree[source]
    sections[STATE] = split_record(root, (source,)) if type(root) is dict else {source: to_plain_data(root)}
    return Observation.of(wire.encode(sections)), paths


def apply_expectation(reader: StateReader, tree: Tree, source: str, expected: dict[str, Observation]) -> Tree:
    """Return `tree` with the changes that `expect` made to its `source`. `expected` has the results by argument."""
    observation, paths = build_observation(reader, tree, source)
    if observation.id not in expected:
        return tree
    before, after = (reader.normalizer.normalize_view(each.view) for each in (observation, expected[observation.id]))
    mismatches = [(path, change.after) for path, _, change in diff_values(before, after)]
    if not mismatches:
        return tree
    tree = tree | {source: copy_tree(tree[source])}
    for (section, name, *keys), value in reversed(mismatches):
        field = (source, name) if section == STATE else paths.get(name, (source, *name.split(".")))
        if keys[-1:] == [ORDER]:
            keys, value = keys[:-1], get_value(after, (section, name, *keys[:-1]))
        elif isinstance(parent := get_value(after, (section, name, *keys)[:-1]), Counts):
            value = value if (name, *keys)[-1] in parent else MISSING
        set_value(tree, (*field, *keys), value)
    return tree

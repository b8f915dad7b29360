"""Reduces the running game to the IDs that the player holds, for a game whose whole save is decoded."""

from collections.abc import Callable
from typing import Any

from migrator.analysis.paths import get_child
from migrator.analysis.values import MISSING, UNREAD, Collection, Counts, get_type_name, is_empty, is_equal
from migrator.model.wire import Member


def extract_ids(node: Any, is_listed: Callable[[Any], bool]) -> Any:
    """Return `node` with only its enum members and the IDs that `is_listed` accepts.

    `MISSING` if it has no place for any.
    """
    if isinstance(node, Collection) or (isinstance(node, dict) and _is_keyed_by_ids(node, is_listed)):
        held = (key for key, item in node.items() if isinstance(node, Collection) or not is_empty(item))
        return Counts({key: 1 for key in held if isinstance(key, Member) or is_listed(key)}, ())
    if isinstance(node, dict):
        children = {key: extract_ids(item, is_listed) for key, item in node.items()}
        return {key: child for key, child in children.items() if child is not MISSING} or MISSING
    if isinstance(node, list):
        items = [extract_ids(item, is_listed) for item in node]
        if any(item is not MISSING for item in items):
            return items
        return MISSING if node else Counts((), ())
    if isinstance(node, str):
        return node if isinstance(node, Member) or is_listed(node) else None
    return node if node is None or node is UNREAD else MISSING


def align_held_ids(control: Any, migrated: Any, old_initial: Any, new_initial: Any) -> tuple[Any, Any]:
    """Return the parts of two running games that can hold the player's IDs.

    Those are the attributes that both builds have, and in which a game differs from its build's initial state. All
    else is the structure of the code, or its content.
    """
    if is_equal(control, old_initial) and is_equal(migrated, new_initial):
        return None, None
    if type(control) is dict and type(migrated) is dict:
        keys = [key for key in control if key in migrated]
    elif type(control) is list and type(migrated) is list:
        keys = list(range(min(len(control), len(migrated))))
    elif isinstance(control, Counts) and isinstance(migrated, Counts):
        added = [key for key in migrated if key not in control and get_child(new_initial, key) == 1]
        removed = [key for key in control if key not in migrated and get_child(old_initial, key) == 1]
        content = {*added, *removed}
        control, migrated = (Counts({key: 1 for key in node if key not in content}, ()) for node in (control, migrated))
        return control, migrated
    elif all(value is None or isinstance(value, str) for value in (control, migrated)):
        return control, migrated
    else:
        return None, None
    nodes = (control, migrated, old_initial, new_initial)
    pairs = {key: align_held_ids(*(get_child(node, key) for node in nodes)) for key in keys}
    if type(control) is list:
        return [pair[0] for pair in pairs.values()], [pair[1] for pair in pairs.values()]
    return {key: pair[0] for key, pair in pairs.items()}, {key: pair[1] for key, pair in pairs.items()}


def _is_keyed_by_ids(node: dict[Any, Any], is_listed: Callable[[Any], bool]) -> bool:
    return all(map(is_listed, node)) and len(set(map(get_type_name, node.values()))) <= 1

"""Ren'Py's slots and persistent data, as the game's own variables.

The rollback log, the screenshot, the preferences and the lines that were read are no progress, and stay as they are.
"""

import io
import pickle
import struct
from collections.abc import Callable
from typing import Any

from migrator.decoding import archives
from migrator.decoding.data import Budget, Decoded
from migrator.decoding.pickles import Graph
from migrator.decoding.stand_ins import Dumper, Instance, Loader, Name

ENGINES_OWN = {"main_menu", "mouse_visible", "suppress_overlay", "default_mouse", "save_name", "nvl_list", "quick_menu"}
PROTOCOL = 2
"""Every version of Ren'Py reads it."""


def read(content: bytes, budget: Budget) -> Decoded:
    if content.startswith(pickle.PROTO):
        return _variables(content, budget, lambda persistent: persistent.state)
    slot = archives.read(content, budget)
    if "renpy_version" not in slot.data:
        raise ValueError("no slot of Ren'Py's")
    log = _variables(slot.data["log"], budget, lambda roots_and_log: roots_and_log[0])
    return Decoded(log.data, lambda new: slot.write(slot.data | {"log": log.write(new)}))


def _variables(content: bytes, budget: Budget, table_in: Callable[[Any], dict[str, Any]]) -> Decoded:
    def write(new: Any) -> bytes:
        root, sets = _load(content, Budget())
        table = table_in(root)
        own, prefix = _own(table), "" if isinstance(root, Instance) else "store."
        for name in own:
            del table[prefix + name]
        table |= {prefix + name: value for name, value in Graph(own, Budget()).edited(own, new).items()}
        for each in sets:
            each.state = (dict.fromkeys(each.state, True),)
        Dumper(file := io.BytesIO(), PROTOCOL).dump(root)
        return file.getvalue()

    budget.spend(3 * len(content))
    return Decoded(Graph(_own(table_in(_load(content, budget)[0])), budget).data, write)


def _load(content: bytes, budget: Budget) -> tuple[Any, list[Instance]]:
    """Also the engine's sets. It pickles them as the keys of a dict, and here they are sets again."""
    loader: Any = Loader(io.BytesIO(content), budget)
    try:
        root = loader.load()
    except (pickle.PickleError, EOFError, struct.error, AssertionError) as error:
        raise ValueError(error) from error
    made = (each for each in loader.memo.values() if isinstance(each, Instance) and isinstance(each.state, tuple))
    sets = [each for each in made if "RevertableSet" in (each.maker, *each.args[:1])]
    for each in sets:
        each.state = set(each.state[0])
    return root, sets


def _own(table: dict[str, Any]) -> dict[str, Any]:
    named = {name.removeprefix("store."): value for name, value in sorted(table.items())}
    return {
        name: value
        for name, value in named.items()
        if not (name in ENGINES_OWN or "._" in f".{name}" or (isinstance(value, Name) and value == "deleted"))
    }

"""An IndexedDB database, as its records by store and key. structured.cjs defines the tags."""

import json
import re
from typing import Any

from migrator.decoding.data import Budget, Decoded, members, origins, same
from migrator.model.wire import hashable


def read(content: bytes, budget: Budget) -> Decoded:
    def stores(database: Any) -> dict[str, Any]:
        return {store["name"]: {"$": "Map", "v": store["records"]} for store in database["stores"]}

    def write(data: Any) -> bytes:
        database = json.loads(content)
        old = stores(database)
        if data.keys() != old.keys():
            raise ValueError("stores cannot come or go")
        for store in database["stores"]:
            records = _packed(data[store["name"]], old[store["name"]])["v"]
            if not _sharing(records) <= _sharing(store["records"]):
                raise ValueError("a reference would lead to another object")
            store["records"] = records
        return json.dumps(database, indent=1).encode()

    return Decoded({name: _plain(store) for name, store in stores(json.loads(content)).items()}, write)


def _sharing(records: list[Any]) -> set[str]:
    """The outlines of the records that hold an object twice. They refer to it by counting the objects before it."""
    return {re.sub(r"[^][{}]", "", text) for text in map(json.dumps, records) if '{"$": "same"' in text}


def _tag(node: Any) -> tuple[str | None, Any]:
    return (node["$"], node.get("v")) if isinstance(node, dict) and "$" in node else (None, node)


def _plain(node: Any) -> Any:
    match _tag(node):
        case None, dict():
            return {key: _plain(item) for key, item in node.items()}
        case None, list():
            return list(map(_plain, node))
        case ("Map" | "Object", pairs) | ("Array", [_, pairs]):
            return {hashable(_plain(key)): _plain(item) for key, item in pairs}
        case "Set", items:
            return frozenset(hashable(_plain(item)) for item in items)
        case "int", text:
            return int(text)
        case "float", text:
            return float(text)
        case ("ArrayBuffer" | "Uint8Array", text) | ("Blob" | "File", {"bytes": text}):
            return bytes.fromhex(text)
        case "same", _:
            return None
        case tag, value:
            return _plain(value) if tag else value


def _packed(new: Any, node: Any = None) -> Any:
    """The new value, with the types of the node in whose place it comes."""
    old, (tag, value) = _plain(node), _tag(node)
    if same(new, old):
        return node
    if isinstance(new, dict | list | tuple):
        inner, keys = {}, {}
        if isinstance(old, dict | list) and isinstance(old, dict) == isinstance(new, dict):
            pairs = members(node) if not tag else value[1] if tag == "Array" else value
            raw = {hashable(_plain(key)): (key, item) for key, item in pairs}
            inner = {key: raw[origin][1] for key, origin in origins(old, new).items()}
            keys = {key: pair[0] for key, pair in raw.items()}
        items = [[_packed(key, keys.get(key)), _packed(item, inner.get(key))] for key, item in members(new)]
        if not isinstance(new, dict):
            return [item for _, item in items]
        if tag == "Array":
            return {"$": tag, "v": [value[0], items]}
        if tag == "Map" or not all(isinstance(key, str) for key in new):
            return {"$": "Map", "v": items}
        return {"$": "Object", "v": items} if "$" in new else dict(items)
    match new:
        case frozenset():
            return {"$": "Set", "v": [_packed(item) for item in sorted(new, key=repr)]}
        case bytes() if tag in ("Blob", "File"):
            return {"$": tag, "v": value | {"bytes": new.hex()}}
        case bytes():
            return {"$": tag if isinstance(old, bytes) else "Uint8Array", "v": new.hex()}
        case int() if type(new) is int and (tag == "int" or abs(new) > 2**53):
            return {"$": "int", "v": str(new)}
        case float() if new - new != 0:
            return {"$": "float", "v": json.dumps(new)}
    return {"$": tag, "v": new} if tag and isinstance(old, str) and isinstance(new, str) else new

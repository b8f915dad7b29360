"""The verifier's own files for a browser's storage, which hold what the game wrote."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from migrator.decoding.data import as_bytes, as_text
from migrator.model.save import Save

Changes = Mapping[str, bytes | None]
"""Files by path. None takes one away."""

HALF_PAIR = re.compile("[\ud800-\udfff]")


class Entry(NamedTuple):
    """A file, a storage key, a cookie or a database record."""

    name: str
    content: bytes
    put: Callable[[bytes | None], Changes]
    key: str | None = None
    """What the game calls it, unless it is a file."""
    structured: bool = False
    """The browser keeps it as an object, so it can only ever be whole."""


def changed(save: Save, changes: Changes) -> Save:
    return save.with_files({path: kept for path, kept in {**save.files, **changes}.items() if kept is not None})


def is_database(path: str) -> bool:
    return path.startswith("storage/indexedDB/") and path.endswith(".json")


def entry_of(path: str, file: bytes) -> Entry:
    if path.startswith("storage/cookies/") and path.endswith(".json"):
        return _enclosed(path, path.removesuffix(".json"), file, "name", "value")
    if path.startswith("storage/") and path.endswith(".pair"):
        return _enclosed(path, path, file, 0, 1)
    if path.startswith("storage/") and path.endswith((".txt", ".json")):
        key = unquote(path.rpartition("/")[2].rpartition(".")[0])
        return Entry(path, file, partial(_put_key, path, key), key)
    return Entry(path, file, lambda content: {path: content})


def records_of(path: str, file: bytes) -> Iterator[Entry]:
    def put(number: int, row: int, structured: bool, content: bytes | None) -> Changes:
        database = json.loads(file)
        records = database["stores"][number]["records"]
        if content is None:
            del records[row]
        else:
            records[row][1] = json.loads(content) if structured else _text(content)
        return {path: json.dumps(database).encode()}

    for number, store in enumerate(json.loads(file)["stores"]):
        for row, (key, value) in enumerate(store["records"]):
            name, structured = f"{path.removesuffix('.json')}/{store['name']}/{key}", not isinstance(value, str)
            content = as_bytes(json.dumps(value) if structured else value)
            yield Entry(name, content, partial(put, number, row, structured), str(key), structured)


def _enclosed(path: str, name: str, file: bytes, key: str | int, value: str | int) -> Entry:
    envelope = json.loads(file)

    def put(content: bytes | None) -> Changes:
        edited = envelope.copy()
        edited[value] = _text(content or b"")
        return {path: None if content is None else json.dumps(edited).encode()}

    return Entry(name, as_bytes(envelope[value]), put, envelope[key])


def _put_key(path: str, key: str, content: bytes | None) -> Changes:
    if not content or not HALF_PAIR.search(text := _text(content)):
        return {path: content}
    # A text file cannot hold half of a surrogate pair. This is the name that storage_files.cjs gives.
    folder, _, name = path.rpartition("/")
    digest = hashlib.sha256(key.encode("utf-16-le")).hexdigest()[:16]
    return {path: None, f"{folder}/{name.rpartition('.')[0][:40]}-{digest}.pair": json.dumps([key, text]).encode()}


def _text(content: bytes) -> str:
    try:
        return as_text(content)
    except ValueError:
        return content.decode(errors="replace")

"""Turns what a player can get out of a browser game into the storage that the page starts from."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from migrator.decoding import read_save
from migrator.model.digest import digest
from migrator.model.save import Save

LOCAL = "storage/localStorage/"
LOOKED_FOR = re.compile(r"It looked in localStorage for (\[.*\])")
"""As a page that did not save tells it."""
LONGEST_NAME = 120

Files = dict[str, bytes]


def keys_named_in(message: str) -> list[str]:
    with contextlib.suppress(ValueError):
        return json.loads(found[1]) if (found := LOOKED_FOR.search(message)) else []
    return []


def as_storage(content: bytes, blank: Save | None, looked_for: Sequence[str]) -> Iterator[Files]:
    """The likeliest first. `blank` is what a new game stores, and `looked_for` the keys that it misses."""
    stored = {path: text for path, text in (blank.files if blank else {}).items() if path.startswith("storage/")}
    copy, text = _copied_storage(content), content.strip()
    if copy.keys() & {*stored, *(path for key in looked_for for path in _item(key, ""))}:
        yield copy
    data = next(iter(read_save(Save({"dir/export": text})).parts.values()), None)
    new_game = read_save(Save(stored))
    shared = {name: len(_fields(part) & _fields(data)) for name, part in new_game.parts.items()}
    # Under another key, such as that of the settings, a game may take it in and show none of the progress.
    if shared and shared[name := max(shared, key=shared.__getitem__)]:
        path = new_game.files[name]
        yield from [{path: text}] if path.endswith(".txt") else []
        # An export is often the stored data in another wrapping.
        yield from [{path: written.files[path]}] if (written := new_game.written({name: data})) else []
        return
    largest = sorted((path for path in stored if path.endswith(".txt")), key=lambda path: -len(stored[path]))
    yield from ({path: text} for path in largest[:1])
    yield from (_item(key, text.decode(errors="replace")) for key in looked_for)
    yield from [copy] if copy else []


def _copied_storage(content: bytes) -> Files:
    """From `JSON.stringify(localStorage)`."""
    with contextlib.suppress(ValueError, RecursionError):
        items = msgspec.convert(json.loads(content), dict[str, str])
        return {path: text for key, value in items.items() for path, text in _item(key, value).items()}
    return {}


def _item(key: str, text: str) -> Files:
    """A `.pair` file holds any key and any text."""
    with contextlib.suppress(UnicodeError):
        name = re.sub(rb"[^\w.-]", lambda letter: b"%%%02X" % ord(letter[0]), key.encode()).decode()
        if len(name) <= LONGEST_NAME:
            return {f"{LOCAL}{name}.txt": text.encode()}
    return {f"{LOCAL}{digest(ascii(key).encode())[:16]}.pair": json.dumps([key, text]).encode()}


def _fields(data: Any) -> set[Any]:
    return set(data) if isinstance(data, dict) else set()

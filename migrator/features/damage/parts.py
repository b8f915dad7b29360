"""The pieces of a save that a game wrote: files, storage keys, cookies and database records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from migrator.decoding.envelopes import Entry, changed, entry_of, is_database, records_of
from migrator.model.save import Save


@dataclass(frozen=True)
class Part:
    name: str
    content: bytes
    put: Callable[[bytes | None], Save]
    """The whole save, with this in the part's place. None takes the part away."""
    structured: bool = False
    """The browser keeps it as an object, so it can only ever be whole."""


def parts_of(save: Save) -> Iterator[Part]:
    """A browser's storage is kept in envelopes of the verifier's own, which no accident could damage."""
    for path, content in save.files.items():
        if content:
            for entry in records_of(path, content) if is_database(path) else [entry_of(path, content)]:
                yield _part(save, entry)


def contents_of(save: Save) -> Save:
    return Save({part.name: part.content for part in parts_of(save)})


def _part(save: Save, entry: Entry) -> Part:
    return Part(entry.name, entry.content, lambda content: changed(save, entry.put(content)), entry.structured)

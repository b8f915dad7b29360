"""What the running game holds: its variables, its persistent data, and what that unlocks."""

from __future__ import annotations

import copy
import re
from functools import cached_property
from typing import Any

from ....python.worker.reading import Namespace, Reader
from .engine import renpy

TOKEN = re.compile(
    rb"""(?sx) \#[^\n]* | "((?:[^"\\]|\\.)*)" | '((?:[^'\\\n]|\\.)*)' | ([A-Za-z_\x80-\xff][\w\x80-\xff]*)"""
)
INTERPOLATED = re.compile(rb"\[([\w.]+)")
ASKING = {
    "seen_labels": b"seen_label|Replay",
    "seen_images": b"seen_image|unlock_image|unlock",
    "seen_audio": b"seen_audio|MusicRoom",
}
ENGINES_OWN = {*vars(renpy.store), "nvl_list", "quick_menu", "gui", "build", "audio", "layout", "theme", "achievement"}
"""Taken before any script has run."""


class StoreReader(Reader):
    def is_own_class(self, kind: type) -> bool:
        is_in_store = str(vars(kind).get("__module__")).partition(".")[0] == "store"
        return is_in_store or kind is renpy.revertable.RevertableObject or super().is_own_class(kind)


class Variables:
    def __init__(self, sources: list[bytes]) -> None:
        self._sources = sources

    def read_sources(self) -> None:
        """Ahead of need, so that forks share the work."""
        _ = self._mentions, self._asked

    def saved(self) -> dict[str, Any]:
        """A load also brings back variables that the script has no use for any more, and those are left out."""
        found = self._of_stores(_changed)
        return {**found, "persistent": Namespace(self._known(persistent_fields()))}

    def everything(self) -> dict[str, Any]:
        return self._of_stores(lambda store: store)

    def unlocked(self) -> dict[str, list[str]]:
        """Ren'Py remembers every label and image that was seen. Only those that the script asks about are unlocks."""
        persistent = renpy.game.persistent
        seen = {
            "seen_labels": persistent._seen_ever,
            "seen_images": {" ".join(name) for name in persistent._seen_images if isinstance(name, tuple)},
            "seen_audio": persistent._seen_audio,
        }
        found = {kind: sorted(name for name in names if name in seen[kind]) for kind, names in self._asked.items()}
        words = self._mentions[0]
        # A script that carries an unlock over to a new name asks about the old one only for that.
        if "mark_label_seen" in words and "seen_labels" in found:
            found["seen_labels"] = [name for name in found["seen_labels"] if name in renpy.game.script.namemap]
        if "mark_image_seen" in words and "seen_images" in found:
            found["seen_images"] = [name for name in found["seen_images"] if renpy.exports.has_image(name, exact=True)]
        if "achievement" in words:
            found["achievements"] = sorted(persistent._achievements or ())
        return found

    @cached_property
    def _asked(self) -> dict[str, set[str]]:
        """Where the script computes such a name, it may be any of its texts."""
        found: dict[str, set[str]] = {}
        for kind, functions in ASKING.items():
            call = re.compile(rb"\b(?:%s)\(\s*([^)]*)" % functions)
            for arguments in {each for source in self._sources for each in call.findall(source)}:
                texts = _decoded({double or single for double, single, _ in TOKEN.findall(arguments)})
                is_spelt_out = arguments.startswith((b'"', b"'")) and not re.search(rb"[%+{]", arguments)
                found.setdefault(kind, set()).update(texts if is_spelt_out else self._mentions[1])
        return found

    def _of_stores(self, names_in: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for path, store in sorted(renpy.python.store_dicts.items()):
            prefix = path.partition(".")[2]
            if not prefix or self._known({prefix.partition(".")[0]: None}, ENGINES_OWN):
                values = self._known({name: store[name] for name in names_in(store) if name in store}, ENGINES_OWN)
                found.update({prefix: Namespace(values)} if prefix and values else values)
        return found

    def _known(self, values: dict[str, Any], but: Any = ()) -> dict[str, Any]:
        words, texts = self._mentions
        names = (name for name in sorted(values) if name[0] != "_" and name not in but)
        # A game that is only compiled files has no source to go by.
        return {name: values[name] for name in names if name in words or name in texts or not words}

    @cached_property
    def _mentions(self) -> tuple[set[str], set[str]]:
        """The names in the script's code, and its short texts. A word in a line of dialogue is no name."""
        words: set[bytes] = set()
        texts: set[bytes] = set()
        for double, single, word in {token for source in self._sources for token in TOKEN.findall(source)}:
            text = double or single
            words.update([word], *(path.split(b".") for path in INTERPOLATED.findall(text)))
            texts.add(text[:200])
            # A condition, as a gallery or a conditional image takes it.
            if b"persistent." in text or b"renpy." in text:
                for _, inner, word in TOKEN.findall(text):
                    words.add(word)
                    texts.add(inner)
        return _decoded(words), _decoded(texts)


def persistent_fields() -> dict[str, Any]:
    """A field that was never set reads as None."""
    return {name: value for name, value in vars(renpy.game.persistent).items() if value is not None}


class KeptPersistent:
    """The persistent data as it is now, to be put back later."""

    def __init__(self) -> None:
        fields = vars(renpy.game.persistent)
        self._fields = {name: (copy.copy if name[0] == "_" else copy.deepcopy)(fields[name]) for name in fields}
        self._fields["_preferences"] = fields["_preferences"]

    def restore(self) -> None:
        fields = vars(renpy.game.persistent)
        for name in fields.keys() - self._fields.keys():
            del fields[name]
        # A variable may refer to one of them, so what has not changed stays the same object.
        fields.update({name: value for name, value in self._fields.items() if fields.get(name) != value})


def _changed(store: Any) -> set[str]:
    """The engine takes note of a change only when the next statement begins."""
    changes = store.get_changes(False)
    return {*store.ever_been_changed, *(changes[0] if changes else ())}


def _decoded(items: set[bytes]) -> set[str]:
    return {item.decode(errors="replace") for item in items if item}

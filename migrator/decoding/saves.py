"""A whole save as plain data, in named parts."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from migrator.decoding import indexed_db, json_text
from migrator.decoding.data import MISFITS, Budget, Decoded, PastLimit, as_bytes, same
from migrator.decoding.envelopes import Changes, changed, entry_of, is_database
from migrator.decoding.formats import Format, decode
from migrator.model.save import Save

IMAGE = re.compile(r"(?i)\.(png|jpe?g|gif|bmp|webp|ico|svg|tga)$")
ENDINGS = re.compile(r"(?<=[^/])(\.[A-Za-z]\w{0,7})+$")
BACKUP = re.compile(r"(?i)\.(bak|backup|old|orig|prev|tmp)\d*(\.|$)")
WORD = re.compile(r"[\w.-]{1,32}")
JOURNALS = ("-wal", "-shm")


class Part(NamedTuple):
    data: Any
    put: Callable[[Any], Changes]
    key: str | None


@dataclass(frozen=True)
class SaveData:
    save: Save = field(repr=False)
    parts: dict[str, Any]
    """By the storage key, or the file's name without its endings; longer only where two clash."""
    files: dict[str, str]
    """Each part's path in the save."""
    undecoded: tuple[str, ...]

    def written(self, parts: Mapping[str, Any]) -> Save | None:
        """The save with these parts' data replaced, in the same encodings. None if one of them cannot be written."""
        files, changes = self.save.files, dict[str, bytes | None]()
        try:
            for name, data in parts.items():
                # Read again, so that nothing is kept for a write that seldom comes, and `self.parts` may be edited.
                part = _part(self.files[name], files)
                if not part:
                    return None
                if not same(data, part.data):
                    changes |= part.put(data)
        except MISFITS:
            return None
        return changed(self.save, changes)


def read_save(save: Save) -> SaveData:
    files = save.files
    paths = [path for path in files if files[path] and not (path.endswith(JOURNALS) and path[:-4] in files)]
    found = {path: _part(path, files) for path in paths}
    parts = {path: part for path, part in found.items() if part}
    names = _names({path: part.key for path, part in parts.items()})
    return SaveData(
        save,
        {names[path]: part.data for path, part in parts.items()},
        {name: path for path, name in names.items()},
        tuple(path for path in found if path not in parts and not IMAGE.search(path)),
    )


def _part(path: str, files: Mapping[str, bytes]) -> Part | None:
    first: tuple[Format, ...] = ()
    if is_database(path):
        first = (indexed_db.read,)
    elif path.endswith((".jsonl", ".ndjson")):
        first = (json_text.read_lines,)
    try:
        entry = entry_of(path, files[path])
        content = entry.content
        if log := files.get(f"{path}-wal"):
            from migrator.decoding.databases import with_log

            content = with_log(content, log)
        found = None if IMAGE.search(path) else decode(content, Budget(), first=first)
        if not found and (entry.key is not None or path.endswith(".txt")) and WORD.fullmatch(word := content.decode()):
            found = Decoded(word, as_bytes)
    except (*MISFITS, PastLimit):
        return None
    if not found:
        return None
    journals = {path + ending: None for ending in JOURNALS}
    return Part(found.data, lambda data: {**entry.put(found.write(data)), **journals}, entry.key)


def _names(keys: Mapping[str, str | None]) -> dict[str, str]:
    choices = {path: _choices(path, key) for path, key in keys.items()}
    uses = Counter(name for names in choices.values() for name in set(names))
    return {path: next((name for name in names if uses[name] == 1), path) for path, names in choices.items()}


def _choices(path: str, key: str | None) -> list[str]:
    """The shortest come first. A backup never takes the short name, or it would rename the file that it copies."""
    *folders, file = path.split("/")
    stems = [key] if key is not None else [file] if BACKUP.search(file) else [ENDINGS.sub("", file), file]
    return ["/".join([*folders[at:], stem]) for stem in stems for at in range(len(folders), -1, -1)]

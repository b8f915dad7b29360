"""Joins the files of a save into one tree: the main file's fields at the top, and each other file under its name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from migrator.analysis.paths import OTHER_SLOTS, SAVE, Path
from migrator.model.save_key import MAIN_ROUTE

DECODED = "<decoded>"
"""The file path of a save that the adapter decoded as a whole."""
WHOLE = "data"
"""The field of a main file that does not hold a record."""
EXTENSIONS = re.compile(r"(\.[A-Za-z]\w{0,4})+$")
BACKUP_NAME = re.compile(r"(?i)(?<![a-z])(bak|backup|old|prev|tmp)(?![a-z])[^/]*$")
NUMBER = re.compile(r"(?<![A-Za-z\d])[\da-f]{8}[\da-f-]{24,28}|(?<![.\d])(?<!\.[A-Za-z])\d+")

type Files = dict[str, Any]
"""The data of each decoded file by its path, in the order of writing."""


def get_file_kind(file_path: str) -> str:
    """Return `file_path` without the numbers that tell slots, characters or timestamps apart."""
    directory, _, name = file_path.rpartition("/")
    return f"{directory}/{NUMBER.sub('N', name)}"


class FileLayout:
    """The role of each kind of file, learned from the saves of the old builds and of the new one."""

    def __init__(self, old_saves: Sequence[tuple[str, Files]], new_saves: Sequence[tuple[str, Files]]) -> None:
        """Each save is given with its route."""
        self._main_kinds: dict[str, list[str]] = {}
        self._slot_kinds: set[str] = set()
        for saves in (new_saves, old_saves):
            for route, kind in _find_main_kinds(saves).items():
                self._main_kinds.setdefault(route, []).append(kind)
        self._aliases = _find_aliases(old_saves, new_saves)
        for route, files in (*old_saves, *new_saves):
            main = self._find_main_file(files, route)
            self._slot_kinds.update(get_file_kind(path) for path in files if _has_same_keys(files[path], files[main]))

    def is_main_kind(self, kind: str) -> bool:
        return any(kind in kinds for kinds in self._main_kinds.values())

    def mount_files(self, files: Files, route: str) -> dict[str, Path]:
        """Return the path in a state of each of the `files`."""
        if not files:
            return {}
        main = self._find_main_file(files, route)
        fields = files[main] if isinstance(files[main], dict) else {WHOLE: None}
        mounts: dict[str, Path] = {main: (SAVE,) if fields is files[main] else (SAVE, WHOLE)}
        alias_counts = Counter(map(self._aliases.get, files))
        kinds_by_name: dict[str, str] = {}
        for file_path in sorted(files.keys() - {main}):
            alias = self._aliases.get(file_path, file_path)
            named_path = alias if alias not in files and alias_counts[alias] == 1 else file_path
            directory, _, file_name = named_path.rpartition("/")
            kind = get_file_kind(named_path)
            if kind in self._slot_kinds:
                mounts[file_path] = (OTHER_SLOTS, file_path.partition("/")[2])
                continue
            stem = EXTENSIONS.sub("", file_name) or file_name
            name = NUMBER.sub("", stem).strip("_- ") or directory.rpartition("/")[2]
            if name in fields or kinds_by_name.setdefault(name, kind) != kind:
                name = kind.partition("/")[2].replace(".", "_")
            # Files that differ by a number, such as one for each character, form a map.
            numbers = NUMBER.findall(stem)
            mounts[file_path] = (SAVE, name, "-".join(numbers)) if numbers else (SAVE, name)
        return mounts

    def _find_main_file(self, files: Files, route: str) -> str:
        """Return the last written file of the route's main kind, or else the file with the most fields."""
        for kind in self._main_kinds.get(route, ()):
            if paths := [path for path in files if get_file_kind(path) == kind]:
                return paths[-1]
        return max(reversed(files), key=lambda path: _count_fields(files[path]))


def join_files(files: Files, mounts: dict[str, Path]) -> dict[str, Any]:
    """Return the data of the sources `SAVE` and `OTHER_SLOTS`. The files' nested values are shared, not copied."""
    tree: dict[str, Any] = {SAVE: {}, OTHER_SLOTS: {}}
    for file_path, (source, *keys) in mounts.items():
        if not keys:
            tree[source] |= files[file_path]
        elif len(keys) == 1:
            tree[source][keys[0]] = files[file_path]
        else:
            tree[source].setdefault(keys[0], {})[keys[1]] = files[file_path]
    return tree


def split_files(tree: dict[str, Any], mounts: dict[str, Path]) -> Files:
    """Return the files of a tree that `join_files` made."""
    mounted_names = {mount[1] for mount in mounts.values() if mount[0] == SAVE and len(mount) > 1}
    files = {}
    for file_path, (source, *keys) in mounts.items():
        data = tree[source]
        for key in keys:
            data = data[key]
        files[file_path] = data if keys else {key: item for key, item in data.items() if key not in mounted_names}
    return files


def _find_aliases(old_saves: Sequence[tuple[str, Files]], new_saves: Sequence[tuple[str, Files]]) -> dict[str, str]:
    """Pair each old file whose name no new save has, such as a player's name, with the new file that has its keys."""
    new_files = {get_file_kind(path): (path, data) for _, files in new_saves for path, data in files.items()}
    aliases: dict[str, str] = {}
    for path, data in {path: data for _, files in old_saves for path, data in files.items()}.items():
        if get_file_kind(path) not in new_files:
            matches = [other for other, other_data in new_files.values() if _has_same_keys(data, other_data)]
            aliases |= {path: matches[0]} if len(matches) == 1 else {}
    return aliases


def _find_main_kinds(saves: Sequence[tuple[str, Files]]) -> dict[str, str]:
    """Return the kind of each route's main file: the one in the most saves, and of those the largest."""
    main_route_kinds = {get_file_kind(path) for route, files in saves if route == MAIN_ROUTE for path in files}
    main_kinds = {}
    for route in dict.fromkeys(route for route, _ in saves):
        route_saves = [files for other, files in saves if other == route]
        counts = Counter(kind for files in route_saves for kind in set(map(get_file_kind, _list_current(files))))
        sizes: Counter[str] = Counter()
        for files in route_saves:
            sizes |= Counter({get_file_kind(path): _count_fields(data) for path, data in files.items()})
        # The game's autosave may stand beside the file of another route.
        ranks = {
            kind: (route == MAIN_ROUTE or kind not in main_route_kinds, count, sizes[kind], kind)
            for kind, count in counts.items()
        }
        main_kinds[route] = max(ranks, key=ranks.__getitem__)
    return main_kinds


def _list_current(files: Files) -> Iterable[str]:
    """Yield the candidates for the main file: large ones that are not named like a backup, and that were written
    last.
    """
    originals = {path: data for path, data in files.items() if not BACKUP_NAME.search(path)} or files
    largest = max(map(_count_fields, originals.values()))
    candidates = [path for path, data in originals.items() if 2 * _count_fields(data) >= largest]
    for index, path in enumerate(candidates):
        if not any(_has_same_keys(files[path], files[later]) for later in candidates[index + 1 :]):
            yield path


def _count_fields(data: Any) -> int:
    """Return a size in which fields weigh more than items, as a log or a map may be longer than the profile."""
    if not isinstance(data, dict):
        return 1
    return 1 + 10 * len(data) + sum(len(value) for value in data.values() if isinstance(value, dict))


def _has_same_keys(data: Any, main_data: Any) -> bool:
    """Return True if two records share more than three quarters of their keys."""
    if not (isinstance(data, dict) and isinstance(main_data, dict)):
        return False
    return 4 * len(data.keys() & main_data.keys()) > 3 * len(data.keys() | main_data.keys()) > 3

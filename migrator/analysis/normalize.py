"""Turns a captured state into a tree, in which lists of IDs and of records are keyed by ID."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

from migrator.analysis.files import DECODED, FileLayout, Files, get_file_kind, join_files
from migrator.analysis.paths import BALANCES, GAME, IDS, STATE, Tree
from migrator.analysis.values import FALSE, TRUE, UNREAD, Counts, Records
from migrator.decoding.cached import data_of
from migrator.model import call, wire
from migrator.model.observation import View, view_of
from migrator.model.results import CONTINUED_PLAY, CapturedState, RunResults
from migrator.model.save import Save

ID_FIELDS = ("slug", "id", "ID", "Id", "key", "name")
"""The fields that can identify a record, in order of preference."""
PLAIN_TYPES = frozenset({int, float, str, type(None)})


def decode_files(state: CapturedState) -> Files:
    """Return the data of each file of `state` that can be decoded."""
    if state.decoded:
        return {DECODED: state.decoded.decode()}
    if state.save is None:
        return {}
    data = data_of(state.save)
    parts = {data.files[name]: part for name, part in data.parts.items()}
    return {path: parts[path] for path in state.save.files if path in parts}


def list_undecoded_files(state: CapturedState) -> tuple[str, ...]:
    return data_of(state.save).undecoded if state.save and not state.decoded else ()


def list_record_keys(records: list[Any], id_field: str) -> list[Any]:
    """Return the key of each record. An ID that occurs again gets a suffix, as in `farm#2`."""
    counts: Counter[Any] = Counter()
    keys = []
    for record in records:
        name = record[id_field]
        counts[name] += 1
        keys.append(name if counts[name] == 1 else f"{name}#{counts[name]}")
    return keys


class Normalizer:
    """Normalizes the states of one run alike. Equal states give one and the same tree, which must not be changed."""

    def __init__(self, results: RunResults) -> None:
        old_states = [(case.save_key.route, case.play.played) for case in results.cases]
        new_states = [(run.save_key.route, run.play.played) for run in results.fresh_runs]
        new_states += [(run.save_key.route, run.runs.main.resumed) for run in results.fresh_runs if run.runs]
        old_saves, new_saves = _decode_distinct(old_states), _decode_distinct(new_states)
        self.file_layout = FileLayout(old_saves, new_saves)
        self._obsolete_kinds = _find_obsolete_kinds(results)
        plays = [each.play for each in results.cases] + [each.play for each in results.fresh_runs]
        self._played_kinds = {get_file_kind(path) for play in plays if play.save for path in play.save.files}
        self._id_fields: dict[Any, tuple[str, ...]] = {}
        for _, files in (*old_saves, *new_saves):
            self._learn_id_fields(None, list(files.values()))
        self._trees: dict[object, Tree] = {}
        self._sources: dict[object, Tree] = {}

    def normalize_state(
        self, state: CapturedState, route: str, earlier_saves: Iterable[Save] = (), enums_by_name: bool = True
    ) -> Tree:
        """Return the tree of `state`. `earlier_saves` are the files that its launch started from or wrote before."""
        excluded = self._find_excluded_files(state, earlier_saves)
        save_id = (state.save and state.save.id, state.decoded, route, excluded)
        tree_id = (save_id, state.observation, state.game, enums_by_name)
        if tree_id in self._trees:
            return self._trees[tree_id]
        if save_id not in self._sources:
            files = {path: data for path, data in decode_files(state).items() if path not in excluded}
            joined = join_files(files, self.file_layout.mount_files(files, route)) if files else {}
            self._sources[save_id] = {source: self.normalize_value(data) for source, data in joined.items()}
        tree = dict(self._sources[save_id])
        if observation := state.observation:
            if (observation, enums_by_name) not in self._sources:
                view = observation.view if enums_by_name else view_of(wire.decode(observation.text))
                self._sources[observation, enums_by_name] = self.normalize_view(view)
            tree |= self._sources[observation, enums_by_name]
        if state.game:
            if (GAME, state.game, enums_by_name) not in self._sources:
                game = self.normalize_value(wire.decode(state.game.text, enums_by_name))
                self._sources[GAME, state.game, enums_by_name] = {} if game is None else {GAME: game}
            tree |= self._sources[GAME, state.game, enums_by_name]
        self._trees[tree_id] = tree
        return tree

    def normalize_view(self, view: View) -> Tree:
        ids = {name: Counts(counts, None if name in view.counted else ()) for name, counts in view.ids.items()}
        return {IDS: ids, BALANCES: Counts(view.balances), STATE: self.normalize_value(dict(view.state))}

    def normalize_value(self, value: Any, field: Any = None) -> Any:
        """Return the normal form of `value`, which stands under the key `field`."""
        if type(value) is dict:
            return {
                key: item if type(item) in PLAIN_TYPES and item != call.UNREAD else self.normalize_value(item, key)
                for key, item in value.items()
            }
        if type(value) is list:
            return self._normalize_list(value, field)
        if type(value) is bool:
            return TRUE if value else FALSE
        if type(value) is frozenset:
            return Counts(dict.fromkeys(sorted(value, key=repr), 1), ())
        if value is wire.UNDEFINED:
            return None
        return UNREAD if value == call.UNREAD else value

    def find_id_field(self, records: list[Any], field: Any) -> str | None:
        """Return the field that identifies each item of a list under the key `field`, or None if there is none."""
        candidates = self._id_fields.get(field, ID_FIELDS) if records else ()
        return next((name for name in candidates if _all_have_id(records, name)), None)

    def is_obsolete_file(self, file_path: str) -> bool:
        """Return True if scenarios write this kind of file in an old build, and none does in the new one."""
        return get_file_kind(file_path) in self._obsolete_kinds

    def _normalize_list(self, items: list[Any], field: Any) -> Any:
        types = set(map(type, items))
        if items and types <= {str, wire.Member}:
            if call.UNREAD in items:
                return UNREAD
            order = tuple(map(sys.intern, items) if types == {str} else items)
            return Counts(Counter(order), order)
        if types <= PLAIN_TYPES - {str}:
            return items
        if types == {dict} and (id_field := self.find_id_field(items, field)):
            keys = list_record_keys(items, id_field)
            records = Records(zip(keys, map(self.normalize_value, items), strict=True), tuple(keys))
            records.id_field = id_field
            for record in records.values():
                del record[id_field]
            return records
        return [self.normalize_value(item) for item in items]

    def _learn_id_fields(self, field: Any, values: list[Any]) -> None:
        """Keep only the ID fields that every list under the key `field` has, so that all builds key it alike."""
        children: dict[Any, list[Any]] = {}
        for value in values:
            if type(value) is dict:
                for key, item in value.items():
                    if type(item) is dict or type(item) is list:
                        children.setdefault(key, []).append(item)
            elif type(value) is list and value:
                if field is not None:
                    candidates = self._id_fields.get(field, ID_FIELDS)
                    self._id_fields[field] = tuple(name for name in candidates if _all_have_id(value, name))
                children.setdefault(None, []).extend(item for item in value if type(item) not in PLAIN_TYPES)
        for key, items in children.items():
            self._learn_id_fields(key, items)

    def _find_excluded_files(self, state: CapturedState, earlier_saves: Iterable[Save]) -> frozenset[str]:
        """Return the files that only repeat other data: backups, and leftovers in the new build.

        A leftover is unchanged and of an obsolete kind, so the file that the new build writes is compared in its place.
        """
        files = state.save.files if state.save else {}
        if len(files) < 2:
            return frozenset()
        earlier = [save.files for save in earlier_saves]
        original = earlier[0] if earlier else files
        paths_by_content: dict[bytes, set[str]] = {}
        for each in (*earlier, files):
            for path, content in each.items():
                paths_by_content.setdefault(content, set()).add(path)
        has_replacement = state.is_new_build and not all(map(self.is_obsolete_file, files))
        excluded = set()
        for path, content in files.items():
            is_leftover = has_replacement and content == original.get(path) and self.is_obsolete_file(path)
            if is_leftover or any(self._is_backup_of(path, other) for other in paths_by_content[content]):
                excluded.add(path)
        return frozenset(excluded)

    def _is_backup_of(self, file_path: str, other_path: str) -> bool:
        """Return True if, of two files with the same bytes, the first is the backup.

        That is the one which no scenario writes, or else the one with the longer name.
        """
        kind, other_kind = get_file_kind(file_path), get_file_kind(other_path)
        is_moved = self.is_obsolete_file(other_path) and file_path.rpartition("/")[2] == other_path.rpartition("/")[2]
        if kind == other_kind or is_moved:
            return False
        if (kind in self._played_kinds) != (other_kind in self._played_kinds):
            return kind not in self._played_kinds
        return len(file_path) > len(other_path) and not self.file_layout.is_main_kind(kind)


def _decode_distinct(states: Iterable[tuple[str, CapturedState | None]]) -> list[tuple[str, Files]]:
    distinct = {(route, state.save.id): (route, state) for route, state in states if state and state.save}
    decoded = [(route, decode_files(state)) for route, state in distinct.values()]
    return [(route, files) for route, files in decoded if files]


def _find_obsolete_kinds(results: RunResults) -> set[str]:
    new_saves = [run.play.save for run in results.fresh_runs] + [
        run.runs and run.runs.resave for run in results.fresh_runs
    ]
    new_saves = new_saves or [state.save for state in results.new.initial_states.values()]
    new_kinds = {get_file_kind(path) for save in new_saves if save for path in save.files}
    # A file that the game has only at times, such as one for a sick character, may first appear in continued play.
    launches = [(run.play.save, run.runs) for run in results.fresh_runs]
    for save, runs in [*launches, *((case.play.save, case.migrated) for case in results.cases)]:
        if save and runs and (state := runs.main.states.get(CONTINUED_PLAY)) and state.save:
            new_kinds.update(map(get_file_kind, state.save.files.keys() - save.files.keys()))
    old_saves = [case.play.save for case in results.cases if case.scripted and case.fresh_key]
    if not results.fresh_runs:
        old_saves = [state.save for release in results.releases for state in release.metadata.initial_states.values()]
    old_kinds = {get_file_kind(path) for save in old_saves if save for path in save.files}
    return old_kinds - new_kinds if new_kinds else set()


def _all_have_id(items: list[Any], id_field: str) -> bool:
    return all(type(item) is dict and type(item.get(id_field)) in (str, int, wire.Member) for item in items)

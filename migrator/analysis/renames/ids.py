"""Pairs each removed ID with its replacements."""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from migrator.analysis.messages import format_id
from migrator.analysis.paths import ANY_KEY, SAVE, Pattern, Tree, find_matches, format_subject, has_wildcard
from migrator.analysis.renames.samples import Sample
from migrator.analysis.states import Games
from migrator.analysis.tables import Tables
from migrator.analysis.values import is_finite, is_sum_zero
from migrator.model.observation import Id

MAX_COMBINATION_SIZE = 12
"""The number of unpaired IDs in a collection up to which merges, splits and similar spellings are searched."""
IDENTIFIER = re.compile(r"(?![-+.\de]*\d$)\S{1,80}")
SENTENCE = re.compile(r"(\S+ ){3,}\S*[.!?…]")
WORD_BOUNDARY = re.compile(r"([\W_]+)")

type Signature = tuple[Any, ...]
"""What each save holds of an ID. IDs with equal signatures are held alike."""


class Rename(NamedTuple):
    replacements: tuple[Id, ...]
    basis: Literal["declared", "inferred", "guessed"]
    rival: Id | None = None
    """Another new ID that fresh runs hold just where old saves hold the removed one."""


@dataclass
class IdRenames:
    by_pattern: dict[Pattern, dict[Id, Rename]] = field(default_factory=dict)
    everywhere: dict[Id, Rename] = field(default_factory=dict)
    """For the IDs that no new game holds, and that have one replacement wherever they stand."""
    current: set[Id] = field(default_factory=set)
    """The renamed IDs that are also the replacement of another one."""

    def get_rename(self, pattern: Pattern, name: Id) -> Rename | None:
        return self.by_pattern.get(pattern, {}).get(name) or self.everywhere.get(name)


@dataclass(eq=False)
class IdIndex:
    """Tells which IDs one old build and the new build know."""

    old_games: Games
    new_games: Games
    old_tables: Tables
    new_tables: Tables
    removed_strings: frozenset[str]

    def is_id(self, name: Id) -> bool:
        """Return True if a table lists `name`, or it is one word. A log line is no ID."""
        if name in self.old_tables or name in self.new_tables:
            return not (isinstance(name, str) and SENTENCE.fullmatch(name))
        return isinstance(name, str) and bool(IDENTIFIER.fullmatch(name))

    def is_new(self, name: Id) -> bool:
        """Return True if no save and no table of the old build has `name`."""
        return name not in self.old_games.ids and name not in self.old_tables

    def is_delisted(self, name: Id) -> bool:
        """Return True if tables of the old build list `name`, and none of their successors does."""
        memberships = self.new_tables.list_memberships(self.old_tables, name)
        return bool(memberships) and not any(memberships) and name not in self.new_games.ids

    def is_removed(self, name: Id) -> bool:
        """Return True if only the old build's tables or source have `name`."""
        if name in self.removed_strings and name not in self.new_tables and name not in self.new_games.ids:
            return True
        return self.is_delisted(name)

    def is_still_listed(self, name: Id) -> bool:
        """Return True if every table that listed `name` still does."""
        memberships = self.new_tables.list_memberships(self.old_tables, name)
        return bool(memberships) and all(memberships)


def get_set_name(pattern: Pattern) -> str:
    """Return the name under which `[renames]` and reports know the IDs at `pattern`."""
    return format_subject(pattern[:-1] if pattern[-1] is ANY_KEY else pattern)


def infer_id_renames(
    samples: Sequence[Sample],
    index: IdIndex,
    declared: Mapping[str, Mapping[str, tuple[Id, ...]]],
    is_loss_accepted: Callable[[str, Id], bool],
) -> IdRenames:
    """Return the declared renames, and those that the `samples` show.

    An ID whose loss is accepted has no replacement.
    """
    renames = IdRenames()
    # Collections come first, as a single field says little about what its value became.
    patterns = sorted(index.old_games.ids_by_pattern, key=lambda pattern: pattern[-1] is not ANY_KEY)
    for pattern in patterns:
        renames.by_pattern[pattern] = _find_respelt_keys(pattern, index) | _find_declared(
            pattern, samples, index, declared
        )
    for pairs in declared.values():
        for name in pairs:
            if name not in index.new_games.ids and (rename := _resolve_declared(name, pairs, index)):
                renames.everywhere[name] = rename
    pairers = [_Pairer(pattern, samples, index, renames, is_loss_accepted) for pattern in patterns]
    pairers = [pairer for pairer in pairers if pairer.old_ids and pairer.unseen_ids]
    for method in (_Pairer.pair_sums, _Pairer.pair_by_signature, _Pairer.pair_derived, _Pairer.pair_by_guess):
        for pairer in pairers:
            method(pairer)
    renames.by_pattern = {pattern: pairs for pattern, pairs in renames.by_pattern.items() if pairs}
    all_pairs = [renames.everywhere, *renames.by_pattern.values()]
    replacements = {name for pairs in all_pairs for rename in pairs.values() for name in rename.replacements}
    renames.current = {name for pairs in all_pairs for name in pairs if name in replacements}
    return renames


def _find_respelt_keys(pattern: Pattern, index: IdIndex) -> dict[Id, Rename]:
    """Pair saved integer keys with their digits where new games have only those, as after a move to JSON."""
    new_keys = index.new_games.ids_by_pattern.get(pattern, ())
    if pattern[0] != SAVE or not new_keys or not all(isinstance(key, str) for key in new_keys):
        return {}
    return {key: Rename((str(key),), "inferred") for key in index.old_games.ids_by_pattern[pattern] if type(key) is int}


def _find_declared(
    pattern: Pattern, samples: Sequence[Sample], index: IdIndex, declared: Mapping[str, Mapping[str, tuple[Id, ...]]]
) -> dict[Id, Rename]:
    set_name = get_set_name(pattern)
    pairs = declared.get(set_name) or declared.get(set_name.rpartition(".")[2])
    if not pairs:
        return {}
    # Where both builds know all the names, as after a swap, a release is past the renames if it plays as the new one.
    plays = [(sample.played, sample.fresh) for sample in samples if sample.played and sample.fresh]
    plays_alike = all(find_matches(old, pattern) == find_matches(new, pattern) for old, new in plays)
    renames = {}
    for name in index.old_games.ids_by_pattern[pattern]:
        if rename := _resolve_declared(name, pairs, index):
            has_known_names = name in index.new_games.ids and not any(map(index.is_new, rename.replacements))
            if not (has_known_names and plays_alike):
                renames[name] = rename
    return renames


def _resolve_declared(name: Id, pairs: Mapping[str, tuple[Id, ...]], index: IdIndex) -> Rename | None:
    """Follow the declared renames of `name` up to IDs that the new build has. None if there are none."""
    pending = list(pairs.get(format_id(name), ()))
    replacements = []
    for each in pending:
        is_current = each in index.new_games.ids or any(each in table for table in index.new_tables.catalog.values())
        if is_current or format_id(each) not in pairs:
            replacements.append(each)
        else:
            pending += [later for later in pairs[format_id(each)] if later not in pending]
    return Rename(tuple(replacements), "declared") if replacements else None


class _Pairer:
    """Pairs the IDs at one pattern that no new game holds there with the IDs that are new to the game."""

    def __init__(
        self,
        pattern: Pattern,
        samples: Sequence[Sample],
        index: IdIndex,
        renames: IdRenames,
        is_loss_accepted: Callable[[str, Id], bool],
    ) -> None:
        self._pattern, self._samples, self._index, self._renames = pattern, samples, index, renames
        self._layout = index.old_games.layout
        self._is_loss_accepted = is_loss_accepted
        self._holdings: dict[int, dict[Id, Any]] = {}

    @cached_property
    def _new_patterns(self) -> list[Pattern]:
        """The same pattern, or else those that only the new build has, as the field may be renamed too."""
        old, new = self._index.old_games.ids_by_pattern, self._index.new_games.ids_by_pattern
        field_pattern = self._pattern[:-1] if self._pattern[-1] is ANY_KEY else self._pattern
        if field_pattern in self._index.new_games.columns or has_wildcard(field_pattern):
            return [self._pattern]
        moved = [each for each in new if each not in old and each[0] == self._pattern[0]]
        return [self._pattern, *(each for each in moved if (each[-1] is ANY_KEY) == (self._pattern[-1] is ANY_KEY))]

    @cached_property
    def old_ids(self) -> list[Id]:
        index, set_name = self._index, get_set_name(self._pattern)
        current = [index.new_games.ids_by_pattern.get(pattern, ()) for pattern in self._new_patterns]
        names: Iterable[Id] = index.old_games.ids_by_pattern[self._pattern]
        for held in current:
            names = [name for name in names if name not in held]
        return [
            name
            for name in names
            if (index.is_id(name) or index.is_removed(name)) and not self._is_loss_accepted(set_name, name)
        ]

    @cached_property
    def unseen_ids(self) -> list[Id]:
        """The IDs that the new build's states hold, and that the old build does not know."""
        trees = [tree for sample in self._samples for tree in (sample.fresh, sample.migrated, sample.resumed) if tree]
        return list(filter(self._index.is_new, {name: None for tree in trees for name in self._list_held(tree)}))

    @cached_property
    def new_ids(self) -> list[Id]:
        """A name that only the migration writes may be misspelt, so a table or a new game must have it."""
        return [name for name in self.unseen_ids if name in self._index.new_games.ids or name in self._index.new_tables]

    def pair_by_signature(self) -> None:
        """Pair the IDs that are held alike, one to one. Fresh runs are asked first, and then the migration."""
        written = [name for name in self._list_unpaired_new() if name in self._written_ids]
        for with_values in (True, False):
            self._pair_unique("played", "fresh", written, with_values)
        rivals = self._match_unique("played", "fresh", self._list_unpaired_new(), False)
        for with_values in (True, False):
            for old, new in self._match_unique("control", "migrated", self._list_unpaired_new(), with_values).items():
                if old in rivals and new not in self._index.new_games.ids:
                    self._add(old, Rename((rivals[old],), "inferred"))
                else:
                    self._add(old, Rename((new,), "inferred", rivals.get(old) if rivals.get(old) != new else None))
        for with_values in (True, False):
            self._pair_unique("played", "fresh", self._list_unpaired_new(), with_values)

    def pair_derived(self) -> None:
        """Pair IDs such as `found_rope` that are built from a renamed one, whose spelling is thus known."""
        known = {old: each for old, each in self._renames.everywhere.items() if len(each.replacements) == 1}
        candidates = set(self.unseen_ids) - self._find_taken_ids()
        for old in self._list_unpaired_old() if known else ():
            parts = WORD_BOUNDARY.split(old) if isinstance(old, str) else []
            for start, end in itertools.combinations(range(0, min(len(parts), 15) + 2, 2), 2):
                if rename := known.get("".join(parts[start : end - 1])):
                    new = "".join([*parts[:start], str(rename.replacements[0]), *parts[end - 1 :]])
                    if new in candidates:
                        self._add(old, Rename((new,), rename.basis if rename.basis == "guessed" else "inferred"))
                        break

    def pair_sums(self) -> None:
        """Pair several IDs with one, or one with several, where their counts add up in every fresh run."""
        olds, news = [each for each in self._list_unpaired_old() if self._is_gone(each)], self._list_unpaired_new()
        samples = [each for each in self._samples if each.fresh]
        if (
            not (olds and samples)
            or max(len(olds), len(news)) > MAX_COMBINATION_SIZE
            or has_wildcard(self._pattern[:-1])
        ):
            return
        holdings = [(self._get_holdings(each.played), self._get_holdings(each.fresh)) for each in samples]
        if not any(count != 1 for old, _ in holdings for name in olds if is_finite(count := old.get(name))):
            return
        merges = [(group, (new,)) for size in (2, 3, 4) for group in itertools.combinations(olds, size) for new in news]
        splits = [((old,), group) for size in (2, 3, 4) for group in itertools.combinations(news, size) for old in olds]
        paired: set[Id] = set()
        for old_names, new_names in (*merges, *splits):
            sums = [
                ([old.get(name, 0) for name in old_names], [new.get(name, 0) for name in new_names])
                for old, new in holdings
            ]
            is_numeric = all(is_finite(count) for sides in sums for counts in sides for count in counts)
            is_free = paired.isdisjoint((*old_names, *new_names))
            if is_free and is_numeric and all(is_sum_zero(*sides) for sides in sums):
                paired.update(old_names, new_names)
                for name in old_names:
                    self._add(name, Rename(new_names, "inferred"))

    def pair_by_guess(self) -> None:
        """Pair IDs that no save tells apart, by spelling and order.

        A wrong guess changes only the wording of findings.
        """
        for old_side, new_side, with_values in (
            ("control", "migrated", True),
            ("played", "fresh", True),
            ("control", "migrated", False),
            ("played", "fresh", False),
        ):
            self.pair_derived()
            old_groups = self._group(old_side, self._list_candidates(new_side), with_values)
            new_groups = self._group(new_side, self._list_unpaired_new(), with_values)
            for signature, olds in old_groups.items():
                olds = [name for name in olds if self._is_gone(name) or new_side == "migrated"]
                for old, new in _align(olds, new_groups.get(signature, [])):
                    self._add(old, Rename((new,), "guessed"))

    @cached_property
    def _written_ids(self) -> set[Id]:
        return {name for sample in self._samples if sample.migrated for name in self._list_held(sample.migrated)}

    @cached_property
    def _resumed_ids(self) -> set[Id]:
        return {name for sample in self._samples if sample.resumed for name in self._list_held(sample.resumed)}

    def _is_gone(self, name: Id) -> bool:
        """Return True if the new build's tables or source have dropped `name`, or its load or resume does."""
        if self._index.is_removed(name):
            return True
        is_dropped = any(each.resumed for each in self._samples) and name not in self._resumed_ids
        return is_dropped and not self._index.is_still_listed(name)

    def _list_unpaired_old(self) -> list[Id]:
        return [name for name in self.old_ids if not self._renames.get_rename(self._pattern, name)]

    def _list_unpaired_new(self) -> list[Id]:
        taken = self._find_taken_ids()
        return [name for name in self.new_ids if name not in taken]

    def _find_taken_ids(self) -> set[Id]:
        renames = (self._renames.get_rename(self._pattern, name) for name in self.old_ids)
        return {name for rename in renames if rename for name in rename.replacements}

    def _list_candidates(self, new_side: str) -> list[Id]:
        """The migration shows a rename only of an ID that it no longer writes, and that a table has dropped."""
        names = self._list_unpaired_old()
        if new_side != "migrated":
            return names
        return [name for name in names if name not in self._written_ids and not self._index.is_still_listed(name)]

    def _pair_unique(self, old_side: str, new_side: str, new_ids: list[Id], with_values: bool) -> None:
        for old, new in self._match_unique(old_side, new_side, new_ids, with_values).items():
            # An ID that the game still has is replaced only if the player gets the new one on top of it.
            is_earned_again = old in self._written_ids and new in self._resumed_ids and new not in self._written_ids
            if self._is_gone(old) or (is_earned_again and self._pattern[-1] is ANY_KEY):
                self._add(old, Rename((new,), "inferred"))

    def _match_unique(self, old_side: str, new_side: str, new_ids: list[Id], with_values: bool) -> dict[Id, Id]:
        old_groups = self._group(old_side, self._list_candidates(new_side), with_values)
        new_groups = self._group(new_side, new_ids, with_values) if old_groups else {}
        return {
            olds[0]: new_groups[signature][0]
            for signature, olds in old_groups.items()
            if len(olds) == 1 and len(new_groups.get(signature, ())) == 1
        }

    def _group(self, side: str, names: list[Id], with_values: bool) -> dict[Signature, list[Id]]:
        """Group `names` by what the state `side` of each sample holds of them. IDs that none holds are left out."""
        partner = "fresh" if side in ("played", "fresh") else "migrated"
        holdings = [self._get_holdings(getattr(each, side)) for each in self._samples if getattr(each, partner)]
        groups: dict[Signature, list[Id]] = {}
        for name in names:
            values = [(number, held[name]) for number, held in enumerate(holdings) if name in held]
            if values:
                signature = tuple((number, repr(value) if with_values else None) for number, value in values)
                groups.setdefault(signature, []).append(name)
        return groups

    def _list_held(self, tree: Tree) -> list[Id]:
        ids = self._layout.count_ids(tree)
        return [name for pattern in self._new_patterns for name in ids.get(pattern, ())]

    def _get_holdings(self, tree: Tree | None) -> dict[Id, Any]:
        """Return each ID that `tree` holds, with its value, or with its paths if it stands in several collections."""
        if tree is None:
            return {}
        if id(tree) not in self._holdings:
            held = set(self._list_held(tree))
            holdings: dict[Id, Any] = {}
            counts: Counter[Id] = Counter()
            for pattern in self._new_patterns:
                for path, value in find_matches(tree, pattern):
                    if pattern[-1] is ANY_KEY and path[-1] in held and not has_wildcard(pattern[:-1]):
                        holdings[path[-1]] = value
                    elif pattern[-1] is ANY_KEY and path[-1] in held:
                        holdings.setdefault(path[-1], []).append((path[1:-1], value))
                    if isinstance(value, str) and value in held and value != path[-1]:
                        counts[value] += 1
            self._holdings[id(tree)] = dict(counts) | holdings
        return self._holdings[id(tree)]

    def _add(self, old: Id, rename: Rename) -> None:
        self._renames.by_pattern[self._pattern][old] = rename
        if isinstance(old, str) and old not in self._index.new_games.ids:
            self._renames.everywhere.setdefault(old, rename)


def _align(old_ids: list[Id], new_ids: list[Id]) -> Iterable[tuple[Id, Id]]:
    """Pair two lists in order. If their lengths differ, the most similar spellings are kept from the longer one."""
    if len(old_ids) == len(new_ids):
        return zip(old_ids, new_ids, strict=True)
    if not old_ids or not new_ids or min(len(old_ids), len(new_ids)) > MAX_COMBINATION_SIZE:
        return ()

    def select(names: list[Id], others: list[Id]) -> list[Id]:
        def measure(name: Id) -> float:
            return max(difflib.SequenceMatcher(None, format_id(name), format_id(each)).ratio() for each in others)

        kept = set(sorted(names, key=measure, reverse=True)[: len(others)])
        return [name for name in names if name in kept]

    return zip(select(old_ids, new_ids), select(new_ids, old_ids), strict=True)

"""The IDs that a build lists: in the adapter's `catalog`, and in the tables that were found in its code."""

import re
import sys
from collections.abc import Container, Mapping, Set
from functools import cached_property, lru_cache
from typing import Any

from migrator.model.observation import Encoded, Id, Payout
from migrator.model.results import BuildMetadata

CATALOG_PREFIX = "catalog()."
"""Begins the name of a table that is a set of the adapter's catalog."""

type Table = Mapping[Id, Payout | None]


class Tables:
    def __init__(self, build: BuildMetadata, saved_ids: Container[Id] = ()) -> None:
        """`saved_ids` are in the build's saves.

        A table that a load creates mostly from them is progress, not content.
        """
        at_start = _decode_tables(build.tables)
        after_load = {
            name: table
            for name, table in _decode_tables(build.loaded_tables).items()
            if name not in at_start and 2 * sum(each in saved_ids for each in table) <= len(table)
        }
        self.catalog: Mapping[str, Table] = build.catalog.sets if build.catalog else {}
        own = {CATALOG_PREFIX + name: table for name, table in self.catalog.items()}
        self.by_name: dict[str, Table] = {**after_load, **at_start, **own}
        self._successors: dict[tuple[int, str], Table | None] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._names_by_id

    def get_payout(self, name: Id) -> Payout | None:
        """Return what the catalog says that the ID `name` pays, or None if it does not say."""
        return next((table[name] for table in self.catalog.values() if table.get(name) is not None), None)

    def find_covering_table(self, field: str, held_ids: Set[Id]) -> str | None:
        """Return the table that lists all the `held_ids` of `field`: the catalog's, one named like it, or the
        smallest.
        """
        if held_ids:
            candidates = self._names_by_id.get(next(iter(held_ids)), [])
            names = [name for name in candidates if held_ids <= self.by_name[name].keys()]
        else:
            names = self._names_by_last_word.get(_get_last_word(field), [])

        def rank(name: str) -> tuple[Any, ...]:
            is_named_alike = _get_last_word(name) == _get_last_word(field)
            return not name.startswith(CATALOG_PREFIX), not is_named_alike, len(self.by_name[name]), name

        return min(names, key=rank, default=None)

    def find_successor(self, old: Tables, name: str) -> Table | None:
        """Return this build's version of the table `name` of `old`: the one of that name, or with most of its IDs."""
        if name in self.by_name:
            return self.by_name[name]
        if (id(old), name) not in self._successors:
            ids = old.by_name[name].keys()
            candidates = [self.by_name[other] for other in {n for each in ids for n in self._names_by_id.get(each, ())}]
            similar = [each for each in candidates if 2 * len(ids & each.keys()) >= len(ids | each.keys())]
            self._successors[id(old), name] = {key: None for each in similar for key in each} if similar else None
        return self._successors[id(old), name]

    def list_memberships(self, old: Tables, name: Id) -> list[bool]:
        """Return, for each table of `old` that lists the ID `name` and has a successor here, whether that lists it.

        If both builds have a catalog and the old one lists the ID, the catalogs alone count.
        """
        table_names = old._names_by_id.get(name, [])
        if self.catalog and any(each.startswith(CATALOG_PREFIX) for each in table_names):
            return [any(name in table for table in self.catalog.values())]
        successors = (self.find_successor(old, each) for each in table_names)
        return [name in table for table in successors if table is not None]

    @cached_property
    def _names_by_id(self) -> dict[object, list[str]]:
        names: dict[object, list[str]] = {}
        for name, table in self.by_name.items():
            for each in table:
                names.setdefault(each, []).append(name)
        return names

    @cached_property
    def _names_by_last_word(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.by_name:
            names.setdefault(_get_last_word(name), []).append(name)
        return names


@lru_cache(maxsize=8)
def _decode_tables(tables: Encoded | None) -> dict[str, Table]:
    decoded = tables.decode() if tables else None
    if not isinstance(decoded, dict):
        return {}
    return {name: dict.fromkeys(map(sys.intern, ids)) for name, ids in decoded.items() if ids}


def _get_last_word(path: str) -> str:
    return re.sub(r"[^a-z0-9]|^all_", "", path.rpartition(".")[2].lower())

"""The collections and fields in which a game keeps IDs, each with the table that lists them."""

from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

from migrator.analysis.context import ReleaseContext
from migrator.analysis.paths import ANY_KEY, GAME, IDS, SAVE, Pattern, has_wildcard
from migrator.analysis.renames.ids import get_set_name
from migrator.analysis.tables import CATALOG_PREFIX, Table
from migrator.analysis.values import is_number
from migrator.model.observation import Id


class IdSet(NamedTuple):
    name: str
    pattern: Pattern
    """Of its IDs: it ends in `ANY_KEY` for a collection."""
    is_inventory: bool
    """True for a list of IDs, or a map of counts, that each game has once."""
    old_ids: Set[Id]
    """Those that the old build's games hold."""
    new_ids: Set[Id]
    table_name: str | None
    old_table: Table
    new_table: Table

    @property
    def catalog_name(self) -> str | None:
        """The name of its set in the adapter's catalog."""
        is_catalog = self.table_name and self.table_name.startswith(CATALOG_PREFIX)
        return self.table_name.removeprefix(CATALOG_PREFIX) if self.table_name and is_catalog else None


@lru_cache(maxsize=32)
def list_id_sets(context: ReleaseContext) -> list[IdSet]:
    """Return the observed sets, and then the collections and text fields of the saved data that hold IDs."""
    index = context.index
    builds = index.old_games, index.new_games
    source = SAVE if any((SAVE,) in games.columns for games in builds) else GAME
    patterns = {pattern: None for games in builds for pattern in games.ids_by_pattern}
    for games in builds:
        for pattern, values in games.columns.items():
            if len(pattern) > 1 and not has_wildcard(pattern) and all(value in ([], {}) for value in values):
                patterns[*pattern, ANY_KEY] = None
    catalog_sets = {**index.old_tables.catalog, **index.new_tables.catalog}
    if "observe" in context.reader.results.new.functions:
        patterns |= {(IDS, name, ANY_KEY): None for name in catalog_sets}
    id_sets = [_build_id_set(pattern, context) for pattern in patterns if pattern[0] in (IDS, source)]
    id_sets = [each for each in id_sets if each.pattern[0] == IDS or not context.reader.is_ignored(each.name)]
    id_sets = [
        each
        for each in id_sets
        if each.table_name or each.pattern[0] == IDS or (each.is_inventory and (each.old_ids or each.new_ids))
    ]
    return sorted(id_sets, key=lambda each: (each.pattern[0] != IDS, not each.is_inventory))


def _build_id_set(pattern: Pattern, context: ReleaseContext) -> IdSet:
    index, name = context.index, get_set_name(pattern)
    old_ids, new_ids = (games.ids_by_pattern.get(pattern, {}).keys() for games in (index.old_games, index.new_games))
    values = [value for games in (index.old_games, index.new_games) for value in games.columns.get(pattern, ())]
    is_inventory = pattern[-1] is ANY_KEY and not has_wildcard(pattern[:-1]) and all(map(is_number, values))
    is_cataloged = pattern[0] == IDS and any(name in tables.catalog for tables in (index.old_tables, index.new_tables))
    if is_cataloged:
        table_name: str | None = CATALOG_PREFIX + name
    else:
        table_name = index.old_tables.find_covering_table(name, old_ids)
    if table_name in index.old_tables.by_name:
        assert table_name
        old_table = index.old_tables.by_name[table_name]
        new_table = index.new_tables.find_successor(index.old_tables, table_name)
    else:
        table_name = table_name or index.new_tables.find_covering_table(name, new_ids)
        old_table, new_table = {}, index.new_tables.by_name.get(table_name or "")
    return IdSet(name, pattern, is_inventory, old_ids, new_ids, table_name, old_table, new_table or {})

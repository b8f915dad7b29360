"""Lists each ID set of a game once: those of the adapter, and those found in its saves that the adapter leaves out."""

from migrator.analysis.context import ReleaseContext
from migrator.analysis.id_sets import IdSet, list_id_sets
from migrator.analysis.paths import ANY_KEY, IDS
from migrator.analysis.tables import CATALOG_PREFIX
from migrator.model.observation import Id


def merge_id_sets(context: ReleaseContext) -> dict[str, IdSet]:
    """Return the ID sets by the adapter's name for each, or else by its field."""
    id_sets = {each.name: each for each in list_id_sets(context) if each.pattern[0] == IDS}
    old_catalog, new_catalog = context.index.old_tables.catalog, context.index.new_tables.catalog
    for name in {**old_catalog, **new_catalog}:
        tables = old_catalog.get(name, {}), new_catalog.get(name, {})
        id_sets.setdefault(name, IdSet(name, (IDS, name, ANY_KEY), True, set(), set(), CATALOG_PREFIX + name, *tables))
    for saved in (each for each in list_id_sets(context) if each.pattern[0] != IDS):
        same = next((each for each in id_sets.values() if _is_same_set(saved, each)), None)
        if same and not (same.old_ids or same.new_ids):
            id_sets[same.name] = same._replace(pattern=saved.pattern, old_ids=saved.old_ids, new_ids=saved.new_ids)
        elif same:
            id_sets[same.name] = same._replace(new_ids=same.new_ids or saved.new_ids)
        # A field such as the current level only refers to the IDs of another set.
        elif saved.is_inventory or not any(list_known_ids(saved) <= list_known_ids(each) for each in id_sets.values()):
            id_sets[saved.name] = saved
    return id_sets


def list_known_ids(id_set: IdSet) -> set[Id]:
    """Return the IDs that the saves or the tables of either build have for `id_set`."""
    return {*id_set.old_ids, *id_set.new_ids, *id_set.old_table, *id_set.new_table}


def describe_table(id_set: IdSet) -> str | None:
    """Return what lists the IDs of `id_set`: `catalog()`, or a table in the game's code."""
    return CATALOG_PREFIX.removesuffix(".") if id_set.catalog_name else id_set.table_name


def _is_same_set(saved: IdSet, other: IdSet) -> bool:
    """Return True if the field `saved` is a copy of the adapter's set `other`, or is `other` under its new name."""
    held_ids = {*saved.old_ids, *saved.new_ids}
    has_same_ids = bool(held_ids) and held_ids == {*other.old_ids, *other.new_ids}
    if other.pattern[0] != IDS and not other.catalog_name:
        return has_same_ids and not (saved.old_ids or other.new_ids)
    return has_same_ids or other.name in (saved.name, saved.name.rpartition(".")[2], saved.catalog_name)

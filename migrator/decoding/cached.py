"""Several parts of a run look into the same save, one after another."""

import functools

from migrator.decoding.saves import SaveData, read_save
from migrator.model.save import Save


@functools.lru_cache(maxsize=64)
def data_of(save: Save) -> SaveData:
    """Its parts are shared, so copy them before an edit."""
    return read_save(save)

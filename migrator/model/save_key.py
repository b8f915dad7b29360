"""Which save something is about."""

from msgspec import Struct

MAIN_ROUTE = "save"
"""The route of `save` and `load`. That of `save_backup` and `load_backup` is `backup`."""


class SaveKey(Struct, frozen=True, order=True):
    revision: str = ""
    scenario: str = ""
    route: str = ""

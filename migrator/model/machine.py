"""What a player's machine may have otherwise than the developer's."""

from msgspec import Struct


class PlayerMachine(Struct, frozen=True, omit_defaults=True):
    """What is None is as the config and the workspace have it: UTC, no language, UTF-8."""

    zone: str | None = None
    """An IANA name."""
    language: str | None = None
    """Such as `de-DE`."""
    encoding: str | None = None
    """Of text files that are opened without one."""


USUAL_MACHINE = PlayerMachine()
WINDOWS = PlayerMachine(encoding="cp1252")

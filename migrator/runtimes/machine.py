"""The variables that give a process a player's time zone, language and default encoding."""

import os
import sys

from migrator.model.machine import PlayerMachine

SYSTEM_ZONES = "/usr/share/zoneinfo"
SYSTEM_LOCALES = "/usr/share/locale"
FIXED_OFFSETS = {"Pacific/Honolulu": "HST10", "Pacific/Kiritimati": "LIN-14"}
"""As the C library takes them where the system has no zone files. Windows reads only three letters."""


def plain_locale() -> str:
    """macOS has C.UTF-8 only since version 15."""
    return "en_US.UTF-8" if sys.platform == "darwin" and not os.path.isdir(f"{SYSTEM_LOCALES}/C.UTF-8") else "C.UTF-8"


def variables(machine: PlayerMachine, knows_zones: bool = False) -> dict[str, str]:
    """`knows_zones` is for a program that brings its own zone data, as Node does."""
    env = {}
    if zone := machine.zone:
        is_known = knows_zones or (sys.platform != "win32" and os.path.isfile(os.path.join(SYSTEM_ZONES, zone)))
        env["TZ"] = zone if is_known else FIXED_OFFSETS.get(zone, zone)
    if machine.language:
        name = machine.language.replace("-", "_")
        env |= dict.fromkeys(("LANG", "LC_ALL", "MIGRATOR_LOCALE"), f"{name}.UTF-8")
        env["MIGRATOR_PLAIN_LOCALE"] = plain_locale()
        env["LANGUAGE"] = f"{name}:{name.partition('_')[0]}"
    if machine.encoding:
        env["MIGRATOR_ENCODING"] = machine.encoding
    return env

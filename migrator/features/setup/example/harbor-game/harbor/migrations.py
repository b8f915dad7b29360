"""Brings an old save up to date, one version at a time."""

from collections.abc import Callable
from typing import Any

Data = dict[str, Any]

VERSION = 3


def gold_to_coins(profile: Data, campaign: Data) -> None:
    profile["coins"] = profile.pop("gold")


def rename_islands(profile: Data, campaign: Data) -> None:
    names = {"isle1": "gull_rock", "isle2": "amber_bay", "isle3": "fog_reef", "isle4": "north_cape"}
    profile["islands"] = [names[island] for island in profile["islands"]]
    derived = {"charted_" + old: "charted_" + new for old, new in names.items()}
    profile["achievements"] = [derived.get(name, name) for name in profile["achievements"]]
    if campaign["voyage"]:
        campaign["voyage"]["to"] = names[campaign["voyage"]["to"]]


# Each step upgrades a save of that version to the next.
STEPS: dict[int, Callable[[Data, Data], None]] = {
    1: gold_to_coins,
    2: rename_islands,
}


def upgrade(profile: Data, campaign: Data) -> None:
    version = profile["version"]
    if version > VERSION:
        raise ValueError("This save is from a newer version of the game.")
    if campaign["version"] != version:
        raise ValueError("The profile and the campaign do not belong together.")
    for step in range(version, VERSION):
        STEPS[step](profile, campaign)

"""Saves as two JSON files, or as one backup code that a player can paste."""

import base64
import json
from dataclasses import asdict
from pathlib import Path

from harbor.migrations import VERSION, Data, upgrade
from harbor.rules import Game, Voyage

FILES = ("profile.json", "campaign.json")


def save(game: Game, folder: Path) -> None:
    for name, data in zip(FILES, _pack(game), strict=True):
        draft = folder / f"{name}.tmp"
        draft.write_text(json.dumps(data, indent=2), encoding="utf-8")
        draft.replace(folder / name)


def load(folder: Path) -> Game:
    if not any((folder / name).exists() for name in FILES):
        return Game()
    return _unpack(*(json.loads((folder / name).read_text(encoding="utf-8")) for name in FILES))


def export_code(game: Game) -> str:
    return base64.b64encode(json.dumps(_pack(game)).encode()).decode()


def import_code(code: str) -> Game:
    return _unpack(*json.loads(base64.b64decode(code.strip(), validate=True)))


def _pack(game: Game) -> tuple[Data, Data]:
    profile = {
        "version": VERSION,
        "coins": game.coins,
        "islands": game.islands,
        "achievements": game.achievements,
        "paid_on": game.paid_on,
    }
    campaign = {
        "version": VERSION,
        "cargo": game.cargo,
        "crew": game.crew,
        "voyage": asdict(game.voyage) if game.voyage else None,
    }
    return profile, campaign


def _unpack(profile: Data, campaign: Data) -> Game:
    upgrade(profile, campaign)
    return Game(
        coins=profile["coins"],
        islands=profile["islands"],
        achievements=profile["achievements"],
        paid_on=profile["paid_on"],
        cargo=campaign["cargo"],
        crew=campaign["crew"],
        voyage=Voyage(**campaign["voyage"]) if campaign["voyage"] else None,
    )

"""Makes git histories of a game in which every release changes the save, and every third renames IDs."""

import json
import os
import random
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

GAMES = Path(__file__).parent / "games"
FIRST_DAY = datetime(2026, 1, 5, tzinfo=UTC)


@dataclass(frozen=True)
class Shape:
    runtime: str = "python"
    releases: int = 20
    scenarios: int = 12
    ids: int = 800
    art_megabytes: int = 0
    import_seconds: float = 0
    options: tuple[str, ...] = ()

    @property
    def game_file(self) -> str:
        return "game.py" if self.runtime == "python" else "game.mjs"


def make(shape: Shape, repo: Path) -> None:
    repo.mkdir(parents=True)
    _git(repo, FIRST_DAY, "init", "-q", "-b", "main")
    for name, text in _files(shape).items():
        (repo / name).write_text(text)
    chance = random.Random(1)
    for number in range(shape.art_megabytes * 20):
        picture = repo / "art" / f"{number % 50}" / f"{number}.png"
        picture.parent.mkdir(parents=True, exist_ok=True)
        picture.write_bytes(chance.randbytes(50_000))
    quests = [f"quest_{number}" for number in range(shape.ids * 3 // 8)]
    items = [f"item_{number}" for number in range(shape.ids // 4)]
    renames: dict[int, dict[str, str]] = {}
    for version in range(1, shape.releases + 2):
        if version % 3 == 0:
            renames[version] = {
                quest: f"task_{version}_{quest[-3:]}x{n}" for n, quest in enumerate(chance.sample(quests, 4))
            }
            quests = [renames[version].get(quest, quest) for quest in quests]
        content = {
            "VERSION": version,
            "SCENARIOS": shape.scenarios,
            "QUESTS": quests,
            "ITEMS": items,
            "RENAMES": renames,
        }
        if shape.runtime == "python":
            (repo / "content.py").write_text("".join(f"{name} = {value!r}\n" for name, value in content.items()))
        else:
            lines = (f"export const {name} = {json.dumps(value)};\n" for name, value in content.items())
            (repo / "content.mjs").write_text("".join(lines))
        day = FIRST_DAY + timedelta(days=300 * version / (shape.releases + 1))
        _git(repo, day, "add", "-A")
        _git(repo, day, "commit", "-q", "-m", f"Version {version}")
        if version <= shape.releases:
            _git(repo, day, "tag", f"v{version}")


def _files(shape: Shape) -> dict[str, str]:
    if shape.runtime == "python":
        slow = f"import time\n\ntime.sleep({shape.import_seconds})\n" if shape.import_seconds else ""
        return {
            "game.py": f"import pygame\n{slow}" + (GAMES / "game.py.txt").read_text(),
            "migrator_adapter.py": (GAMES / "migrator_adapter.py.txt").read_text(),
            "requirements.txt": "pygame-ce\n",
            ".gitignore": "__pycache__/\n",
        }
    shares = (number / shape.scenarios for number in range(1, shape.scenarios + 1))
    scenarios = (f"export const scenario_s{n} = () => game.play({share});\n" for n, share in enumerate(shares, start=1))
    files = {
        "game.mjs": (GAMES / "game.mjs").read_text(),
        "migrator_adapter.mjs": (GAMES / "migrator_adapter.mjs").read_text() + "".join(scenarios),
    }
    if shape.runtime == "browser":
        files |= {
            "index.html": (GAMES / "index.html").read_text(),
            "migrator.toml": '[browser]\nready = "window.started"\n',
        }
    return files


def _git(repo: Path, day: datetime, *args: str) -> None:
    env = os.environ | {"GIT_AUTHOR_DATE": day.isoformat(), "GIT_COMMITTER_DATE": day.isoformat()}
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *args], cwd=repo, env=env, check=True)

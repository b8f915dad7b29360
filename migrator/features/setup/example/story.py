"""The example game's commits. `harbor-game` holds the last one, and the others are made by undoing their edits."""

from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).parent / "harbor-game"
CONTENT, MIGRATIONS, STORAGE = "harbor/content.py", "harbor/migrations.py", "harbor/storage.py"

Files = dict[str, str]


@dataclass(frozen=True)
class Step:
    subject: str
    tag: str | None = None
    edits: tuple[tuple[str, str, str], ...] = ()
    """A file, a text as it was before this commit, and as it is after."""
    functions: tuple[tuple[str, str], ...] = ()
    """A file, and a function that this commit adds to it."""


STEPS = (
    Step("Release the first four islands", "v1.0"),
    Step(
        "Call gold coins",
        "v1.1",
        edits=(
            (STORAGE, '"gold": game.coins', '"coins": game.coins'),
            (STORAGE, 'profile["gold"]', 'profile["coins"]'),
            (MIGRATIONS, "VERSION = 1", "VERSION = 2"),
            (MIGRATIONS, "{}", "{\n    1: gold_to_coins,\n}"),
        ),
        functions=((MIGRATIONS, "gold_to_coins"),),
    ),
    Step("Trade in silk", "v1.2", edits=((CONTENT, "", ', "silk": 15'),)),
    Step(
        "Give the islands real names",
        edits=(
            (CONTENT, '"isle1", "isle2", "isle3", "isle4"', '"gull_rock", "amber_bay", "fog_reef", "north_cape"'),
            (MIGRATIONS, "VERSION = 2", "VERSION = 3"),
            (MIGRATIONS, "", "    2: rename_islands,\n"),
        ),
        functions=((MIGRATIONS, "rename_islands"),),
    ),
    Step(
        "Migrate the islands' achievements too",
        edits=(
            (
                MIGRATIONS,
                "",
                '    derived = {"charted_" + old: "charted_" + new for old, new in names.items()}\n'
                '    profile["achievements"] = [derived.get(name, name) for name in profile["achievements"]]\n',
            ),
        ),
    ),
)


def commits() -> list[tuple[Step, Files]]:
    """Oldest first."""
    files = {file.relative_to(SOURCE).as_posix(): file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py")}
    files[".gitignore"] = "__pycache__/\n"
    found = []
    for step in reversed(STEPS):
        found.append((step, files))
        files = _undone(step, files)
    return found[::-1]


def _undone(step: Step, files: Files) -> Files:
    earlier = dict(files)
    for name, before, after in step.edits:
        head, tail = earlier[name].split(after)
        earlier[name] = head + before + tail
    for name, function in step.functions:
        head, tail = earlier[name].split(f"def {function}(")
        earlier[name] = head + tail.split("\n\n\n", 1)[1]
    return earlier

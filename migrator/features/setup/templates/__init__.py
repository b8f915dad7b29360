"""The adapter and config that `migrator init` writes, for each kind of game."""

import json
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Kind:
    title: str
    adapter: str
    template: str
    settings: str = ""
    """Lines for the config. Any that are not comments are needed to run the adapter."""
    where: str = ""
    load: str = ""
    start: str = ""
    """How a scenario gets its game."""


KINDS = {
    "python": Kind(
        "a Python game",
        "migrator_adapter.py",
        "python.txt",
        """\
# python = "3.10"                    # default: what each commit declares
# requirements = ["pygame-ce"]       # packages that the game needs and does not declare
""",
    ),
    "node": Kind(
        "a Node game",
        "migrator_adapter.mjs",
        "javascript.txt",
        '# setup = "npm run build"            # if the adapter imports built files\n',
        '// It runs under Node, with a `localStorage`.\n\n// import { ... } from "./game.js";',
        """\
// Call the game's real load, migrations and all, and return the game.
export function load(ctx) {
  throw new Error("fill in load");
}""",
        "// const game = ctx.game ?? newGame();",
    ),
    "browser": Kind(
        "a browser game",
        "migrator_adapter.mjs",
        "javascript.txt",
        """\
# setup = "npm run build"            # if the page must be built; then set `root` too

[browser]
page = @PAGE@
# ready = "window.game !== undefined"   # an expression that is true once the game is up
# root = "dist"                         # the folder to serve
""",
        "// It runs in the page, sees the top-level names of its scripts, and can import its modules.",
        """\
// Starting the page loads the save. If the player has to press "Continue" first, do that here.
// export function load(ctx) {}""",
        "// Play the game that the page has started. If `load` returns one, use `ctx.game` where there is one.",
    ),
    "godot": Kind(
        "a Godot game",
        "migrator_adapter.gd",
        "godot.txt",
        """
adapter = "migrator_adapter.gd"
command = ["godot3-server", "{godot-worker}"]   # the first is your headless Godot 3
""",
    ),
    "lua": Kind(
        "a Lua game",
        "migrator_adapter.lua",
        "lua.txt",
        """
adapter = "migrator_adapter.lua"
command = ["lua5.4", "{lua-worker}"]   # the first is your Lua 5.1 to 5.4, or luajit
""",
    ),
    "love": Kind(
        "a LÖVE game",
        "migrator_adapter.lua",
        "love.txt",
        """
adapter = "migrator_adapter.lua"
command = ["love", "{love-worker}"]   # the first is your LÖVE
""",
    ),
    "renpy": Kind(
        "a Ren'Py game",
        "migrator_adapter.py",
        "renpy.txt",
        """
adapter = "migrator_adapter.py"
command = ["renpy", "{renpy-worker}"]   # the first is your SDK's renpy.sh
""",
    ),
}


def adapter_text(kind: Kind, package: str) -> str:
    return _filled(kind.template, PACKAGE=package, WHERE=kind.where, LOAD=kind.load, START=kind.start)


def config_text(kind: Kind, page: str) -> str:
    return _filled("config.txt", SETTINGS=kind.settings, PAGE=json.dumps(page, ensure_ascii=False))


def _filled(template: str, **values: str) -> str:
    text = (FOLDER / template).read_text(encoding="utf-8")
    for name, value in values.items():
        text = text.replace(f"@{name}@", value)
    return text

"""Each recipe's code, taken from the page, in the example game with that feature added."""

import re
from textwrap import dedent

import pytest

from migrator.features.setup.example.story import CONTENT, MIGRATIONS, STORAGE, commits
from migrator.model.shipped import shipped
from tests.support.garden import errors
from tests.support.repo import Repo

SECTIONS = shipped("docs/recipes.md").read_text(encoding="utf-8").split("\n## ")[1:]
RENAMES = '{"isle1": "gull_rock", "isle2": "amber_bay", "isle3": "fog_reef", "isle4": "north_cape"}'

IMPORT = """
    def import_into(game, code):
        imported = import_code(code)
        vars(game).update(vars(imported))
"""
SLOTS = """
    def save_slot(game, folder, slot):
        (folder / f"slot{slot}").write_text(json.dumps(_pack(game)))
        (folder / "version").write_text(str(VERSION))

    def load_slot(folder, slot):
        profile, campaign = json.loads((folder / f"slot{slot}").read_text())
        return _unpack(profile, campaign)
"""
RECORDING = """
    NAMES = {}

    def _recorded(name, move):
        def make(game, *arguments):
            move(game, *arguments)
            winds = game.voyage and list(game.voyage.winds)
            game.moves = [*getattr(game, "moves", []), [name, arguments, winds]]
        return make

    for name in ("set_sail", "sail_on", "buy", "hire", "come_back"):
        setattr(Game, name, _recorded(name, getattr(Game, name)))

    def export_recording(game):
        return json.dumps(game.moves)

    def replay(text):
        game = Game()
        for name, arguments, winds in json.loads(text):
            getattr(game, name)(*[NAMES.get(each, each) for each in arguments])
            if winds:
                game.voyage.winds, game.moves[-1][2] = list(winds), winds
        return game
"""
LOGBOOK = """
    NAMES = {}
    _save, _load = save, load
    Game.logbook = property(lambda game: vars(game).get("opened", game.islands))

    def save(game, folder):
        _save(game, folder)
        if game.logbook is not None:
            (folder / "logbook.json").write_text(json.dumps(game.logbook))

    def load(folder):
        game = _load(folder)
        game.opened = None
        return game

    def open_logbook(game, folder):
        game.opened = [NAMES.get(each, each) for each in json.loads((folder / "logbook.json").read_text())]
"""
MERGE = "    imported.cargo = game.cargo | imported.cargo\n    vars(game)"
SHARED = '{slot}").read_text())\n    profile["version"] = campaign["version"] = int((folder / "version").read_text())'

# The feature; a text in it as it should be and with the fault; and what the recipe must then find.
RECIPES = [
    (IMPORT, "    vars(game)", MERGE, ("id-gained", "cargo/rope")),
    (SLOTS, '{slot}").read_text())', SHARED, ("id-orphaned", "islands/isle1")),
    (RECORDING, f"NAMES = {RENAMES}", "NAMES = {}", ("load-failed", "load_replay")),
    (LOGBOOK, f"NAMES = {RENAMES}", "NAMES = {}", ("id-lost", "logbook/isle1")),
]


@pytest.mark.parametrize(
    ("section", "recipe"), list(zip(SECTIONS, RECIPES, strict=True)), ids=[text.split("\n")[0] for text in SECTIONS]
)
@pytest.mark.long
def test_the_recipe_catches_a_fault_that_a_plain_adapter_misses(section, recipe, tmp_path, verify):
    feature, right, wrong, caught = recipe
    released, fixed = (commits()[number][1] for number in (2, 4))
    adapter = "migrator_adapter.py"
    repo = Repo(tmp_path / "harbor").write(released)
    repo.write({adapter: None}).append(STORAGE, feature).commit("v1")
    repo.write({name: fixed[name] for name in (CONTENT, MIGRATIONS, adapter)})
    repo.write({STORAGE: fixed[STORAGE] + dedent(feature).replace("NAMES = {}", f"NAMES = {RENAMES}")})

    repo.replace(STORAGE, right, wrong)
    assert verify(repo).passed

    repo.append(adapter, re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    assert caught in errors(verify(repo))
    assert f"`{caught[0]}`" in section

    assert verify(repo.replace(STORAGE, wrong, right)).passed

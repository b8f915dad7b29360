"""What is Lua's own: its versions, and reading its running game."""

import pytest

from migrator.model import limits
from migrator.model.call import CONSTRUCT, INSPECT, TABLES, UNREAD

LUAS = [
    pytest.param(name, marks=pytest.mark.needs(name)) for name in ("luajit", "lua5.1", "lua5.2", "lua5.3", "lua5.4")
]
CONTENT = """
local tween = require("libs.tween")
local content = { LABS = { "tin", "zinc" }, MEDALS = { { id = "first" }, { id = "second" } } }
local purse = { coins = 5 }
Touched = 0
local function touch() Touched = Touched + 1 end
Hero = { hp = 3, fade = tween.new(), file = io.stdout }
setmetatable(Hero, { __index = touch, __pairs = touch, __len = touch })
function content.coins() return purse.coins end
return content
"""
TWEEN = """
local tween = { running = { "fade" } }
tween.__index = tween
function tween.new() return setmetatable({ left = 1 }, tween) end
function tween.update() end
function tween.stop() end
return tween
"""


@pytest.fixture(params=LUAS)
def probing(request, stage):
    def prepared(body, files=None):
        files = {"adapter.lua": f"return {{probe = function(ctx)\n{body}\nend}}"} | (files or {})
        return stage.run((request.param, "{lua-worker}"), "adapter.lua", files)

    return prepared


def read(stage, name):
    with stage.launch() as launch:
        launch.value("probe", result="game")
        return launch.value(name, args=("game",))


def test_every_version_sends_the_same(probing):
    body = """
        local walked = {}
        for key in pairs({ b = 1, a = 1, [10] = 1, [2] = 1, [true] = 1 }) do walked[#walked + 1] = key end
        return { 6 / 2, -0.0, 2 ^ 53, 1e15, 2 ^ 70, 0.1, walked, "\\237\\160\\128" }
    """
    sent = [3, 0, 2**53, 10**15, 2.0**70, 0.1, [2, 10, "a", "b", True], b"\xed\xa0\x80"]
    assert repr(probing(body).value()) == repr(sent)


@pytest.mark.needs("luajit")
@pytest.mark.few(1)
def test_every_version_rolls_the_same_dice(probing, stage):
    body = "local rolls = { math.random() } for n = 2, 200 do rolls[n] = math.random(3, 8) end return rolls"
    rolls = probing(body).value()
    assert set(rolls[1:]) == set(range(3, 9))
    assert stage.run(("luajit", "{lua-worker}"), "adapter.lua", stage.build.tree.contents).value() == rolls


def test_every_version_refuses_a_write_outside(probing, without_kernel_help, tmp_path):
    failure = probing(f"io.open([[{tmp_path}/save]], 'w')").failure()
    assert ("refuses a write" in failure.message, list(tmp_path.glob("save"))) == (True, [])


@pytest.mark.needs("luajit")
def test_luajits_long_integers_are_exact(stage):
    source = "return {probe = function() return {9007199254740993LL, -5LL, 18446744073709551615ULL} end}"
    assert stage.run(("luajit", "{lua-worker}"), "a.lua", {"a.lua": source}).value() == [2**53 + 1, -5, 2**64 - 1]


@pytest.mark.few(2)
def test_with_no_game_the_globals_modules_and_locals_are_read(probing):
    stage = probing('local own = { 1 } require("game.content")', {"game/content.lua": CONTENT, "libs/tween.lua": TWEEN})
    content = {"LABS": ["tin", "zinc"], "MEDALS": [{"id": "first"}, {"id": "second"}], "purse": {"coins": 5}}
    assert read(stage, INSPECT) == {"Hero": {"hp": 3}, "Touched": 0, "game.content": content}
    assert read(stage, TABLES) == {
        "game.content.LABS": ["tin", "zinc"],
        "game.content.MEDALS.*.id": ["first", "second"],
        "game.content.MEDALS.first": ["id"],
        "game.content.MEDALS.second": ["id"],
        "game.content.purse": ["coins"],
    }


@pytest.mark.few(1)
def test_what_is_on_the_screen_is_left_out(probing):
    body = """
        Menu, Stars, Plots = require("game.ui.menu"), {}, {}
        require("game.building")
        for n = 1, 8 do Stars[n], Plots[n] = { x = n / 3, y = 0 }, { x = n, y = 0 } end
    """
    files = {"game/ui/menu.lua": "return { row = 2 }", "game/building.lua": "return { floors = 3 }"}
    plots = [{"x": x, "y": 0} for x in range(1, 9)]
    assert read(probing(body, files), INSPECT) == {"Plots": plots, "game.building": {"floors": 3}}


@pytest.mark.few(1)
def test_cycles_and_a_huge_world_cost_the_rest_nothing(probing):
    body = f"""
        local hero, world, deep = {{ hp = 1, dead = false }}, {{}}, {{}}
        for n = 1, {2 * limits.INSPECTED_VALUES} do world[n] = 0 end
        for n = 1, 150 do deep = {{ deep }} end
        hero.game = {{ hero = hero, twin = hero, party = {{ hero, "cat" }}, world = world, deep = deep }}
        return hero.game
    """
    game, hero = read(probing(body), INSPECT), {"hp": 1, "dead": False}
    assert UNREAD in str(game.pop("deep"))
    assert game == {"hero": hero, "twin": hero, "party": ["cat"], "world": UNREAD}


@pytest.mark.few(3)
@pytest.mark.parametrize(
    "maker",
    [
        "function Mine.new() return setmetatable({ coins = 0 }, Mine) end",
        "function Mine:new() return setmetatable({ coins = 0 }, self) end",
        "setmetatable(Mine, { __call = function(class) return setmetatable({ coins = 0 }, class) end })",
    ],
    ids=["function", "method", "call"],
)
def test_the_games_class_makes_a_blank(probing, maker):
    with probing(
        f"local Mine = {{}} Mine.__index = Mine {maker} return setmetatable({{ coins = 5 }}, Mine)"
    ).launch() as launch:
        launch.value("probe", result="game")
        launch.value(CONSTRUCT, result="game", args=("game",))
        assert launch.value(INSPECT, args=("game",)) == {"coins": 0}

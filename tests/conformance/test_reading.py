"""Reading the running game, and the tables of names in its code."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest

from migrator.model import limits, wire
from migrator.model.call import INSPECT, TABLES, UNREAD
from tests.conformance.workers import given, only

readers = only("python", "node", "node-process", "browser", old_python=True)
PYTHON = """
import collections, dataclasses, datetime, decimal, enum, fractions, logging, random, threading, types

LABS = ["tin", "zinc", "x" * 81]
PRICES = {"pick": 3, "lamp": 5}
TIERS = {"low": ["tin"], "high": ["gold", "tin"]}
MEDALS = [{"id": "first", "name": "First!", "needs": ["pick"]}, {"id": "second", "name": "Second!"}]
progress = {"coins": 5}
touched = []

class Ore(enum.Enum):
    TIN = "tin"
    GOLD = "gold"

class Grade(enum.IntEnum):
    RARE = 3

class Cat:
    COATS = ("tabby", "black")
    born = 2

def touch(*args):
    touched.append(1)
    raise RuntimeError

class Meta(type):
    __hash__ = __eq__ = __getattribute__ = touch

class Sly(metaclass=Meta):
    def __init__(self):
        object.__setattr__(self, "coins", 5)
    worth = __class__ = property(touch)
    __getattribute__ = __iter__ = __len__ = __repr__ = __bool__ = touch

class Bag(list):
    __iter__ = __len__ = __getitem__ = touch

class Shelf(dict):
    __iter__ = __len__ = items = keys = touch

@dataclasses.dataclass(frozen=True)
class Item:
    slug: str

class Slim:
    __slots__ = ("hp", "unset")

def sly():
    return {"sly": Sly(), "bag": Bag([1]), "shelf": Shelf(a=1), "roll": random.Random(), "act": touch}

def shared():
    hero = {"hp": 1}
    game = {"hero": hero, "twin": hero, "deep": {"hero": hero, "n": 1}}
    hero["game"] = game
    return game

def kinds():
    slim = Slim()
    slim.hp = 3
    place = (0, 0)
    return types.SimpleNamespace(
        ore=Ore.TIN, grade=Grade.RARE, exact=[decimal.Decimal("1.10"), fractions.Fraction(1, 3)], slim=slim,
        day=datetime.date(2026, 1, 2), at=datetime.datetime(2026, 1, 2, tzinfo=datetime.timezone.utc),
        queue=collections.deque("a"), counts={Item("pick"): 2, (1, 2): 3}, place=place, path=[place],
        point=collections.namedtuple("Point", "x")(1), lock=threading.Lock(), log=logging.getLogger(), huge=9**9999,
    )
"""
JAVASCRIPT = """
export const LABS = ["tin", "zinc", "x".repeat(81)];
export const PRICES = { pick: 3, lamp: 5 };
export const TIERS = { low: ["tin"], high: new Set(["gold", "tin"]) };
export const MEDALS = [{ id: "first", name: "First!", needs: ["pick"] }, { id: "second", name: "Second!" }];
export const Ore = { TIN: "tin", GOLD: "gold" };
export let progress = { coins: 5 };
export const touched = [];

export class Cat {
  static COATS = ["tabby", "black"];
  static born = 2;
}

function touch() {
  touched.push(1);
  throw new Error();
}

class Sly {
  coins = 5;
  constructor() { Object.defineProperty(this, "worth", { get: touch, enumerable: true }); }
  get [Symbol.toStringTag]() { touch(); }
  toJSON() { touch(); }
}

class Bag extends Array {
  [Symbol.iterator]() { touch(); }
}

export function sly() {
  const shelf = new Proxy({ a: 1 }, { ownKeys: touch, getPrototypeOf: touch, getOwnPropertyDescriptor: touch });
  return { sly: new Sly(), bag: Bag.of(1), shelf, later: Promise.resolve(), act: touch };
}

export function shared() {
  const hero = { hp: 1 };
  return (hero.game = { hero, twin: hero, deep: { hero, n: 1 } });
}

export const kinds = () => ({ at: new Date(0), tiles: Uint8Array.of(1, 2), big: 2n ** 60n, weak: new WeakMap() });
"""
FILES = {"game/content.py": PYTHON, "game/content.mjs": JAVASCRIPT}
ADAPTER = {
    "python": """
from game import content
from game.content import kinds, shared, sly
touched, module, own = (lambda: content.touched), (lambda: content), ["the adapter's"]
""",
    "javascript": """
import * as content from "./game/content.mjs";
export const { kinds, shared, sly } = content, touched = () => content.touched, module = () => content;
export const own = ["the adapter's"];
""",
}


@pytest.fixture
def stage(prepare):
    return prepare(ADAPTER, FILES)


def inspected(launch, maker=None, **options):
    if maker:
        launch.value(maker, result="game", **{"args": ()} | options)
    return launch.value(INSPECT, args=("game",))


@readers
def test_plain_data_is_read_as_it_is(launch):
    game = {"coins": 5, "ores": frozenset("ab"), "by": {1: [None, True, 0.5]}, "far": math.inf, "tale": "é" * 1000}
    assert inspected(launch, "echo", **given(game)) == game
    assert inspected(launch, "new", args=("ctx",)) == {"coins": 5}


@readers
def test_reading_runs_none_of_the_games_code(launch):
    assert inspected(launch, "sly") == {"sly": {"coins": 5}, "bag": [1], "shelf": {"a": 1}}
    replies = [launch.reply(INSPECT, args=("game",)), launch.reply(TABLES, args=())]
    assert [(reply.failure, reply.read_clock) for reply in replies] == [(None, False)] * 2
    assert wire.decode(replies[1].value)["<game>.shelf"] == ["a"]
    assert launch.value("touched", args=()) == []


@readers
def test_what_a_shallower_level_holds_is_left_out(launch):
    assert inspected(launch, "shared") == {"hero": {"hp": 1}, "twin": {"hp": 1}, "deep": {"n": 1}}


@readers
@pytest.mark.parametrize("huge", ["flat", "nearly all", "rows", "records", "text"])
def test_a_huge_container_costs_the_small_ones_nothing(launch, huge):
    most = limits.INSPECTED_VALUES
    world, seen = {
        "flat": ([0] * 2 * most, UNREAD),
        "nearly all": ([0] * (most - 50), UNREAD),
        "rows": ([[0] * 200] * 200, [UNREAD] * 200),
        "records": ([{"x": 1, "y": 2}] * (most // 2), [UNREAD] * (most // 2)),
        "text": ("x" * 300 * most, UNREAD),
    }[huge]
    hero = {"bag": {"pouch": {"gems": list(range(100))}}, "skills": list(range(30))}
    assert inspected(launch, "echo", **given({"world": world, "hero": hero})) == {"world": seen, "hero": hero}


@readers
def test_a_very_deep_game_is_cut_short(launch):
    game = inspected(launch, "nest", **given(150))
    while isinstance(game, list):
        [game] = game
    assert game == UNREAD


@only("python", old_python=True)
def test_pythons_own_kinds_of_value(launch):
    assert inspected(launch, "kinds") == {
        "ore": "TIN",
        "grade": 3,
        "exact": [Decimal("1.10"), Fraction(1, 3)],
        "slim": {"hp": 3},
        "day": "2026-01-02",
        "at": "2026-01-02T00:00:00+00:00",
        "queue": ["a"],
        "counts": {(("slug", "pick"),): 2, (1, 2): 3},
        "place": [0, 0],
        "path": [[0, 0]],
        "point": {"x": 1},
    }


@only("node", "browser")
def test_javascripts_own_kinds_of_value(launch):
    assert inspected(launch, "kinds") == {"at": "1970-01-01T00:00:00.000Z", "tiles": [1, 2], "big": 2**60}


@only("node", "node-process")
def test_without_a_game_object_the_modules_exports_are_read(launch):
    assert inspected(launch)["game.content"]["progress"] == {"coins": 5}
    assert list(inspected(launch)) == ["game.content"]
    assert inspected(launch, "module")["Cat"] == {"COATS": ["tabby", "black"], "born": 2}


@only("node")
def test_nodes_globals_and_required_modules_are_read(prepare):
    old = "globalThis.purse = { coins: 5 }; exports.ores = ['tin']; exports.act = () => {}; require('./labs.json');"
    files = {"game/old.cjs": old, "game/labs.json": '{"zinc": 1}'}
    with prepare('import "./game/old.cjs";', files).launch() as launch:
        assert inspected(launch) == {"purse": {"coins": 5}, "game.old": {"ores": ["tin"]}, "game.labs": {"zinc": 1}}
        assert launch.value(TABLES, args=()) == {"purse": ["coins"], "game.old.ores": ["tin"], "game.labs": ["zinc"]}


@only("browser")
def test_a_pages_globals_are_read(prepare):
    page = """<!doctype html><p id=label></p><script>
        var purse = { coins: 5, node: label, view: window, store: localStorage };
        let level = 2;
        const LABS = ["tin", "zinc"];
        class Cat { static born = 2; }
        function act() {}
    </script>"""
    stage = prepare("export const page = () => window;", {"index.html": page})
    for maker in (None, "page"):
        with stage.launch() as launch:
            game = inspected(launch, maker)
            assert game == {"purse": {"coins": 5}, "level": 2, "LABS": ["tin", "zinc"], "Cat": {"born": 2}}
            assert launch.value(TABLES, args=())["LABS"] == ["tin", "zinc"]


@only("python", old_python=True)
def test_without_a_game_object_the_modules_variables_are_read(launch):
    variables = {"progress": {"coins": 5}, "touched": [], "Cat": {"born": 2}}
    assert inspected(launch) == {"game.content": variables}
    assert inspected(launch, "module") == variables


@only("python", "node", "node-process", old_python=True)
def test_the_tables_of_the_games_modules(launch):
    found = launch.value(TABLES, args=())
    expected = {
        "LABS": ["tin", "zinc"],
        "PRICES": ["pick", "lamp"],
        "TIERS": ["low", "high"],
        "TIERS.*": ["tin", "gold"],
        "MEDALS.*.id": ["first", "second"],
        "MEDALS.*.name": ["First!", "Second!"],
        "MEDALS.first.needs": ["pick"],
        "Cat.COATS": ["tabby", "black"],
    }
    assert {where: found.get(f"game.content.{where}") for where in expected} == expected
    assert ["tin", "gold"] in (found.get("game.content.Ore"), found.get("game.content.Ore.*"))
    assert all(where.startswith("game.content.") for where in found)


@readers
def test_a_table_past_the_limit_is_left_out_whole(launch):
    game = {"words": [f"w{number}" for number in range(limits.TABLE_NAMES + 1)], "ores": ["tin"]}
    launch.value("echo", result="game", **given(game))
    found = launch.value(TABLES, args=())
    assert (found["<game>.ores"], "<game>.words" in found) == (["tin"], False)


@only("godot")
def test_a_commands_game_is_not_read(prepare):
    with prepare().launch() as launch:
        assert (launch.value(INSPECT, args=("game",)), launch.value(TABLES, args=())) == (None, {})

import collections
import copy
import datetime
import enum
import gzip
import io
import pickle
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.decoding.files import data_of, edited

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)
Spot = collections.namedtuple("Spot", "x y")


class Coat(enum.Enum):
    RED = "red"
    GREY = "grey"


class Cat:
    def __init__(self, name, owner):
        self.name, self.owner, self.coat = name, owner, Coat.RED


class Bag(dict):
    pass


class Player:
    def __init__(self):
        self.cats = [Cat("Tom", self)]
        self.coat = Coat.RED
        self.coats = {Coat.RED: 1}
        self.ids = {"a", (1, 2)}
        self.gold = Decimal("1.10")
        self.bag = Bag(pea=2)
        self.seen = collections.defaultdict(int)
        self.order = collections.OrderedDict(a=(1, 2))
        self.news = collections.deque(["rain"], 5)
        self.spot = Spot(1, 2)
        self.day = datetime.date(2026, 1, 15)
        self.notes = '{"a": 1}'


def cat(name, coat="red"):
    return {"name": name, "coat": coat}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_games_classes_load_an_edited_pickle(protocol):
    content = gzip.compress(pickle.dumps(Player(), protocol))
    data = data_of(content)
    assert data == {
        "cats": [cat("Tom")],
        "coat": "red",
        "coats": {"red": 1},
        "ids": frozenset({"a", (1, 2)}),
        "gold": Decimal("1.10"),
        "bag": {"pea": 2},
        "seen": {},
        "order": {"a": [1, 2]},
        "news": ["rain"],
        "spot": [1, 2],
        "day": b"\x07\xea\x01\x0f",
        "notes": {"a": 1},
    }
    data |= {"cats": [cat("Tom"), cat("Žofie", "grey")], "coats": {"red": 1, "grey": 2}, "ids": frozenset("b")}
    data |= {"bag": {"oak": 1}, "seen": {"x": 1}, "order": {"a": [1, 3]}, "news": [], "spot": [3, 4], "notes": {"a": 2}}
    written = edited(content, copy.deepcopy(data))
    assert data_of(written) == data
    player = pickle.loads(gzip.decompress(written))
    cats = [(each.name, each.owner, each.coat) for each in player.cats]
    assert cats == [("Tom", player, Coat.RED), ("Žofie", player, Coat.GREY)]
    assert (player.coats, player.spot.y, player.order["a"]) == ({Coat.RED: 1, Coat.GREY: 2}, 4, (1, 3))
    assert (player.news.maxlen, player.seen["y"], player.day.year, player.notes) == (5, 0, 2026, '{"a": 2}')
    assert (type(player.bag), type(player.ids)) == (Bag, set)


class Slotted:
    __slots__ = ("gold",)


def test_slots():
    thing = Slotted()
    thing.gold = 1
    assert data_of(pickle.dumps(thing)) == {"gold": 1}
    assert pickle.loads(edited(pickle.dumps(thing), {"gold": 2})).gold == 2


def test_several_pickles_are_a_list():
    content = pickle.dumps("v2", 0) + pickle.dumps({"gold": 1}, 0)
    assert data_of(content) == ["v2", {"gold": 1}]
    file = io.BytesIO(edited(content, ["v2", {"gold": 2}]))
    assert [pickle.load(file), pickle.load(file)] == ["v2", {"gold": 2}]


def test_python_2():
    content = b"(igame\nPlayer\np0\n(dp1\nS'name'\np2\nS'\\xc5\\xbdofie'\np3\nsS'gold'\np4\nL7L\nsb."
    assert data_of(content) == {"name": "Žofie", "gold": 7}
    written = edited(content, {"name": "Žofie", "gold": 8})
    assert data_of(written) == {"name": "Žofie", "gold": 8}
    assert pickle.BINSTRING + b"\6\0\0\0\xc5\xbdofie" in written


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_nothing_is_run_or_imported(tmp_path, protocol):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    data = data_of(content := pickle.dumps([Trap(), 1], protocol))
    edited(content, [data[0], 2])
    assert data_of(b"cthis\ns\n.") == "this.s"
    assert "this" not in sys.modules
    assert not (tmp_path / "ran").exists()
    pickle.loads(content)
    assert (tmp_path / "ran").exists()

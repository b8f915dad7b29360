"""Values on their way to an adapter and back."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest

from migrator.model import limits, wire
from migrator.runtimes.javascript.programs import LIMITS
from tests.conformance.workers import given, only

RARE = wire.Member("RARE", 3)


def echoed(launch, value):
    """Deep in a map, since Lua takes an empty table near the top for a map."""
    return launch.value("echo", **given({"a": {"b": value}}))["a"]["b"]


def test_values_come_back_unchanged(launch, worker):
    has_only_floats = worker.name in ("love", "luajit", "lua5.1", "lua5.2")
    value = {
        "big": [2**53, -(2**53) + 1] if has_only_floats else [2**53 + 1, -(2**63) + 1],
        "floats": [0.1, -1.5, math.inf, -math.inf],
        "truth": [True, False],
        "text": ['a "b" \\ \n\x1b é 漢 😀', "", "1", "\\ud800"],
        "keys": {7: "number", "7": "text", "$": False},
        "empty": [[], {}],
        "bytes": b"\xff\x00",
    }
    back = echoed(launch, value)
    assert back == value
    assert [type(back[name][0]) for name in ("big", "truth")] == [int, bool]
    close = [1 / 3, 1e-30, 1.234567890123e200]
    *floats, nan = echoed(launch, [*close, math.nan])
    assert (floats, math.isnan(nan)) == (pytest.approx(close, rel=1e-12, abs=0), True)


def test_a_type_that_the_language_lacks_becomes_its_nearest(launch, worker):
    sent = [frozenset(["tin"]), Decimal("0.10"), Fraction(1, 4), 2.0]
    nearest = {
        "csharp": [*sent[:2], 0.25, 2.0],
        "python": sent,
        "javascript": [*sent[:3], 2],
        "lua": [{"tin": True}, 0.1, 0.25, 2],
        "godot": [["tin"], 0.1, 0.25, 2.0],
    }
    assert repr(echoed(launch, sent)) == repr(nearest[worker.language])
    nothing = {"javascript": {"gone": wire.UNDEFINED, "none": None}, "lua": {}}
    sent = {"gone": wire.UNDEFINED, "none": None}
    assert echoed(launch, sent) == nothing.get(worker.language, {"gone": None, "none": None})


def test_an_enums_member_arrives_as_its_number(launch, worker):
    reply = launch.reply("echo", **given([RARE, {RARE: 1}]))
    assert wire.decode(reply.value) == [3, {3: 1}]
    kept = "RARE" if worker.language == "python" else 3
    assert wire.decode(reply.value, enums_by_name=True) == [kept, {kept: 1}]


# As much of the backport for Python 2 as a worker looks at.
ENUM34 = """
class Enum(object):
    __members__ = dict.fromkeys(["RARE", "TIN", "EAST", "FIRE"])
def member(base, name, value):
    made = type("Kind", (base, Enum) if base else (Enum,), {})(*[value] if base else [])
    made.name, made.value = name, value
    return made
members = lambda: [
    member(int, "RARE", 3), member(int, "FIRE", 1), member(int, None, 3), member(str, "TIN", "tin"),
    member(None, "EAST", 2), {member(int, "RARE", 3): 1},
]
"""
ENUM = """
from enum import Enum, IntEnum, IntFlag
Grade, Element = IntEnum("Grade", {"RARE": 3}), IntFlag("Element", "FIRE ICE")
members = lambda: [
    Grade.RARE, Element.FIRE, Element.FIRE | Element.ICE, Enum("Ore", {"TIN": "tin"}, type=str).TIN,
    Enum("Way", {"EAST": 2}).EAST, {Grade.RARE: 1},
]
"""
EXPECT = """
import copy, json, pickle
def expect(value):
    as_saved = [json.dumps(value), pickle.loads(pickle.dumps(value))]
    return [copy.deepcopy(value), value == 3, {3: "found"}[value], value + 1] + as_saved
"""


@only("python", "python2")
def test_python_sends_an_int_enum_with_its_name_and_number(prepare, worker):
    with prepare((ENUM34 if worker.name == "python2" else ENUM) + EXPECT).launch() as launch:
        members, expected = launch.reply("members", args=()), launch.reply("expect", **given(RARE))
    assert wire.decode(members.value) == [3, 1, 3, "tin", "EAST", {3: 1}]
    assert wire.decode(members.value, enums_by_name=True) == ["RARE", "FIRE", 3, "tin", "EAST", {"RARE": 1}]
    assert wire.decode(expected.value, enums_by_name=True) == ["RARE", True, "found", 4, "3", 3]


def test_a_cycle_is_named(launch):
    failure = launch.reply("cycle", args=()).failure
    assert (failure.kind, failure.step) == ("shape", "cycle")
    assert "contains itself" in failure.message
    assert "hero.pet.owner" in failure.message.replace("/", ".")


def test_nesting_is_limited(launch):
    assert str(launch.value("nest", **given(limits.OBSERVATION_DEPTH))).count("[") == limits.OBSERVATION_DEPTH
    failure = launch.reply("nest", **given(limits.OBSERVATION_DEPTH + 1)).failure
    assert failure.kind == "shape"
    assert "is nested past the limit of 100 levels" in failure.message


def test_the_size_of_an_answer_is_limited(stage, monkeypatch):
    monkeypatch.setattr(limits, "OBSERVATION_BYTES", limits.MEBIBYTE)
    monkeypatch.setitem(LIMITS, "bytes", limits.MEBIBYTE)
    with stage.launch() as launch:
        assert len(launch.value("text_of", **given(100_000))) == 100_000
        failure = launch.reply("text_of", **given(limits.MEBIBYTE + 1)).failure
    assert (failure.kind, failure.message) == ("limit", "its answer is past the limit of 1 MiB")

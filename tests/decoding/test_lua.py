"""Saves that are Lua source."""

import math
import subprocess

import pytest

from migrator.decoding import lz4_block, read_save
from migrator.decoding.data import Budget
from migrator.model.save import Save
from tests.decoding.files import data_of, edited

DATA = {"gold": 70, "bag": ["pea", "Žofie"], "seen": {"cave": True, 7: -0.5}}
FORMS = {
    "return": 'return {gold = 70, bag = {"pea", "Žofie"}, seen = {cave = true, [7] = -0.5}, gone = nil}\n',
    "lume": '{["gold"]=70,["bag"]={[1]="pea",[2]="Žofie"},["seen"]={["cave"]=true,[7]=-0.5}}',
    "serpent": 'do local _={gold=7e1,bag={"pea","\\197\\189ofie"},seen={cave=true,[7]=-.5}};return _;end',
    "comments": "-- Save\n{gold=0x46; bag={'pea', [==[Žofie]==],} --[[table: 0x1]], seen={cave=true,[7]=-1/2}}",
    "ser": 'local _={}\n_[2]={cave=true}\n_[2][7]=-0.5\n_[1]={"pea","\\u{17d}ofie"}\n'
    "return {gold=70,bag=_[1],seen=_[2]}",
    "variables": 'gold = 70\nbag = {"pea", "Žofie"}\nseen = {}\nseen.cave = true\nseen[7] = -0.5\n',
}


def is_decoded(content):
    return not read_save(Save({"dir/save.dat": content})).undecoded


@pytest.mark.parametrize("source", FORMS.values(), ids=FORMS)
def test_each_form_is_read_and_written_back(source):
    assert repr(data_of(source.encode())) == repr(DATA)
    changed = DATA | {"gold": 71, "bag": ["pea", "kale"]}
    written = edited(source.encode(), changed)
    assert data_of(written) == changed
    assert written.startswith(b"return") == ("return" in source)


@pytest.mark.needs("luajit")
def test_lua_reads_what_is_written_and_the_other_way():
    odd = {"end": 'a"\\\n\x001', "two words": b"\xff", "far": [math.inf, -math.inf], "small": 1e-300}
    script = b"""local t = loadstring(io.read("*a"))()
        local form = "return {%q, %q, %s, %.17g}"
        io.write(form:format(t["end"], t["two words"], tostring(t.far[2] == -1/0), t.small))"""
    done = subprocess.run(["luajit", "-e", script], input=edited(b"return {a=1}", odd), capture_output=True, check=True)
    assert data_of(done.stdout) == [odd["end"], b"\xff", True, 1e-300]


def test_numbers_that_have_no_literal():
    *numbers, nan = data_of(b"return {1/0 --[[math.huge]], -math.huge, 9007199254740993, (0/0)}")
    assert (numbers, math.isnan(nan)) == ([math.inf, -math.inf, 2**53 + 1], True)


@pytest.mark.parametrize(
    "source",
    [b'return {a = os.remove("x")}', b"return {a = 1", b"return {a = b}", b"return {1 2}", b"return " + b"{" * 5000],
    ids=["call", "cut", "variable", "comma", "deep"],
)
def test_code_and_broken_source_are_not_decoded(source):
    assert not is_decoded(source)


def test_a_shared_table_is_read_but_not_written():
    source = b"do local _={hero={hp=1}};_.lead=_.hero;_.hero.game=_;return _;end"
    found = read_save(Save({"dir/save.dat": source}))
    assert found.parts["save"] == {"hero": {"hp": 1}, "lead": {"hp": 1}}
    assert found.written({"save": {"hero": {"hp": 2}}}) is None


def test_an_empty_table_is_not_taken_for_a_list():
    assert edited(b"return {a={},n=1}", {"a": ["tin"], "n": 2}) == b"return {a={},n=2}"


def test_toml_stays_toml():
    assert edited(b"a = {x = 1}\nb = 2\n", {"a": {"x": 1}, "b": [3]}) == b"a = {x = 1}\nb = [3]\n"


@pytest.mark.parametrize("size", [1, 14, 15, 269, 270, 1000])
def test_lz4_comes_back(size):
    assert lz4_block.decompress(lz4_block.compress(b"x" * size), Budget()) == b"x" * size

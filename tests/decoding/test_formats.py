import base64
import bz2
import configparser
import copy
import gzip
import io
import json
import lzma
import math
import sqlite3
import tomllib
import zipfile
import zlib
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.decoding import lz_string, read_save
from migrator.decoding.data import Budget, as_bytes
from migrator.model.save import Save
from tests.decoding.files import data_of, edited

DATA = {"gold": 70, "name": "Žofie", "bag": {"pea": [1, 2.5, None, True]}}
TEXT = json.dumps(DATA, ensure_ascii=False).encode()
SEAL = b"0123456789abcdef" * 8


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("state.json", text)
        archive.writestr("shot.png", b"\x89PNG")
    return buffer.getvalue()


def recoded(encoding):
    return lambda text: text.decode().encode(encoding), lambda content: content.decode(encoding).encode()


def lz(form):
    return lambda text: lz_string.compress(text, form), lambda content: lz_string.decompress(content, form, Budget())


WRAPPERS = {
    "gzip": (gzip.compress, gzip.decompress),
    "stored": (lambda text: zlib.compress(text, 0), zlib.decompress),
    "deflate": (lambda text: zlib.compress(text, wbits=-15), lambda content: zlib.decompress(content, -15)),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lzma.compress, lzma.decompress),
    "header": (lambda text: b"x^2=4\n" * 20 + zlib.compress(text), lambda content: zlib.decompress(content[120:])),
    "base64": (base64.b64encode, base64.b64decode),
    "ascii85": (partial(base64.a85encode, adobe=True), partial(base64.a85decode, adobe=True)),
    "mime": (base64.encodebytes, base64.decodebytes),
    "url": (
        lambda text: base64.urlsafe_b64encode(text).rstrip(b"="),
        lambda code: base64.b64decode(code.replace(b"-", b"+").replace(b"_", b"/") + b"=="),
    ),
    "signed": (lambda text: b"v2:%b.%b" % (base64.b64encode(text), SEAL), lambda code: base64.b64decode(code[3:-129])),
    "percent": (
        lambda text: quote(text, "").encode(),
        lambda code: unquote(code.decode(), "latin-1").encode("latin-1"),
    ),
}
TEXT_WRAPPERS = {
    "plain": (bytes, bytes),
    "tagged": (lambda text: b"v2|" + text + b"\n" + SEAL, lambda content: content[3:-129]),
    **{encoding: recoded(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **{f"lz-{form}": lz(form) for form in lz_string.WIDTHS},
}


@pytest.mark.parametrize("outer", [None, *WRAPPERS])
def test_wrappers_nest(outer):
    wrap, unwrap = WRAPPERS.get(outer, (bytes, bytes))
    for name, (wrap_inner, unwrap_inner) in (TEXT_WRAPPERS | WRAPPERS).items():
        content = wrap(wrap_inner(TEXT))
        assert data_of(content) == DATA, name
        assert json.loads(unwrap_inner(unwrap(edited(content, DATA | {"gold": 71})))) == DATA | {"gold": 71}, name


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('aŽ é"\\\n%=', max_size=9)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab$"), inner), max_leaves=8)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(VALUES, st.sampled_from(list(TEXT_WRAPPERS)), st.lists(st.sampled_from(list(WRAPPERS)), max_size=2))
def test_what_is_written_reads_back(value, inner, outer):
    content = TEXT_WRAPPERS[inner][0](json.dumps({"name": "Ž", "in": '{"a": 1}'}, ensure_ascii=False).encode())
    for name in outer:
        content = WRAPPERS[name][0](content)
    data = {"name": "Ž", "in": {"a": value}, "out": value}
    assert data_of(edited(content, data)) == data


@pytest.mark.parametrize(
    ("function", "text"), json.loads(Path(__file__).with_name("lz_string.json").read_text()).items()
)
def test_lz_string_is_the_npm_packages(function, text):
    """The file holds what lz-string 1.5.0 makes of this data."""
    data = {"gold": 70, "name": "Žofie 😀", "bag": ["pea"] * 3}
    assert data_of(as_bytes(text)) == data
    assert edited(edited(as_bytes(text), data | {"gold": 71}), data).rstrip(b"=") == as_bytes(text).rstrip(b"=")


def test_json_keeps_its_layout():
    assert math.isnan(data_of(b'{"a": NaN}')["a"])
    assert edited(b'{\n  "a": 1\n}\n', {"a": True}) == b'{\n  "a": true\n}\n'
    assert edited(b'{"a":1}\n{"a":2}\n', [{"a": 1}, {"a": 3}]) == b'{"a":1}\n{"a":3}\n'
    assert data_of(b'{"a":1}\n', "dir/save.jsonl") == [{"a": 1}]
    assert data_of(gzip.compress(b"[1]\n") + gzip.compress(b"[2]\n")) == [[1], [2]]


def test_strings_that_hold_data_are_opened():
    words = ["[1] Wyvern", "12", "see {} here", "a: 1\nb: 2", SEAL.decode()]
    packed = base64.b64encode(gzip.compress(TEXT)).decode()
    content = json.dumps({"slots": ["[1]", [2], packed], "words": words}).encode()
    assert data_of(content) == {"slots": [[1], [2], DATA], "words": words}
    assert json.loads(edited(content, {"slots": [[2], DATA]})) == {"slots": [[2], packed]}
    assert json.loads(edited(content, {"slots": [[3], [4]]})) == {"slots": ["[3]", [4]]}
    assert data_of(json.dumps(TEXT.decode()).encode()) == DATA


def test_zip():
    data = data_of(zipped(TEXT))
    assert data == {"state.json": DATA, "shot.png": b"\x89PNG"}
    archive = zipfile.ZipFile(io.BytesIO(edited(zipped(TEXT), data | {"state.json": [1]})))
    assert (archive.read("state.json"), archive.read("shot.png")) == (b"[1]", b"\x89PNG")


def test_ini():
    content = b"; mine\n[player]\nname = Old Tom\ngold = 70\nwon = False\n\n[bag]\npeas = [1]\n"
    assert data_of(content) == {"player": {"name": "Old Tom", "gold": 70, "won": False}, "bag": {"peas": [1]}}
    parser = configparser.ConfigParser()
    parser.read_string(edited(content, {"player": {"name": "Ž", "won": True, "age": 3}, "bag": {"peas": []}}).decode())
    assert dict(parser["player"]) == {"name": "Ž", "won": "True", "age": "3"}
    assert parser["bag"]["peas"] == "[]"


def test_lines():
    content = b"item: pea\r\nitem: oak\r\ngold: 7"
    assert data_of(content) == {"item": "pea", "item#2": "oak", "gold": 7}
    assert edited(content, {"item": "pea", "item#2": "elm", "gold": 7}) == content.replace(b"oak", b"elm")


def test_toml():
    content = b"day = 2026-01-15 # today\n[[cats]]\nname = 'Tom'\n[bag.seeds]\npea = 2\n"
    data = data_of(content)
    assert data == {"day": "2026-01-15", "cats": [{"name": "Tom"}], "bag": {"seeds": {"pea": 2}}}
    text = edited(content, data | {"bag": {"seeds": {"oak": 1}}}).decode()
    assert tomllib.loads(text) == tomllib.loads(content.decode().replace("pea = 2", "oak = 1"))


@pytest.mark.parametrize(
    "content", [TEXT[:-1], gzip.compress(TEXT, mtime=0)[:-9], b"70,3,pea", SEAL, b"Well done.", b"a:\n b: 1"]
)
def test_what_cannot_be_decoded_is_listed(content):
    assert read_save(Save({"dir/save": content})).undecoded == ("dir/save",)


SCHEMA = """
    CREATE TABLE "the bag" (name TEXT PRIMARY KEY, extra, twice AS (name || name));
    CREATE TABLE cats (id INTEGER PRIMARY KEY AUTOINCREMENT, photo BLOB);
    CREATE TABLE flags (name PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO "the bag" VALUES ('pea', '{"count": 2}'), ('oak', 1.5), ('elm', NULL);
    INSERT INTO cats VALUES (7, x'00ff');
    CREATE TRIGGER gift AFTER INSERT ON "the bag" BEGIN INSERT INTO flags VALUES (new.name); END;
"""


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_sqlite(tmp_path, journal):
    with closing(sqlite3.connect(tmp_path / "game.db")) as database:
        database.executescript(f"PRAGMA journal_mode = {journal}; {SCHEMA}")
        found = read_save(Save({f"dir/{file.name}": file.read_bytes() for file in tmp_path.iterdir()}))
    bag = [{"name": "elm", "extra": None}, {"name": "oak", "extra": 1.5}, {"name": "pea", "extra": {"count": 2}}]
    assert found.parts == {"game": {"cats": [{"id": 7, "photo": b"\0\xff"}], "flags": [], "the bag": bag}}
    assert not found.undecoded
    parts = copy.deepcopy(found.parts)
    parts["game"]["the bag"][2]["extra"]["count"] = 3
    parts["game"]["the bag"].insert(0, {"name": "ash", "extra": 0})
    parts["game"]["cats"][0]["id"] = 8
    save = found.written(parts)
    assert (read_save(save).parts, list(save.files)) == (parts, ["dir/game.db"])
    (tmp_path / "edited.db").write_bytes(save.files["dir/game.db"])
    with closing(sqlite3.connect(tmp_path / "edited.db")) as database:
        assert database.execute('SELECT * FROM "the bag" WHERE rowid = 1').fetchone() == (
            "pea",
            '{"count": 3}',
            "peapea",
        )
        assert database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall() == [("gift",)]
    parts["game"]["cats"] *= 2
    assert found.written(parts) is None

import base64
import gzip
import json
import zlib

import pytest

from migrator.features.damage.damages import damages_of
from migrator.features.damage.fields import GONE, fields_of
from migrator.features.damage.parts import parts_of
from migrator.model.observation import View
from migrator.model.save import Save

DATA = {"version": "1.4", "gold": 70, "bag": {"pea": 2}, "name": "Žofie"}
TEXT = json.dumps(DATA, ensure_ascii=False).encode()
SEAL = b"0123456789abcdef" * 2
WRAPPINGS = {
    "plain": (bytes, bytes),
    "bom": (lambda text: b"\xef\xbb\xbf" + text + b"\r\n", lambda content: content[3:]),
    "gzip": (gzip.compress, gzip.decompress),
    "code": (lambda text: base64.b64encode(zlib.compress(text)), lambda code: zlib.decompress(base64.b64decode(code))),
    "sealed": (lambda text: base64.b64encode(text) + b"." + SEAL, lambda code: base64.b64decode(code.split(b".")[0])),
    "nested": (lambda text: json.dumps({"data": text.decode()}).encode(), lambda content: json.loads(content)["data"]),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_field_is_changed_inside_its_wrapping(wrapping):
    wrap, unwrap = WRAPPINGS[wrapping]
    [gold] = [field for field in fields_of(wrap(TEXT)) if field.path[-1] == "gold"]
    assert json.loads(unwrap(gold.write(71))) == DATA | {"gold": 71}
    assert json.loads(unwrap(gold.write(GONE))).keys() == DATA.keys() - {"gold"}


def test_lines_are_fields_too():
    fields = {field.name: field for field in fields_of(b"[save]\r\nversion = 3\r\ngold=70\r\n")}
    assert fields["version"].write(1003) == b"[save]\r\nversion = 1003\r\ngold=70\r\n"
    assert fields["gold"].write(GONE) == b"[save]\r\nversion = 3\r\n"


def test_every_kind_of_damage_is_made():
    damages, untried = damages_of(Save({"dir/a": SEAL + b"\n" + TEXT}), View({"seeds": {"pea": 2}}, {"gold": 70}, {}))
    assert [(damage.kind, damage.field) for damage in damages] == [
        *((kind, "") for kind in ("missing", "empty", "cut-short", "cut-short", "garbled")),
        ("without", "version"),
        ("future-version", ""),
        *(("without", name) for name in ("gold", "bag", "name")),
        ("unsigned", "signature"),
        ("altered", "gold"),
        ("unsigned", "signature"),
    ]
    assert b'"1001.4"' in damages[6].save.files["dir/a"]
    assert json.loads(damages[-1].save.files["dir/a"]) == DATA | {"gold": 141}
    assert not untried


def test_an_opaque_format_says_what_was_not_tried():
    damages, untried = damages_of(Save({"dir/a": b"\x80\x04\0 70 \0"}), View({}, {"gold": 70}, {}))
    assert damages[-1].save.files["dir/a"] == b"\x80\x04\0 99 \0"
    assert "only the game can read" in untried["fields"]


def test_a_database_is_damaged_record_by_record():
    path = "storage/indexedDB/game.json"
    database = {"version": 1, "stores": [{"name": "slots", "records": [["a", "text"], ["b", {"gold": 1}]]}]}
    first, second = parts_of(Save({path: json.dumps(database).encode()}))

    def records(save):
        return json.loads(save.files[path])["stores"][0]["records"]

    assert records(first.put(b"te")) == [["a", "te"], ["b", {"gold": 1}]]
    assert records(second.put(b"{}")) == [["a", "text"], ["b", {}]]
    assert records(first.put(None)) == [["b", {"gold": 1}]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_is_damaged_between_its_characters(encoding):
    save = Save({"dir/save": "金币=5\n名字=欢迎来到🐟".encode(encoding)})
    texts = [
        each.save.files.get("dir/save", b"").decode(encoding)
        for each in damages_of(save, View({}, {}, {}, frozenset()))[0]
    ]
    assert "金币=5\n名字=欢迎来到" in texts


def test_a_field_may_be_named_in_any_script():
    assert [(field.name, field.value) for field in fields_of("金币=5\nщит = 7\n".encode())] == [
        ("金币", 5),
        ("щит", 7),
    ]


def test_a_garbled_cookie_is_one_that_a_browser_takes():
    save = Save({"storage/cookies/save.json": b'{"name": "save", "value": "0123456789"}'})
    [garbled] = [each for each in damages_of(save, View({}, {}, {}, frozenset()))[0] if each.kind == "garbled"]
    assert [part.content for part in parts_of(garbled.save)] == [b"01234~~~~9"]

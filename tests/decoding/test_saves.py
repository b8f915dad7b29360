import base64
import bz2
import gzip
import io
import json
import pickle
import zipfile

import pytest

from migrator.decoding import lz_string, read_save
from migrator.decoding.data import as_text
from migrator.model import limits
from migrator.model.save import Save


def names(*paths):
    return list(read_save(Save(dict.fromkeys(paths, b"{}"))).parts)


def test_a_name_is_only_as_long_as_it_must_be():
    assert names("dir/profile.json.gz", "home/.game", "dir/slot.2.json") == ["profile", ".game", "slot.2"]
    assert names("dir/a/data.json", "dir/b/data.json") == ["a/data", "b/data"]
    assert names("dir/a.json", "dir/a.gz") == ["a.json", "a.gz"]
    assert names("dir/a.json", "dir/a.json.bak") == ["a", "a.json.bak"]
    assert names("storage/localStorage/com.example.my%20save.txt") == ["com.example.my save"]


def test_only_what_may_be_progress_is_undecoded():
    files = {"dir/a.bin": b"\0\1", "dir/a.png": b"\0", "dir/a.log": b"hello", "dir/b/": b"", "dir/c": b""}
    assert read_save(Save(files)).undecoded == ("dir/a.bin", "dir/a.log")


def test_no_folder_is_taken_to_hold_no_progress():
    files = {"dir/prefs.json": b"{}", "dir/logs/trip.json": b"[1]", "home/.cache/game/pets.json": b"[2]"}
    assert list(read_save(Save(files)).parts) == ["prefs", "trip", "pets"]


def test_only_changed_parts_are_written():
    save = Save({"dir/a": b'{ "gold" : NaN }', "dir/b": b"[1]", "dir/c": b"\0"}, clock=5)
    found = read_save(save)
    assert found.written(found.parts).id == save.id
    found.parts["b"][0] = True
    assert found.written(found.parts).id == Save({**save.files, "dir/b": b"[true]"}, clock=5).id
    assert found.written({"b": {frozenset()}}) is None
    assert found.written({"c": 1}) is None


def test_browser_storage():
    found = read_save(
        Save(
            {
                "storage/localStorage/gold.txt": b"70",
                "storage/localStorage/theme.txt": b"dark",
                "storage/localStorage/lo-12.pair": json.dumps(["long", "true"]).encode(),
                "storage/cookies/jar.json": json.dumps({"name": "jar", "value": "%5B1%5D", "path": "/"}).encode(),
                "storage/text/export.txt": base64.b64encode(b'{"a":1}'),
            }
        )
    )
    assert found.parts == {"gold": 70, "theme": "dark", "long": True, "jar": [1], "export": {"a": 1}}
    parts = {"gold": 71, "theme": "light", "long": False, "jar": [2], "export": {"a": 2}}
    save = found.written(parts)
    assert read_save(save).parts == parts
    assert json.loads(save.files["storage/cookies/jar.json"]) == {"name": "jar", "value": "%5B2%5D", "path": "/"}


def test_a_value_that_no_text_file_can_hold_moves_to_a_pair():
    found = read_save(Save({"storage/localStorage/save.txt": lz_string.compress(b"[1]", "raw")}))
    save = found.written({"save": list(range(500))})
    [(path, content)] = save.files.items()
    assert path.endswith(".pair")
    assert json.loads(content)[0] == "save"
    assert read_save(save).parts == {"save": list(range(500))}


def database(*records):
    content = json.dumps({"version": 1, "stores": [{"name": "slots", "records": records}]}).encode()
    return read_save(Save({"storage/indexedDB/game.json": content}))


def test_indexed_db():
    def record(gold, ids):
        return {
            "gold": {"$": "int", "v": str(gold)},
            "ids": {"$": "Set", "v": ids},
            "bag": {"$": "Map", "v": [["pea", gold]]},
            "gone": {"$": "undefined"},
        }

    def plain(gold, ids):
        return {"gold": gold, "ids": frozenset(ids), "bag": {"pea": gold}, "gone": None}

    found = database([1, record(7, ["a"])], ["text", "[1]"])
    assert found.parts == {"game": {"slots": {1: plain(7, "a"), "text": [1]}}}
    [content] = found.written({"game": {"slots": {1: plain(8, "ab"), "text": [2]}}}).files.values()
    assert json.loads(content)["stores"][0]["records"] == [[1, record(8, ["a", "b"])], ["text", "[2]"]]


def test_a_record_that_shares_an_object_keeps_its_outline():
    found = database([1, [[], [5], {"$": "same", "v": 2}]])
    assert found.written({"game": {"slots": {1: [[], [6], None]}}})
    assert found.written({"game": {"slots": {1: [[5], None]}}}) is None


def doubled(kind):
    value = kind()
    for _ in range(60):
        value = kind([value, value])
    return pickle.dumps(value, 2)


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", content)
    return buffer.getvalue()


LARGE = b'["%b"]' % (b" " * 200_000)
HALF = base64.b64encode(gzip.compress(b'["%b"]' % (b" " * 60_000)))
PAST_LIMITS = {
    "gzip": gzip.compress(LARGE, mtime=0),
    "bz2": bz2.compress(LARGE),
    "zip": zipped(LARGE),
    "lz-string": lz_string.compress(LARGE, "base64"),
    "together": json.dumps([as_text(HALF)] * 2).encode(),
    "deep": b"[" * 102 + b"]" * 102,
    "very deep": b"[" * 9000 + b"]" * 9000,
    "shared lists": doubled(list),
    "shared tuples as a key": b"\x80\2}" + doubled(tuple)[2:-1] + b"Ns.",
    "deep tuple as a key": b"\x80\2})" + b"\x85" * 9000 + b"Ns.",
    "false size": b"\x80\5\x96" + (1 << 40).to_bytes(8, "little") + b".",
}


@pytest.mark.parametrize("kind", PAST_LIMITS)
def test_past_a_limit_a_file_is_undecoded(kind, monkeypatch):
    monkeypatch.setattr(limits, "OBSERVATION_BYTES", 100_000)
    found = read_save(Save({"dir/a": PAST_LIMITS[kind], "dir/b": HALF}))
    assert (found.undecoded, list(found.parts)) == (("dir/a",), ["b"])

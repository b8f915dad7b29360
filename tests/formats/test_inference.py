"""An inferred schema fits every save that passes, and writing it loses nothing."""

import errno
import json
import os

import pytest

from migrator import UsageError
from migrator.analysis.schemas.inference import infer
from migrator.features.schema.command import infer_schema
from migrator.features.schema.writing import signed, write_schema
from migrator.pipeline.project import Machine, open_project
from tests.formats.test_validation import SCHEMA
from tests.support.repo import Repo

ADAPTER = "migrator_adapter.py"
GAME = """\
import json, random

def fresh(): return {"coins": 5}
def scenario_start(ctx): return fresh()
def save(game, ctx): (ctx.dir / "save.json").write_text(json.dumps(game))
def load(ctx): return json.loads((ctx.dir / "save.json").read_text())
def observe(game): return {"balances": {"coins": game["coins"]}}
"""
PLAYS_ON = """
def scenario_start(ctx):
    game = ctx.game or fresh()
    game["rank"] = "regular" if "rank" in game else 0
    game["prize"] = random.choice([1, "cup", [], True])
    return game
"""


@pytest.fixture
def tiny(tmp_path):
    return Repo(tmp_path / "tiny").write({ADAPTER: GAME})


def inferred(repo):
    with open_project(repo.path, Machine(), None) as project:
        return infer_schema(project, None)


def test_it_fits_migrated_saves_whatever_schema_is_there(tiny, verify):
    tiny.commit("v1")
    tiny.append(ADAPTER, 'def fresh(): return {"coins": 5, "hints": True}\n').write({SCHEMA: "{"})
    found = inferred(tiny)
    assert (found.schema["required"], found.is_complete) == (["coins"], True)
    assert found.schema["properties"] == {"coins": {"type": "number"}, "hints": {"type": "boolean"}}
    assert verify(tiny.write({SCHEMA: json.dumps(found.schema)})).passed


def test_it_fits_other_dice_and_playing_on(tiny):
    tiny.append(ADAPTER, PLAYS_ON).commit("v1")
    fields = inferred(tiny).schema["properties"]
    assert fields["rank"]["type"] == ["number", "string"]
    assert fields["prize"]["type"] == ["array", "boolean", "number", "string"]


@pytest.mark.long
def test_it_fits_a_players_save(tiny, cli, verify, tmp_path):
    tiny.append(ADAPTER, 'def fresh(): return {"coins": 5, "name": "Ann", "hat": 1}\n').commit("v1")
    (save := tmp_path / "save.json").write_text('{"coins": 7.5, "name": null}')
    assert cli(tiny, "snapshot", "add", save, "--rev", "v1").returncode == 0
    assert cli(tiny, "schema", "--write").returncode == 0
    assert json.loads(tiny.read(SCHEMA))["required"] == ["coins", "name"]
    report = verify(tiny)
    assert (report.passed, report.saves) == (True, 2)


@pytest.mark.long
def test_it_does_not_allow_the_fault_of_a_save_that_fails(tiny, cli):
    tiny.commit("v1")
    tiny.append(ADAPTER, 'def fresh(): return {"coins": 5, "v": 2}\n')
    tiny.append(ADAPTER, 'def load(ctx, read=load): return game if "v" in (game := read(ctx)) else {"coins": 0}\n')
    done = cli(tiny, "schema")
    assert done.json["required"] == ["coins", "v"]
    assert "left out" in done.stderr


@pytest.mark.long
def test_it_needs_no_release_and_no_commit(tiny):
    found = inferred(tiny)
    assert (found.schema["required"], found.is_complete) == (["coins"], True)


def test_whole_numbers_and_empty_slots_promise_nothing():
    fields = infer([{"coins": 5, "on": True, "slots": [None], "pet": each} for each in (None, [1])], ())["properties"]
    assert fields == {
        "coins": {"type": "number"},
        "on": {"type": "boolean"},
        "slots": {"type": "array", "items": {}},
        "pet": {"anyOf": [{"type": "null"}, {"type": "array", "items": {"type": "number"}}]},
    }


def test_force_keeps_a_copy_of_all_that_a_person_wrote(tmp_path):
    file, ours = tmp_path / "save.json", json.dumps(signed({"type": "object"}))
    edited = ours.replace("object", "array")
    for before in (ours, edited, "{ not JSON", ours):
        file.write_text(before)
        write_schema(file, "new", force=True)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "save.json": "new",
        "save.json.1.bak": edited,
        "save.json.2.bak": "{ not JSON",
    }


@pytest.mark.parametrize("before", [json.dumps(signed({})), "{}"], ids=["inferred", "by hand"])
def test_a_full_disk_leaves_the_schema_as_it_was(tmp_path, monkeypatch, before):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    (file := tmp_path / "save.json").write_text(before)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space left"):
        write_schema(file, "new", force=True)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"save.json": before}

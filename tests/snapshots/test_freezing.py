import json
import shutil

import jsonschema
import msgspec
import pytest

from migrator.model.digest import digest
from migrator.model.shipped import shipped
from migrator.model.snapshot import Manifest
from migrator.pipeline.snapshots.layout import MANIFEST
from tests.snapshots.support import BREAK_V1, V1_SAVE, clone, contents
from tests.support.garden import ADAPTER, STORAGE, errors, rename

SCHEMA = json.loads(shipped("schemas/snapshot.schema.json").read_text())
AWKWARD_FILES = r"""def save(garden, ctx):
    (ctx.dir / "empty").mkdir(exist_ok=True)
    for name, text in {".gitignore": b"*", "aux.sav": b"a\r\nb\r\n", "Zoë 1.sav": b"1\n", "zoë 1.sav": b"2"}.items():
        (ctx.dir / name).write_bytes(text)
"""


def test_the_manifest_says_where_each_save_came_from(game, cli):
    done = cli(game, "snapshot")
    assert (done.returncode, done.stdout) == (0, "frozen snapshots/v1: 2 saves.\n")
    manifest = json.loads(game.read(f"snapshots/v1/{MANIFEST}"))
    jsonschema.validate(manifest, SCHEMA)
    assert (manifest["format"], manifest["commit"]) == (2, game.git("rev-parse", "v1"))
    saves = [(save["scenario"], save["route"], save["seed"], save["clock"]) for save in manifest["saves"]]
    assert saves == [("sprout", "save", 20260115, 1768467600), ("bloom", "save", 20260115, 1768467600)]
    assert manifest["files"]["saves/bloom/save/garden.json"] == digest((game.path / V1_SAVE).read_bytes())
    assert json.loads(game.read(V1_SAVE))["beds"] == ["ruze", "mak", "len"]
    resumed = manifest["saves"][0]["control"]["first"]["resumed"]
    assert json.loads(game.read(f"snapshots/v1/{resumed}"))["balances"] == {"gold": 43}


def test_the_shipped_schema_is_that_of_the_manifest():
    assert {"$schema": SCHEMA["$schema"], **json.loads(json.dumps(msgspec.json.schema(Manifest)))} == SCHEMA


@pytest.mark.long
def test_freezing_twice_gives_the_same_bytes(game, freeze, monkeypatch, tmp_path):
    rename(game).commit("v2")
    freeze(game)
    first = contents(game.path / "snapshots")
    monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / "another cache"))
    assert freeze(game, "v2", force=True)["snapshots/v2"].status == "frozen"
    assert contents(game.path / "snapshots") == first
    shutil.rmtree(game.path / "snapshots")
    freeze(game, "HEAD", "v1")
    assert contents(game.path / "snapshots") == first


def test_nothing_is_replaced_unless_asked(frozen, cli):
    assert cli(frozen, "snapshot", "v1").stdout.startswith("kept snapshots/v1")
    frozen.write({V1_SAVE: "edited"})
    done = cli(frozen, "snapshot", "v1")
    assert (done.returncode, frozen.read(V1_SAVE)) == (2, "edited")
    assert "garden.json was edited" in done.stderr
    assert cli(frozen, "snapshot", "--force", "v1").returncode == 0
    assert "ruze" in frozen.read(V1_SAVE)


def test_other_things_in_the_folder_are_left_alone(game, freeze, verify):
    game.write({"snapshots/v1/title.png": "art", "snapshots/menu.snap": "x", "snapshots/ui/manifest.json": "{"})
    assert freeze(game, force=True)["snapshots/v1"].status == "refused"
    assert contents(game.path / "snapshots/v1") == {"title.png": b"art"}
    assert verify(game).passed


def test_a_release_that_cannot_make_every_save_is_not_frozen(garden, cli):
    garden.append(ADAPTER, "def scenario_broken(ctx):\n    raise KeyError('frost')\n").commit("v1")
    done = cli(garden, "snapshot")
    assert done.returncode == 3
    assert "frost" in done.stderr
    assert not (garden.path / "snapshots").exists()


def test_a_snapshot_is_not_lost_when_its_release_no_longer_runs(frozen, freeze):
    before = contents(frozen.path / "snapshots")
    frozen.write({"migrator.toml": BREAK_V1})
    assert freeze(frozen, "v1", force=True)["snapshots/v1"].status == "unproven"
    assert contents(frozen.path / "snapshots") == before


@pytest.mark.parametrize("keeps_attributes", [True, False])
def test_snapshots_survive_git(garden, freeze, verify, tmp_path, keeps_attributes):
    garden.replace(STORAGE, "version=VERSION))", "version=VERSION), indent=1)")
    garden.replace(ADAPTER, "def save(garden, ctx):\n", AWKWARD_FILES)
    garden.write({".gitignore": "*.sav\nsaves/\n"}).commit("release/1.0")
    assert list(freeze(garden)) == ["snapshots/release%2F1.0"]
    if not keeps_attributes:
        garden.write({"snapshots/release%2F1.0/.gitattributes": None})
    rename(garden).write({"migrator.toml": 'releases = ["release/1.0"]\n'}).commit()
    copy = clone(garden, tmp_path / "a clône", "--depth=1", "--config", "core.autocrlf=true")
    assert b"\r\n" in (copy.path / ADAPTER).read_bytes()
    report = verify(copy)
    assert (report.verdict, report.saves, errors(report)) == ("passed", 2, set())

import json
import math
import os
import shlex
from pathlib import Path

import pytest

from migrator.features.setup import example
from migrator.pipeline.snapshots.layout import MANIFEST
from tests.explore.test_explore import MOVES
from tests.snapshots.support import BREAK_V1, list_reviews
from tests.support.garden import ADAPTER, MOVE_BEDS, STORAGE, errors, found, migrate, on_load, rename, without

SENT = {"version": 1, "gold": 77, "beds": ["mak"], "medals": ["grew_mak"], "pets": ["toad"], "fair": None}
LOAD_AND_OBSERVE = """\
from garden import storage

def load(ctx):
    return storage.parse((ctx.dir / "garden.json").read_text())

def observe(garden):
    return {"ids": {"pets": garden.pets}, "balances": {"gold": garden.gold}}
"""


@pytest.fixture
def send(tmp_path):
    def write(name="inbox/Zoë's save.txt", prefix=b"", **changes):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(prefix + json.dumps(SENT | changes).encode())
        return file

    return write


def test_without_observe_a_loss_in_a_field_that_the_game_has_not_changed(garden, send, cli, verify):
    without(garden, "observe").commit("v1")
    assert cli(garden, "snapshot", "add", send(), "--rev", "v1").returncode == 0
    assert verify(migrate(garden)).passed
    migrate(garden, 'data["gold"] -= 7 * (data["gold"] == 77)')
    [review] = verify(garden).reviews
    assert list_reviews(verify(garden, scenarios=review.scenarios)) == {("balance-changed", "gold")}


def test_load_and_observe_are_enough(garden, send, cli, verify):
    garden.write({ADAPTER: None}).commit("v1")
    garden.write({ADAPTER: LOAD_AND_OBSERVE}).commit()
    done = cli(garden, "snapshot", "add", send(prefix=b"\xef\xbb\xbf"), "--rev", "v1")
    assert (done.returncode, "as dir/garden.json" in done.stdout) == (0, True)
    report = verify(migrate(garden))
    assert (report.verdict, report.saves) == ("passed", 1)
    report = verify(migrate(garden, 'data["gold"] -= 7'))
    assert errors(report) == {("balance-changed", "gold")}
    assert (report.errors[0].scenarios, report.errors[0].evidence["amount"]) == (("player-zoë-s-save",), -7)
    assert errors(verify(garden.write({"migrator.toml": BREAK_V1}))) == errors(report)


def test_a_release_with_no_save_at_all_is_unproven(garden, send, cli, verify):
    garden.write({ADAPTER: LOAD_AND_OBSERVE}).commit("v1")
    migrate(garden).commit("v2")
    cli(garden, "snapshot", "add", send(), "--rev", "v1")
    assert "migrator snapshot add" in found(verify(garden), "unproven")["v2"].message


@pytest.mark.long
def test_a_folder_of_saves_is_judged_with_the_scenarios_pairing(game, send, cli, verify):
    send("inbox/ann.json"), send("inbox/bob/garden.json", gold=5), send("inbox/.DS_Store")
    junk = send("inbox/notes.txt", prefix=b"Dear developer")
    done = cli(game, "snapshot", "add", junk.parent, "--rev", "HEAD", "--saved-at", "2026-02-01")
    assert (done.returncode, "v1 cannot load" in done.stderr) == (2, True)
    assert sorted(os.listdir(game.path / "snapshots")) == ["v1@ann", "v1@bob"]
    assert json.loads(game.read(f"snapshots/v1@ann/{MANIFEST}"))["saves"][0]["clock"] == 1769904000
    assert verify(migrate(game)).saves == 4
    finding = found(verify(rename(game, MOVE_BEDS)), "double-reward")["medals/grew_mak"]
    assert set(finding.scenarios) == {"bloom", "player-ann", "player-bob"}


def test_a_save_from_a_commit_that_is_no_release_brings_that_commit_in(game, send, cli, verify):
    beta = game.commit()
    migrate(game).commit("v2")
    cli(game, "snapshot", "add", send(), "--rev", beta)
    report = verify(game)
    assert (report.verdict, report.revisions, report.saves) == ("passed", ("v1", beta[:12], "v2"), 7)


def test_a_players_save_alone_does_not_vouch_for_a_release_that_no_longer_builds(game, send, cli, verify):
    cli(game, "snapshot", "add", send(), "--rev", "v1")
    report = verify(game.write({"migrator.toml": BREAK_V1}))
    assert (report.verdict, report.saves) == ("unproven", 1)


def test_another_save_of_the_same_name_replaces_nothing(game, send, cli):
    assert cli(game, "snapshot", "add", send("a/garden.json"), "--rev", "v1").returncode == 0
    assert cli(game, "snapshot", "add", send("a/garden.json"), "--rev", "v1").stdout.startswith("kept")
    done = cli(game, "snapshot", "add", send("b/garden.json", gold=1), "--rev", "v1")
    assert (done.returncode, "--name" in done.stderr) == (2, True)
    assert json.loads(game.read("snapshots/v1@garden/saves/player-garden/save/garden.json")) == SENT


def test_a_save_that_a_later_build_wrote_is_refused(garden, send, cli):
    garden.replace(STORAGE, 'data["version"] > VERSION', "False").commit("v1")
    rename(garden).write({"migrator.toml": 'version_field = "version"\n'})
    for changes, sign in [
        ({"beds": ["rose"]}, "`rose`, which v1 does not know"),
        ({"version": 2}, "its version is `2`"),
    ]:
        done = cli(garden, "snapshot", "add", send(**changes), "--rev", "v1")
        assert (done.returncode, sign in done.stderr) == (2, True)
    assert not (garden.path / "snapshots").exists()


@pytest.mark.long
def test_a_game_that_starts_afresh_without_its_file_needs_to_be_told_where_it_goes(garden, send, cli):
    load = '    file = pathlib.Path.home() / ".garden/slot"\n'
    load += "    return storage.parse(file.read_text()) if file.exists() else storage.Garden()"
    adapter = "import pathlib\n" + LOAD_AND_OBSERVE.replace(LOAD_AND_OBSERVE.splitlines()[3], load)
    garden.write({ADAPTER: adapter}).commit("v1")
    add = ["snapshot", "add", send(), "--rev", "v1"]
    assert "finds no progress" in cli(garden, *add).stderr
    assert "leads outside" in cli(garden, *add, "--as", "../../slot").stderr
    assert "as home/.garden/slot" in cli(garden, *add, "--as", "~/.garden/slot").stdout


@pytest.mark.long
def test_a_save_of_several_files_and_a_backup_code_each_find_their_route(tmp_path, cli):
    harbor = example.build(tmp_path / "harbor", "broken")
    sent = Path(__file__).parents[2] / "snapshots/format-1/v1.1/saves/trader"
    add = ["snapshot", "add", "--rev", "v1.1", "--saved-at", "2026-01-15T09:00:00"]
    assert "add --whole" in cli(harbor, *add, sent / "save").stderr
    assert "by the route `save`" in cli(harbor, *add, sent / "save", "--whole", "--name", "ann").stdout
    assert "by the route `backup`" in cli(harbor, *add, sent / "backup/backup.txt", "--name", "bob").stdout
    findings = cli(harbor, "verify", "--format", "json").json["findings"]
    assert findings[0]["rule"] == "double-reward"
    assert {"player-ann", "player-bob"} <= set(findings[0]["scenarios"])


@pytest.mark.few(1)
@pytest.mark.parametrize(
    ("files", "changes", "rule"),
    [
        ({ADAPTER: "def invariant_no_debt(garden): return garden.gold >= 0\n"}, {"gold": -50}, "invariant-broken"),
        (
            {"schemas/save.schema.json": '{"properties": {"gold": {"type": "integer"}}}'},
            {"gold": 0.5},
            "schema-violated",
        ),
        ({}, {"pets": ["dragon"]}, None),
        ({}, {"gold": math.nan}, None),
        ({ADAPTER: "del observe\n"}, {"gold": math.nan}, None),
    ],
)
def test_no_save_makes_an_unchanged_game_fail(garden, send, cli, verify, files, changes, rule):
    for name, text in files.items():
        garden.append(name, text)
    garden.commit("v1")
    done = cli(
        garden.append(STORAGE, "\n"), "snapshot", "add", send("a.json", **changes), send("b.json"), "--rev", "v1"
    )
    assert "frozen snapshots/v1@b" in done.stdout
    assert not rule or (done.returncode, f"against itself ({rule})" in done.stderr) == (2, True)
    assert verify(garden).passed


@pytest.mark.long
def test_a_save_that_the_new_build_mends_is_taken(garden, send, cli, verify):
    garden.append(ADAPTER, "def invariant_few_pets(garden): return len(garden.pets) < 3\n").commit("v1")
    on_load(garden, "del garden.pets[2:]").append(
        ADAPTER, "def expect(seen, ctx):\n    seen['ids']['pets'] = list(seen['ids']['pets'])[:2]\n    return seen\n"
    )
    assert cli(garden, "snapshot", "add", send(pets=["cat", "hen", "toad"]), "--rev", "v1").returncode == 0
    assert verify(garden).passed


@pytest.mark.long
def test_a_save_that_only_the_new_build_harms_is_taken(garden, send, cli, verify):
    garden.write({ADAPTER: None}).commit("v1")
    refund = "def expect(seen, ctx):\n    seen['balances']['gold'] += 5\n    return seen\n"
    garden.write({ADAPTER: LOAD_AND_OBSERVE + refund})
    assert cli(garden, "snapshot", "add", send(), "--rev", "v1").returncode == 0
    assert errors(verify(garden)) == {("balance-changed", "gold")}


def test_a_players_save_can_be_shown(game, send, cli, tmp_path):
    cli(game, "snapshot", "add", send(), "--rev", "v1", "--name", "bug")
    done = cli(
        migrate(game, 'data["gold"] -= 7'), "show", "v1", "player-bug", "--format=json", "--keep", tmp_path / "k"
    )
    gold = {(step["run"], step["step"]): step["observation"]["balances"]["gold"] for step in done.json["steps"]}
    assert (gold["control", "load"], gold["migrated", "load"]) == (77, 70)
    assert json.loads((tmp_path / "k/save/old/dir/garden.json").read_text()) == SENT


@pytest.mark.long
@pytest.mark.parametrize("config", ["", BREAK_V1, '[[revisions]]\nlast = "v1"\nskip = "Lost."\n'])
@pytest.mark.parametrize("has_observe", [True, False])
def test_every_name_in_a_report_can_be_shown_and_reproduced(garden, send, cli, freeze, tmp_path, config, has_observe):
    garden.append(ADAPTER, MOVES + "del observe\n" * (not has_observe))
    garden.replace(ADAPTER, "SEEDS[0], 2)", 'SEEDS[0], int(__import__("os").environ.get("SEEDS", 2)))').commit("v1")
    freeze(garden)
    cli(garden, "snapshot", "add", send(), "--rev", "v1", "--name", "bug")
    recipe = {"format": 1, "revision": "v1", "start": "new", "seed": 1, "actions": [["grow", "mak"]]}
    garden.write({"replays/walk.migrator.json": json.dumps(recipe), "migrator.toml": 'env.SEEDS = "3"\n' + config})
    report = cli(migrate(garden, 'data["gold"] -= 7'), "verify", "--format=json").json
    cells = {(cell["revision"], cell["scenario"]) for cell in report["cells"] if cell["status"] != "skipped"}
    more = set() if config else {("v1", "sprout (snapshot)"), ("v1", "replay:walk"), ("working tree", "replay:walk")}
    assert {("v1", "player-bug"), ("working tree", "bloom"), *more} <= cells
    for revision, name in cells:
        done = cli(garden, "show", revision, name, "--format=json", env={"TMPDIR": str(tmp_path)})
        assert done.returncode == 0, (revision, name, done.stderr)
        assert ("migrated" if revision == "v1" else "twin") in {step["run"] for step in done.json["steps"]}, name
        if revision == "v1" and (has_observe or name in report["findings"][0]["scenarios"]):
            [finding, *_] = cli(garden, "verify", "--scenario", name, "--format=json").json["findings"]
            again = cli(garden, *shlex.split(finding["reproduce"])[1:], "--format=json")
            assert (again.returncode, again.json["findings"][0]["scenarios"]) == (1, [name])

import json
import os

import pytest

from migrator.pipeline.snapshots.layout import MANIFEST
from tests.snapshots.support import BREAK_V1, V1_SAVE, clone, forge, list_reviews, wording
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, errors, found, migrate, rename

INVALID = ("snapshot-invalid", "snapshots/v1")
LISTED = {"migrator.toml": 'releases = ["v1", "v2"]\n'}


def test_a_live_release_and_its_snapshot_give_the_same_findings(game, freeze, verify):
    live = verify(rename(game, MOVE_BEDS))
    assert ("double-reward", "medals/grew_ruze") in errors(live)
    freeze(game)
    assert verify(game) == live
    alone = verify(game.write({"migrator.toml": BREAK_V1}))
    assert (wording(alone), alone.pairings, alone.coverage) == (wording(live), live.pairings, live.coverage)
    assert "Only the snapshot of v1" in found(alone, "not-checked")["v1"].message


def test_a_release_that_no_longer_builds_passes_by_its_snapshot(game, freeze, verify):
    freeze(rename(game))
    game.write({"migrator.toml": BREAK_V1})
    assert (verify(game).verdict, verify(game).saves) == ("passed", 2)
    assert set(found(verify(game, rollback=True), "unproven")) == {"rollback/v1"}
    game.append("migrator.toml", 'skip = "Needs Python 2."\n')
    assert (verify(game, rollback=True).verdict, verify(game).saves) == ("passed", 2)
    os.rename(game.path / "snapshots", game.path.parent / "elsewhere")
    assert verify(game).verdict == "unproven"


def test_a_snapshot_knows_the_catalog_and_what_time_away_paid(garden, freeze, verify):
    garden.replace(RULES, "self.gift_day = today\n", "self.gift_day = today\n            self.gold += 5\n").commit("v1")
    freeze(garden)
    garden.write({"migrator.toml": 'away = ["30d"]\n' + BREAK_V1}).replace(CONTENT, ', "toad"', "")
    migrate(garden, 'data["gift_day"] = data["gift_day"] and "never"')
    garden.replace(RULES, "!= today:", 'not in (today, "never"):')
    report = verify(garden)
    assert errors(report) == {("id-uncovered", "pets/toad"), ("balance-changed", "gold")}
    assert list_reviews(report) == {("state-changed", "gift_day")}
    assert found(report, "balance-changed")["gold"].evidence["away"] == "1d"


@pytest.mark.long
def test_a_frozen_save_that_no_scenario_makes_any_more_is_still_checked(garden, freeze, verify):
    adapter = garden.read(ADAPTER)
    garden.write({ADAPTER: None}).commit("v1")
    freeze(garden.write({ADAPTER: adapter.replace("PETS[:2]", "PETS")}))
    assert verify(garden.write({ADAPTER: adapter})).passed
    migrate(garden, 'data["pets"] = [pet for pet in data["pets"] if pet != "toad"]')
    assert found(verify(garden), "id-lost")["pets/toad"].scenarios == ("bloom (snapshot)",)
    assert errors(verify(garden, scenarios=["bloom (snapshot)"])) == {("id-lost", "pets/toad")}


@pytest.mark.long
def test_a_snapshot_of_the_new_build_or_a_later_one_is_not_an_old_build(game, freeze, verify):
    rename(game).commit("v2")
    migrate(game).commit("v3")
    freeze(game)
    assert verify(game, new="v2").revisions == ("v1",)
    assert verify(game, old=["v2"]).revisions == ("v2",)
    assert verify(game).revisions == ("v1", "v2", "v3")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda game: game.replace(V1_SAVE, "ruze", "rose"), "garden.json was edited"),
        (lambda game: game.replace("snapshots/v1/control/bloom/save/live.json", "ruze", "x"), "live.json was edited"),
        (lambda game: game.replace(f"snapshots/v1/{MANIFEST}", '"sprout"', '"x"'), f"{MANIFEST} was edited"),
        (lambda game: game.write({V1_SAVE: None}), "garden.json is missing"),
        (lambda game: game.write({f"snapshots/v1/{MANIFEST}": None}), f"{MANIFEST} is missing"),
        (lambda game: game.write({f"snapshots/v1/{MANIFEST}": "<<<<<<<"}), "is not valid"),
    ],
)
def test_an_edit_is_an_error_even_where_git_ignores_it(frozen, verify, edit, reason):
    assert verify(frozen.write({".gitignore": "snapshots/\n"})).passed
    report = verify(edit(frozen))
    assert errors(report) == {INVALID}
    assert reason in report.errors[0].message


def first_save(files):
    return lambda manifest: manifest["saves"][0].update(files=files)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["files"].update({"../../migrator_adapter.py": "0" * 64}),
        first_save({"dir/../../escaped": "catalog.json"}),
        first_save({"dir/a\\..\\..\\..\\escaped": "catalog.json"}),
        first_save({"/escaped": "catalog.json"}),
        first_save({"dir/a": "catalog.json", "dir/a/b": "catalog.json"}),
        first_save({"dir/garden.json": "unlisted.json"}),
        lambda manifest: manifest["saves"][0].update(live="catalog.json"),
        lambda manifest: manifest["saves"][0]["control"].update(first={}),
        lambda manifest: manifest.update(saves=[]),
        lambda manifest: manifest.update(found=[]),
        lambda manifest: manifest["found"][0].update(files={"dir/../../escaped": "catalog.json"}),
        lambda manifest: manifest.update(tables="catalog.json"),
    ],
)
@pytest.mark.few(4)
def test_a_manifest_is_untrusted_even_where_its_hashes_fit(frozen, verify, change):
    forge(frozen.path / "snapshots/v1", change)
    assert errors(verify(frozen)) == {INVALID}


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_in_a_snapshot_is_not_followed(frozen, verify, tmp_path):
    inside = frozen.path / "snapshots/v1/saves"
    inside.rename(tmp_path / "outside")
    inside.symlink_to(tmp_path / "outside")
    assert "is a link" in found(verify(frozen), "snapshot-invalid")["snapshots/v1"].message


def test_a_later_format_is_unproven(frozen, verify):
    forge(frozen.path / "snapshots/v1", lambda manifest: manifest.update(format=99, novelty=True))
    report = verify(frozen)
    assert report.verdict == "unproven"
    assert "Upgrade migrator" in found(report, "unproven")["snapshots/v1"].message


@pytest.mark.long
def test_the_new_builds_snapshot_cannot_pass_for_an_old_one(game, freeze, verify):
    v1 = game.git("rev-parse", "v1")
    rename(game).commit("next")
    freeze(game, "next")
    folder = (game.path / "snapshots/next").rename(game.path / "snapshots/v1")
    for change, reason in [
        ({}, "frozen from next, not from v1"),
        ({"release": "v1"}, f"but v1 is {v1[:12]}"),
        ({"commit": v1}, "is what the new build writes"),
    ]:
        forge(folder, lambda manifest, change=change: manifest.update(change))
        assert reason in found(verify(game), "snapshot-invalid")["snapshots/v1"].message
    assert "v1 loads its own saves" in found(verify(migrate(game)), "snapshot-invalid")["snapshots/v1"].message


@pytest.fixture
def two_releases(game, freeze):
    migrate(game).commit("v2")
    freeze(game)
    return game


@pytest.mark.long
def test_a_shallow_clone_finds_what_a_full_one_does(two_releases, verify, cli, tmp_path):
    rename(two_releases, MOVE_BEDS).commit()
    shallow = clone(two_releases, tmp_path / "shallow", "--depth=1")
    report = verify(shallow)
    assert wording(report) == wording(verify(two_releases))
    again = cli(shallow, *report.errors[0].reproduce.split()[1:], "--format", "json")
    assert again.returncode == 1
    assert report.errors[0].message in [finding["message"] for finding in again.json["findings"]]


def test_a_shallow_clone_passes_only_if_the_config_lists_each_release_and_each_is_frozen(
    two_releases, verify, tmp_path
):
    rename(two_releases).commit()
    shallow = clone(two_releases, tmp_path / "shallow", "--depth=1")
    for releases, verdict in [
        ([], "unproven"),
        (["v*"], "unproven"),
        (["v0", "v1"], "unproven"),
        (["v1", "v2"], "passed"),
    ]:
        config = (
            f'releases = {json.dumps(releases)}\noldest = "v1"\n[[revisions]]\nlast = "v1"\nenv = {{ ERA = "1" }}\n'
        )
        report = verify(shallow.write({"migrator.toml": config}), new="HEAD")
        assert (report.verdict, report.saves) == (verdict, 4)


def test_a_save_goes_through_a_release_of_which_only_the_snapshot_is_left(game, freeze, verify, tmp_path):
    migrate(game, 'data["gold"] += 500').commit("v2")
    freeze(game)
    game.replace(STORAGE, "+= 500", "+= 0").write(LISTED).commit()
    shallow = clone(game, tmp_path / "shallow", "--depth=1")
    assert errors(verify(game)) == {("chain-diverged", "gold")}
    assert wording(verify(shallow)) == wording(verify(game))


@pytest.mark.long
def test_shards_of_a_run_with_snapshots_merge_into_its_report(two_releases, cli, tmp_path):
    rename(two_releases, MOVE_BEDS).write(
        {"migrator.toml": BREAK_V1, "schemas/save.schema.json": '{"required": ["x"]}'}
    )
    files = [tmp_path / f"{number}.json" for number in (1, 2)]
    for file in files:
        cli(two_releases, "verify", "--shard", f"{file.stem}/2", "--format", "json", "--output", file)
    whole = cli(two_releases, "verify", "--format", "json").json
    assert cli(two_releases, "merge", *files, "--format", "json").json["findings"] == whole["findings"]


def test_one_save_that_a_release_can_no_longer_make_comes_from_its_snapshot(garden, freeze, verify):
    garden.replace(
        ADAPTER,
        "def scenario_bloom(ctx):\n",
        "def scenario_bloom(ctx):\n    assert not __import__('os').getenv('FROST')\n",
    )
    garden.commit("v1")
    freeze(garden)
    rename(garden, MOVE_BEDS).write({"migrator.toml": '[[revisions]]\nlast = "v1"\nenv = { FROST = "1" }\n'})
    report = verify(garden)
    assert (report.saves, found(report, "unproven")) == (2, {})
    assert found(report, "double-reward")["medals/grew_len"].scenarios == ("bloom",)
    assert "the frozen one was checked" in found(report, "not-checked")["scenario/bloom"].message


def test_a_game_keeps_its_own_files_under_snapshots(garden, freeze, verify):
    garden.write({"snapshots/intro/saves/start.txt": "3"})
    garden.replace(CONTENT, "GIFT = 3", 'GIFT = int(open("snapshots/intro/saves/start.txt").read())').commit("v1")
    freeze(garden)
    report = verify(migrate(garden))
    assert (report.verdict, found(report, "not-checked")) == ("passed", {})


@pytest.mark.long
def test_a_hidden_release_counts_even_if_its_date_is_after_the_checkouts(game, freeze, verify, tmp_path):
    migrate(game).commit("v2", date="2026-09-01T00:00:00+00:00")
    freeze(game)
    migrate(game).write(LISTED).commit()
    shallow = clone(game, tmp_path / "shallow", "--depth=1")
    assert verify(shallow).revisions == verify(shallow, new="HEAD").revisions == ("v1", "v2")

import pytest

from migrator.features.setup import example
from tests.support.bare import bare, sealed
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, migrate, on_load, rename
from tests.support.guides import run_guide

QUICK = ["release", "--skip", "sabotage", "--skip", "damage"]
ACCEPT = """\
[[accept]]
rule = "id-uncovered"
subject = "pets/toad"
reason = "The <b>toad</b> was never obtainable."
"""


@pytest.fixture
def garden(garden):
    """It never looks at the clock, or each run would try every week of the year."""
    return garden.replace(RULES, "datetime.date.today().isoformat()", '"today"')


@pytest.fixture
def ready(garden, cli):
    sealed(garden).commit("v1")
    cli(garden, "snapshot")
    return garden.write({"migrator.toml": 'version_field = "version"\n'})


def states(done):
    return [item["state"] for item in done.json["items"]]


def test_a_sound_build_is_ready_and_its_acceptances_are_listed(ready, cli):
    rename(ready).replace(CONTENT, ', "toad"', "").append("migrator.toml", ACCEPT)
    done = cli(ready, *QUICK)
    assert done.returncode == 0
    assert "**Verdict: ready to release.** Not checked: 3 items." in done.stdout
    assert done.stdout.count("- [x] ") == 3
    assert "Removed IDs are covered: not checked. 7 IDs removed, 1 of them untested: pets/toad." in done.stdout
    assert "| v1 | passed | save | yes |" in done.stdout
    assert "- The `<b>toad</b>` was never obtainable. (`id-uncovered` for `pets/toad`; saves from v1)" in done.stdout


REFUND = """
def expect(before, ctx):
    for pet in ("cat", "toad"):
        before["balances"]["gold"] += 9 * before["ids"]["pets"].pop(pet, 0)
    return before
"""


def test_a_refund_that_expect_states_is_in_the_patch_notes(garden, cli):
    garden.commit("v1")
    garden.replace(CONTENT, '"cat", "hen", "toad"', '"hen", "fox"').append(ADAPTER, REFUND)
    step = 'data["gold"] += 9 * len({"cat", "toad"} & {*data["pets"]}); '
    step += 'data["pets"] = [p for p in data["pets"] if p == "hen"]'
    notes = cli(migrate(garden, step), *QUICK).stdout.partition("for the patch notes")[2]
    played, edited = (line for line in notes.splitlines() if line.endswith("(`expect`; saves from v1)"))
    assert "cat" in played
    assert "gold goes from 40 to 49" in played.replace("`", "")
    assert "toad" in edited


@pytest.mark.few(1)
@pytest.mark.parametrize(
    ("edit", "expected", "status"),
    [
        (lambda game: rename(game, MOVE_BEDS), ["failed", "passed", "passed", "passed"], 1),
        (lambda game: migrate(game).commit("v2") and migrate(game), ["passed", "unproven", "passed", "passed"], 3),
        (
            lambda game: game.replace("snapshots/v1/catalog.json", "30", "31"),
            ["passed", "failed", "passed", "passed"],
            1,
        ),
        (lambda game: game.replace(CONTENT, ', "toad"', ""), ["passed", "passed", "failed", "passed"], 1),
        (lambda game: game.replace(STORAGE, "version=VERSION", "version=VERSION, x=1"), ["passed"] * 3 + ["failed"], 1),
    ],
)
def test_each_item_can_hold_the_release_back(ready, cli, edit, expected, status):
    edit(ready)
    done = cli(ready, *QUICK, "--format", "json")
    assert (states(done)[:4], done.returncode) == (expected, status)


def test_rollback_is_tried(garden, cli, verify):
    garden.replace(STORAGE, 'data["version"] > VERSION', "False").commit("v1")
    garden.replace(STORAGE, "version=VERSION", "version=VERSION, gold=0, purse=garden.gold")
    on_load(garden, 'garden.gold = data.get("purse", garden.gold)')
    garden.write({"migrator.toml": '[ignore]\ngold = "The saved value has moved to `purse`."\n'})
    assert verify(migrate(garden)).passed
    done = cli(garden, *QUICK, "--format", "json")
    assert {finding["rule"] for finding in done.json["items"][0]["findings"]} == {"rollback-unsafe"}


def test_every_release_gets_edited_saves_and_needs_no_observe(garden, cli, verify):
    bare(garden).commit("v1")
    migrate(garden, 'data["pets"] = [pet for pet in data["pets"] if pet != "toad"]').commit("v2")
    assert verify(migrate(garden)).passed
    done = cli(garden, *QUICK, "--format", "json")
    assert [(each["rule"], each["subject"]) for each in done.json["items"][0]["findings"]] == [("id-lost", "pets/toad")]
    assert "13 IDs in the old builds' tables" in done.json["items"][2]["summary"]


@pytest.mark.long
def test_a_supported_release_that_the_config_skips_has_not_passed(game, cli):
    migrate(game).commit("v2")
    game.write({"migrator.toml": '[[revisions]]\nlast = "v1"\nskip = "Gone."\n'})
    assert cli(game, "snapshot").returncode == 0
    done = cli(game, *QUICK)
    assert (done.returncode, "The config skips v1" in done.stdout) == (3, True)
    assert cli(game.replace("migrator.toml", "[[", 'oldest = "v2"\n[['), *QUICK).returncode == 0


@pytest.mark.long
def test_a_migration_that_no_scenario_tests_holds_the_release_back(ready, cli):
    ready.replace(RULES, "self.fair = None\n", "self.fair = None\n        self.gnomes = 0\n")
    done = cli(migrate(ready, 'data["gnomes"] = 3'), "release", "--skip", "damage", "--format", "json")
    assert (states(done), done.returncode) == (["passed"] * 4 + ["failed", "skipped"], 1)
    assert done.json["items"][4]["findings"][0]["rule"] == "sabotage-survived"


@pytest.mark.long
def test_the_guide(tmp_path):
    run_guide("release", example.build(tmp_path / "harbor", "fixed"))

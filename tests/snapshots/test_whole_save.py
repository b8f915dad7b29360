"""Snapshots keep what the verifier reads by itself, beside `observe` and without it."""

import json

import pytest

import migrator
from migrator.pipeline.snapshots.layout import MANIFEST
from tests.snapshots.support import BREAK_V1, list_reviews, wording
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, errors, migrate, rename

SENT = {"version": 1, "gold": 77, "beds": ["mak"], "medals": ["grew_mak"], "pets": ["toad"], "fair": None}
HIDDEN = """
def hidden(scenario):
    def play(ctx):
        garden = scenario(ctx)
        return lambda: garden
    return play

scenario_sprout, scenario_bloom = hidden(scenario_sprout), hidden(scenario_bloom)

def save(game, ctx):
    (ctx.dir / "garden.json").write_text(storage.dump(game()))

def load(ctx):
    file = ctx.dir / "garden.json"
    garden = storage.parse(file.read_text()) if file.exists() else Garden()
    return lambda: garden

def resume(game, ctx):
    game().wake()
"""
"""The running game is a function, in which nothing can be seen."""


def bare(garden, more=""):
    return garden.write({ADAPTER: garden.read(ADAPTER).partition("def observe")[0] + more})


@pytest.mark.parametrize("adapter", ["observing", "bare", "hidden"])
@pytest.mark.few(1)
def test_a_release_that_no_longer_runs_is_judged_like_one_that_does(garden, freeze, verify, adapter):
    garden.append(CONTENT, 'COLOURS = ["red", "blue"]\n').replace(ADAPTER, '{"fair": garden.fair}', "{}")
    (garden if adapter == "observing" else bare(garden, HIDDEN * (adapter == "hidden"))).commit("v1")
    assert freeze(garden)["snapshots/v1"].status == "frozen"
    tables = json.loads(garden.read("snapshots/v1/tables.json"))
    assert ["ruze", "mak", "len"] in tables.values()
    assert ["red", "blue"] not in tables.values()
    rename(garden, MOVE_BEDS + 'data["fair"] = None')
    live = verify(garden)
    assert {("double-reward", "medals/grew_ruze"), ("state-changed", "fair")} <= errors(live)
    assert wording(verify(garden.write({"migrator.toml": BREAK_V1}))) == wording(live)


def test_the_next_day_is_tried_with_a_release_that_no_longer_runs(frozen, verify):
    frozen.replace(RULES, "if self.gift_day != today:", "if self.gift_day is None:")
    assert errors(verify(frozen)) == {("balance-changed", "gold")}
    assert errors(verify(frozen.write({"migrator.toml": BREAK_V1}))) == {("balance-changed", "gold")}


def test_an_adapter_may_get_its_observe_after_a_release_was_frozen(garden, freeze, verify):
    adapter = garden.read(ADAPTER)
    bare(garden).commit("v1")
    freeze(garden)
    report = verify(rename(garden.write({ADAPTER: adapter, "migrator.toml": BREAK_V1})))
    assert (report.verdict, "<game>" in migrator.render(report, "text")) == ("passed", False)
    assert list_reviews(verify(migrate(garden, 'data["gold"] -= 5'))) == {("balance-changed", "gold")}


def test_seeded_controls_are_frozen_if_the_seed_changes_only_an_unobserved_value(garden, freeze, verify):
    reroll = "def wake(self):\n        if self.fair:\n            self.fair['round'] = random.randint(3, 999)"
    garden.replace(RULES, "def wake(self):", reroll)
    garden.replace(ADAPTER, '{"fair": garden.fair}', "{}").commit("v1")
    freeze(garden)
    saves = json.loads(garden.read(f"snapshots/v1/{MANIFEST}"))["saves"]
    assert ["rolls" in save for save in saves] == [False, True]
    garden.replace(RULES, "random.randint(3, 999)", "random.choices(range(3, 999), k=2)[1]")
    assert verify(rename(garden).write({"migrator.toml": BREAK_V1})).verdict == "passed"


def test_a_release_that_shows_nothing_at_all_is_not_frozen(garden, freeze):
    garden.replace(STORAGE, "version=VERSION))", "version=VERSION))[::-1]").replace(STORAGE, "(text))", "(text[::-1]))")
    bare(garden, HIDDEN).commit("v1")
    result = freeze(garden)["snapshots/v1"]
    assert (result.status, "`observe` or `decode`" in result.detail) == ("unproven", True)


@pytest.mark.parametrize("more", ["", HIDDEN], ids=["bare", "hidden"])
@pytest.mark.few(1)
def test_a_players_save_needs_no_observe(garden, cli, verify, tmp_path, more):
    bare(garden, more).commit("v1")
    rename(garden)
    for name, changes in {"ann": {}, "later": {"beds": ["rose"]}}.items():
        (tmp_path / name).write_text(json.dumps(SENT | changes))
    done = cli(garden, "snapshot", "add", tmp_path / "ann", tmp_path / "later", "--rev", "v1")
    assert "as dir/garden.json" in done.stdout
    assert "`rose`, which v1 does not know" in done.stderr
    assert (verify(garden).verdict, verify(garden).saves) == ("passed", 3)

    garden.replace(CONTENT, ', "toad"', "")
    migrate(garden, 'data["gold"] *= data["gold"] != 77')
    for config in ("", BREAK_V1):
        report = verify(garden.write({"migrator.toml": config}))
        harms = {(each.rule, each.subject) for each in report.errors if "player-ann" in each.scenarios}
        assert harms == {("balance-changed", "gold"), ("id-orphaned", "pets/toad")}


def test_load_alone_is_enough(garden, cli, verify, tmp_path):
    load = 'def load(ctx):\n    return storage.parse((ctx.dir / "garden.json").read_text())\n'
    garden.write({ADAPTER: "from garden import storage\n" + load}).commit("v1")
    (tmp_path / "ann").write_text(json.dumps(SENT))
    assert cli(garden, "snapshot", "add", tmp_path / "ann", "--rev", "v1").returncode == 0
    assert verify(migrate(garden)).verdict == "passed"
    assert errors(verify(migrate(garden, 'data["pets"] = []'))) == {("id-lost", "pets/toad")}


STARTS_BLANK = """
from garden import content, storage
from garden.rules import Garden

def load(ctx):
    file = ctx.dir / "garden.json"
    garden = storage.parse(file.read_text()) if file.exists() else Garden()
    content.loaded(garden)
    return garden

def save(garden, ctx):
    (ctx.dir / "garden.json").write_text(storage.dump(garden))
"""
TABLES_OF_A_LOAD = {
    "a table that is read late": 'def loaded(garden):\n    globals()["LATE"] = ["elk", "yak", "emu", "gnu", "owl"]\n',
    "a table that only shares the name": 'LABELS = {"pets": ["title", "icon"]}\ndef loaded(garden): pass\n',
    "progress that is kept in a global": 'def loaded(garden):\n    globals()["pets"] = list(garden.pets)\n',
}


@pytest.mark.parametrize("tables", TABLES_OF_A_LOAD)
@pytest.mark.few(1)
def test_both_builds_have_the_same_tables_with_a_players_save_alone(garden, cli, verify, tmp_path, tables):
    garden.write({ADAPTER: STARTS_BLANK}).append(CONTENT, TABLES_OF_A_LOAD[tables])
    garden.replace(CONTENT, 'PETS = ["cat", "hen", "toad"]', "").commit("v1")
    (tmp_path / "ann").write_text(json.dumps(SENT | {"pets": ["elk", "yak"]}))
    assert (done := cli(garden, "snapshot", "add", tmp_path / "ann", "--rev", "v1")).returncode == 0, done.stderr
    assert verify(migrate(garden)).verdict == "passed"
    done = cli(garden, "verify", "--from", "v1", "--to", "v1")
    assert (done.returncode, "v1~0" in done.stdout, "no longer in any save" in done.stdout) == (0, True, False)
    if '"yak"' in TABLES_OF_A_LOAD[tables]:
        assert errors(verify(garden.replace(CONTENT, '"owl"]', '"owl"][::2]'))) == {("id-orphaned", "pets/yak")}

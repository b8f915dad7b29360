"""After a load the scenario is played again, on `ctx.game`."""

import pytest

from tests.support.garden import (
    ADAPTER,
    CONTENT,
    RULES,
    STORAGE,
    TAX,
    add_field,
    add_method,
    errors,
    gaps,
    in_scenarios,
    migrate,
    without,
)
from tests.support.simulation import list_findings


@pytest.fixture
def garden(garden):
    return garden.replace(ADAPTER, "    garden = Garden()\n", "    garden = ctx.game or Garden()\n")


@pytest.fixture
def path(garden):
    add_field(garden.append(CONTENT, "PATH = range(10, 40)\n"), "x", "content.PATH[0]")
    add_method(garden, "def walk(self, steps):\n    self.x += steps * (self.x + steps in content.PATH)")
    in_scenarios(garden, "garden.walk(1)", "garden.walk(7)").commit("v1")
    return garden


def test_a_player_who_can_no_longer_move(path, verify):
    report = verify(path.replace(CONTENT, "range(10, 40)", "range(60, 90)"))
    assert (list_findings(report), report.reach.played_on) == (["review balance-changed x"], 2)
    assert verify(migrate(path, 'data["x"] += 50')).passed


def test_a_start_further_along_harms_no_one(path, verify):
    assert verify(path.replace(RULES, "PATH[0]", "PATH[3]")).passed


def test_a_scenario_that_makes_its_own_game_is_not_played_on(path, verify):
    report = verify(path.replace(ADAPTER, "ctx.game or ", "").replace(CONTENT, "range(10, 40)", "range(60, 90)"))
    assert (report.passed, report.reach.played_on) == (True, 0)
    assert "ctx.game" in gaps(report)["scenario", "bloom"]


def test_what_only_new_players_can_get(garden, verify):
    garden.append(CONTENT, 'FINDS = {"mak": ["hen"]}\nPETS.append("bee")\n')
    garden.replace(
        RULES, "self.beds.append(bed)\n", "self.beds.append(bed)\n            self.pets += content.FINDS.get(bed, [])\n"
    )
    garden.replace(ADAPTER, "PETS[:2]", "PETS[:1]").commit("v1")
    assert errors(verify(garden.replace(CONTENT, '["hen"]', '["hen", "bee"]'))) == {("id-lost", "pets/bee")}
    # The old build has `bee` too, so a migration that grants it must be declared.
    migrate(garden, 'data["pets"] += ["bee"] * ("mak" in data["beds"])')
    assert list_findings(verify(garden)) == ["error id-gained pets/bee"]


@pytest.mark.parametrize("is_bare", [False, True])
def test_new_content_and_other_random_numbers_give_no_error(garden, verify, is_bare):
    add_field(garden.append(CONTENT, 'WEEDS = [f"weed{n}" for n in range(6)]\n'), "weeds", "[]")
    add_method(garden, "def weed(self):\n    self.weeds += random.sample(content.WEEDS, 2)")
    garden.replace(ADAPTER, '"ids": {', '"ids": {"weeds": garden.weeds, ').replace(
        ADAPTER, 'return {"beds"', 'return {"weeds": content.WEEDS, "beds"'
    )
    in_scenarios(garden, "garden.weed()", "garden.weed()")
    (without(garden, "observe", "catalog") if is_bare else garden).commit("v1")
    garden.replace(CONTENT, '"len"]', '"len", "kopr"]').replace(
        RULES, "def weed(self):\n", "def weed(self):\n        random.random()\n"
    )
    assert set(list_findings(verify(garden))) <= {"review state-changed fair.entry"}


def test_a_crash_is_an_error_and_a_refused_move_a_review(garden, verify):
    in_scenarios(add_method(garden, "def sell(self):\n    pass  # selling"), bloom="garden.sell()").commit("v1")
    add_field(garden, "ledger", "[]").replace(STORAGE, "data.get(name, default)", "data.get(name)")
    garden.replace(RULES, "pass  # selling", 'if self.ledger is None: raise ValueError("no ledger yet")')
    assert list_findings(verify(garden)) == ["review load-failed scenario_bloom", "review state-changed ledger"]
    garden.replace(RULES, 'if self.ledger is None: raise ValueError("no ledger yet")', "self.ledger.append(1)")
    assert errors(verify(garden)) == {("load-failed", "scenario_bloom")}


def test_a_save_and_a_load_between_two_plays_change_nothing(garden, verify):
    add_method(garden, "def sell(self):\n    self.gold += 5  # selling")
    in_scenarios(garden, bloom="garden.sell()").commit("v1")
    bonus = 'self.gold += 5 + 50 * (not hasattr(Garden, "has_sold")); Garden.has_sold = True'
    assert ("reload-drift", "gold") in errors(verify(garden.replace(RULES, "self.gold += 5  # selling", bonus)))


def test_an_accepted_change_hides_no_harm_in_playing_on(path, verify):
    migrate(path.replace(CONTENT, "range(10, 40)", "range(60, 90)"), 'data["gold"] -= 1')
    path.write({"migrator.toml": TAX})
    assert list_findings(verify(path)) == ["review balance-changed x"]
    assert verify(migrate(path, 'data["x"] += 50')).passed

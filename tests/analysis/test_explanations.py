"""Each explanation, where its equality holds, and near misses where it does not."""

import json

import pytest

from tests.analysis.example_game import assert_explained, assert_findings, assert_reported, verify_change
from tests.support.simulation import list_explanations

pytestmark = pytest.mark.parametrize("is_observed", [False, True])

TENFOLD = {"initial": "coins = 100", "WAGE": 200, "REWARD": 500}
EXPLORER = {"BONUSES": {"explorer": 70}}
ONE_SCENARIO = {"levels": [3]}
WEATHER = {"initial": "weather = 0", "resume": "weather = RNG.randint(1, 10**6)"}
LOTTERY = "coins += RNG.randint(1, 60)"
SKIP_ROLL = "if lives == 3: RNG.random()\n"
"""Gives the migrated save other random numbers than both the control and the fresh run."""
DAILY_GIFT = {"initial": "is_paid = False", "resume": "coins += 5 * (not is_paid); is_paid = True"}
WITHOUT_VERSION = {
    "write": lambda game, files: files.update({"save.json": json.dumps(game | {"version": None}).encode()}),
    "read": lambda files: json.loads(files["save.json"]) | {"version": 2},
}


@pytest.mark.parametrize(
    ("explanation", "subject", "changes"),
    [
        ("added", "gems", {"initial": "gems = 0", "migrate": "gems = 0"}),
        ("added", "gems", {"initial": "gems = 0", "migrate": "gems = len(items)"}),
        ("added", "gems", {"initial": "gems = 0", "resume": "gems = 0"}),
        ("added", "party.*.mp", dict.fromkeys(["play", "migrate"], "for _each in party: _each['mp'] = 4")),
        ("converted", "coins", TENFOLD | {"migrate": "coins *= 10"}),
        ("converted", "coins", TENFOLD | {"migrate": "coins *= 10", "both": ONE_SCENARIO}),
        ("converted", "steps", dict.fromkeys(["play", "migrate"], "steps /= 4")),
        ("converted", "coins", {"initial": "coins = 70", "migrate": "coins += 60"}),
        ("new reward", "badges/*", EXPLORER),
        ("new reward", "coins", EXPLORER),
        ("new reward", "coins", EXPLORER | {"migrate": "badges.append('explorer'); coins += 70"}),
        ("new rate", "coins", {"old": {"resume": "coins += 5"}, "resume": "coins += 8"}),
        ("new rate", "coins", {"old": {"resume": "coins -= 5"}, "resume": "coins -= 2"}),
        ("new rate", "coins", {"old": {"away": "coins += 5"}, "away": "coins += 8"}),
        ("new rate", "coins", {"old": {"resume": "coins *= 1.1"}, "resume": "coins *= 1.2", "WAGE": 21}),
        ("loader fixed", "coins", {"old": {"load": "coins = 10"}}),
        ("loader fixed", "ore/*", {"old": {"load": "ore.pop('tin', 0)"}}),
        ("loader fixed", "coins", {"old": {"load": "badges = []"}}),
        (
            "nondeterministic",
            "weather",
            {"both": WEATHER, "play": "lives = 2", "resume": SKIP_ROLL + WEATHER["resume"]},
        ),
        ("nondeterministic", "coins", {"old": {"resume": LOTTERY}, "play": "lives = 2", "resume": SKIP_ROLL + LOTTERY}),
        ("bookkeeping", "version", {}),
    ],
    ids=str,
)
def test_an_explanation_holds(explanation, subject, changes, is_observed):
    assert_explained(verify_change(is_observed=is_observed, **changes), explanation, subject)


NEAR_MISSES = {
    "added: another type": ("gems", {"initial": "gems = 0", "migrate": "gems = '0'"}),
    "added: a flag for a number": ("gems", {"initial": "gems = 0", "migrate": "gems = False"}),
    "added: no new game has it": ("gems", {"migrate": "gems = 0"}),
    "added: an old key": ("ore/tin", {"migrate": "ore.setdefault('tin', 7)"}),
    "added: an old ID that new games start with": (
        "deck/jack",
        {"initial": "deck = ['jack']", "migrate": "deck += ['jack'] * ('jack' not in deck)"},
    ),
    "converted: another factor": ("coins", TENFOLD | {"migrate": "coins *= 100"}),
    "converted: an offset for a factor": ("coins", TENFOLD | {"migrate": "coins += 90"}),
    "converted: off by one in one save": ("coins", TENFOLD | {"migrate": "coins = coins * 10 - (coins > 99)"}),
    "converted: fresh values are unchanged": ("coins", {"migrate": "coins *= 10"}),
    "converted: one value": ("steps", {"play": "steps *= 2", "migrate": "steps *= 2", "both": ONE_SCENARIO}),
    "converted: a factor of zero": ("steps", {"play": "steps *= 0", "migrate": "steps *= 0"}),
    "converted: a lowered reward is taken back": ("coins", {"REWARD": 40, "migrate": "coins -= 10 * len(badges)"}),
    "new reward: no fresh run earns it": ("badges/explorer", {"migrate": "badges.append('explorer')"}),
    "new reward: twice": ("badges/explorer", EXPLORER | {"migrate": "badges += ['explorer'] * 2"}),
    "new reward: overpaid": ("coins", EXPLORER | {"migrate": "badges.append('explorer'); coins += 71"}),
    "new reward: beside a loss": ("coins", EXPLORER | {"migrate": "coins -= 70"}),
    "new reward: beside old ones that are paid again": (
        "coins",
        EXPLORER
        | {
            "initial": "is_paid = False",
            "migrate": "is_paid = False",
            "resume": "coins += 0 if is_paid else 50 * len(items); is_paid = True",
        },
    ),
    "new reward: an old ID": (
        "deck/jack",
        dict.fromkeys(["play", "resume"], "deck += ['jack'] * ('jack' not in deck)"),
    ),
    "new rate: a new cost": ("coins", {"resume": "coins -= 5"}),
    "new rate: the other direction": ("coins", {"old": {"resume": "coins += 5"}, "resume": "coins -= 5"}),
    "new rate: not the fresh run's": (
        "coins",
        {"old": {"resume": "coins += 5"}, "resume": "coins += 8 - 2 * (lives == 3)", "play": "lives = 2"},
    ),
    "new rate: the balance is replaced": ("coins", {"old": {"resume": "coins += 5"}, "resume": "coins = 5"}),
    "new rate: the balance is back at its initial value": (
        "coins",
        {"old": {"resume": "coins -= 5"}, "resume": "coins = 10"},
    ),
    "new rate: a cost empties the balance": ("coins", {"old": {"away": "coins -= 5"}, "away": "coins = 0"}),
    "new rate: a daily gift overwrites the balance": (
        "coins",
        {"both": DAILY_GIFT, "resume": "coins = coins if is_paid else 1000; is_paid = True"},
    ),
    "loader fixed: another value": ("coins", {"old": {"load": "coins = 10"}, "migrate": "coins -= 1"}),
    "loader fixed: another loss": ("steps", {"old": {"load": "coins = 10"}, "migrate": "steps -= 1"}),
    "loader fixed: a new cost on resume": ("steps", {"old": {"load": "coins = 10"}, "resume": "steps -= 1"}),
    "loader fixed: resume takes what it restored": ("coins", {"old": {"load": "coins = 10"}, "resume": "coins = 10"}),
    "nondeterministic: only the new build": ("coins", {"old": {"resume": "coins += 0"}, "resume": LOTTERY}),
    "nondeterministic: another type": ("weather", {"both": WEATHER, "resume": "weather = None"}),
    "nondeterministic: a removed field": ("weather", {"both": WEATHER, "resume": "weather = 0; del weather"}),
    "nondeterministic: a reset": ("coins", {"old": {"resume": LOTTERY}, "resume": "coins = 10"}),
    "nondeterministic: a loss where each seed pays": ("coins", {"old": {"resume": LOTTERY}, "resume": "coins -= 30"}),
    "nondeterministic: another step": ("coins", {"both": {"resume": LOTTERY}, "migrate": "coins -= 1"}),
    "nondeterministic: a reroll": (
        "steps",
        {"both": {"play": "steps = RNG.randint(1, 999)"}, "migrate": "steps = RNG.randint(1, 999)"},
    ),
    "bookkeeping: not a new game's version": ("version", {"load": "version = 7"}),
    "bookkeeping: a second shared field": ("lives", {"initial": "lives = 4", "migrate": "lives = 4"}),
    "bookkeeping: progress that is named like a version": (
        "build",
        {"both": {"initial": "build = 0", "play": "build = 4"}, "migrate": "build = 5", "play": "build = 5"},
    ),
    "bookkeeping: the only number that rose": (
        "lives",
        {"both": WITHOUT_VERSION, "play": "lives = 9", "load": "lives = 9"},
    ),
    "bookkeeping: a timestamp in another unit": (
        "born",
        {"both": {"play": "born = 1_700_000_000"}, "migrate": "born *= 1000"},
    ),
    "preexisting: a larger change": ("steps", {"old": {"load": "steps += 1"}, "load": "steps += 2 + (steps > 90)"}),
    "preexisting: an ID": ("ore/tin", {"both": {"load": "ore.pop('tin', 0)"}}),
    "preexisting: a reset": ("steps", {"both": {"load": "steps = 0"}}),
    "preexisting: a repeated reward": ("badges/found_rope", {"both": {"load": "badges = badges[1:]"}}),
    "preexisting: a reroll": ("steps", {"both": {"load": "steps = RNG.randint(1, 999)"}}),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_reported(name, is_observed):
    subject, changes = NEAR_MISSES[name]
    assert_reported(verify_change(is_observed=is_observed, **changes), subject)


def test_a_preexisting_change_is_a_warning(is_observed):
    report = verify_change(is_observed=is_observed, both={"load": "coins += 1"})
    assert_findings(report, "warning reload-drift coins")
    assert (report.passed, list_explanations(report)["preexisting"]) == (True, ["coins"])


def test_observed_state_is_never_preexisting(is_observed):
    assert verify_change(is_observed=is_observed, both={"load": "zone = 'reef'"}).passed is not is_observed


@pytest.mark.parametrize(
    "changes",
    [
        {"REWARD": 500, "migrate": "coins *= 10"},
        {"WAGE": 21, "BONUSES": {"explorer": 70}},
    ],
    ids=["converted", "new reward"],
)
def test_catalog_payouts_explain_what_fresh_values_cannot(changes, is_observed):
    report = verify_change(is_observed=is_observed, both={"has_catalog": True}, **changes)
    assert report.passed is is_observed


@pytest.mark.parametrize(
    ("subject", "changes"),
    [
        ("coins", {"old": {"resume": "coins += 5"}, "resume": "coins += 8 - 2 * (lives == 3)", "play": "lives = 2"}),
        ("badges/found_pearl", dict.fromkeys(["play", "resume"], "badges += ['found_pearl'] * (len(badges) == 3)")),
    ],
    ids=["same direction in three runs", "an old ID that is now easier"],
)
def test_a_step_that_may_be_intended_is_a_review(subject, changes, is_observed):
    report = verify_change(is_observed=is_observed, **changes)
    assert_reported(report, subject, "review")
    assert report.errors == ()


RESTRUCTURINGS = {
    "merge": (
        "silver, copper = 7 * LEVEL, 2 * LEVEL",
        "cash = 9 * LEVEL",
        "cash = silver + copper; del silver, copper",
        "cash = silver; del silver, copper",
    ),
    "split": (
        "position = [11 * LEVEL, 7 + LEVEL]",
        "x, y = 11 * LEVEL, 7 + LEVEL",
        "x, y = position; del position",
        "y, x = position; del position",
    ),
    "list to record": (
        "position = [11 * LEVEL, 7 + LEVEL]",
        "position = {'x': 11 * LEVEL, 'y': 7 + LEVEL}",
        "position = dict(zip('xy', position))",
        "position = dict(zip('yx', position))",
    ),
    "name and unit": (
        "minutes = 5 + LEVEL",
        "seconds = 60 * (5 + LEVEL)",
        "seconds = 60 * minutes; del minutes",
        "seconds = minutes; del minutes",
    ),
}


@pytest.mark.parametrize("continues", [False, True])
@pytest.mark.parametrize("name", RESTRUCTURINGS)
def test_a_restructured_field_passes_only_with_the_equation_of_the_fresh_runs(name, continues, is_observed):
    old_play, new_play, migration, wrong_migration = RESTRUCTURINGS[name]
    changes = {
        "both": {"continues": continues},
        "old": {"play": old_play},
        "play": new_play,
        "is_observed": is_observed,
    }
    assert_findings(verify_change(migrate=migration, **changes))
    assert verify_change(migrate=wrong_migration, **changes).exit_code == 1

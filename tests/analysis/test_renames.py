"""Renamed IDs and moved fields: what is inferred, what must be declared, and which migrations then fail."""

import pytest

from migrator.model.settings import Policy
from migrator.model.wire import Member
from tests.analysis.example_game import assert_explained, assert_findings, assert_reported, rename_items, verify_change
from tests.support.simulation import list_findings

pytestmark = pytest.mark.parametrize("is_observed", [False, True])

CORD = ["cord", "lamp", "map", "pearl"]
TORCH_AND_CHART = ["rope", "torch", "chart", "pearl"]
MERGE = "ore['metal'] = ore.pop('iron') + ore.pop('tin', 0)"
SPLIT = "_count = ore.pop('iron'); ore |= {'pig': _count // 4, 'cast': _count - _count // 4}"


def list_pairings(report):
    return {each.old: (each.new, each.basis) for each in report.pairings}


def test_a_rename_and_its_derived_id_are_inferred(is_observed):
    report = verify_change(is_observed=is_observed, ITEMS=CORD, migrate=rename_items(rope="cord"))
    assert_explained(report, "renamed", "items/*")
    assert list_pairings(report) == {"rope": (("cord",), "inferred"), "found_rope": (("found_cord",), "inferred")}


@pytest.mark.parametrize(
    ("subject", "changes"),
    [
        ("items/rope", {"ITEMS": CORD, "migrate": rename_items(rope="crod")}),
        ("items/rope", {"ITEMS": CORD, "migrate": rename_items(rope="pearl")}),
        ("items/rope", {"ITEMS": CORD, "migrate": "items.remove('rope'); badges[0] = 'found_cord'"}),
        ("badges/found_rope", {"ITEMS": CORD, "migrate": "items[0] = 'cord'"}),
        ("items/rope", {"ITEMS": ["cord", "lamp", "map", "rope"], "migrate": rename_items(rope="cord")}),
        ("items/rope", {"ITEMS": ["cord", "torch", "map"], "migrate": rename_items(rope="torch", lamp="cord")}),
        ("ore/iron", {"play": "ore['steel'] = ore.pop('iron')", "migrate": "ore.pop('iron'); ore['steel'] = 1"}),
    ],
    ids=["misspelt", "an old ID", "dropped", "derived ID", "still listed", "crossed", "another count"],
)
def test_a_wrong_rename_is_reported(subject, changes, is_observed):
    assert_reported(verify_change(is_observed=is_observed, **changes), subject)


def test_ids_that_no_save_tells_apart_are_guessed_unless_declared(is_observed):
    changes = {"is_observed": is_observed, "ITEMS": TORCH_AND_CHART, "migrate": rename_items(lamp="torch", map="chart")}
    assert "warning pairing-guessed items" in list_findings(verify_change(**changes))
    report = verify_change(Policy({"items": {"lamp": ("torch",), "map": ("chart",)}}), **changes)
    assert_findings(report)
    assert list_pairings(report)["lamp"] == (("torch",), "declared")
    assert not verify_change(Policy({"items": {"lamp": ("chart",), "map": ("torch",)}}), **changes).passed


def test_a_declared_rename_of_an_id_that_is_still_listed(is_observed):
    policy = Policy({"items": {"rope": ("cord",)}, "badges": {"found_rope": ("found_cord",)}})
    changes = {"is_observed": is_observed, "ITEMS": ["cord", "lamp", "map", "rope"]}
    assert_findings(verify_change(policy, migrate=rename_items(rope="cord"), **changes))


def test_two_ids_that_trade_names(is_observed):
    names = {"rope": ("lamp",), "lamp": ("rope",)}
    policy = Policy({"items": names, "badges": {f"found_{old}": (f"found_{new}",) for old, (new,) in names.items()}})
    changes = {"is_observed": is_observed, "ITEMS": ["lamp", "rope", "map", "pearl"]}
    assert_findings(verify_change(policy, migrate=rename_items(rope="lamp", lamp="rope"), **changes))
    assert not verify_change(policy, **changes).passed


@pytest.mark.parametrize(
    ("renames", "change", "fault"),
    [
        ({}, MERGE, "ore['metal'] = max(ore.pop('iron'), ore.pop('tin', 0))"),
        ({"ore": {"iron": ("metal",), "tin": ("metal",)}}, MERGE, "ore['metal'] = ore.pop('iron'); ore.pop('tin', 0)"),
        ({}, SPLIT, "ore['pig'] = ore['cast'] = ore.pop('iron')"),
        ({"ore": {"iron": ("pig", "cast")}}, SPLIT, "ore['pig'] = ore['cast'] = ore.pop('iron')"),
        ({"deck": {"ace": ("one", "eleven")}}, "deck[:1] = ['one', 'eleven']", "deck[0] = 'one'"),
        ({"deck": {"ace": ("top",), "king": ("top",)}}, "deck[:2] = ['top']", "deck[:2] = ['top', 'top']"),
        ({}, "paces = steps; del steps", "paces = 0; del steps"),
        ({}, "stats = {'steps': steps}; del steps", "stats = {'steps': steps - 1}; del steps"),
        ({}, "stats = {'steps': steps}; del steps", "stats = {'steps': 0}"),
        ({}, "cards = deck; del deck", "cards = deck[1:]; del deck"),
        ({}, "a, b = steps, has_key; del steps, has_key", "b, a = steps, has_key; del steps, has_key"),
        ({}, "for _m in party: _m['life'] = _m.pop('hp')", "for _m in party: _m['life'] = _m.pop('hp') * 0 + 9"),
        ({}, "party[0]['id'] = 'anna'", "party[0] = {'id': 'anna', 'hp': 1}"),
        ({}, "zone = zone.replace('sea', 'ocean')", "zone = 'port'"),
    ],
    ids=str,
)
def test_a_merge_a_split_or_a_move_keeps_the_value(renames, change, fault, is_observed):
    changes = {"is_observed": is_observed, "play": change}
    if "del " in change:
        # The initial state has the moved field too, and scenarios play by the old names.
        changes |= {"initial": change, "prepare": "steps, has_key, deck = 0, False, []"}
    assert_findings(verify_change(Policy(renames), migrate=change, **changes))
    assert verify_change(Policy(renames), migrate=fault, **changes).exit_code == 1


def test_an_initial_value_is_no_evidence_of_a_move(is_observed):
    change = "hearts = lives; del lives"
    assert_reported(verify_change(is_observed=is_observed, initial=change, migrate=change), "lives", "review")


@pytest.mark.parametrize(
    ("old_names", "new_names", "migrate", "exit_code"),
    [
        (["SQUIRE", "KNIGHT"], ["PAGE", "SQUIRE", "KNIGHT"], "", 1),
        (["SQUIRE", "KNIGHT"], ["SQUIRE", "KNIGHT", "KING"], "", 0),
        (["SQUIRE", "KNIGHT"], ["SQUIRE", "RIDER"], "", 0),
        (None, ["SQUIRE", "KNIGHT"], "", 0),
        (["SQUIRE", "KNIGHT"], None, "", 0),
        (None, ["SQUIRE", "KNIGHT"], "rank = 0", 1),
    ],
)
def test_an_enum_is_compared_by_name_unless_one_build_shows_numbers(
    old_names, new_names, migrate, exit_code, is_observed
):
    def describe_build(names):
        def observe(game):
            rank = Member(names[game["rank"]], game["rank"]) if names else game["rank"]
            return {"state": {"rank": rank}} if is_observed else {"ids": {"ranks": [rank]}}

        index = names.index("KNIGHT") if "KNIGHT" in (names or ()) else 1
        return {"initial": "rank = 0", "play": f"rank = {index}", "observe": observe}

    report = verify_change(old=describe_build(old_names), migrate=migrate, **describe_build(new_names))
    assert report.exit_code == exit_code, list_findings(report)

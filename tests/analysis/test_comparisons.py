"""Each comparison finds its fault, at the right severity, and passes the harmless change next to it."""

import pytest

from tests.analysis.example_game import assert_findings, assert_reported, rename_items, verify_change

with_and_without_observe = pytest.mark.parametrize("is_observed", [False, True])
CORD = ["cord", "lamp", "map", "pearl"]


@with_and_without_observe
def test_an_unchanged_game_has_no_finding(is_observed):
    assert verify_change(is_observed=is_observed, both={"continues": True, "away": "coins += 5"}).findings == ()


@pytest.mark.parametrize(
    ("migrate", "finding", "severity_in_save"),
    [
        ("coins -= 1", "balance-changed coins", "review"),
        ("coins += 1", "balance-changed coins", "review"),
        ("coins = 10", "balance-changed coins", "error"),
        ("coins = float('nan')", "balance-changed coins", "error"),
        ("zone = 'port'", "state-changed zone", "error"),
        ("zone = 'reef'", "state-changed zone", "review"),
        ("quests['q0'] = 'active'", "state-changed quests.q0", "review"),
        ("items.remove('rope')", "id-lost items/rope", "error"),
        ("items.append('rope')", "id-duplicated items/rope", "error"),
        ("badges.append('found_pearl')", "id-gained badges/found_pearl", "review"),
        ("del ore['iron']", "id-lost ore/iron", "error"),
        ("ore['iron'] -= 1", "id-lost ore/iron", "review"),
    ],
)
@with_and_without_observe
def test_load_severity(migrate, finding, severity_in_save, is_observed):
    report = verify_change(migrate=migrate, is_observed=is_observed)
    assert_findings(report, f"{'error' if is_observed else severity_in_save} {finding}")


@pytest.mark.parametrize(
    ("migrate", "subject", "severity"),
    [
        ("steps = 0", "steps", "error"),
        ("has_key = False", "has_key", "error"),
        ("lives = 0", "lives", "review"),
        ("party[0]['hp'] = 1", "party.ann.hp", "review"),
        ("party = party[1:]", "party/ann", "error"),
        ("party += party[:1]", "party/ann", "error"),
        ("deck.reverse()", "deck", "review"),
        ("party.reverse()", "party", "review"),
        ("items.reverse()", "items", "review"),
    ],
)
def test_observe_narrows_nothing(migrate, subject, severity):
    assert_reported(verify_change(migrate=migrate, is_observed=True), subject, severity)


@pytest.mark.parametrize("fresh", [{"WAGE": 21}, {"play": "coins = 0"}, {"play": "coins = RNG.randint(0, 999)"}])
def test_a_changed_fresh_run_does_not_skip_the_loaded_value(fresh):
    assert_reported(verify_change(migrate="coins = 0", **fresh), "coins")
    assert verify_change(**fresh).passed


@pytest.mark.parametrize(
    ("saved", "migrate", "is_equal"),
    [
        ("2**53 + 1", "int(float(value))", False),
        ("2**53 + 1", "float(value)", False),
        ("10**400", "value + 1", False),
        ("10**400", "value", True),
        ("10**12", "value - 1", False),
        ("7", "7.0", True),
        ("0.3", "0.1 + 0.2", True),
        ("1e30", "value * (1 + 1e-10)", True),
        ("1e30", "value * (1 + 1e-8)", False),
        ("1e-20", "2e-20", False),
        ("1e308", "float('inf')", False),
        ("float('inf')", "value", True),
        ("float('nan')", "value", True),
        ("True", "1", False),
        ("0", "False", False),
        ("[True, False]", "[1, 0]", False),
        ("1", "'1'", False),
        ("0", "None", False),
        ("[4, 5, 6]", "[4, 6, 5]", False),
        ("[4, 5, 0]", "[4, 5]", False),
    ],
)
@with_and_without_observe
def test_equality_is_exact(saved, migrate, is_equal, is_observed):
    observe = (lambda game: {"state": {"value": game["value"], "zone": game["zone"]}}) if is_observed else None
    both = {"initial": "value = -1", "play": f"value = {saved}", "observe": observe}
    assert verify_change(both=both, migrate=f"value = {migrate}").exit_code == (0 if is_equal else 1)


@pytest.mark.parametrize(
    ("changes", "subject", "severity"),
    [
        ({"migrate": "badges.remove('found_rope')"}, "badges/found_rope", "error"),
        ({"resume": "steps = 0"}, "steps", "error"),
        ({"resume": "ore.pop('iron', 0)"}, "ore/iron", "error"),
        ({"resume": "coins -= 1"}, "coins", None),
        ({"resume": "coins += 5"}, "coins", None),
        ({"old": {"resume": "coins += 5"}}, "coins", None),
        ({"old": {"away": "coins += 5"}}, "coins", None),
        ({"away": "coins -= 5"}, "coins", None),
        ({"away": "ore.clear()"}, "ore/iron", "error"),
        ({"both": {"away": "coins += 5"}, "away": "coins += 5 * (version == 1)"}, "coins", None),
        ({"both": {"initial": "n = 0", "resume": "n += 1"}, "resume": "n += 1; steps -= n > 1"}, "steps", None),
    ],
)
@with_and_without_observe
def test_a_later_step_is_compared_by_what_it_changes(changes, subject, severity, is_observed):
    assert_reported(verify_change(is_observed=is_observed, **changes), subject, severity)


@pytest.mark.parametrize(
    "changes",
    [
        {"migrate": "badges.remove('found_rope')"},
        {"migrate": "badges.remove('found_rope'); coins -= 50"},
        {"ITEMS": CORD, "migrate": "items[0] = 'cord'"},
        {"ITEMS": CORD, "migrate": "items[0] = 'cord'", "BONUSES": {"explorer": 50}},
        {"both": {"resume": "coins += 5 * (not has_key); has_key = True"}, "migrate": "has_key = False"},
    ],
)
@with_and_without_observe
def test_a_reward_that_is_paid_again(changes, is_observed):
    assert "double-reward" in {each.rule for each in verify_change(is_observed=is_observed, **changes).errors}


def test_continued_play_finds_a_player_who_cannot_move():
    old = {"initial": "x = 10", "play": "x += LEVEL * (x < 40)"}
    new = {"initial": "x = 60", "play": "x += LEVEL * (x >= 60)"}
    assert_reported(verify_change(old=old, both={"continues": True}, **new), "x")
    assert verify_change(old=old, both={"continues": True}, migrate="x += 50", **new).passed


def test_continued_play_must_earn_each_id_that_a_fresh_run_earns():
    new = {"play": "deck += ['joker'] * (steps == 31 * LEVEL)", "both": {"continues": True}}
    assert_reported(verify_change(**new), "deck/joker")
    assert verify_change(migrate="deck.append('joker')", **new).passed


@pytest.mark.parametrize(
    ("changes", "subject", "severity"),
    [
        ({"load": "steps = 0"}, "steps", "error"),
        ({"load": "coins += 25"}, "coins", "error"),
        ({"load": "coins -= 25"}, "coins", "review"),
        ({"initial": "gems = 0", "play": "gems = LEVEL", "load": "gems = 0"}, "gems", "error"),
        ({"play": "deck.append('joker')", "load": "deck = [n for n in deck if n != 'joker']"}, "deck/joker", "error"),
        ({"load": "deck.append('ace')"}, "deck/ace", "error"),
    ],
)
def test_round_trip(changes, subject, severity):
    report = verify_change(**changes)
    assert ("reload-drift", subject, severity) in {(each.rule, each.subject, each.severity) for each in report.findings}


@pytest.mark.parametrize(
    ("changes", "subject", "fix"),
    [
        ({"initial": "gems = 0"}, "gems", "gems = 0"),
        ({"initial": "gems = 0", "migrate": "gems = None"}, "gems", "gems = 0"),
        ({"initial": "gems = 0", "migrate": "gems = float('nan')"}, "gems", "gems = 0"),
        ({"old": {"initial": "ui = {'zoom': 1}"}, "initial": "ui = {'zoom': 1, 'pan': 0}"}, "ui.pan", "ui['pan'] = 0"),
        ({"old": {"initial": "slots = [0, 0]"}, "initial": "slots = [0, 0, 0]"}, "slots", "slots.append(0)"),
    ],
)
def test_structure_finds_a_missing_migration(changes, subject, fix):
    assert_reported(verify_change(**changes), subject)
    assert_findings(verify_change(**changes | {"migrate": fix}))


@pytest.mark.parametrize("changes", [{"play": "gems = 1"}, {"initial": "gems = 0", "resume": "gems = 0"}])
def test_structure_passes_a_key_that_is_optional_or_that_resume_adds(changes):
    assert_findings(verify_change(**changes))


@pytest.mark.parametrize(
    ("changes", "subject"),
    [
        ({"ITEMS": CORD}, "items/rope"),
        ({"ITEMS": CORD, "migrate": rename_items(rope="cord") + "; items.append('rope')"}, "items/rope"),
        ({"ITEMS": CORD, "migrate": rename_items(rope="cord"), "both": {"play": "held = ITEMS[0]"}}, "held"),
        ({"play": "zone = 'ocean'", "removed_strings": ["sea"]}, "zone"),
    ],
)
@with_and_without_observe
def test_references_find_a_string_that_only_the_old_build_had(changes, subject, is_observed):
    assert_reported(verify_change(is_observed=is_observed, **changes), subject, "error")


def test_references_pass_a_string_that_the_new_build_still_has():
    assert_findings(verify_change(play="zone = 'reef'"))


@pytest.mark.parametrize(
    ("changes", "findings"),
    [
        ({"play": "steps *= 100"}, ["review balance-changed steps"]),
        ({"initial": "coins = 100", "WAGE": 200, "REWARD": 500, "is_observed": True}, ["review balance-changed coins"]),
        ({"play": "steps *= 100", "migrate": "steps *= 100"}, []),
        ({"play": "steps *= 100", "both": {"levels": [3]}}, []),
        ({"play": "steps *= 1 + LEVEL"}, []),
        ({"play": "steps += 100"}, []),
        ({"initial": "coins = 100", "play": "coins = 3400", "both": {"levels": [3]}}, ["review balance-changed coins"]),
        (
            {"initial": "coins = 100", "WAGE": 200, "REWARD": 500, "is_observed": True, "both": {"has_catalog": True}},
            ["error balance-changed coins"],
        ),
    ],
)
def test_units(changes, findings):
    assert_findings(verify_change(**changes), *findings)


@pytest.mark.parametrize(
    ("changes", "subject", "relation"),
    [
        ({"migrate": "steps *= 10"}, "steps", "x10"),
        ({"migrate": "steps += 50"}, "steps", "+50"),
        ({"migrate": "deck.reverse()"}, "deck", "reordered"),
        ({"migrate": "for _each in party: _each['hp'] += 3"}, "party.*.hp", "+3"),
        ({"migrate": "ore = {name: 2 * count for name, count in ore.items()}"}, "ore/*", "x2"),
        (dict.fromkeys(["initial", "migrate"], "del lives"), "lives", "removed"),
        ({"old": {"initial": "a = b = 1", "play": "a = b = 5"}, "migrate": "del a, b"}, "(removed fields)", "removed"),
        (
            {"old": {"initial": "a, b = 8, 9"}, "initial": "a, b = 5, 6", "migrate": "a, b = 5, 6"},
            "(new defaults)",
            "-3",
        ),
        ({"resume": "steps -= 1; lives -= 1"}, "(values that steps change)", "-1"),
    ],
)
def test_alike_reviews_are_one_finding_with_their_relation(changes, subject, relation):
    report = verify_change(**changes)
    assert [(each.subject, each.evidence["relation"]) for each in report.reviews] == [(subject, relation)]
    assert (report.errors, report.exit_code) == ((), 1)


def test_unrelated_changes_are_separate_findings():
    report = verify_change(migrate="steps += 1; lives += 1; has_key = False")
    assert_findings(
        report, "error state-changed has_key", "review balance-changed lives", "review balance-changed steps"
    )


def test_a_review_shows_the_values_of_three_runs():
    [finding] = verify_change(WAGE=21, migrate="coins -= 1", both={"levels": [3]}).reviews
    assert finding.evidence["values"][0]["sides"] == {"control": "340", "migrated": "339", "fresh": "349"}


def test_many_lost_ids_are_one_finding():
    report = verify_change(both={"play": "deck += [f'card{n}' for n in range(20)]"}, migrate="del deck[-20:]")
    assert_findings(report, "error id-lost deck/*")


@pytest.mark.parametrize(
    ("old_play", "new_play", "subject"),
    [
        ("tool = ITEMS[0]", "tool = ITEMS[0]", "tool"),
        ("tool = {ITEMS[0]: LEVEL}", "tool = {ITEMS[0]: LEVEL}", "tool.cord"),
        ("tool = [{'id': 'a', 'level': LEVEL}]", "tool = [{'id': 'a', 'rank': LEVEL}]", "tool.a.rank"),
        ("tool = ['axe'] * LEVEL", "tool = {'axe': LEVEL}", "tool"),
        ("tool = str(LEVEL + 7)", "tool = LEVEL + 7", "tool"),
    ],
)
def test_an_unmigrated_value_is_reported_though_continued_play_overwrites_it(old_play, new_play, subject):
    report = verify_change(
        both={"continues": True}, old={"play": old_play}, play=new_play, ITEMS=CORD, migrate=rename_items(rope="cord")
    )
    assert_reported(report, subject)


@pytest.mark.parametrize("has_catalog", [False, True])
def test_rewards_that_every_resume_pays_are_no_new_rate(has_catalog):
    both = {"resume": "coins += 3", "has_catalog": has_catalog, "levels": (3,) if has_catalog else (1, 3)}
    report = verify_change(is_observed=has_catalog, both=both, resume="coins += 3 + REWARD * len(badges)")
    assert_reported(report, "coins", "error" if has_catalog else None)


def test_what_continued_play_loses_after_an_error_of_the_load_is_a_review():
    both = {"continues": True, "prepare": "if quests and not has_key: deck = ['ace']"}
    assert_findings(
        verify_change(both=both, migrate="has_key = False"),
        "error state-changed has_key",
        "review state-changed (values that steps change)",
    )


@with_and_without_observe
def test_a_new_guarded_bonus_is_no_error(is_observed):
    bonus = "if not bonus_day: bonus_day = 5; coins += 15"
    report = verify_change(
        is_observed=is_observed, initial="bonus_day = 0", migrate="bonus_day = 0", play=bonus, resume=bonus
    )
    assert (report.errors, len(report.reviews)) == ((), 1)


@pytest.mark.parametrize("value", ["0", "None", "1768467600"])
def test_a_list_that_becomes_a_map_of_timestamps_is_no_error(value):
    report = verify_change(
        initial="deck = {}",
        play="deck = dict.fromkeys(deck, 1768467600)",
        migrate=f"deck = dict.fromkeys(deck, {value})",
    )
    assert report.errors == () and report.reviews

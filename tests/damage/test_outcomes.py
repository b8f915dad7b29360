"""The `damage-unsafe` rule, on constructed states."""

from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from migrator.analysis.values import Counts
from migrator.features.damage.outcomes import list_violations
from migrator.model.call import Failure
from migrator.model.damage import Damage, DamageResult, DamageTest, ProgressLoad
from migrator.model.save import Save
from migrator.model.save_key import SaveKey


class Player(NamedTuple):
    ids: dict[str, int]
    coins: Any
    """The balance `coins`, or a dict of balances."""
    state: dict[str, Any]


SAVE_KEY, SAVE = SaveKey("new", "s0", "save"), Save({"dir/save": b"saved"})
WHOLE, INITIAL = Player({"medal": 1, "arrow": 2}, 100, {"day": 4}), Player({}, 0, {"day": 0})
MAIN, OTHER, BACKUP = "dir/main", "dir/options", "dir/main.bak"


def build_tree(player):
    balances = player.coins if isinstance(player.coins, dict) else {"coins": player.coins}
    return {"ids": {"things": Counts(player.ids)}, "balances": Counts(balances), "state": player.state}


def build_load(loaded, resumed=None):
    return ProgressLoad(build_tree(loaded), build_tree(resumed or loaded))


def after(kind, outcome, *, part=MAIN, field="", remains=True, destroyed=(), later=None):
    """`outcome` is a `ProgressLoad`, the player that was loaded, or the kind of failure."""
    if isinstance(outcome, str):
        outcome = ProgressLoad(failure=Failure(outcome, "Boom"))
    elif isinstance(outcome, Player):
        outcome = build_load(outcome)
    damage = Damage(kind, SAVE, part, "that is broken", field, remains)
    return DamageResult(damage, outcome, destroyed, later and build_tree(later))


def findings(*results, parts=(MAIN,), signed=False, whole=WHOLE, initial=INITIAL):
    test = DamageTest(SAVE_KEY, SAVE, parts, build_load(whole), initial and build_tree(initial), signed, list(results))
    return list(list_violations(test))


def subjects(*results, **options):
    return [found.subject for found in findings(*results, **options)]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("error", []),
        (INITIAL, []),
        (WHOLE, []),
        ("hang", [("damage-unsafe", "hang/save/empty")]),
        ("limit", [("damage-unsafe", "hang/save/empty")]),
        ("unavailable", [("unproven", "save")]),
    ],
)
def test_a_broken_save_may_be_refused_or_recovered(outcome, expected):
    assert [(found.rule, found.subject) for found in findings(after("empty", outcome))] == expected


@pytest.mark.parametrize(("outcome", "how"), [(INITIAL, "starts a new game"), ("error", "is refused")])
def test_the_only_copy_must_not_be_written_over(outcome, how):
    [found] = findings(after("cut-short", outcome, destroyed=(MAIN,)))
    assert found.subject == "overwritten/save/cut-short"
    assert how in found.message


def test_a_new_game_with_random_state_restores_no_progress():
    whole, initial = (player._replace(state={"name": name}) for player, name in ((WHOLE, "Ann"), (INITIAL, "Bo")))
    result = after("cut-short", INITIAL._replace(state={"name": "Cy"}), destroyed=(MAIN,))
    assert subjects(result, whole=whole, initial=initial) == ["overwritten/save/cut-short"]


def test_what_may_be_written_over():
    assert subjects(after("empty", INITIAL, destroyed=(MAIN,), remains=False)) == []
    assert subjects(after("cut-short", "error", destroyed=(MAIN,), later=WHOLE)) == []
    assert subjects(after("cut-short", INITIAL, destroyed=(MAIN,)), parts=(MAIN, BACKUP)) == []


def test_other_files_are_precious_if_they_are_backups_or_loading_needs_them():
    def destroying(name, *others):
        return subjects(after("empty", INITIAL, remains=False, destroyed=(name,)), *others, parts=(MAIN, name))

    assert destroying(BACKUP) == ["overwritten/save/empty@main"]
    assert destroying(OTHER, after("missing", "error", part=OTHER)) == ["overwritten/save/empty@main"]
    assert destroying(OTHER, after("missing", WHOLE, part=OTHER), after("missing", "error")) == []


@pytest.mark.parametrize(
    ("result", "parts", "is_trusted"),
    [
        (after("altered", WHOLE._replace(coins=999)), (MAIN, BACKUP), True),
        (after("altered", WHOLE._replace(coins=9)), (MAIN,), True),
        (after("altered", WHOLE._replace(coins=9)), (MAIN, BACKUP), False),
        (after("altered", WHOLE._replace(state={"day": 4, "more": 1})), (MAIN, BACKUP), False),
        (after("altered", WHOLE), (MAIN,), False),
        (after("garbled", WHOLE), (MAIN,), True),
        (after("unsigned", WHOLE, field="seal"), (MAIN,), True),
        (after("unsigned", WHOLE, part="dir/seal"), (MAIN, "dir/seal"), True),
        (after("garbled", WHOLE), (MAIN, BACKUP), False),
        (after("cut-short", WHOLE), (MAIN,), False),
    ],
)
def test_a_forgery_must_be_refused_where_saves_are_signed(result, parts, is_trusted):
    assert [found.evidence["harm"] for found in findings(result, parts=parts, signed=True)] == ["trusted"] * is_trusted
    assert subjects(result, parts=parts) == []


def test_a_trusted_forgery_names_its_gain():
    [found] = findings(after("altered", WHOLE._replace(coins=999)), signed=True)
    assert found.message.endswith("signed: `coins` goes from 100 to 999.")


@pytest.mark.parametrize("kind", ["without", "altered"])
def test_a_reward_that_the_damage_made_the_game_forget_must_not_pay_again(kind):
    forgotten = build_load(WHOLE._replace(ids={"arrow": 2}), WHOLE._replace(coins=130))
    [found] = findings(after(kind, forgotten, field="medals"))
    assert (found.subject, found.evidence["paid"]) == (f"paid-again/save/{kind}:medals", {"coins": 30})
    assert "pays again for `medal`" in found.message


@pytest.mark.parametrize(
    ("kind", "resumed", "paid"),
    [
        ("without", WHOLE._replace(ids={"medal": 1, "arrow": 5}), [{"things/arrow": 3}]),
        ("altered", WHOLE._replace(ids={"medal": 1, "arrow": 5}), []),
        ("altered", WHOLE._replace(ids={"medal": 1, "arrow": 2, "hat": 1}, coins=130), []),
        ("without", WHOLE._replace(ids={"medal": 1, "arrow": 2, "hat": 1}), []),
        ("without", WHOLE._replace(coins=99), []),
        ("without", WHOLE._replace(state={"day": 5}), []),
    ],
)
def test_only_more_of_what_the_whole_save_has_is_pay(kind, resumed, paid):
    assert [found.evidence["paid"] for found in findings(after(kind, build_load(WHOLE, resumed)), initial=None)] == paid


def test_a_lost_field_may_fall_back_on_a_new_games_value():
    def with_coins(coins):
        return subjects(after("without", WHOLE._replace(coins=coins)), initial=INITIAL._replace(coins=150))

    assert (with_coins(150), with_coins(160)) == ([], ["paid-again/save/without"])


def test_a_resume_that_raises_pays_nothing():
    result = after("without", replace(build_load(WHOLE), resumed=None, failure=Failure("error", "Boom")))
    assert subjects(result) == []


def test_long_lists_in_messages_are_cut_short():
    backups = tuple(f"dir/{number}.bak" for number in range(4))
    [found] = findings(after("empty", INITIAL, destroyed=backups), parts=(MAIN, *backups))
    assert "`dir/1.bak` and 2 more." in found.message
    whole = Player(dict.fromkeys("abcde", 1), dict.fromkeys("wxyz", 1), {})
    forgotten = build_load(whole._replace(ids={}), whole._replace(coins=dict.fromkeys("wxyz", 2)))
    [found] = findings(after("without", forgotten), whole=whole, initial=None)
    assert "`c` and 2 more:" in found.message
    assert found.message.endswith("`x` goes from 1 to 2 and 2 more.")

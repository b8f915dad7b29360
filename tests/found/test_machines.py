"""The player's machine: another day, zone, language and encoding, and another save loaded first."""

import pytest

import migrator
from tests.support.garden import (
    ADAPTER,
    CONTENT,
    RULES,
    STORAGE,
    TAX,
    add_field,
    errors,
    found,
    in_scenarios,
    migrate,
    on_load,
)
from tests.support.simulation import list_findings


def test_a_gift_that_never_comes_again(garden, verify):
    garden.replace(RULES, ".isoformat()", '.strftime("%Y%m%d")')
    garden.replace(RULES, "self.gift_day != today", '(self.gift_day or "") < today').commit("v1")
    report = verify(garden.replace(RULES, '.strftime("%Y%m%d")', ".isoformat()"))
    assert "after 1d away" in found(report, "balance-changed")["gold"].message


def test_a_day_that_becomes_local(garden, verify):
    garden.replace(RULES, "datetime.date.today()", "datetime.datetime.now(datetime.timezone.utc).date()").commit("v1")
    report = verify(garden.replace(RULES, "datetime.timezone.utc", ""))
    assert report.errors
    assert all("time zone Pacific/Honolulu" in each.message for each in report.errors)


def test_a_load_that_depends_on_the_language(game, verify):
    migrate(game, '{"C": 1, "en": 1}[(__import__("locale").getlocale()[0] or "C").partition("_")[0]]')
    [crash] = verify(game).errors
    assert crash.rule == "load-failed"
    assert "de-DE" in crash.message


def test_a_save_in_the_default_encoding_that_is_now_read_as_utf8(garden, verify):
    add_field(garden, "name", '"Ann"').replace(
        STORAGE, "version=VERSION)", "version=VERSION), ensure_ascii=False"
    ).commit("v1")
    garden.replace(ADAPTER, "storage.dump(garden))", 'storage.dump(garden), "utf-8")').replace(
        ADAPTER, "read_text()", 'read_text("utf-8")'
    )
    [crash] = verify(garden).errors
    assert "cp1252" in crash.message
    assert "UnicodeDecodeError" in crash.message


def test_what_another_save_leaves_behind(garden, verify):
    garden.replace(STORAGE, "    garden = Garden()\n", "    garden = CURRENT\n").replace(
        STORAGE, "VERSION = 1\n", "VERSION = 1\nCURRENT = Garden()\n"
    )
    garden.commit("v1")
    in_scenarios(add_field(garden, "gems", "0"), bloom="garden.gems = 9")
    report = verify(garden)
    assert "review reload-drift gems" in list_findings(report)
    assert "after a load that follows another save" in found(report, "reload-drift")["gems"].message


@pytest.mark.long
def test_thorough_tries_each_week_of_the_year(game):
    on_load(
        game, 'if __import__("datetime").date.today().month == 12 and data["version"] < VERSION:\n    garden.pets = []'
    )
    migrate(game)
    assert migrator.verify(game.path).passed
    report = migrator.verify(game.path, thorough=True)
    assert ("id-lost", "pets/hen") in errors(report)
    assert all("--thorough" in each.reproduce for each in report.errors)


def test_a_gift_and_interest_that_both_have_new_rates_are_a_review(garden, verify):
    garden.replace(STORAGE, "version=VERSION", 'version=VERSION, at=__import__("time").time()')
    on_load(garden, 'garden.gold += garden.gold * 10 * int(__import__("time").time() - data["at"]) // 360000').commit(
        "v1"
    )
    garden.replace(STORAGE, "* 10 *", "* 12 *").replace(CONTENT, "HARVEST = 10", "HARVEST = 4")
    # The sum of a fixed and a proportional rate equals the fresh run's in neither way.
    assert list_findings(verify(garden.replace(CONTENT, "GIFT = 3", "GIFT = 7"))) == ["review balance-changed gold"]


def test_an_accepted_change_hides_no_worse_one_on_another_machine(game, verify):
    migrate(game, 'data["gold"] -= 1 + 20 * (__import__("locale").getlocale()[0] == "de_DE")')
    [error] = verify(game.write({"migrator.toml": TAX})).errors
    assert (error.evidence["amount"], "de-DE" in error.message) == (-21, True)
    assert verify(game.replace(STORAGE, "20 *", "0 *")).passed


@pytest.mark.parametrize("seconds_ahead", [0, 3600])
def test_a_timestamp_that_only_the_new_load_takes_from_the_clock(garden, verify, seconds_ahead):
    timestamp = f'__import__("time").time() + {seconds_ahead}'
    add_field(garden, "ready_at", "0")
    in_scenarios(garden, *[f"garden.ready_at = {timestamp}"] * 2).commit("v1")
    report = verify(on_load(garden, f"garden.ready_at = {timestamp}"))
    assert any("ready_at" in each.message and " away" in each.message for each in report.reviews)

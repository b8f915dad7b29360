"""Saves that nobody played are made by editing real ones, as far as the old build keeps the edit."""

import shlex

import pytest

from tests.support.garden import (
    ADAPTER,
    CONTENT,
    STORAGE,
    add_field,
    errors,
    found,
    gaps,
    in_scenarios,
    migrate,
    on_load,
    without,
)

TO_FROG = 'data["pets"] = [pet.replace("toad", "frog") for pet in data["pets"]]'


@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_retired_id_that_no_scenario_holds(garden, verify, has_catalog):
    (garden if has_catalog else without(garden, "catalog")).commit("v1")
    garden.replace(CONTENT, '"toad"', '"frog"')
    assert errors(verify(garden)) == {("id-orphaned", "pets/toad")}
    assert verify(migrate(garden, TO_FROG)).passed
    assert errors(verify(garden.replace(STORAGE, '"frog"', '"frgo"'))) == {("id-lost", "pets/toad")}


def test_the_finding_says_how_the_save_was_made_and_its_command_makes_it_again(game, verify, cli):
    [finding] = verify(game.replace(CONTENT, '"toad"', '"frog"')).errors
    assert finding.message.startswith("`toad` was put in `pets` in v1's save of `bloom`, and v1 kept it.")
    again = cli(game, *shlex.split(finding.reproduce)[1:], "--format", "json")
    assert [each["message"] for each in again.json["findings"]] == [finding.message]


def test_an_id_that_the_old_build_does_not_keep_stays_untested(garden, verify):
    on_load(garden, 'garden.pets = [pet for pet in garden.pets if pet != "toad"]').commit("v1")
    report = verify(garden.replace(CONTENT, ', "toad"', ""))
    assert errors(report) == {("id-uncovered", "pets/toad")}
    assert gaps(report)["ID", "toad"] == "refused when edited"


def test_a_retired_id_may_be_merged_into_one_that_is_held(game, verify):
    game.replace(CONTENT, ', "toad"', "")
    assert verify(migrate(game, 'data["pets"] = sorted({pet.replace("toad", "cat") for pet in data["pets"]})')).passed


def test_or_refunded_as_expect_says(game, verify):
    game.replace(CONTENT, ', "toad"', "")
    game.append(
        ADAPTER,
        """
        def expect(before, ctx):
            before["balances"]["gold"] += 9 * before["ids"]["pets"].pop("toad", 0)
            return before
        """,
    )
    migrate(
        game,
        'data["gold"] += 9 * data["pets"].count("toad")\ndata["pets"] = [pet for pet in data["pets"] if pet != "toad"]',
    )
    assert verify(game).passed
    assert errors(verify(game.replace(STORAGE, "+= 9 *", "+= 0 *"))) == {("id-lost", "pets/toad")}


def test_declared_successors_that_are_swapped_though_every_save_holds_both(garden, verify):
    garden.replace(ADAPTER, "garden.pets.append(content.PETS[0])", "garden.pets += content.PETS[:2]").commit("v1")
    garden.replace(CONTENT, '"cat", "hen"', '"lynx", "duck"').write(
        {"migrator.toml": '[renames.pets]\ncat = "lynx"\nhen = "duck"\n'}
    )
    migrate(garden, 'data["pets"] = [{"cat": "duck", "hen": "lynx"}.get(pet, pet) for pet in data["pets"]]')
    assert "makes it `lynx`, but the migration writes `duck`" in found(verify(garden), "id-lost")["pets/cat"].message


def test_a_retired_id_in_a_list_of_records(garden, verify):
    add_field(garden.append(CONTENT, 'TOOLS = ["hoe", "rake", "saw"]\n'), "shed", "[]")
    in_scenarios(garden, bloom='garden.shed += [{"id": tool, "wear": 2} for tool in content.TOOLS[:2]]').commit("v1")
    assert errors(verify(garden.replace(CONTENT, '"saw"', '"axe"'))) == {("id-orphaned", "shed/saw")}
    assert verify(
        migrate(garden, 'for tool in data["shed"]:\n    tool["id"] = tool["id"].replace("saw", "axe")')
    ).passed


def test_a_listed_id_and_a_flag_that_no_save_has_are_lost_only_if_a_new_save_keeps_them(garden, verify):
    add_field(add_field(garden, "patron", "False"), "paused", "False").commit("v1")
    migrate(garden, 'data["patron"] = False\ndata["pets"] = [pet for pet in data["pets"] if pet != "toad"]')
    report = verify(on_load(garden, "garden.paused = False"))
    assert errors(report) == {("state-changed", "patron"), ("id-lost", "pets/toad")}


def test_the_steps_of_a_counter_crash_as_errors_and_other_numbers_as_warnings(garden, verify):
    add_field(add_field(garden, "chapter", "0"), "bag", "10")
    in_scenarios(garden, "garden.chapter, garden.bag = 1, 20", "garden.chapter, garden.bag = 5, 50").commit("v1")
    report = verify(migrate(garden, '{10: 1, 20: 2, 50: 3}[data["bag"]]'))
    assert (report.passed, [each.severity for each in found(report, "load-failed").values()]) == (True, ["warning"])
    [crash] = verify(migrate(garden, '{0: 0, 1: 1, 2: 2, 5: 3}[data["chapter"]]')).errors
    assert "`chapter` was set to " in crash.message


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ('data["name"].encode("latin-1")', ("load-failed", "load")),
        ('data["name"] = data["name"].encode("ascii", "ignore").decode()', ("state-changed", "name")),
    ],
)
def test_a_players_name_in_other_scripts(garden, verify, code, error):
    add_field(garden, "name", '"Ann"').commit("v1")
    assert errors(verify(migrate(garden, code))) == {error}


def test_one_harm_in_a_large_batch_is_told(garden, verify):
    add_field(
        garden.append(CONTENT, 'PETS += [f"moth{n}" for n in range(60)]\n'),
        "flags",
        '{f"flag{n}": False for n in range(150)}',
    )
    garden.commit("v1")
    garden.replace(CONTENT, 'f"moth{n}"', 'f"wasp{n}"')
    migrate(garden, 'data["pets"] = [pet.replace("moth", "wasp") for pet in data["pets"] if pet != "moth47"]')
    report = verify(migrate(garden, 'assert not data["flags"]["flag99"]'))
    assert errors(report) == {("id-lost", "pets/moth47"), ("load-failed", "load")}


def test_an_accepted_loss_hides_no_other_retired_id_of_its_set(game, verify):
    game.replace(CONTENT, '"cat", "hen", "toad"', '"cat", "frog"').replace(ADAPTER, "PETS[:2]", "PETS[:1]")
    migrate(game, 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]')
    game.write({"migrator.toml": '[[accept]]\nrule = "id-lost"\nsubject = "pets/hen"\nreason = "Retired."\n'})
    assert errors(verify(game)) == {("id-orphaned", "pets/toad")}

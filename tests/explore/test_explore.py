import json

import pytest

from migrator.features.explore.command import Effort, explore
from migrator.features.explore.replay import replay
from migrator.model.errors import UsageError
from tests.support.bare import bare, sealed
from tests.support.garden import ADAPTER, CONTENT, RULES, STORAGE, errors, found, migrate, rename
from tests.support.pond import NODE_FIRST, dig
from tests.support.workflows import run

MOVES = """

def new(ctx):
    return Garden()


def actions(garden):
    pets = [["adopt", pet] for pet in content.PETS if pet not in garden.pets]
    work = [["grow", bed] for bed in content.BEDS] + [["gather", seed] for seed in content.SEEDS]
    return [*work, *pets, ["sleep", 1]]


def act(garden, action, ctx):
    verb, what = action
    if verb == "grow":
        garden.grow(what)
    elif verb == "gather":
        garden.gather(what, 1)
    elif verb == "adopt":
        garden.pets.append(what)
    else:
        ctx.advance(86400)
        garden.wake()
    # acted
"""
BRIEF = Effort(walks=8, steps=12, saves=6)
MOVE_TOAD = 'data["pets"] = ["frog" if pet == "toad" else pet for pet in data["pets"]]'


def recipes(repo):
    return {file: json.loads(file.read_bytes()) for file in sorted(repo.path.glob("replays/*"))}


def write_recipe(repo, **fields):
    recipe = {"format": 1, "revision": "v1", "start": "new", "seed": 0, "actions": [["adopt", "toad"]]} | fields
    text = "\ufeff" + json.dumps(recipe, indent=1).replace("\n", "\r\n")
    return repo.write({"replays/žába 1.migrator.json": text.encode()}).path / "replays/žába 1.migrator.json"


@pytest.mark.long
def test_an_uncovered_id_becomes_a_harmed_save_and_then_a_regression_test(garden, cli, verify):
    (game := sealed(garden)).commit("v1")
    game.append(ADAPTER, MOVES).replace(CONTENT, '"toad"', '"frog"')
    assert errors(verify(game)) == {("id-uncovered", "pets/toad")}
    done = cli(game, "explore", "--walks", 4, "--saves", 4, "--format", "json")
    harm = {("id-orphaned", "pets/toad")}
    findings = [finding for finding in done.json["findings"] if finding["severity"] == "error"]
    assert (done.returncode, {(finding["rule"], finding["subject"]) for finding in findings}) == (1, harm)
    [(file, recipe)] = recipes(game).items()
    assert (recipe["revision"], recipe["start"], recipe["actions"]) == ("v1", "new", [["adopt", "toad"]])
    assert findings[0]["reproduce"] == f"migrator replay replays/{file.name}"
    assert cli(game, *findings[0]["reproduce"].split()[1:]).returncode == 1
    assert errors(verify(game)) == harm

    migrate(game, MOVE_TOAD)
    assert run(replay, game, file).passed
    assert verify(game).passed


@pytest.mark.long
def test_a_sound_migration_gets_a_recipe_that_covers_it(garden, verify):
    (game := sealed(garden)).commit("v1")
    migrate(game.append(ADAPTER, MOVES).replace(CONTENT, '"toad"', '"frog"'), MOVE_TOAD)
    assert run(explore, game, BRIEF).passed
    assert [recipe["actions"] for recipe in recipes(game).values()] == [[["adopt", "toad"]]]
    assert verify(game).passed


@pytest.mark.long
def test_a_fault_that_needs_three_moves_in_a_row(garden):
    ritual = [["gather", "kale"], ["sleep", 1], ["grow", "mak"]]
    garden.replace(RULES, "self.fair = None", "self.fair = None\n        self.blessed = False\n        self.last = []")
    acted = f"garden.last = [*garden.last[-2:], action]\n    garden.blessed |= garden.last == {ritual}"
    garden.append(ADAPTER, MOVES.replace("# acted", acted)).commit("v1")
    report = run(explore, migrate(garden, 'data["gold"] -= 5 * data["blessed"]'), Effort())
    assert errors(report) == {("balance-changed", "gold")}
    assert [recipe["actions"] for recipe in recipes(garden).values()] == [ritual]


@pytest.mark.long
def test_a_harmless_change_raises_no_alarm_and_repeats_exactly(game, own_cache, monkeypatch):
    rename(game.append(ADAPTER, MOVES))
    report = run(explore, game, BRIEF)
    assert (report.verdict, report.saves > 2, recipes(game)) == ("passed", True, {})
    monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(own_cache / "other"))
    assert run(explore, game, BRIEF) == report


@pytest.mark.long
def test_a_review_finding_gets_a_recipe(game):
    game.append(ADAPTER, MOVES).replace(RULES, ">= 5", ">= 3")
    report = run(explore, game, BRIEF)
    assert (report.verdict, report.errors) == ("failed", ())
    [(file, recipe)] = recipes(game).items()
    assert {action[0] for action in recipe["actions"]} == {"gather"}
    assert report.reviews[0].evidence["recipe"].endswith(file.name)


@pytest.mark.long
def test_with_no_observe_play_leans_toward_a_retired_id_of_the_games_own_table(garden):
    sealed(bare(garden)).append(ADAPTER, MOVES).commit("v1")
    report = run(explore, garden.replace(CONTENT, '"toad"', '"frog"'), Effort(walks=2, steps=3, saves=1))
    assert ("id-orphaned", "pets/toad") in errors(report)
    [(file, recipe)] = recipes(garden).items()
    assert (recipe["actions"], run(replay, garden, file).verdict) == ([["adopt", "toad"]], "failed")


def test_a_recipes_twin_makes_the_renamed_moves_on_other_machines_too(game):
    migrate(game.append(ADAPTER, MOVES).replace(CONTENT, '"toad"', '"frog"'), MOVE_TOAD)
    assert errors(run(replay, game, write_recipe(game, start="scenario_bloom"))) == set()


def test_invariants(game):
    limit = "\n\ndef invariant_few_pets(garden):\n    return len(garden.pets) < 3\n"
    sound = "\n\ndef invariant_solvent(garden):\n    assert garden.gold >= 0\n"
    report = run(explore, game.append(ADAPTER, MOVES + sound + limit), BRIEF)
    assert errors(report) == {("invariant-broken", "few_pets")}
    assert all(action[0] == "adopt" for recipe in recipes(game).values() for action in recipe["actions"])


def test_verify_checks_an_invariant_that_raises(game, verify):
    report = verify(game.append(ADAPTER, "\n\ndef invariant_poor(garden):\n    assert garden.gold < 100, 'rich'\n"))
    finding = found(report, "invariant-broken")["poor"]
    assert (finding.scenarios, "AssertionError: rich" in finding.message) == (("bloom",), True)


def test_an_adapter_that_cannot_explore(game):
    with pytest.raises(UsageError, match=r"Add `actions\(game\)`"):
        run(explore, game.append(STORAGE, "\n"), BRIEF)
    report = run(explore, game.append(ADAPTER, MOVES.replace("# acted", "raise KeyError('oops')")), BRIEF)
    assert (report.verdict, "oops" in found(report, "unproven")["explore/v1"].message) == ("unproven", True)


def test_a_recipe_sets_the_clock(game):
    game.append(ADAPTER, MOVES).append(STORAGE, "\n")
    migrate(game, 'data["gold"] -= str(data["gift_day"]).endswith("02-29")')
    leap_eve = 1_835_341_200
    assert run(replay, game, write_recipe(game, actions=[["sleep", 1]])).passed
    assert errors(run(replay, game, write_recipe(game, actions=[["sleep", 1]], clock=leap_eve))) == {
        ("balance-changed", "gold")
    }


def test_a_recipe_that_cannot_be_followed_is_unproven(game, verify):
    write_recipe(game.append(ADAPTER, MOVES), actions=[["adopt", "toad"]] * 2)
    report = verify(game)
    assert report.verdict == "unproven"
    assert 'move 2, ["adopt", "toad"], is not legal' in report.findings[0].message


def test_a_recipe_outlives_its_revision(game, verify):
    write_recipe(game.append(ADAPTER, MOVES).replace(CONTENT, '"toad"', '"frog"'), revision="a-deleted-branch")
    assert ("id-orphaned", "pets/toad") in errors(verify(game))


@pytest.mark.parametrize(("fields", "cause"), [({"seed": "1"}, r"\$\.seed"), ({"actions": [{"$": "?"}]}, "type tag")])
def test_a_malformed_recipe_is_named(game, verify, fields, cause):
    write_recipe(game, **fields)
    with pytest.raises(UsageError, match=f"replays/žába 1.migrator.json .*{cause}"):
        verify(game)


@pytest.mark.parametrize("runtime", NODE_FIRST)
def test_javascript(tmp_path, runtime):
    repo, file = dig(tmp_path / "rybník pond", runtime)
    repo.commit("v1")
    report = run(explore, repo.replace(file, '"sumec"', '"catfish"'), Effort(walks=2, saves=1))
    assert ("id-orphaned", "medals/first_sumec") in errors(report)
    assert [recipe["actions"] for recipe in recipes(repo).values()] == [[{"fish": "sumec"}]]

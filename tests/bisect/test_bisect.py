import pytest

from migrator.features.bisect.command import bisect
from migrator.model.errors import UsageError
from tests.support.bare import bare
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, migrate, on_load, rename
from tests.support.workflows import run


def idle(repo, commits=1):
    return [repo.write({f"notes/{repo.commits}": "."}).commit() for _ in range(commits)]


def blame(repo, rule="double-reward", subject=None):
    return run(bisect, repo, rule, subject)


def test_it_names_the_commit_and_leaves_git_alone(game, cli):
    idle(game, 6)
    culprit = rename(game, MOVE_BEDS).commit()
    idle(game, 9)
    game.git("bisect", "start")
    state = [game.git("bisect", "log"), game.git("reflog"), game.git("status", "--short")]
    done = cli(game, "bisect", "double-reward", "medals/grew_mak")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, f"The first commit that shows it is {culprit} Step 8")
    assert len(done.stderr.splitlines()) <= 6
    assert [game.git("bisect", "log"), game.git("reflog"), game.git("status", "--short")] == state


def test_the_subject_chooses_among_faults(game):
    hen = migrate(game, 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]').commit()
    cat = migrate(game, 'data["pets"] = [pet for pet in data["pets"] if pet != "cat"]').commit()
    assert [blame(game, "id-lost", subject).first for subject in (None, "pets/cat")] == [hen, cat]
    with pytest.raises(UsageError, match="Did you mean `pets/cat`"):
        blame(game, "id-lost", "pets/kat")
    with pytest.raises(UsageError, match=r"shows no double-reward.*It shows id-lost"):
        blame(game)


@pytest.mark.long
def test_it_goes_into_a_merged_branch(game):
    game.git("checkout", "-q", "-b", "side")
    idle(game)
    culprit = rename(game, MOVE_BEDS).commit()
    idle(game)
    game.git("checkout", "-q", "main")
    idle(game, 3)
    game.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert blame(game).first == culprit


def test_commits_that_cannot_run_are_skipped(game, cli):
    broken = game.append(RULES, "\n(\n").commit()
    hidden = on_load(game.replace(RULES, "\n(\n", ""), "raise ValueError").commit()
    bad = rename(game.replace(STORAGE, "    raise ValueError\n", ""), MOVE_BEDS).commit()
    done = cli(game, "bisect", "double-reward", "--format", "json")
    assert (done.returncode, done.json["first"]) == (3, None)
    suspects = [(probe["commit"], probe["result"]) for probe in done.json["suspects"]]
    assert suspects == [(broken, "skipped"), (hidden, "skipped"), (bad, "bad")]


def test_a_skipped_commit_elsewhere_leaves_no_doubt(game):
    culprit = rename(game, MOVE_BEDS).commit()
    game.append(RULES, "\n(\n").commit()
    game.replace(RULES, "\n(\n", "").commit()
    assert blame(game).first == culprit


def test_with_no_observe_it_finds_what_only_an_edited_save_shows(garden):
    bare(garden).commit("v1")
    idle(garden)
    culprit = garden.replace(CONTENT, '"toad"', '"frog"').commit()
    idle(garden)
    assert blame(garden, "id-orphaned", "pets/toad").first == culprit


def test_the_working_tree_did_it(game):
    idle(game)
    assert blame(rename(game, MOVE_BEDS)).first == "working tree"


def test_the_fault_is_older_than_the_scenario_that_shows_it(game):
    culprit = migrate(game, 'data["pets"] = [pet for pet in data["pets"] if pet != "toad"]').commit()
    idle(game, 2)
    toad = """
        def scenario_wet(ctx):
            garden = scenario_sprout(ctx)
            garden.pets.append("toad")
            return garden
    """
    game.append(ADAPTER, toad).commit()
    assert blame(game, "id-lost").first == culprit


@pytest.mark.long
def test_the_fault_is_older_than_every_release(garden):
    garden.commit()
    culprit = on_load(garden, "garden.pets = []").commit()
    idle(garden)
    garden.commit("v1")
    idle(garden)
    assert blame(garden, "reload-drift").first == culprit

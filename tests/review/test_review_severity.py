"""Runs the commands on a game whose migration has an unexplained change that is no error."""

import subprocess
import sys

import pytest

from migrator.config import read_config
from tests.support.bare import bare
from tests.support.garden import RULES, STORAGE, migrate, rename


@pytest.fixture
def game(garden):
    """It has no `observe`, and its migration adds 25 gold."""
    bare(garden).replace(RULES, "datetime.date.today().isoformat()", '"today"').commit("v1")
    return migrate(garden, 'data["gold"] += 25')


def test_all_accepts_one_change_and_no_other(game, cli):
    result = cli(game, "verify")
    assert (result.returncode, result.stdout.startswith("FAILED: 1 change to review")) == (1, True), result.stdout
    assert cli(game, "review", "--all", "--reason", "A gift.").returncode == 0
    assert cli(game, "verify").returncode == 0
    assert cli(game.replace(STORAGE, "+= 25", "-= 25"), "verify").returncode == 1


def test_all_leaves_the_error(game, cli, verify):
    migrate(game, 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]')
    assert cli(game, "review", "--all", "--reason", "A gift.").returncode == 1
    assert {entry.subject for entry in read_config(game.path).policy.accept} == {"gold"}
    report = verify(game)
    assert ([error.subject for error in report.errors], report.reviews) == (["pets/hen"], ())


def test_accept_covers_a_review_finding(game, cli, verify):
    assert verify(game).reviews
    assert cli(game, "accept", "balance-changed", "gold", "--reason", "A gift.").returncode == 0
    assert verify(game).passed


def test_bisect_finds_the_commit(game, cli, verify):
    commit = game.commit()
    game.write({"README": "Later."}).commit()
    assert verify(game).reviews
    assert f"The first commit that shows it is {commit}" in cli(game, "bisect", "balance-changed", "gold").stdout


def test_release_checklist_fails(game, cli):
    result = cli(game, "release", "--skip", "sabotage", "--skip", "damage")
    assert (result.returncode, "**review** `balance-changed`" in result.stdout) == (1, True), result.stdout


def test_pytest_plugin_fails(game):
    command = [sys.executable, "-B", "-m", "pytest", "--migrator", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=game.path, capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert "review balance-changed: gold" in result.stdout and "`migrator review`" in result.stdout


def test_show_explained_lists_a_rename(garden, cli, verify):
    garden.commit("v1")
    rename(garden)
    assert not verify(garden).explained
    assert "renamed" in {difference.explanation for difference in verify(garden, show_explained=True).explained}
    result = cli(garden, "verify", "--show-explained")
    assert (result.returncode, "[renamed]" in result.stdout) == (0, True)

"""`snapshots/format-N` was frozen from the example game by the first version that wrote format N. It never changes."""

import shutil
from pathlib import Path

import pytest

import migrator
from migrator.features.setup import example
from migrator.model.snapshot import FORMAT
from tests.support.garden import errors
from tests.support.repo import Repo

SETS = Path(__file__).parents[2] / "snapshots"


def without_history(tmp_path, stage, version, observes=True):
    source = example.build(tmp_path / "example", stage)
    game = shutil.copytree(source, tmp_path / "no history", ignore=shutil.ignore_patterns(".git"))
    shutil.copytree(SETS / f"format-{version}", game / "snapshots")
    repo = Repo(game)
    if not observes:
        repo.replace("migrator_adapter.py", "def observe(", "def _observe(")
    repo.commit()
    return repo


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("stage", ["broken", "fixed"])
def test_the_snapshots_alone_give_the_examples_verdict(version, stage, tmp_path):
    report = migrator.verify(without_history(tmp_path, stage, version).path)
    assert (report.revisions, report.saves) == (("v1.0", "v1.1", "v1.2"), 25)
    repaid = {subject for rule, subject in errors(report) if rule == "double-reward"}
    assert repaid == {f"achievements/charted_isle{number}" for number in range(1, 5) if stage == "broken"}
    assert report.passed == (stage == "fixed")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("observes", [True, False])
@pytest.mark.few(2)
def test_they_show_the_loss_of_a_field_that_was_never_observed(version, observes, tmp_path):
    game = without_history(tmp_path, "fixed", version, observes)
    if not observes:
        report = migrator.verify(game.path)
        assert (report.verdict, errors(report), report.saves) == ("passed", set(), 25)
    game.replace("harbor/migrations.py", "    derived = ", '    profile["paid_on"] = None\n    derived = ')
    assert ("state-changed", "paid_on") in errors(migrator.verify(game.path))

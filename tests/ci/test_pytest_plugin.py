import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, migrate, on_load, rename, retire_a_pet_that_no_save_keeps

CELLS = {f"{build}::{scenario}" for build in ("v1", "working tree") for scenario in ("sprout", "bloom")}


@pytest.fixture
def game(garden):
    own_test = (
        "import sys\ndef test_own(): print(*sorted(m for m in sys.modules if m.startswith(('migrator', 'msgspec'))))"
    )
    garden.write({"tests/test_own.py": own_test, ".gitignore": "__pycache__/\n"}).commit("v1")
    return garden.append(CONTENT, "# Changed.\n")


def run(where, *options):
    """The finished process, with `.failed` and `.passed` as the names of the plugin's tests."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest", *map(str, options)]
    done = subprocess.run(command, cwd=getattr(where, "path", where), env=env, capture_output=True, encoding="utf-8")
    done.passed, done.failed = (
        set(re.findall(rf"^{word} \S*migrator::(.*?::\w+)", done.stdout, re.MULTILINE)) for word in ("PASSED", "FAILED")
    )
    return done


def test_unasked_it_adds_no_test_and_imports_nothing(game):
    done = run(game)
    assert (done.returncode, done.passed) == (0, set())
    assert "\nmigrator migrator.pytest_plugin\n" in done.stdout


def test_each_release_and_scenario_is_a_test_beside_the_games_own(game):
    done = run(game, "--migrator", "--strict-markers")
    assert (done.returncode, done.passed) == (0, CELLS | {"run::overall"})
    assert "6 passed" in done.stdout


@pytest.mark.long
def test_selection_last_failed_and_junit_work_as_usual(game, tmp_path):
    rename(game, MOVE_BEDS)
    narrow = run(game, "--migrator", "-k", "v1 and sprout")
    assert (narrow.returncode, narrow.failed, narrow.passed) == (1, {"v1::sprout"}, set())
    whole = run(game, "--migrator", "--junit-xml", tmp_path / "junit.xml")
    assert whole.failed == {"v1::sprout", "v1::bloom"}
    failure = ElementTree.parse(tmp_path / "junit.xml").find("*/testcase[@name='sprout']/failure")
    assert "`grew_ruze` became `grew_rose` but was not migrated" in failure.text
    assert failure.text in narrow.stdout
    migrate(game, 'data["medals"] = ["grew_" + bed for bed in data["beds"]] + ["hoarder"] * bool(data["fair"])')
    again = run(game, "--migrator", "--lf")
    assert (again.returncode, again.passed) == (0, {"v1::sprout", "v1::bloom"})


@pytest.mark.long
def test_xdist_workers_share_one_run(game, own_cache, tmp_path):
    rename(game, MOVE_BEDS)
    # Each run of the command leaves a line.
    log = tmp_path / "runs"
    spy = f"""
        import sys

        def note(event, details):
            if event == "subprocess.Popen":
                with open({str(log)!r}, "a") as log:
                    print("verify" in details[1], file=log)

        sys.addaudithook(note)
    """
    game.write({"conftest.py": spy})
    done = run(game, "--migrator", "-n", "2")
    assert (done.returncode, done.failed) == (1, {"v1::sprout", "v1::bloom"})
    assert log.read_text().count("True") == 1


def test_an_uncovered_id_fails_the_overall_test(garden):
    done = run(retire_a_pet_that_no_save_keeps(garden), "--migrator")
    assert (done.failed, "id-uncovered" in done.stdout) == ({"run::overall"}, True)


def test_harm_to_the_new_builds_own_saves_fails_their_tests(game):
    on_load(migrate(game), 'garden.gold += data["version"] == 2 and bool(garden.fair)')
    done = run(game, "--migrator")
    assert "working tree::bloom" in done.failed


def test_a_shallow_clone_is_no_pass(game, tmp_path):
    for _ in range(3):
        game.commit()
    game.git("clone", "-q", "--depth", "2", game.path.as_uri(), str(tmp_path / "clone"))
    done = run(tmp_path / "clone", "--migrator")
    assert (done.returncode, done.failed, "shallow clone" in done.stdout) == (1, {"run::overall"}, True)


def test_an_unproven_save_fails_its_test(game):
    done = run(game.replace(ADAPTER, "def scenario_sprout(ctx):", "def scenario_sprout(ctx):\n    1 / 0"), "--migrator")
    assert (done.returncode, "v1::sprout" in done.failed, "v1::bloom" in done.passed) == (1, True, True)


def test_wrong_options_fail_one_test_and_spare_the_rest(game):
    done = run(game, "--migrator-options=--from v9")
    assert (done.failed, "1 failed, 1 passed" in done.stdout) == ({"run::overall"}, True)
    assert "`v9` is no tag" in done.stdout


def test_the_ini_option_applies_unless_a_path_is_given(game):
    game.write({"pytest.ini": "[pytest]\ntestpaths = tests\nmigrator = true\nmigrator_options = --scenario bloom\n"})
    assert run(game).passed == {"v1::bloom", "working tree::bloom", "run::overall"}
    assert run(game, "tests/test_own.py").passed == set()


@pytest.mark.long
@pytest.mark.parametrize("packages", ["pytest==7.3.2 pluggy==1.0.0"])
def test_an_old_pytest_runs_with_it(game, tmp_path, monkeypatch, packages):
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", "--target", tmp_path / "old", *packages.split()],
        check=True,
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"))
    others = ["-p", "no:xdist", "-p", "no:xdist.looponfail", "-p", "no:anyio"]
    done = run(game, *others)
    assert (done.returncode, done.passed, packages.split()[0].replace("==", "-") in done.stdout) == (0, set(), True)
    done = run(rename(game, MOVE_BEDS).write({"pytest.ini": "[pytest]\nmigrator = true\n"}), *others)
    assert (done.returncode, done.failed) == (1, {"v1::sprout", "v1::bloom"})

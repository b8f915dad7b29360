"""`uv.lock`, as uv itself writes it."""

import subprocess
import sys

import pytest

from migrator.model.errors import Unavailable
from migrator.runtimes.protocol import Context
from migrator.runtimes.python.declared import read_declared
from migrator.runtimes.python.installer import Installer
from migrator.runtimes.python.uv_command import uv_program
from tests.python_environments.index import wheel
from tests.python_environments.support import build
from tests.support.repo import Repo

PROJECT = '[project]\nname = "game"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["dice<2"]\n'


@pytest.fixture
def locked(tmp_path, index):
    def locked(project, members=None):
        folder = Repo(tmp_path / "project").write({"pyproject.toml": project, **(members or {})}).path
        subprocess.run([uv_program(), "lock", "--quiet", "--python", sys.executable], cwd=folder, check=True)
        return (folder / "uv.lock").read_bytes()

    return locked


@pytest.fixture
def pins(tmp_path, supervisor, index):
    def pins(project, lock, **settings):
        installer = Installer(Context(tmp_path / "my cache", supervisor, 60, fork=True))
        game = build({"pyproject.toml": project, "uv.lock": lock}, **settings)
        return read_declared(game, installer.export_lock).packages.constraints

    return pins


def test_it_pins_unless_stale_or_replaced_and_is_exported_once(locked, pins, supervisor, monkeypatch):
    lock = locked(PROJECT)
    monkeypatch.setenv("UV_LOCKED", "1")
    assert pins(PROJECT.replace("game", "renamed"), lock) == ("dice==1.0",)
    assert pins(PROJECT.replace("<2", ">=2"), lock) == ()
    assert pins(PROJECT, lock, requirements=("Dice",)) == ()
    assert supervisor.count("export") == 1


def test_extras_and_groups_are_pinned_but_not_installed(locked, pins, index, run):
    for name in ("sound", "linter"):
        index.publish(wheel(name, "1.0"), "2020-01-01")
    project = PROJECT + 'optional-dependencies = { a = ["sound"] }\n[dependency-groups]\nlint = ["linter"]'
    lock = locked(project)
    assert pins(project, lock) == ("dice==1.0", "linter==1.0", "sound==1.0")
    environment = run().prepare(build({"pyproject.toml": project.replace("<2", ""), "uv.lock": lock}))
    assert [path.name for path in environment.folder.rglob("*.dist-info")] == ["dice-1.0.dist-info"]


def test_conflicting_extras_leave_the_main_dependencies_pinned(locked, pins, index):
    for version in ("1.0", "2.0"):
        index.publish(wheel("sound", version), "2020-01-01")
    project = PROJECT + 'optional-dependencies = { a = ["sound==1.0"], b = ["sound==2.0"] }\n'
    project += '[tool.uv]\nconflicts = [[{ extra = "a" }, { extra = "b" }]]'
    assert pins(project, locked(project)) == ("dice==1.0",)


@pytest.mark.parametrize("root", ["", PROJECT.replace('"dice<2"', "")], ids=["no project", "project"])
def test_a_workspace_is_pinned_without_its_members_files(locked, pins, root):
    members = {"engine/pyproject.toml": PROJECT.replace("game", "engine")}
    lock = locked(root + '[tool.uv.workspace]\nmembers = ["engine"]', members)
    assert pins("", lock, requirements=("cards",)) == ("dice==1.0",)


def test_a_git_branch_is_pinned_to_its_commit(locked, pins, tmp_path):
    repo = Repo(tmp_path / "cards").write({"pyproject.toml": '[project]\nname = "cards"\nversion = "1"'})
    commit, url = repo.commit(), f"git+{repo.path.as_uri()}"
    project = PROJECT.replace("dice<2", f"cards @ {url}@main")
    assert pins(project, locked(project)) == (f"cards @ {url}@{commit}",)


@pytest.mark.parametrize("lock", ["[broken", "version = 99"])
def test_a_damaged_lock_is_never_taken_for_none(pins, lock):
    with pytest.raises(Unavailable, match=r"uv cannot export uv\.lock"):
        pins(PROJECT, lock)

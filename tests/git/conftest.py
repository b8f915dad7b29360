import contextlib
import os
import tempfile
from pathlib import Path

import pytest

from migrator.git import History
from tests.support.repo import Repo


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "my gäme").write({"game.py": "v = 1\n"})


@pytest.fixture
def new_folder(tmp_path):
    return lambda: Path(tempfile.mkdtemp(dir=tmp_path))


@pytest.fixture
def history(new_folder):
    with contextlib.ExitStack() as stack:
        yield lambda folder: stack.enter_context(History(folder, new_folder))


@pytest.fixture
def choose(history):
    def choose(folder, to=None, chosen=(), releases=()):
        opened = history(folder)
        return opened.old_revisions(opened.new_revision(to), chosen, releases)

    return choose


@pytest.fixture
def tree(history):
    def tree(folder, name=None, exclude=()):
        opened = history(folder)
        return opened.tree(opened.new_revision(name), exclude)

    return tree


@pytest.fixture
def exported(new_folder):
    def exported(tree):
        folder = new_folder()
        tree.export(list(tree.files), folder)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return exported


@pytest.fixture
def clone(new_folder):
    def clone(repo, *options):
        repo.git("config", "uploadpack.allowFilter", "true")
        folder = new_folder()
        repo.git("clone", "-q", *options, repo.path.as_uri(), str(folder))
        return Repo(folder, month="2026-04")

    return clone

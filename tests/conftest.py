import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

import migrator
from tests.support.garden import plant

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    families = {}
    for item in (item for item in items if item.get_closest_marker("few")):
        families.setdefault(item.function, []).append(item)
    for family in families.values():
        [count] = family[0].get_closest_marker("few").args
        kept = {len(family) * number // count for number in range(count)}
        for item in (item for place, item in enumerate(family) if place not in kept):
            item.add_marker("long")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if shutil.which(program) is None:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def cache(shared_cache, monkeypatch):
    """Tests share a cache, so that environments are made once. None touches the user's."""
    monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(shared_cache))
    return shared_cache


@pytest.fixture
def own_cache(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def garden(tmp_path):
    """The garden game, written but not yet committed."""
    return plant(tmp_path / "garden")


@pytest.fixture
def game(garden):
    """The garden game, released as v1."""
    garden.commit("v1")
    return garden


@pytest.fixture
def verify():
    return lambda repo, **options: migrator.verify(repo.path, **options)


@pytest.fixture
def cli():
    """Runs the real command in a repository or a folder. The result has `.json` where stdout is JSON."""

    def run(where, *args, env=None, input=None):
        done = subprocess.run(
            [sys.executable, "-P", "-m", "migrator", *map(str, args)],
            cwd=getattr(where, "path", where),
            env=os.environ | (env or {}),
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        done.json = json.loads(done.stdout) if done.stdout.startswith("{") else None
        return done

    return run

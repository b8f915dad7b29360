import pytest

import migrator
from tests.reports.hostile import hostile_game
from tests.support.garden import CONTENT, MOVE_BEDS, plant, rename


@pytest.fixture(scope="session")
def verified(tmp_path_factory, shared_cache):
    """Verifies the game that a function makes, once for all the tests that read its report."""

    def run(make):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MIGRATOR_CACHE_DIR", str(shared_cache))
            return migrator.verify(make(tmp_path_factory.mktemp("game")))

    return run


@pytest.fixture(scope="session")
def paid_twice(verified):
    """Two releases, and a rename that leaves the medals behind."""

    def make(top):
        repo = plant(top)
        repo.commit("v1")
        repo.replace(CONTENT, "GIFT = 3", "GIFT = 3  # a day").commit("v2")
        rename(repo, MOVE_BEDS)
        return repo.path

    return verified(make)


@pytest.fixture(scope="session")
def hostile(verified):
    return verified(hostile_game)

import pytest

from migrator.features.snapshots import freeze as snapshot
from migrator.pipeline.project import Machine, open_project


@pytest.fixture
def freeze():
    def run(repo, *names, force=False):
        with open_project(repo.path, Machine()) as project:
            return {result.folder: result for result in snapshot.freeze(project, names, force)}

    return run


@pytest.fixture
def frozen(game, freeze):
    """The garden, with a snapshot of v1."""
    assert freeze(game)["snapshots/v1"].status == "frozen"
    return game

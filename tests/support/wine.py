"""A pytest plugin for `scripts/test_under_wine.py`: what Wine cannot run is left out."""

import sys
import types
from pathlib import Path

import pytest

from migrator.runtimes.python.environments import Environment, Environments

# It needs a DLL that Wine lacks, and the tests that are left only import it.
sys.modules["jsonschema"] = types.SimpleNamespace(Draft202012Validator=None)

BEYOND_WINE = {
    "test_a_python_game_reaches_its_childs_port",  # It does not say which process holds a port.
    "test_a_bad_port_is_named",  # It needs jsonschema.
}


@pytest.fixture(autouse=True)
def without_uv(monkeypatch):
    """uv needs a DLL that Wine lacks, so games run in the tests' own Python."""
    monkeypatch.setattr(
        Environments, "prepare", lambda self, build: Environment(Path(sys.executable), Path(sys.prefix))
    )


def pytest_collection_modifyitems(config, items):
    def runs(item):
        worker = getattr(item, "callspec", None) and item.callspec.params.get("worker")
        is_other = hasattr(worker, "runtime") and (worker.runtime != "python" or "python" in worker.settings)
        if item.originalname in BEYOND_WINE:
            return False
        return not (is_other or item.get_closest_marker("needs") or {"garden", "cli"} & set(item.fixturenames))

    config.hook.pytest_deselected(items=[item for item in items if not runs(item)])
    items[:] = filter(runs, items)

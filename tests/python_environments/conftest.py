import os
import shutil

import pytest

from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from migrator.runtimes.python.environments import Environments
from migrator.runtimes.python.interpreters import installed
from tests.python_environments.index import Index, wheel


class RecordingSupervisor(Supervisor):
    def __init__(self):
        super().__init__()
        self.commands = []

    def run(self, command, *args):
        self.commands.append(command)
        return super().run(command, *args)

    def count(self, word):
        return sum(word in command for command in self.commands)


@pytest.fixture(scope="session")
def warm_uv_cache(tmp_path_factory):
    """A cache in which uv has inspected the installed Pythons, which takes 0.2 s for each."""
    folder = tmp_path_factory.mktemp("uv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_CACHE_DIR", str(folder))
        installed()
    return folder


@pytest.fixture
def index(tmp_path, monkeypatch, warm_uv_cache):
    shutil.copytree(warm_uv_cache, tmp_path / "downloads")
    for name in list(os.environ):
        if name.startswith(("UV_", "PIP_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Index() as server:
        monkeypatch.setenv("UV_INDEX_URL", server.url)
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "downloads"))
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        server.publish(wheel("dice", "1.0"), "2020-01-01")
        server.publish(wheel("dice", "2.0"), "2024-01-01")
        yield server
        server.shutdown()


@pytest.fixture
def extra():
    with Index() as server:
        yield server
        server.shutdown()


@pytest.fixture
def supervisor():
    supervisor = RecordingSupervisor()
    yield supervisor
    supervisor.close()


@pytest.fixture
def run(tmp_path, supervisor, index):
    """Gives the environments of a new run, on the same cache."""
    return lambda: Environments(Context(tmp_path / "my cache", supervisor, 60, fork=True))

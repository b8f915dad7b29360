import pytest

from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.command_runtime.support import require_python2
from tests.conformance.workers import WORKERS, parameters
from tests.javascript.stage import Stage


def pytest_itemcollected(item):
    """Each other adapter is a compilation, and the example's own test covers this worker quickly."""
    if "dotnet" in (name for marker in item.iter_markers("needs") for name in marker.args):
        item.add_marker("long")


@pytest.fixture(params=parameters([worker.name for worker in WORKERS]))
def worker(request):
    if request.param.name == "python2":
        require_python2()
    return request.param


@pytest.fixture(scope="package")
def stages(shared_cache):
    """One stage for each worker and timeout, so that tests share processes as a run's launches do."""
    supervisor, made = Supervisor(), {}

    def stage(worker, timeout):
        if (worker.name, timeout) not in made:
            made[worker.name, timeout] = Stage(worker.runtime, Context(shared_cache, supervisor, timeout, worker.fork))
        return made[worker.name, timeout]

    yield stage
    for each in made.values():
        each.close()
    supervisor.close()


@pytest.fixture
def prepare(stages, worker):
    def prepared(at_import="", files=None, timeout=60):
        files = worker.files(at_import) | (files or {})
        return stages(worker, timeout).prepare(worker.adapter, files, **worker.settings)

    return prepared


@pytest.fixture
def stage(prepare):
    return prepare()


@pytest.fixture
def launch(stage):
    with stage.launch() as launch:
        yield launch

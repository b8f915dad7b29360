import contextlib

import pytest

from migrator.runtimes.command import confinement
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.command_runtime.support import GODOT, LUA, PYTHON2, CommandStage, require_python2


@pytest.fixture(
    params=[
        pytest.param(LUA, marks=pytest.mark.needs("lua5.4")),
        pytest.param(GODOT, marks=pytest.mark.needs("godot3-server")),
        PYTHON2,
    ],
    ids=lambda language: language.name,
)
def language(request):
    if request.param is PYTHON2:
        require_python2()
    return request.param


@pytest.fixture
def supervisor():
    with contextlib.closing(Supervisor()) as supervisor:
        yield supervisor


@pytest.fixture
def stage(supervisor, cache):
    with contextlib.closing(CommandStage("command", Context(cache, supervisor, 60, fork=False))) as stage:
        yield stage


@pytest.fixture
def without_kernel_help(monkeypatch):
    """As on Windows and macOS."""
    monkeypatch.setattr(confinement, "kernel_limits", lambda supervisor: ())


@pytest.fixture
def kernel_limits(supervisor):
    return confinement.kernel_limits(supervisor)

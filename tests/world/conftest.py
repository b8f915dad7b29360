import contextlib

import pytest

from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.command_runtime.support import CommandStage


@pytest.fixture
def stage_of(cache):
    """Makes a stage for a runtime, with processes of its own."""
    with contextlib.ExitStack() as stack:
        context = Context(cache, stack.enter_context(contextlib.closing(Supervisor())), 60, fork=True)
        yield lambda name: stack.enter_context(contextlib.closing(CommandStage(name, context)))

import contextlib

import pytest

from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.javascript.stage import Stage
from tests.renpy.support import ADAPTER, COMMAND, SCRIPT, STORY


@pytest.fixture(scope="package")
def stage(shared_cache):
    """One for all tests, so that the engine's own scripts are compiled once."""
    with (
        contextlib.closing(Supervisor()) as supervisor,
        contextlib.closing(Stage("command", Context(shared_cache, supervisor, 120, fork=True))) as stage,
    ):
        yield stage


@pytest.fixture
def build(stage):
    def prepared(adapter="", script=STORY, files=None, *revision, **settings):
        files = {ADAPTER: adapter, SCRIPT: script} | (files or {})
        return stage.prepare(ADAPTER, files, *revision, **COMMAND, **settings)

    return prepared

"""A command game's set-up runs once for each build."""

import contextlib

import pytest

from migrator.model.errors import Unavailable
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.command_runtime.support import LUA, ON_LINUX, CommandStage

pytestmark = [ON_LINUX, pytest.mark.needs("lua5.4")]

READ = 'return io.open("built"):read("a")'
STAMP = "cat source /proc/sys/kernel/random/uuid"


@pytest.fixture
def built(own_cache):
    """Each call is a run of its own. Gives what the set-up wrote."""

    def run(setup, source="v1", probe=READ, **settings):
        with contextlib.closing(Supervisor()) as supervisor:
            stage = CommandStage("command", Context(own_cache, supervisor, 60, fork=False))
            with contextlib.closing(stage):
                return stage.probing(LUA, probe, {"source": source}, setup=setup, **settings).value()

    return run


def test_a_later_run_takes_the_output_from_the_cache(built):
    setup = f'{STAMP} > built && touch "$HOME/log" "$TMPDIR/log"'
    first = built(setup)
    assert built(setup, "v2").startswith("v2")
    assert built(setup, env={"EDITION": "demo"}) != first
    assert built(setup) == first


def test_a_change_to_a_file_outside_the_tree_builds_again(built, tmp_path):
    for text in ("old library", "new library"):
        (tmp_path / "library").write_text(text)
        assert built(f"cp '{tmp_path}/library' built") == text


def test_a_set_up_that_builds_outside_the_tree_runs_every_time(built, tmp_path):
    setup, probe = f"cp source '{tmp_path}/built'", READ.replace("built", f"{tmp_path}/built")
    assert [built(setup, source, probe) for source in ("v1", "v2", "v1")] == ["v1", "v2", "v1"]


def test_a_failure_is_not_kept(built, tmp_path):
    setup = f"cp '{tmp_path}/library' built"
    with pytest.raises(Unavailable, match="exited with status 1"):
        built(setup)
    (tmp_path / "library").write_text("found")
    assert built(setup) == "found"


def test_the_set_up_is_told_the_adapter(built):
    assert built('printf %s "$MIGRATOR_ADAPTER" > built') == "adapter.lua"

"""Progress says what is being done, and about how long is left."""

import contextlib
import os
import subprocess
import sys

import pytest

import migrator
from migrator.cli.display import Lines
from migrator.execution.forecast import Forecast
from migrator.model.activities import Activities, Activity
from tests.python_environments.index import wheel
from tests.support.repo import Repo


class Log:
    """Plain lines, on a clock that the test moves."""

    def __init__(self):
        self.now, self.lines, self.doing = 0, [], []
        self.display = Lines(lambda: self.now)
        self.display.say, self.display.activities.now = self.lines.append, lambda: self.doing

    def spend(self, seconds, text):
        self.doing = [Activity(self.now, text)]
        for _ in range(int(seconds * 4)):
            self.now += 0.25
            self.display.tick()


@pytest.fixture
def told(monkeypatch):
    texts, doing = set(), Activities.doing
    monkeypatch.setattr(Activities, "doing", lambda self, text: texts.add(text) or doing(self, text))
    return texts


def test_a_long_installation_is_named_at_once_and_then_now_and_again():
    log = Log()
    log.display.begin("playing")
    log.spend(120, "installing packages for v1.2")
    assert log.lines[:3] == [
        "playing...",
        "playing: installing packages for v1.2",
        "playing: installing packages for v1.2 (11 s so far)",
    ]
    assert len(log.lines) < 15


def test_the_time_left_leaves_out_the_wait_for_the_first_job():
    log = Log()
    log.display.begin("playing")
    log.spend(50, "installing packages for v1.2")
    for done in range(1, 31):
        log.spend(0.5, "v1.2 is playing veteran")
        log.display.advance(done, 100)
    log.spend(10, "v1.2 is playing \x1b[2Jrookie")
    assert "playing: 30 of 100, about 35 s left; v1.2 is playing \\x1b[2Jrookie" in "\n".join(log.lines)


def test_a_quick_run_names_only_its_phases_and_a_long_one_floods_no_log():
    log = Log()
    for number in range(8):
        log.display.begin("playing")
        log.spend(0.5, f"v{number} is playing veteran")
    assert log.lines == ["playing..."]
    for number in range(1800):
        log.spend(2, f"v{number} is playing rookie")
    assert 60 < len(log.lines) < 150


def test_builds_that_have_not_begun_count_like_those_that_have():
    forecast = Forecast({"v1": 1, "v2": 1, "v3": 1})
    assert [forecast.after_job(*each) for each in [("v1", 13), ("v1", 13), ("v2", 23), ("v3", 33)]] == [20, 20, 10, 0]


def test_a_run_tells_each_thing_that_can_take_long(game, tmp_path, told):
    name, content = wheel("trowel", "1.0")
    (file := tmp_path / name).write_bytes(content)
    game.write({"migrator.toml": f'setup = "echo"\nrequirements = ["trowel @ {file.as_uri()}"]'})
    progress = migrator.Progress()
    assert migrator.verify(game.path, scenarios=["bloom"], progress=progress).passed
    assert told >= {"running setup for v1", "v1 is playing bloom", "working tree is loading a save"}
    assert any(text.startswith("installing packages for ") for text in told)
    assert progress.activities.now() == []


@pytest.mark.long
@pytest.mark.needs("npm")
def test_npm_is_told_too(tmp_path, told):
    files = {"package.json": '{"dependencies": {"dice": "file:dice"}}', "dice/package.json": '{"name": "dice"}'}
    Repo(tmp_path).write(files | {"migrator_adapter.mjs": "export const load = () => {};"}).commit("v1")
    with contextlib.suppress(migrator.UsageError):
        migrator.verify(tmp_path)
    assert "installing packages for working tree" in told


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("opening", [os.pipe, getattr(os, "openpty", None)])
def test_the_command_says_what_it_waits_for(game, tmp_path, opening):
    game.write({"migrator.toml": f'setup = "until [ -e {tmp_path}/seen ]; do sleep 0.1; done"'})
    ours, theirs = opening()
    command, env = [sys.executable, "-P", "-m", "migrator", "verify"], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=game.path, env=env, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as stream:
            while more := stream.read(4096):
                if b"running setup for " in (shown := shown + more):
                    (tmp_path / "seen").touch()
    assert process.returncode == 0

"""However a run ends, nothing is left behind, and the next run is as good as a clean one."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support.garden import MOVE_BEDS, RULES, migrate, rename

VERIFY = [sys.executable, "-P", "-m", "migrator", "verify", "--format", "json"]
DAEMON = """
    import subprocess, sys
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True, env={})
"""
KILLS = int(os.environ.get("MIGRATOR_TEST_KILLS", "2"))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


def working_in(folder):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] * process.cwd().startswith(str(folder))
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def rooms(scratch):
    return list(scratch.glob("migrator-*"))


def start(game):
    return subprocess.Popen(VERIFY, cwd=game.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.long
def test_a_daemon_does_not_outlive_the_run(game, cli, scratch):
    assert cli(migrate(game, DAEMON), "verify").returncode == 0
    assert (working_in(scratch), rooms(scratch)) == ([], [])


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.few(2)
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_run_that_is_ended_leaves_nothing(game, scratch, ending):
    migrate(game, DAEMON + '    open("hanging", "w")\n    while True: pass')
    run = start(game)
    eventually(lambda: list(scratch.glob("*/tree/hanging")))
    run.send_signal(getattr(signal, ending))
    _, said = run.communicate(timeout=30)
    if ending != "SIGKILL":
        assert (run.returncode, "Traceback" in said, working_in(scratch)) == (130, False, [])
    eventually(lambda: not working_in(scratch) and not rooms(scratch))


def test_killed_at_random_moments(game, cli, scratch, tmp_path, monkeypatch):
    rename(game, MOVE_BEDS)
    monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / "clean"))
    began = time.monotonic()
    clean = cli(game, *VERIFY[4:])
    span, chance = time.monotonic() - began, random.Random(7)
    for attempt in range(KILLS):
        monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / f"cache{attempt}"))
        run = start(game)
        time.sleep(chance.uniform(0.1, 1) * span)
        run.kill()
        run.communicate()
        again = cli(game, *VERIFY[4:])
        assert (again.returncode, again.stdout) == (1, clean.stdout)
    eventually(lambda: not working_in(scratch) and not rooms(scratch))


def test_nothing_in_the_repository_or_the_home_folder_is_written(game, cli, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    game.append(RULES, "open('log', 'w')\nopen(__import__('os').path.expanduser('~/log'), 'w')\n")

    def contents():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in game.path.rglob("*")}

    before = contents()
    assert cli(game, "verify", env={"HOME": str(home)}).returncode == 0
    assert (contents(), list(home.iterdir())) == (before, [])

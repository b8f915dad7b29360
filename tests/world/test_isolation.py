"""The world that a Python game runs in: what it can see, and what it cannot touch."""

import contextlib
import glob
import os
import shutil
from textwrap import dedent, indent

import pytest

from migrator import UsageError
from migrator.model.save import Save
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.workspace import Workspace
from tests.support.garden import ADAPTER, RULES, STORAGE, errors, found, migrate
from tests.support.kernel import has_landlock

OLD_PYTHON = shutil.which("python3.7") or glob.glob(os.path.expanduser("~/.pyenv/versions/3.7*"))


def in_scenario(repo, code):
    """A failed assertion in this code leaves the run unproven."""
    return repo.replace(
        ADAPTER, "def scenario_sprout(ctx):\n", f"def scenario_sprout(ctx):\n{indent(dedent(code), '    ')}\n"
    )


def complaints(report):
    return [finding.evidence.get("traceback") or finding.message for finding in report.findings]


@pytest.fixture(params=["current", "3.7"])
def world(request, garden, verify):
    if request.param == "3.7":
        if not OLD_PYTHON:
            pytest.skip("Python 3.7 is not installed")
        garden.write({"migrator.toml": 'python = "3.7"'})

    def check(code):
        in_scenario(garden, code).commit("v1")
        assert complaints(verify(garden.append(RULES, "\n"))) == []

    return check


def test_the_clock_stands_still_until_it_is_moved(world):
    world("""
        import datetime, logging, pickle, time
        start = datetime.datetime(2026, 1, 15, 9)
        began = time.monotonic()
        time.sleep(0.002)
        assert datetime.datetime.now() == datetime.datetime.utcnow() == datetime.datetime.today() == start
        assert time.time() == start.timestamp() == time.time_ns() / 1e9 and time.strftime("%H %Z") == "09 UTC"
        ctx.advance(86400)
        assert datetime.date.today().day == time.localtime().tm_mday == 16 and time.monotonic() - began == 86400
        assert b"worker" not in pickle.dumps([datetime.datetime.now(), time.time])
        assert logging.Formatter().formatTime(logging.makeLogRecord({})).startswith("2026-01-16 09:00")
    """)


def test_sqlite_reads_the_pinned_clock(world):
    world("""
        import sqlite3, sys
        database = sqlite3.connect(":memory:")
        database.execute("create table saves (created_at default current_timestamp)")
        database.execute("create index by_day on saves (date(created_at))")
        database.execute("insert into saves default values")
        ctx.advance(3600)
        columns = "created_at, time(), date('NOW', '+1 day'), strftime('%H'), date('2000-02-03'), date(null)"
        row = database.execute(f"select {columns} from saves").fetchone()
        assert row[0] == "2026-01-15 09:00:00", row
        assert sys.version_info < (3, 8) or row[1:] == ("10:00:00", "2026-01-16", "10", "2000-02-03", None), row
    """)


def test_the_game_gets_private_folders_and_no_secrets(world, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "secret")
    world(f"""
        import os, pathlib, subprocess, tempfile
        assert "DEPLOY_TOKEN" not in os.environ
        for folder in (pathlib.Path.home(), os.environ["XDG_DATA_HOME"], os.environ["APPDATA"], tempfile.gettempdir()):
            assert str(folder).startswith(str(ctx.dir.parent)) and str(folder) != {os.path.expanduser("~")!r}
            assert not pathlib.Path(folder, "left").exists()
        pathlib.Path(tempfile.gettempdir(), "left").touch()
        assert subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True).returncode
    """)


def test_writes_outside_the_run_are_refused(world, tmp_path):
    real = tmp_path / "real"
    real.mkdir()
    (real / "save").write_text("mine")
    world(f"""
        import os, pathlib, shutil, sqlite3
        real = pathlib.Path({str(real)!r})
        (ctx.dir / "link").symlink_to(real)
        for attempt in (
            lambda: open(str(real / "new"), "w"),
            lambda: (real / "save").write_text(""),
            lambda: (ctx.dir / "link" / "save").write_text(""),
            lambda: os.open(str(real / "save"), os.O_RDWR),
            lambda: os.remove(str(real / "save")),
            lambda: os.replace(str(real / "save"), str(ctx.dir / "stolen")),
            lambda: os.mkdir(str(real / "folder")),
            lambda: shutil.rmtree(str(real)),
            lambda: sqlite3.connect(str(real / "db")),
        ):
            try:
                attempt()
            except PermissionError:
                continue
            raise AssertionError(attempt.__code__.co_firstlineno)
    """)
    assert {file.name: file.read_text() for file in real.iterdir()} == {"save": "mine"}


def test_there_is_no_network_but_loopback(world):
    # The refused name is reserved, and never looked up.
    world("""
        import socket
        try:
            socket.getaddrinfo("game.invalid", 80)
        except OSError as error:
            assert "no network but loopback" in str(error)
        else:
            raise AssertionError
    """)


def test_the_worker_adds_nothing_that_the_game_can_see(world):
    world("""
        import importlib.util, sys, __main__
        assert not [name for name in sys.modules if name.startswith(("worker", "migrator."))]
        assert not [name for name in vars(__main__) if not name.startswith("__")]
        assert len(sys.argv) == 1 and not any(map(importlib.util.find_spec, ["migrator", "worker", "click"]))
    """)


@pytest.mark.skipif(not has_landlock(), reason="only Landlock confines child processes")
def test_a_child_process_cannot_write_outside_either(garden, verify, tmp_path):
    in_scenario(garden, f"assert __import__('os').system('echo x > {tmp_path}/escaped')").commit("v1")
    assert verify(garden.append(RULES, "\n")).passed
    assert not (tmp_path / "escaped").exists()


def test_a_game_module_may_have_a_standard_name(garden, verify):
    garden.write({"numbers.py": "ANSWER = 42", "code/__init__.py": "ANSWER = 42"})
    in_scenario(garden, "import code, numbers\nassert code.ANSWER == numbers.ANSWER == 42").commit("v1")
    assert complaints(verify(garden.append(RULES, "\n"))) == []


def test_a_flood_of_output_is_bounded_and_harmless(garden, verify):
    garden.append(RULES, "import os\nfor _ in range(20):\n    os.write(1, b'{\\xff\\n' * 100_000)\n").commit("v1")
    report = verify(migrate(garden, 'print("last words")\n1 / 0'))
    assert errors(report) == {("load-failed", "load")}
    assert found(report, "load-failed")["load"].evidence["output"] == "last words\n"


def test_a_game_that_eats_memory_costs_one_finding(game, verify, monkeypatch):
    monkeypatch.setattr("migrator.model.limits.WORKER_MEMORY_BYTES", 150 << 20)
    report = verify(migrate(game, 'hoard = b"x" * (200 << 20)\n__import__("time").sleep(50)'))
    assert errors(report) == {("load-failed", "load")}
    assert "limit of 150 MiB of memory" in report.errors[0].message


@pytest.mark.parametrize(
    ("limit", "code", "words"),
    [
        ("SAVE_BYTES", "text + ' ' * (3 << 20)", "save is past the limit of 2 MiB"),
        ("OBSERVATION_BYTES", "garden.fair = 'x' * (3 << 20)", "past the limit of 2 MiB"),
    ],
)
def test_past_a_limit_it_is_named(game, verify, monkeypatch, limit, code, words):
    monkeypatch.setattr(f"migrator.model.limits.{limit}", 2 << 20)
    if limit == "SAVE_BYTES":
        game.replace(STORAGE, "version=VERSION))", "version=VERSION)) + ' ' * (3 << 20)")
    else:
        game.replace(ADAPTER, "def observe(garden):", f"def observe(garden):\n    {code}")
    report = verify(game)
    assert report.verdict == "unproven"
    assert words in report.findings[0].message


def test_a_link_in_a_save_carries_nothing_in_from_outside(garden, verify, tmp_path):
    (tmp_path / "secret").write_text("mine")
    in_scenario(
        garden,
        f"""
        (ctx.dir / "outside").symlink_to({str(tmp_path / "secret")!r})
        (ctx.dir / "folder").symlink_to({str(tmp_path)!r})
        (ctx.dir / "latest").symlink_to("garden.json")
    """,
    )
    check = '    assert {file.name for file in ctx.dir.iterdir()} <= {"garden.json", "latest"}\n'
    garden.replace(ADAPTER, "def load(ctx):\n", f"def load(ctx):\n{check}").commit("v1")
    assert verify(garden.append(RULES, "\n")).verdict == "passed"
    assert (tmp_path / "secret").read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["../escaped", "dir/../../escaped", "dir\\..\\..\\escaped", "/escaped", "private/x", "dir"]
)
def test_no_path_in_a_save_leads_outside_its_folder(name):
    with contextlib.closing(Supervisor()) as supervisor, contextlib.closing(Workspace(supervisor)) as room:
        with pytest.raises(UsageError, match="outside its folder"):
            room.restore(Save({name: b"x"}))
        assert not (room.root.parent / "escaped").exists()

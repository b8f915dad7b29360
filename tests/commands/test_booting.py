"""`doctor` names the lines of an adapter that boot the game at each start. No real time decides these tests."""

import itertools
import types

import pytest

from migrator.features.setup import booting, doctor, line_timer, timing
from migrator.features.setup.booting import Profile
from migrator.model.request import Request
from migrator.pipeline.project import Machine
from tests.support.garden import ADAPTER

SOURCE = b"""\
def load(ctx):
    import engine
    engine.boot()
    return engine.parse(ctx.dir)
def scenario_long(ctx):
    engine.boot()
    engine.play(1000)
"""
BUILD = types.SimpleNamespace(adapter="a.py", read=lambda path: SOURCE)


def named(*profiles):
    advice = booting.advice(BUILD, list(profiles))
    return advice and [line.split("  ")[-1] for line in advice.splitlines()[2:]]


def test_what_is_slow_only_once_or_both_in_loading_and_in_playing_is_the_boot():
    load, play = Profile("load", {2: 1, 3: 2, 4: 1}, {3: 2, 4: 1}), Profile("scenario_long", {6: 2, 7: 9}, {6: 2, 7: 9})
    assert named(load) == ["import engine"]
    assert named(load, play) == ["import engine", "engine.boot()", "engine.boot()"]


def test_a_large_save_a_long_scenario_or_a_small_import_is_no_boot():
    assert named(Profile("load", {2: 0.1, 4: 1}, {4: 0.9}), Profile("scenario_long", {7: 9}, {7: 8})) is None
    assert named(Profile("load", {4: 1}, {})) is None


def test_the_time_of_a_helper_goes_to_its_own_lines(monkeypatch):
    now, adapter = [], {}
    monkeypatch.setattr(line_timer, "real_time", lambda: sum(now))
    exec(compile("def boot(spend):\n spend(3)\ndef load(spend):\n boot(spend)\n spend(1)", "a.py", "exec"), adapter)
    assert {line: took for line, took in line_timer.time_lines(adapter["load"], now.append, "a.py") if took} == {
        2: 3,
        5: 1,
    }


@pytest.mark.parametrize("at_the_top", [False, True])
@pytest.mark.few(1)
def test_doctor_says_what_to_move(garden, tmp_path, monkeypatch, at_the_top):
    # Every call seems to take half a second, and each line what the game adds to `sys.spent`.
    monkeypatch.setattr(timing, "time", types.SimpleNamespace(perf_counter=itertools.count(0, 0.5).__next__))
    (timer := tmp_path / "timer.py").write_text(f"{booting.TIMER.read_text()}\nreal_time = lambda: sys.spent")
    monkeypatch.setattr(booting, "TIMER", timer)
    garden.write({"engine.py": "import sys\nsys.spent += 1\ndef read_tables(): sys.spent += 2"})
    boot = "import sys\nsys.spent = 0\ndef boot():\n    import engine\n    engine.read_tables()\n"
    garden.write({ADAPTER: boot + "boot()\n" * at_the_top + garden.read(ADAPTER)})
    if not at_the_top:
        garden.replace(ADAPTER, "(ctx):\n", "(ctx):\n    boot()\n")

    diagnosis = doctor.doctor(garden.path, Request(), Machine(jobs=1))

    expected = [
        "The game boots inside `load`, `scenario_sprout`, `scenario_bloom`, which costs up to 3.0 s at each start.",
        "Move this to the top of the adapter, where it runs once for many starts. Leave what reads the save.",
        "migrator_adapter.py:4  1.00 s  import engine",
        "migrator_adapter.py:5  2.00 s  engine.read_tables()",
    ]
    slow = [each.message.splitlines() for each in diagnosis.symptoms if each.kind == "slow"]
    assert slow == ([] if at_the_top else [expected])

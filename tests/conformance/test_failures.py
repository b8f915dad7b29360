"""However a game fails, the failure says how and where, and costs one launch."""

import re
import sys

import pytest

from migrator.model import limits
from migrator.model.errors import Unavailable
from tests.conformance.workers import all_but, given, with_variants

FRAME = re.compile(r'File "(.+?)", line (\d+)|(?<![^\s(])([^\s(]+\.(?:[cm]js|lua|gd|cs)):(\d+)')
WITH_A_PROCESS = all_but("node", "browser")
THROW = {
    "csharp": 'static int broken = Rules.Fail("broken");',
    "python": "rules.fail('broken')",
    "javascript": "fail('broken');",
    "lua": "rules.fail('broken')",
    "godot": "var broken = Rules.fail('broken')",
}


def frames(failure):
    """Each file and line of the traceback, the innermost first."""
    found = [(python or other, int(line or row)) for python, line, other, row in FRAME.findall(failure.traceback)]
    return list(dict.fromkeys(found[::-1] if 'File "' in failure.traceback else found))


def line_of(worker, text):
    source = worker.files(at_import="at import")[worker.adapter]
    return worker.adapter, source[: source.lower().index(text)].count("\n") + 1


def fails(stage, name, **options):
    with stage.launch() as launch:
        failure = launch.reply(name, **{"args": ()} | options).failure
    assert failure.step == name
    return failure


def assert_recovers(stage):
    assert stage.value("count", args=()) == 1


@with_variants
def test_an_error_in_the_game_has_frames_relative_to_the_tree(prepare, worker):
    """Neither a long path nor a long message may cost a frame."""
    folder = "a_folder_with_a_long_name_" * 3
    files = {name.replace("game/", f"{folder}/"): text for name, text in worker.files().items()}
    files[f"game/rules.{worker.ending}"] = ""
    files[worker.adapter] = re.sub(r"game(?=[./]rules| import)", folder, files[worker.adapter])
    failure = fails(prepare(files=files), "fail_in_game", **given("no slot " + "é" * 30_000))
    assert (failure.kind, "no slot" in failure.message, len(failure.message) < 2100) == ("error", True, True)
    innermost, *callers = frames(failure)
    assert innermost == (f"{folder}/rules.{worker.ending}", 2)
    # Godot prints the innermost frame alone.
    assert callers == ([] if worker.name == "godot" else [line_of(worker, "fail(value)")])


def test_an_error_in_the_adapter_has_its_frame_and_what_this_launch_printed(stage, worker):
    stage.value("say", result="none", **given("last launch"))
    with stage.launch() as launch:
        launch.value("say", result="none", **given("věž"))
        failure = launch.reply("fail_in_adapter", args=()).failure
    assert (failure.kind, failure.step, "absent" in failure.message) == ("error", "fail_in_adapter", True)
    assert frames(failure) == [line_of(worker, "absent")]
    assert ("věž" in failure.output, "last launch" in failure.output) == (True, False)
    assert_recovers(stage)


def test_an_error_on_import_fails_the_start(prepare, worker):
    failure = prepare(THROW).failure()
    assert (failure.kind, failure.step, "broken" in failure.message) == ("error", "start", True)
    assert frames(failure)[0] == (f"game/rules.{worker.ending}", 2)


def test_an_adapter_that_does_not_parse_is_named(prepare, worker):
    if worker.name == "csharp":
        with pytest.raises(Unavailable, match=r"(?m)^{}\({},\d+\): error".format(*line_of(worker, "at import"))):
            prepare(") )")
        return
    failure = prepare(") )").failure()
    assert (failure.kind, failure.step) == ("error", "start")
    assert frames(failure)[0] == line_of(worker, "at import")


def test_a_flood_of_output_and_endless_recursion_do_no_harm(launch, worker):
    assert launch.value("flood", args=()) == 2
    failure = launch.reply("recurse", args=()).failure
    assert len(failure.output) <= 4000
    # Godot 3.2 and .NET have no limit of their own, and run out of stack.
    if (worker.name, failure.kind) not in [("godot", "killed"), ("csharp", "killed")]:
        assert (failure.kind, frames(failure)[0][0]) == ("error", worker.adapter)


@WITH_A_PROCESS
def test_an_exit_with_status_0_is_a_failure(stage):
    assert fails(stage, "leave").kind == "exit"
    assert_recovers(stage)


@WITH_A_PROCESS
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_crash_is_a_failure(stage):
    assert fails(stage, "crash").kind == "killed"
    assert_recovers(stage)


@pytest.mark.few(3)
def test_a_hang_costs_one_launch(prepare, worker):
    # The page must have time to store something, however busy the machine is.
    timeout = 1 if worker.name == "browser" else 0.2
    stage = prepare(timeout=timeout)
    with stage.launch() as launch:
        failure = launch.reply("hang", args=()).failure
        if worker.name == "browser":
            assert launch.capture().files == {"storage/localStorage/slot.txt": b"wiped"}
    assert (failure.kind, failure.step, failure.message) == ("hang", "hang", f"no answer in {timeout} s")
    with stage.launch() as launch:
        assert launch.started.failure is None


@all_but("browser", "python-unforked", "node-process")
def test_memory_is_limited(launch, monkeypatch):
    monkeypatch.setattr(limits, "WORKER_MEMORY_BYTES", 150 * limits.MEBIBYTE)
    failure = launch.reply("hoard", args=()).failure
    assert (failure.kind, failure.message) == ("limit", "it took more than the limit of 150 MiB of memory")

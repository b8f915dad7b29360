"""Programs other than the shipped workers, and the `command` setting itself."""

import os
import sys

import pytest

from migrator.model import wire
from migrator.model.errors import Unavailable, UsageError
from migrator.model.settings import Settings
from migrator.runtimes.command.programs import installed
from tests.command_runtime.support import LUA, ON_LINUX

VOUCHED = {"MIGRATOR_SAVES_REDIRECTED": "1"}
WORKER = """
    import json, os, sys
    print("An engine's banner")
    with open(os.environ["MIGRATOR_ANSWERS"], "a") as answers:
        for request in map(json.loads, sys.stdin):
            value = ["probe"] if request["do"] == "start" else sys.argv[1:]
            print(json.dumps({"value": value}), file=answers, flush=True)
"""


def own(stage, source, *arguments, **settings):
    return stage.run([sys.executable, "{adapter}", *arguments], "worker.py", {"worker.py": source}, **settings)


def program(path, text="#!/bin/sh\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def test_a_worker_of_a_few_lines_gets_its_placeholders(stage):
    [tree, left_alone] = own(stage, WORKER, "--path={tree}", "${home}", env=VOUCHED).value()
    assert (stage.workspace.localize(tree.encode()).decode(), left_alone) == (
        f"--path={stage.workspace.tree}",
        "${home}",
    )


def test_a_worker_that_knows_no_enums_gets_their_numbers(stage):
    own(stage, WORKER.replace("sys.argv[1:]", "json.dumps(request['value'])"), env=VOUCHED)
    sent = wire.encode({"grade": wire.Member("RARE", 3)})
    assert stage.value(args=("value",), value=sent, may_return_game=True) == '{"grade": 3}'


def test_a_program_that_cannot_be_confined_is_refused(without_kernel_help, stage):
    with pytest.raises(Unavailable, match="cannot keep it from writing to your real saves"):
        own(stage, WORKER)
    assert own(stage, WORKER, env=VOUCHED).value() == []


@pytest.mark.parametrize(("answer", "complaint"), [("hello", "broke the protocol"), ('{"value": 3}', "list of names")])
def test_a_wrong_answer_is_named(stage, answer, complaint):
    source = (
        f"import os\nprint({answer!r}, file=open(os.environ['MIGRATOR_ANSWERS'], 'a'), flush=True)\ninput()\ninput()"
    )
    assert complaint in own(stage, source, env=VOUCHED).failure().message


@pytest.mark.parametrize(
    ("command", "error", "message"),
    [
        (["lua", "{lua_worker}"], UsageError, "Did you mean `{lua-worker}`"),
        (["lua {lua-worker}"], UsageError, "an argument of its own"),
        ([], UsageError, "`command` is not set"),
        (["no-such-engine"], Unavailable, "needs `no-such-engine`"),
        (["./build/game"], Unavailable, "v1 has no program `./build/game`"),
    ],
)
def test_a_wrong_command_is_explained(stage, command, error, message):
    with pytest.raises(error) as raised:
        stage.run(command, "adapter.txt", {"adapter.txt": ""}, env=VOUCHED)
    assert message in str(raised.value)


@ON_LINUX
def test_a_program_that_set_up_builds_is_run(stage):
    files = {"worker.py": WORKER, "game.in": f'#!/bin/sh\nexec "{sys.executable}" worker.py built\n'}
    stage.run(["./game"], "worker.py", files, setup="cp game.in game && chmod +x game", env=VOUCHED)
    assert stage.value() == ["built"]


@ON_LINUX
def test_the_newest_program_behind_a_shim_is_taken(tmp_path, monkeypatch):
    program(tmp_path / "shims/engine")
    *_, newest = (program(tmp_path / f"versions/{version}/bin/engine") for version in ("2.7.9", "2.7.18"))
    monkeypatch.setenv("PATH", str(tmp_path / "shims"))
    assert installed("engine") == newest


@ON_LINUX
def test_a_file_that_the_command_names_is_in_the_fingerprint(stage, tmp_path):
    settings = Settings(command=("sh", program(tmp_path / "worker.sh")))
    before = stage.runtime.fingerprint(settings)
    program(tmp_path / "worker.sh", "# another\n")
    assert stage.runtime.fingerprint(settings) != before


@ON_LINUX
@pytest.mark.needs("lua5.4")
def test_a_replaced_program_is_never_answered_from_the_cache(tmp_path, verify, monkeypatch):
    repo = LUA.example(tmp_path / "mine")
    repo.commit("v1")
    repo.append("mine.lua", "-- Edited.\n")
    program(tmp_path / "bin/lua5.4", f'#!/bin/sh\nexec "{installed("lua5.4")}" "$@"\n')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert verify(repo).verdict == "passed"
    program(tmp_path / "bin/lua5.4", "#!/bin/sh\nexit 1\n")
    assert verify(repo).verdict == "unproven"

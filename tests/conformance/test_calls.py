"""Listing an adapter's functions, and calling them."""

import json
import math
from decimal import Decimal

from jsonschema import Draft202012Validator

from migrator.model import wire
from migrator.model.call import Call
from migrator.model.save import NO_SAVE
from migrator.runtimes.channel import Channel
from tests.command_runtime.support import ROOT
from tests.conformance.workers import given, only, with_variants


def test_functions_are_listed_and_called_with_the_arguments_asked_for(launch):
    names = set(wire.decode(launch.started.value))
    assert {"echo", "new", "observe"} <= names
    assert "NOT_A_FUNCTION" not in names

    launch.value("new", result="game")
    assert launch.value("pair", args=("game", "value"), value=b"7") == [{"coins": 5}, 7]
    assert launch.value("pair", args=("value", "game"), value=b"7") == [7, {"coins": 5}]
    assert launch.reply("echo", result="none", **given(7)).value == b"null"


@only("python", "python2")
def test_a_function_of_the_games_that_was_imported_is_no_route(prepare):
    files = {"storage.py": "def save_game(game, path): pass\ndef load_code(ctx): pass\n"}
    with prepare("from storage import load_code, save_game", files).launch() as launch:
        assert {"save_game", "load_code"} & set(wire.decode(launch.started.value)) == {"load_code"}


def test_ctx_holds_this_launchs_seed_and_this_calls_revision(stage, worker):
    for seed in (42, 2**32 - 1):
        with stage.launch(ctx_seed=seed) as launch:
            other, own = launch.value("context", revision="v0.9 β"), launch.value("context")
        assert (own["seed"], own["revision"], other["revision"]) == (seed, "v1", "v0.9 β")
    # A page has no files.
    folder = "dir" if worker.name == "browser" else str(stage.workspace.dir)
    assert stage.workspace.localize(own["dir"].encode()).decode() == folder


def test_calls_are_answered_in_order_until_one_fails(launch):
    names = ["count", "count", "no_such_function", "count"]
    *counted, last = launch.game.call([Call(name, (), "value", 1) for name in names])
    assert [reply.value for reply in counted] == [b"1", b"2"]
    assert (last.failure.kind, last.failure.step) == ("error", "no_such_function")
    assert "no_such_function" in last.failure.message


@with_variants
def test_a_launch_sees_its_save_and_nothing_else_of_the_last(stage):
    def seen(launch):
        return launch.value("stored"), launch.value("count", args=()), launch.value("observe", args=("game",))

    with stage.launch() as launch:
        assert seen(launch) == ("", 1, None)
        launch.value("new", result="game")
        launch.value("store", result="none", args=("value", "ctx"), value=b'"5 coins"')
        save = launch.capture()
    assert b"5 coins" in save.files.values()
    with stage.launch(save) as launch:
        assert seen(launch) == ("5 coins", 1, None)
    with stage.launch() as launch:
        assert seen(launch) == ("", 1, None)


@only("node", "node-process")
def test_the_suite_covers_both_ways_of_running_node(stage, worker):
    assert stage.host._in_realm[stage.build.id] == (worker.name == "node")


def test_an_adapter_with_crlf_and_a_byte_order_mark_runs(prepare, worker):
    source = b"\xef\xbb\xbf" + worker.files()[worker.adapter].replace("\n", "\r\n").encode()
    assert prepare(files={worker.adapter: source}).value("echo", **given(5)) == 5


@only("lua", "love", "godot", "python2", "csharp")
def test_all_traffic_fits_the_published_schema(stage, monkeypatch):
    lines = {"request": [], "answer": []}
    send, read = Channel.send, Channel._read_line
    monkeypatch.setattr(Channel, "send", lambda self, line: (lines["request"].append(line), send(self, line)))
    monkeypatch.setattr(Channel, "_read_line", lambda *args: (one := read(*args), lines["answer"].append(one))[0])
    tagged = [frozenset("a"), {1: 2**60}, math.inf, Decimal(1), b"\xff", wire.Member("RARE", 3), wire.UNDEFINED]
    with stage.launch() as launch:
        launch.value("echo", revision="v0", **given(tagged))
        launch.value("wait", result="none", args=("value", "ctx"), value=b"5", may_return_game=True)
        launch.value("idle", result="game", plays_on=True)
        assert launch.reply("no_such_function").failure

    schema = json.loads((ROOT / "schemas/worker.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    for kind, sent in lines.items():
        validator = Draft202012Validator({"$ref": f"#/$defs/{kind}", "$defs": schema["$defs"]})
        assert [validator.validate(json.loads(line)) for line in sent] == [None] * 5
        assert not validator.is_valid({"do": "call", "value": {"$": "set"}})


@with_variants
def test_a_running_game_can_be_given_another_save(stage):
    def store(launch, text):
        launch.value("store", result="none", args=("value", "ctx"), value=wire.encode(text))

    with stage.launch() as launch:
        store(launch, "other")
        other = launch.capture()
    with stage.launch() as launch:
        store(launch, "own")
        visits = launch.value("count", args=())
        for save, text in ((other, "other"), (NO_SAVE, "")):
            stage.workspace.restore(save)
            launch.game.swap_storage()
            assert launch.value("stored") == text
        assert launch.value("count", args=()) == visits + 1


@only("node", "browser")
def test_another_save_brings_its_own_text(prepare):
    stage = prepare("export const keep = (ctx) => { ctx.text.code = 'abc'; }, kept = (ctx) => ctx.text;")
    other = stage.saved("keep")
    with stage.launch() as launch:
        for save, text in ((other, {"code": "abc"}), (NO_SAVE, {})):
            stage.workspace.restore(save)
            launch.game.swap_storage()
            assert launch.value("kept") == text

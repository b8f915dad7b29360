"""What only one of the shipped workers has to pin. All that they share is in `tests/conformance`."""

import pytest

from migrator.model.save import START
from tests.command_runtime.support import GODOT, LUA, PROJECT, PYTHON2


@pytest.mark.needs("lua5.4")
def test_lua_walks_tables_in_one_order(stage):
    body = 'local text = "" for key in pairs({d=1, a=1, c=1, b=1, e=1, f=1, 5}) do text = text .. key end return text'
    assert stage.probing(LUA, body).value() == "1abcdef"


def test_python_2_has_one_clock(stage):
    body = "import datetime\nreturn [datetime.date.today(), time.mktime(time.localtime())]"
    assert stage.probing(PYTHON2, body).value() == ["2026-01-15", START]


def test_python_2_pickles_real_datetimes(stage):
    body = "import datetime, pickle\nreturn pickle.dumps(datetime.datetime.now(), 0).split()[:2]"
    assert stage.probing(PYTHON2, body).value() == ["cdatetime", "datetime"]


@pytest.mark.needs("godot3-server")
def test_godot_pins_autoloads_and_scenes_but_not_text(stage):
    files = {
        "project.godot": PROJECT + '\n[autoload]\nEarly="*res://early.gd"\n',
        "early.gd": "extends Node\nvar born = OS.get_system_time_msecs() / 1000\nvar roll = randi()\n",
        "level.tscn": r"""
            [gd_scene load_steps=2 format=2]
            [sub_resource type="GDScript" id=1]
            script/source = "extends Node
            var frames = 0
            var facts = [\"OS.get_unix_time()\", OS.get_unix_time()]
            func _process(_delta):
                frames += 1
            "
            [node name="Level" type="Node"]
            script = SubResource( 1 )
        """,
    }
    body = """
        var level = load("res://level.tscn").instance()
        add_child(level)
        yield(get_tree().create_timer(1), "timeout")
        return [Early.born, level.facts, level.frames, Early.roll]
    """
    first = stage.probing(GODOT, body, files).value()
    assert first[:2] == [START, ["OS.get_unix_time()", START]]
    assert 59 <= first[2] <= 62
    assert stage.value() == first


@pytest.mark.needs("godot3-server")
def test_a_script_error_in_a_godot_game_is_not_lost(stage):
    files = {"game.gd": "extends Reference\nfunc read(saved):\n    return saved.coins\n"}
    body = 'return load("res://game.gd").new().read({})'
    with stage.probing(GODOT, body, files).launch() as launch:
        assert "coins" in launch.reply("probe", result="game").failure.message
    stage.probing(GODOT, body, files, env={"MIGRATOR_TOLERATE_SCRIPT_ERRORS": "1"})
    with stage.launch() as launch:
        [error] = launch.reply("probe", result="game").errors
        assert "coins" in error.message
        assert error.traceback.startswith("game.gd:3")
        assert launch.reply("probe", result="value").failure.message == error.message


@pytest.mark.needs("godot3-server")
def test_nor_is_one_that_much_output_follows(stage):
    files = {"game.gd": "extends Reference\nfunc read(saved):\n    return saved.coins\n"}
    body = 'load("res://game.gd").new().read({})\nfor n in 3000:\n    print("x".repeat(1000))\nOS.delay_msec(200)'
    with stage.probing(GODOT, body, files).launch() as launch:
        assert "coins" in launch.reply("probe", result="game").failure.message

"""A game reaches nothing of the developer's."""

import json
import socket
from pathlib import Path

import psutil
import pytest

from tests.command_runtime.support import GODOT, LUA, ON_LINUX, PYTHON2
from tests.javascript.stage import assert_ends

NAMES = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "TMPDIR"]
FOLDERS = {
    "lua": "return {os.tmpname(), " + ", ".join(f'os.getenv("{name}")' for name in NAMES) + "}",
    "godot": "return [OS.get_user_data_dir(), ProjectSettings.globalize_path('user://'), "
    "OS.get_system_dir(OS.SYSTEM_DIR_DOCUMENTS), " + ", ".join(f'OS.get_environment("{name}")' for name in NAMES) + "]",
    "python2": f"""
        import tempfile
        found = [os.path.expanduser("~"), tempfile.gettempdir()] + map(os.getenv, {NAMES})
        return found + ([__import__("pwd").getpwuid(os.getuid()).pw_dir] if os.name == "posix" else [])
    """,
}
VARIABLES = {
    "lua": 'return {os.getenv("SECRET") or "", os.getenv("GIVEN")}',
    "godot": 'return [OS.get_environment("SECRET"), OS.get_environment("GIVEN")]',
    "python2": 'return [os.getenv("SECRET", ""), os.getenv("GIVEN")]',
}
SHELL = {
    "lua": "os.execute(%s)",
    "godot": 'OS.execute("sh", ["-c", %s], true)',
    "python2": "os.system(%s)",
}


def shell(language, command):
    return SHELL[language.name] % json.dumps(command)


def test_each_usual_way_leads_to_private_folders(stage, language):
    folders = stage.probing(language, FOLDERS).value()
    assert len(folders) > len(NAMES)
    for folder in folders:
        assert Path(stage.workspace.localize(folder.encode()).decode()).is_relative_to(stage.workspace.root)


def test_variables_come_by_allowlist(stage, language, monkeypatch):
    monkeypatch.setenv("SECRET", "1")
    assert stage.probing(language, VARIABLES, env={"GIVEN": "2"}).value() == ["", "2"]


def test_the_kernel_refuses_a_write_outside(stage, language, kernel_limits, tmp_path):
    if "writes" not in kernel_limits:
        pytest.skip("this system has no Landlock")
    real = tmp_path / "real.sav"
    real.write_text("mine")
    stage.probing(language, shell(language, f"echo x > ~/own; echo x > '{real}'; rm '{real}'"))
    assert (stage.saved("probe").files["home/own"], real.read_text()) == (b"x\n", "mine")


@pytest.mark.parametrize(
    ("language", "body"),
    [
        *(
            pytest.param(LUA, body, marks=pytest.mark.needs("lua5.4"))
            for body in ('io.open(%s, "w")', "io.output(%s)", "os.remove(%s)", 'os.rename(%s, "mine")')
        ),
        *((PYTHON2, body) for body in ('open(%s, "w")', 'file(%s, "a")', "os.remove(%s)", "os.open(%s, os.O_TRUNC)")),
    ],
)
def test_workers_refuse_a_write_outside_by_themselves(without_kernel_help, stage, language, body, tmp_path):
    real = tmp_path / "real.sav"
    real.write_text("mine")
    failure = stage.probing(language, body % json.dumps(str(real))).failure()
    assert "refuses a write outside" in failure.message
    assert real.read_text() == "mine"


@pytest.mark.needs("godot3-server")
@ON_LINUX
def test_godot_is_not_run_where_it_would_use_other_folders(without_kernel_help, stage, tmp_path):
    files = {
        "project.godot": GODOT.files["project.godot"] + '[autoload]\nGame="*res://game.gd"\n',
        "game.gd": 'extends Node\nfunc _init():\n    File.new().open("user://real.sav", File.WRITE)\n',
    }
    failure = stage.probing(GODOT, "pass", files, env={"XDG_DATA_HOME": str(tmp_path)}).failure()
    assert (failure.kind, list(tmp_path.rglob("real.sav"))) == ("unavailable", [])


def test_the_network_is_a_loopback_of_the_games_own(stage, kernel_limits):
    if "network" not in kernel_limits:
        pytest.skip("this system gives no network namespaces")
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = f"""
            import socket
            own = socket.socket()
            own.bind(("127.0.0.1", 0))
            own.listen(1)
            return [socket.socket().connect_ex(place) == 0 for place in [{server.getsockname()}, own.getsockname()]]
        """
        assert stage.probing(PYTHON2, body).value() == [False, True]


@ON_LINUX
def test_standard_input_is_empty(stage, language):
    bodies = {
        "lua": 'return io.read("a") .. io.stdin:read("a")',
        "godot": 'var printed = []\nOS.execute("cat", [], true, printed)\nreturn printed[0]',
        "python2": "return sys.stdin.read()",
    }
    assert stage.probing(language, bodies).value() == ""


@ON_LINUX
def test_a_daemon_ends_with_its_game(stage, language):
    daemon = "setsid sh -c 'exec sleep 600' >/dev/null 2>&1 </dev/null & jobs -p > ~/pid"
    with stage.probing(language, shell(language, daemon)).launch() as launch:
        launch.value("probe")
        process = psutil.Process(int((stage.workspace.home / "pid").read_text()))
    assert_ends(process)

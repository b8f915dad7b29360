"""What differs on Windows and macOS. `scripts/test_under_wine.py` runs those that need Windows."""

import sys
from types import SimpleNamespace

import pytest

from migrator.model.errors import Unavailable
from migrator.model.save import Save
from migrator.runtimes import machine, windows
from migrator.runtimes.browser import programs

ON_WINDOWS = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.fixture
def python(stage_of):
    stage = stage_of("python")
    return lambda source, **settings: stage.prepare("adapter.py", {"adapter.py": source}, **settings)


def pretend(monkeypatch, module, platform):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))


def test_double_quotes_reach_the_shell(python):
    setup = f'''"{sys.executable}" -c "import sys; open('made', 'w').write(sys.argv[1])" "a & b"'''
    assert python("def probe(ctx): return open('made').read()", setup=setup).value() == "a & b"


def test_output_goes_on_from_its_start_after_it_is_cut(python):
    stage = python("print('on import')\ndef probe(ctx):\n    print('last words')\n    1 / 0")
    assert stage.failure().output.splitlines() == ["last words"]


@ON_WINDOWS
def test_files_that_the_game_holds_open_are_captured(python):
    source = """
        import _winapi, msvcrt, os
        def write(ctx):
            os.write(os.open(ctx.dir / "temporary", os.O_CREAT | os.O_RDWR | os.O_TEMPORARY), b"one")
            locked = os.open(ctx.dir / "locked", os.O_CREAT | os.O_RDWR)
            msvcrt.locking(locked, msvcrt.LK_NBLCK, 3)
            os.write(locked, b"two")
            _winapi.CreateFile(str(ctx.dir / "lock"), _winapi.GENERIC_WRITE, 0, 0, 1, 0, 0)
    """
    stage = python(source)
    for _ in range(2):
        assert stage.saved().files == {"dir/temporary": b"one", "dir/locked": b"two", "dir/lock": b""}


@ON_WINDOWS
def test_a_file_that_the_game_shares_with_nobody_is_named(python):
    source = """
        import _winapi
        def write(ctx):
            (ctx.dir / "slot").write_text("coins")
            _winapi.CreateFile(str(ctx.dir / "slot"), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    """
    with python(source).launch() as launch:
        launch.value("write")
        with pytest.raises(Unavailable, match="locked dir/slot, so it cannot be read"):
            launch.capture()
        with pytest.raises(Unavailable, match="locked dir/slot, so it cannot be replaced"):
            launch.workspace.restore(Save({}))


@ON_WINDOWS
def test_the_null_device_can_be_written(python):
    source = r"def probe(ctx): return [open(name, 'w').write('x') for name in ('NUL', 'nul', r'\\.\NUL')]"
    assert python(source).value() == [1, 1, 1]


@ON_WINDOWS
def test_the_home_folder_has_the_usual_folders_and_they_are_no_part_of_a_save(python):
    source = """
        from pathlib import Path
        def write(ctx):
            for name in ("Documents", "Saved Games", "AppData/Local"):
                (Path.home() / name / "slot").write_text("x")
    """
    assert set(python(source).saved().files) == {
        f"home/{name}/slot" for name in ("Documents", "Saved Games", "AppData/Local")
    }


@pytest.mark.parametrize("name", ["what?.txt", "a:b", "art/aux.png", "end./file", "back\\slash"])
def test_a_name_that_windows_cannot_hold_is_named(stage_of, monkeypatch, name):
    pretend(monkeypatch, windows, "win32")
    stage, legal = stage_of("python"), dict.fromkeys([".github/a b.c.yml", "auxiliary.py", "console/x"], "")
    with pytest.raises(Unavailable) as raised:
        stage.prepare("adapter.py", legal | {name: ""})
    assert f"v1 has files that Windows cannot hold: {name}. Leave them out with `exclude`" in str(raised.value)
    with pytest.raises(Unavailable, match="The save has files that Windows cannot hold"):
        stage.workspace.restore(Save({f"dir/{name}": b""}))


@pytest.mark.parametrize(
    ("platform", "variable", "place"),
    [
        ("win32", "PROGRAMFILES", "Google/Chrome/Application/chrome.exe"),
        ("darwin", "HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="a real Chrome could be found first")
def test_chrome_is_found_where_its_installer_puts_it(monkeypatch, tmp_path, platform, variable, place):
    pretend(monkeypatch, programs, platform)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path))
    assert programs.find_chromium(None) is None
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch(0o755)
    assert programs.find_chromium(None) == str(tmp_path / place)


@pytest.mark.skipif(sys.platform == "win32", reason="a program needs an ending there")
def test_a_headless_shell_comes_before_the_whole_browser(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("chromium", "chromium-headless-shell"):
        (tmp_path / name).touch(0o755)
        assert programs.find_chromium(None) == str(tmp_path / name)


def test_a_macos_without_the_plain_locale_gets_another(monkeypatch, tmp_path):
    pretend(monkeypatch, machine, "darwin")
    monkeypatch.setattr(machine, "SYSTEM_LOCALES", str(tmp_path))
    assert machine.plain_locale() == "en_US.UTF-8"
    (tmp_path / "C.UTF-8").mkdir()
    assert machine.plain_locale() == "C.UTF-8"

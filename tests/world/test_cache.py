"""No shortcut changes a verdict."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import migrator
from tests.python_environments.index import wheel
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, migrate, on_load, rename

pytestmark = pytest.mark.usefixtures("own_cache")


def starts(repo, **options):
    progress = migrator.Progress()
    return migrator.verify(repo.path, progress=progress, **options), progress.starts


@pytest.mark.long
def test_cached_uncached_forked_and_unforked_runs_agree(game):
    migrate(game).commit("v2")
    rename(game, MOVE_BEDS)
    options = {"chains": True, "rollback": True}
    first, started = starts(game, **options)
    assert (first.verdict, started > 0) == ("failed", True)
    assert starts(game, **options) == (first, 0)
    assert starts(game, fork=False, jobs=3, **options)[0] == first
    assert starts(game, old=["v1", "v2"], jobs=1, **options) == (first, 0)


def test_an_old_release_is_played_once(game):
    game.append(RULES, "\n")
    _, first = starts(game)
    _, after_edit = starts(game.append(RULES, "\n"))
    _, after_another = starts(game.append(RULES, "\n"))
    # At the least, the old build's survey and catalog, and a play and a control for each of two scenarios.
    assert (first - after_edit >= 6, after_another) == (True, after_edit)


@pytest.mark.parametrize(
    "change",
    [
        {STORAGE: "def upgrade(data):\n    raise ValueError"},
        {ADAPTER: "del resume"},
        {"helper.py": "raise ValueError"},
        {"migrator.toml": 'env.BROKEN = "1"'},
        {"migrator.toml": 'python = "2.1"'},
        {"requirements.txt": "./no-such-package.whl"},
    ],
)
@pytest.mark.few(3)
def test_no_changed_input_is_answered_from_the_cache(garden, change):
    garden.append(ADAPTER, 'import helper, os\nassert "BROKEN" not in os.environ\n').write({"helper.py": ""}).commit(
        "v1"
    )
    assert starts(garden.append(RULES, "\n"))[0].passed
    for name, text in change.items():
        garden.append(name, text + "\n")
    assert not starts(garden)[0].passed


def test_an_ignored_adapter_is_an_input_too(garden):
    garden.write({".gitignore": ADAPTER}).commit("v1")
    assert starts(garden.append(RULES, "\n"))[0].passed
    assert not starts(garden.append(ADAPTER, "def load(ctx):\n    return Garden()\n"))[0].passed


def test_an_edit_of_the_same_size_in_the_same_second(game):
    game.append(RULES, "\n")
    for medal, passes in (("grew_", True), ("grow_", False), ("grew_", True)):
        text = game.read(CONTENT).replace("grew_", medal).replace("grow_", medal)
        assert starts(game.write({CONTENT: text}), jobs=1)[0].passed is passes


@pytest.mark.long
def test_a_change_to_the_verifier_is_never_answered_from_the_cache(game, cli, tmp_path):
    root = Path(migrator.__file__).parent.parent
    for folder in ("migrator", "schemas"):
        shutil.copytree(root / folder, tmp_path / "copy" / folder)
    env = {"PYTHONPATH": str(tmp_path / "copy")}
    game.append(RULES, "\n")
    assert ["from the cache." in cli(game, "verify", env=env).stdout.replace("more from", "") for _ in range(2)] == [
        False,
        True,
    ]
    with (tmp_path / "copy/migrator/judge/numbers.py").open("a") as source:
        source.write("\n")
    assert "all from the cache" not in cli(game, "verify", env=env).stdout


@pytest.mark.parametrize("trouble", ["os.kill(os.getpid(), 9)", '__import__("time").sleep(50)'])
@pytest.mark.few(1)
def test_a_timeout_or_a_kill_is_not_remembered(game, tmp_path, trouble):
    busy = tmp_path / "busy"
    busy.touch()
    migrate(game, f"import os\nif os.path.exists({str(busy)!r}):\n    {trouble}")
    assert starts(game, timeout=2)[0].verdict == "failed"
    busy.unlink()
    assert starts(game, timeout=2)[0].passed


@pytest.mark.parametrize("damage", ["entries", "middle", "head", "short"])
@pytest.mark.few(1)
def test_a_damaged_cache_changes_nothing(game, own_cache, damage):
    clean, _ = starts(rename(game, MOVE_BEDS))
    file = own_cache / "results.sqlite"
    content = file.read_bytes()
    half = len(content) // 2
    file.write_bytes(
        {
            "entries": content.replace(b"double-reward", b"doubly-reward").replace(b"observe", b"obsurve"),
            "middle": content[:half] + b"\xff" * 9000 + content[half + 9000 :],
            "head": b"garbage" + content[7:],
            "short": content[:half],
        }[damage]
    )
    assert starts(game)[0] == clean
    assert starts(game) == (clean, 0)


@pytest.mark.long
def test_four_runs_share_a_cache(game, cli, tmp_path):
    rename(game, MOVE_BEDS)
    command = [sys.executable, "-P", "-m", "migrator", "verify", "--format", "json"]
    runs = [
        subprocess.Popen(command, cwd=game.path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        for _ in range(4)
    ]
    reports = {run.communicate()[0] for run in runs}
    assert reports == {cli(game, *command[4:], env={"MIGRATOR_CACHE_DIR": str(tmp_path / "other")}).stdout}


def test_a_cache_that_cannot_be_written(game, cli, tmp_path):
    (tmp_path / "file").touch()
    done = cli(
        game.append(RULES, "\n"),
        "verify",
        "--format",
        "json",
        env={"MIGRATOR_CACHE_DIR": str(tmp_path / "file" / "cache")},
    )
    assert done.returncode == 3
    assert "MIGRATOR_CACHE_DIR" in done.json["findings"][0]["message"]


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files through the shell")
def test_a_full_disk(game):
    command = f"ulimit -f 8; exec {sys.executable} -P -m migrator verify"
    done = subprocess.run(command, shell=True, cwd=game.append(RULES, "\n").path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert "Free some space" in done.stdout


def test_an_import_that_sets_up_its_home_folder_is_not_repeated_for_every_save(garden):
    garden.append(
        RULES,
        """
        import pathlib
        SETTINGS = pathlib.Path.home() / ".garden" / "settings"
        FIRST_START = not SETTINGS.exists()
        SETTINGS.parent.mkdir(exist_ok=True)
        SETTINGS.write_text("volume = 3")
    """,
    )
    with socket.create_server(("127.0.0.1", 0), backlog=99) as server:
        garden.write({"migrator.toml": f"ports = [{server.getsockname()[1]}]"})
        garden.append(RULES, f'__import__("socket").create_connection({server.getsockname()!r}).close()\n')
        garden.replace(
            ADAPTER, "def load(ctx):", "def load(ctx):\n    assert rules.SETTINGS.exists() and not rules.FIRST_START"
        )
        garden.replace(
            ADAPTER,
            "def scenario_bloom(ctx):",
            "def scenario_bloom(ctx):\n    assert rules.SETTINGS.exists() and rules.FIRST_START",
        )
        garden.replace(ADAPTER, "import content,", "import content, rules,").commit("v1")
        report, started = starts(garden.append(STORAGE, "\n"), jobs=1)
        server.setblocking(False)
        imports = 0
        with contextlib.suppress(BlockingIOError):
            while server.accept()[0].close() is None:
                imports += 1
    assert report.findings == ()
    forks = sys.platform == "linux" and not os.environ.get("MIGRATOR_NO_FORK")
    assert 3 * imports < started if forks else imports == started


def test_a_library_that_only_another_build_imports_is_not_there_to_help(garden, tmp_path):
    file = tmp_path / wheel("helpful", "1.0")[0]
    file.write_bytes(wheel("helpful", "1.0", code="import builtins\nbuiltins.translate = str")[1])
    garden.write({"requirements.txt": str(file)}).append(CONTENT, "import helpful\n")
    on_load(garden, 'translate("loaded")').commit("v1")
    garden.replace(CONTENT, "import helpful\n", "").commit("v2")
    garden.append(CONTENT, "import helpful\n")
    # The new build goes first, and shows which libraries are worth importing ahead.
    assert "NameError" in " ".join(
        each.message for each in starts(garden, jobs=1)[0].findings if "v2" in each.revisions
    )

"""`migrator verify --watch` gives, after each change, the verdict of a new `migrator verify`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

import migrator
from migrator.features.watch import command, session
from migrator.features.watch.changes import HISTORY, Folder, differing
from migrator.model import limits
from migrator.model.request import Request
from migrator.pipeline.project import Machine
from migrator.runtimes.isolation import seccomp
from tests.javascript.test_verify import IN_A_PAGE, UNDER_NODE
from tests.python_environments.index import wheel
from tests.support.garden import ADAPTER, CONTENT, STORAGE, errors, migrate, on_load
from tests.support.repo import Repo

IS_WATCHED = seccomp.is_available()
SEES_READS = pytest.mark.skipif(not IS_WATCHED, reason="only Linux reports the files that are read")
LOST = {("id-lost", "pets/hen")}
LOSE_HEN = 'data["pets"] = data["pets"][:1]'


class Ended(Exception):
    pass


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Watches a game. The script is a generator: it makes a change, yields, and is sent the report that follows."""

    def run(repo, script, compare=False, **choices):
        def verify(watched, changed):
            try:
                report = watched.verify(migrator.Progress())
            except migrator.UsageError as error:
                report = error
            if compare and not isinstance(report, Exception):
                with monkeypatch.context() as patch:
                    patch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / f"cache-{len(run.changes)}"))
                    assert report == migrator.verify(repo.path, **choices)
            run.changes.append(changed)
            try:
                script.send(report)
            except StopIteration:
                raise Ended from None

        run.changes = []
        next(script)
        # A change that is missed would be waited for for ever.
        (alarm := threading.Timer(240, signal.raise_signal, [signal.SIGINT])).start()
        try:
            with pytest.raises(Ended):
                command.watch(repo.path, Request(**choices), Machine(jobs=1), [], verify)
        finally:
            alarm.cancel()

    return run


def workers():
    """The processes of games that this test has running."""
    found = set()
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found |= {child.pid} if "MIGRATOR_RUN" in child.environ() else set()
    return found


def test_what_counts_as_a_change(game):
    game.write({".gitignore": "*.log\nmigrator.toml\nsnapshots/\n", "snapshots/v0/snapshot.migrator.json": "{}"})
    nested = Repo(game.path / "engine").write({"core.py": ""})
    folder = Folder(game.path, [game.path / "out/report.html"])

    def changes(action):
        before = folder.state()
        action()
        return [
            os.path.relpath(name, game.path) if name != HISTORY else name for name in differing(before, folder.state())
        ]

    assert changes(lambda: game.write({"game.log": "", "out/report.html": "", "engine/.git/x": ""})) == []
    assert changes(lambda: game.git("add", ".gitignore")) == []
    for name in (ADAPTER, "new/deep/é.py", "migrator.toml", "snapshots/v0/saves/a", "engine/core.py"):
        assert changes(lambda name=name: game.append(name, "\n")) == [os.path.normpath(name)]
    assert changes(lambda: game.write({CONTENT: None})) == [os.path.normpath(CONTENT)]
    nested.commit()
    for words in ("commit -qm x", "tag v2", "checkout -qb other", "checkout -q --detach", "commit -qm y --allow-empty"):
        assert changes(lambda words=words: game.git(*words.split())) == [HISTORY]


def test_each_save_gets_a_verdict_and_a_slip_ends_nothing(game, follow):
    def script():
        migrate(game, LOSE_HEN)
        assert errors((yield)) == LOST | {("id-lost", "pets/toad")}
        kept = workers()
        game.replace(STORAGE, "[:1]", "[:9")
        assert "SyntaxError" in migrator.render((yield), "text")
        game.replace(STORAGE, "[:9", "[:9]")
        assert (yield).passed
        assert kept & workers() or not IS_WATCHED or os.environ.get("MIGRATOR_NO_FORK")
        game.write({"migrator.toml": "timeout = ["})
        assert "migrator.toml" in str((yield))
        game.write({"migrator.toml": None})
        assert (yield).passed

    others = workers()
    follow(game, script(), scenarios=("bloom",))
    assert follow.changes[:2] == [[], [os.path.normpath(STORAGE)]]
    assert workers() <= others


@SEES_READS
@pytest.mark.parametrize(
    ("line", "setup"),
    [
        ('import sys; sys.path.append("{0.parent}"); from listing import PETS as KEPT', ""),
        ('KEPT = open("pets.txt").read()', "cp {0} pets.txt"),
    ],
    ids=["import", "setup"],
)
@pytest.mark.few(1)
def test_code_outside_the_tree_that_a_kept_process_has_loaded(game, tmp_path, follow, line, setup):
    (file := tmp_path / "engine/listing.py").parent.mkdir()

    def script():
        migrate(game, 'data["pets"] = [each for each in data["pets"] if each in content.KEPT]')
        game.append(CONTENT, line.format(file)).write({"migrator.toml": setup and f'setup = "{setup.format(file)}"'})
        if setup:
            assert (yield).exit_code == 3
        file.write_text('PETS = "cat hen toad"')
        assert (yield).passed
        file.write_text('PETS = "cat toad"')
        assert errors((yield)) == LOST

    follow(game, script(), scenarios=("bloom",))


@pytest.mark.long
def test_the_history_and_the_config_are_read_again(game, follow):
    def script():
        migrate(game, LOSE_HEN)
        assert errors((yield)) == LOST
        game.commit("v2")
        assert errors((yield)) == LOST
        game.append(CONTENT, "# next\n")
        assert "v2" in (yield).revisions
        game.write({"migrator.toml": '[[accept]]\nrule = "id-lost"\nsubject = "pets/hen"\nreason = "Flew off."'})
        assert (yield).passed
        game.git("checkout", "-qf", "v1")
        game.write({"migrator.toml": None}).append(CONTENT, "# other\n")
        assert "v2" not in (yield).revisions

    follow(game, script(), compare=True)


@pytest.mark.long
def test_a_library_that_the_game_no_longer_imports_is_gone(game, tmp_path, follow):
    name, content = wheel("trowel", "1.0", code="import json; json.KEPT = 9")
    (tmp_path / name).write_bytes(content)

    def script():
        game.write({"requirements.txt": str(tmp_path / name)}).append(CONTENT, "import trowel\n")
        migrate(game, 'data["pets"] = data["pets"][: getattr(json, "KEPT", 1)]')
        assert (yield).passed
        game.append(CONTENT, "# next\n")
        assert (yield).passed
        game.replace(CONTENT, "import trowel", "")
        assert errors((yield)) == LOST

    follow(game, script(), compare=True, scenarios=("bloom",))


@pytest.mark.long
def test_a_package_that_changes_under_the_same_tree(game, tmp_path, follow):
    def publish(kept):
        name, content = wheel("trowel", f"1.{kept}", code=f"KEPT = {kept}")
        (tmp_path / "wheels").mkdir(exist_ok=True)
        for old in (tmp_path / "wheels").iterdir():
            old.unlink()
        (tmp_path / "wheels" / name).write_bytes(content)

    def script():
        publish(9)
        game.write({"requirements.txt": f"--no-index\n--find-links {tmp_path / 'wheels'}\ntrowel"})
        migrate(game.append(CONTENT, "import trowel\n"), 'data["pets"] = data["pets"][: content.trowel.KEPT]')
        assert (yield).passed
        publish(1)
        game.append(CONTENT, "")
        assert errors((yield)) == LOST

    follow(game, script(), scenarios=("bloom",))


@pytest.mark.long
def test_hangs_are_forgotten(game, tmp_path, follow, monkeypatch):
    monkeypatch.setattr(limits, "HANGS_PER_BUILD", 1)

    def script():
        on_load(game, f'while not __import__("os").path.exists({str(tmp_path / "go")!r}): pass')
        assert not (yield).passed
        (tmp_path / "go").touch()
        game.append(CONTENT, "")
        assert (yield).passed

    follow(game, script(), scenarios=("bloom",), timeout=3)


@pytest.mark.long
def test_an_edit_during_a_run_leads_to_another(game, follow, monkeypatch):
    def verify_and_edit(*arguments):
        monkeypatch.setattr(session, "verify_project", real)
        report = real(*arguments)
        migrate(game, LOSE_HEN)
        return report

    def script():
        game.append(CONTENT, "# next\n")
        assert (yield).passed
        assert errors((yield)) == LOST

    real = session.verify_project
    monkeypatch.setattr(session, "verify_project", verify_and_edit)
    follow(game, script())


@pytest.mark.long
@SEES_READS
def test_processes_are_not_kept_for_ever(game, follow, monkeypatch):
    monkeypatch.setattr(session, "MOST_RUNS", 2)

    def script():
        seen, others = [], workers()
        for _ in range(3):
            game.append(CONTENT, "HARVEST += 0\n")
            assert (yield).passed
            seen.append(workers() - others)
        assert seen[0] & seen[1]
        assert not seen[1] & seen[2]

    follow(game, script(), scenarios=("bloom",))


@pytest.mark.long
@pytest.mark.parametrize(
    ("files", "rules"),
    [
        pytest.param(UNDER_NODE, "migrator_adapter.mjs", marks=pytest.mark.needs("node"), id="node"),
        pytest.param(IN_A_PAGE, "game.js", marks=pytest.mark.needs("chromium"), id="browser"),
    ],
)
def test_javascript_games(tmp_path, follow, files, rules):
    repo = Repo(tmp_path / "pond").write(files)
    repo.commit("v1")

    def script():
        repo.replace(rules, "// upgrade", "pond.caught.length += 0;")
        assert (yield).passed
        kept = workers()
        repo.replace(rules, "length += 0", "splice(1)")
        assert errors((yield))
        repo.replace(rules, "splice(1)", "length += 0")
        assert (yield).passed
        assert kept & workers() or not IS_WATCHED

    follow(repo, script(), compare=True)


@pytest.mark.long
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("interrupted_at", ["Watching", "..."])
def test_the_command_keeps_its_report_current_and_leaves_nothing_behind(game, tmp_path, interrupted_at):
    def verdict_after(text="Watching"):
        assert any(text in line for line in process.stderr)
        return json.loads(game.read("report.json"))["exit_code"]

    (scratch := tmp_path / "scratch").mkdir()
    words = [sys.executable, "-P", "-m", "migrator", "verify", "--watch", "--format", "json", "--output", "report.json"]
    with (game.append(CONTENT, "# next\n").path / "printed.txt").open("w") as printed:
        options = {"stdout": printed, "stderr": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(scratch)}}
        process = subprocess.Popen(words, cwd=game.path, text=True, **options)
    (alarm := threading.Timer(240, process.kill)).start()
    try:
        assert verdict_after() == 0
        game.write({"migrator.toml": "timeout = ["})
        assert any(line.endswith(" changed: migrator.toml\n") for line in process.stderr)
        assert verdict_after() == 3
        game.write({"migrator.toml": None})
        assert verdict_after() == 0
        children = psutil.Process(process.pid).children(recursive=True)
        on_load(game, f"garden.pets.clear()  # In no cache: {tmp_path}")
        verdict_after(interrupted_at)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("Interrupted.\n")
    finally:
        alarm.cancel()
        process.kill()
    assert (process.returncode, list(scratch.iterdir())) == (130, [])
    assert all(each.status() == "zombie" for each in psutil.wait_procs(children, timeout=1)[1])


@pytest.mark.long
def test_wrong_usage_ends_it(game, tmp_path, cli):
    assert "--watch cannot go with --shard" in cli(game, "verify", "--watch", "--shard", "1/2").stderr
    assert cli(tmp_path, "verify", "--watch").returncode == 2

"""Whatever a result depended on is an input of the cache, and what cannot be seen is not cached."""

import os

import pytest

import migrator
from migrator.execution.slot import Launch, Slot
from migrator.runtimes.isolation import seccomp
from tests.python_environments.index import wheel
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, errors, found, migrate, rename
from tests.support.pond import NODE_FIRST, dig

pytestmark = pytest.mark.skipif(
    not seccomp.is_available(), reason="this kernel does not report the files that are read"
)
LOST = {("id-lost", "pets/hen")}


def run(repo):
    progress = migrator.Progress()
    return errors(migrator.verify(repo.path, progress=progress, scenarios=["bloom"])), progress.starts


def keeping(game, listed):
    return migrate(
        game, f'import ctypes, os, subprocess, sys\ndata["pets"] = [each for each in data["pets"] if each in {listed}]'
    )


@pytest.mark.parametrize(
    ("reader", "setup"),
    [
        ('subprocess.check_output(["cat", "{}"], text=True)', ""),
        ('open("pets.txt").read()', "cp {} pets.txt"),
        ('(sys.path.append(os.path.dirname("{}")) or __import__("listing").PETS)', ""),
        ('os.read(ctypes.CDLL(None).open(b"{}", 0), 99).decode()', ""),
        ('open("pets.txt").read()', "ln -s {} pets.txt"),
    ],
    ids=["child", "setup", "import", "C", "link"],
)
@pytest.mark.few(1)
def test_a_file_outside_the_tree(game, tmp_path, reader, setup):
    (file := tmp_path / "engine/listing.py").parent.mkdir()
    file.write_text('PETS = "cat hen toad"')
    keeping(game, reader.format(file)).write({"migrator.toml": f'setup = "{setup.format(file)}"' if setup else ""})
    assert (run(game)[0], run(game)) == (set(), (set(), 0))
    os.utime(file, (5, 5))
    assert run(game) == (set(), 0)
    file.write_text('PETS = "cat hem toad"')
    os.utime(file, (5, 5))
    assert run(game)[0] == LOST


@pytest.mark.long
def test_a_program_that_is_installed_and_then_another_that_comes_first(game, tmp_path, monkeypatch):
    def install(folder, pets):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "list-pets").write_text(f"#!/bin/sh\necho {pets}")
        (tmp_path / folder / "list-pets").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path / "one"), prepend=os.pathsep)
    assert run(keeping(game, 'subprocess.check_output(["list-pets"], text=True)'))[0] == {("load-failed", "load")}
    install("one", "cat hen toad")
    assert run(game)[0] == set()
    install("two", "cat toad")
    monkeypatch.setenv("PATH", str(tmp_path / "two"), prepend=os.pathsep)
    assert run(game)[0] == LOST


@pytest.mark.long
def test_where_reads_cannot_be_seen_only_old_builds_are_remembered(game, tmp_path, monkeypatch, own_cache):
    monkeypatch.setattr(seccomp, "install", lambda: None)
    (file := tmp_path / "pets.txt").write_text("cat hen toad")
    _, first = run(keeping(game, f'open("{file}").read()'))
    assert 0 < run(game)[1] < first
    file.write_text("cat toad")
    assert run(game)[0] == LOST


@pytest.mark.needs("node")
@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.long
def test_a_node_game_that_imports_or_builds_from_outside(tmp_path, is_built):
    repo, file = dig(tmp_path / "pond", "node")
    (engine := tmp_path / "engine.mjs").write_text("export const keeps = true;")
    repo.commit("v1")
    repo.replace(file, "const FISH", f'import {{ keeps }} from "{"./engine.mjs" if is_built else engine}";\nconst FISH')
    repo.replace(file, "// steps", "if (!keeps) data.pearls = 0;")
    repo.write({"migrator.toml": f'setup = "cp {engine} ."' if is_built else ""})
    assert migrator.verify(repo.path).passed
    engine.write_text("export const keeps = false;")
    assert ("balance-changed", "pearls") in errors(migrator.verify(repo.path))


@pytest.mark.parametrize(
    "reader",
    [
        'subprocess.run(["cat", PATH], capture_output=True).stdout',
        'b"" if (held := ctypes.CDLL(None).open(PATH.encode(), 0)) < 0 else (os.read(held, 9999), os.close(held))[0]',
    ],
    ids=["child", "C"],
)
@pytest.mark.few(1)
def test_an_import_that_reads_the_save_unseen_by_python_is_not_shared(garden, reader):
    garden.append(
        ADAPTER,
        f"""
        import ctypes, os, subprocess
        PATH = os.path.expanduser("~/garden.json")
        TEXT = {reader}
        def save(garden, ctx): open(PATH, "w").write(storage.dump(garden))
        def load(ctx): return storage.parse(TEXT) if TEXT else Garden()
        """,
    ).commit("v1")
    assert migrator.verify(garden.append(RULES, "\n").path, scenarios=["bloom"]).passed


def test_an_ignored_file_that_the_game_looks_for_is_named(garden, verify):
    garden.append(CONTENT, 'import glob\nglob.glob("garden/mods/*")\ntry: import tuning\nexcept ImportError: pass\n')
    garden.write({".gitignore": "tuning.py\nmods\nnotes.txt\n"}).commit("v1")
    garden.append(STORAGE, "\n").write({"notes.txt": ""})
    assert verify(garden).findings == ()
    report = verify(garden.write({"tuning.py": "", "garden/mods/a.json": ""}))
    assert found(report, "not-checked")["ignored files"].evidence["files"] == ["garden/mods/a.json", "tuning.py"]


@pytest.mark.long
def test_a_wheel_that_only_an_old_build_names(garden, tmp_path):
    file = tmp_path / wheel("cards", "1.0")[0]
    file.write_bytes(wheel("cards", "1.0", code="HARVEST = 10")[1])
    garden.append(CONTENT, "from cards import HARVEST\n").write({"requirements.txt": str(file)}).commit("v1")
    garden.replace(CONTENT, "from cards import HARVEST\n", "").write({"requirements.txt": ""})
    assert migrator.verify(garden.path).passed
    file.write_bytes(wheel("cards", "1.0", code="raise ImportError")[1])
    assert migrator.verify(garden.path).verdict == "unproven"


def test_an_edit_that_no_launch_read_needs_no_launch_and_no_judging(game):
    def verified():
        progress = migrator.Progress()
        return migrator.verify(game.path, progress=progress), progress.starts + progress.remembered

    rename(game, MOVE_BEDS).write({"garden/screens.py": "", "art/a.png": "a"})
    first, _ = verified()
    game.write({"NOTES.md": "", "garden/screens.py": "TITLE = 1", "art/a.png": "b", "art/b.png": ""})
    assert (first.verdict, verified()) == ("failed", (first, 0))


@pytest.mark.parametrize(
    ("listed", "change"),
    [
        ('([] if os.path.exists("data/off") else data["pets"])', {"data/off": ""}),
        ('os.listdir("data")', {"data/hen": None}),
        ('os.read(ctypes.CDLL(None).open(b"data/toad", 0), 99).decode()', {"data/toad": "cat toad"}),
        ('subprocess.check_output("cat data/*", shell=True, text=True)', {"data/toad": "cat toad"}),
        ('getattr(__import__("colorsys"), "PETS", data["pets"])', {"colorsys.py": "PETS = ['cat', 'toad']"}),
    ],
    ids=["a file appears", "a listing", "C", "child", "a module shadows another"],
)
@pytest.mark.few(2)
def test_an_edit_that_a_launch_could_see_is_never_answered_from_the_cache(game, listed, change):
    keeping(game, listed).write({"data/cat": "", "data/hen": "", "data/toad": "cat hen toad"})
    assert run(game)[0] == set()
    assert run(game.write(change))[0] >= LOST


def test_a_schema_that_appears_is_an_input_though_no_launch_reads_it(game):
    assert run(game.append(RULES, "\n"))[0] == set()
    assert run(game.write({"schemas/save.schema.json": '{"required": ["moon"]}'}))[0] == {("schema-violated", "moon")}


@pytest.mark.parametrize("runtime", NODE_FIRST)
def test_a_javascript_game_runs_again_only_for_what_it_read(tmp_path, runtime):
    repo, file = dig(tmp_path / "pond", runtime)
    repo.commit("v1")
    assert migrator.verify(repo.write({"NOTES.md": "a"}).path).passed
    progress = migrator.Progress()
    assert (migrator.verify(repo.write({"NOTES.md": "b"}).path, progress=progress).passed, progress.starts) == (True, 0)
    assert not migrator.verify(repo.replace(file, "// steps", "data.pearls = 0;").path).passed


def test_an_edit_that_changes_no_outcome_is_not_judged_again_and_any_other_is(game, own_cache):
    def verified():
        progress = migrator.Progress()
        return migrator.verify(game.path, progress=progress), "analyzing" in progress.seconds

    rename(game, MOVE_BEDS)
    first, _ = verified()
    game.replace(CONTENT, "BEDS =", "# The beds.\nBEDS =")
    moved, was_judged = verified()
    assert ([each.message for each in moved.findings], was_judged) == ([each.message for each in first.findings], False)
    assert moved.errors[0].location.line == first.errors[0].location.line + 1
    # Only a save that nobody played shows this one.
    game.replace(CONTENT, '"toad"', '"frog"')
    worse, was_judged = verified()
    assert (errors(worse) - errors(first), was_judged) == ({("id-orphaned", "pets/toad")}, True)


@pytest.mark.long
def test_a_set_up_command_that_lists_the_folders_above_the_tree_is_not_run_again(game):
    game.write({"migrator.toml": 'setup = "ls ../.. > /dev/null"'})
    assert (run(game)[0], run(game)) == (set(), (set(), 0))


def test_a_launch_that_checked_an_edit_is_not_made_again_for_the_verdict(game, own_cache, monkeypatch):
    rename(game, MOVE_BEDS)
    migrator.verify(game.path)
    started, start = [], Slot.start
    monkeypatch.setattr(Slot, "start", lambda *args: started.append(args[1:]) or start(*args))
    taken, take = [], Launch.take
    monkeypatch.setattr(Launch, "take", lambda self, steps: taken.append(tuple(steps)) or take(self, steps))
    game.replace(CONTENT, '"toad"', '"frog"')
    migrator.verify(game.path, jobs=1)
    launches = [(build.id, save.id, *rest, steps) for (build, save, *rest), steps in zip(started, taken, strict=True)]
    assert len(set(launches)) == len(launches) > 0

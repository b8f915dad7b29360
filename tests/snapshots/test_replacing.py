"""A snapshot is replaced whole, and the user's own files in it stay."""

import errno
import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest

from migrator.features.snapshots.writing import recover, write_snapshot
from migrator.model.errors import UsageError
from migrator.pipeline.snapshots.layout import MANIFEST, previous_of
from migrator.pipeline.snapshots.reading import read_snapshots
from tests.snapshots.support import BREAK_V1, contents
from tests.support.garden import errors, migrate

NAME = "v1.0@sailor"
SHIPPED = Path(__file__).parents[2] / "snapshots"
OLD, NEW = (contents(SHIPPED / f"format-{number}" / NAME) for number in (1, 2))
NOTES = {"NOTES.md": b"From a bug report.", "saves/screenshot.png": b"png"}
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.copyfile")


def plant(game, files):
    folder = game / "snapshots" / NAME
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def kill(is_first):
    os._exit(1)


def interrupt(is_first):
    if is_first:
        raise KeyboardInterrupt


def fill_disk(is_first):
    raise OSError(errno.ENOSPC, "No space left on device")


def replace_until(folder, last, mishap):
    """In a child, as an audit hook cannot be removed. True if the mishap came before the end."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    seen = []

    def hook(event, arguments):
        if event in CHANGES:
            seen.append(event)
            if len(seen) > last:
                mishap(len(seen) == last + 1)

    os.fsync = lambda descriptor: None  # It only takes time here.
    try:
        sys.addaudithook(hook)
        write_snapshot(folder, NEW)
    finally:
        os._exit(len(seen) > last)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.few(1)
@pytest.mark.parametrize("mishap", [kill, interrupt, fill_disk])
def test_wherever_it_stops_one_whole_snapshot_is_read(tmp_path, mishap):
    formats = []
    for last in itertools.count():
        folder = plant(tmp_path, OLD | NOTES)
        is_stopped = replace_until(folder, last, mishap)
        [snapshot] = read_snapshots(tmp_path)
        assert snapshot.folder == f"snapshots/{NAME}"
        formats.append(snapshot.manifest.format)
        assert folder.exists() or mishap is not interrupt
        recover(folder)
        assert os.listdir(folder.parent) == [NAME]
        assert contents(folder) == (OLD, NEW)[formats[-1] - 1] | NOTES
        shutil.rmtree(folder)
        if not is_stopped:
            break
    assert (formats[0], formats[-1], formats) == (1, 2, sorted(formats))


@pytest.mark.long
def test_a_half_replaced_snapshot_still_fails_a_harmful_change(frozen, verify, freeze):
    folder = frozen.path / "snapshots/v1"
    folder.rename(previous_of(folder))
    migrate(frozen, 'data["gold"] -= 7').write({"migrator.toml": BREAK_V1})
    assert errors(verify(frozen)) == {("balance-changed", "gold")}
    assert freeze(frozen)["snapshots/v1"].status == "kept"


@pytest.mark.parametrize("manifest", [{}, {MANIFEST: b"<<<<<<<"}], ids=["sound", "damaged"])
def test_the_users_files_stay(tmp_path, manifest):
    own = NOTES | {".gitignore": OLD[".gitignore"] + b"*.bak\n"}
    folder = plant(tmp_path, OLD | own | manifest)
    (folder / "empty").mkdir()
    write_snapshot(folder, NEW)
    assert (contents(folder), (folder / "empty").is_dir()) == (NEW | own, True)


def test_what_was_frozen_and_is_no_longer_needed_goes(tmp_path):
    folder = plant(tmp_path, NEW)
    write_snapshot(folder, OLD)
    assert (contents(folder), (folder / "blank/save-save").exists()) == (OLD, False)


def test_a_users_file_is_not_replaced_by_one_of_the_same_name(tmp_path):
    folder = plant(tmp_path, OLD | {"tables.json": b"mine"})
    with pytest.raises(UsageError, match=r"tables\.json is not part of the snapshot"):
        write_snapshot(folder, NEW)
    assert (contents(folder), os.listdir(folder.parent)) == (OLD | {"tables.json": b"mine"}, [NAME])


def test_notes_outlast_a_kill_and_a_restore_from_git(tmp_path):
    folder = plant(tmp_path, OLD | NOTES)
    folder.rename(previous_of(folder))
    write_snapshot(plant(tmp_path, OLD), NEW)
    assert contents(folder) == NEW | NOTES

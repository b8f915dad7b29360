import contextlib
import os
import re
import time

import pytest

from migrator.cache import Store, database, folders
from migrator.cache.pruning import clear, prune
from migrator.model.errors import UsageError
from migrator.model.shipped import PACKAGE
from migrator.runtimes.cached_folder import cached_folder

KIB = 1024


def stored(cache, digit, days_ago, kind="environments"):
    folder = cached_folder(cache, kind, digit * 32, lambda folder: (folder / "big").write_bytes(bytes(300 * KIB)))
    os.utime(folder / ".done", (time.time() - days_ago * 86400,) * 2)
    return folder


@contextlib.contextmanager
def store_at(cache, days_ago, monkeypatch):
    then = time.time() - days_ago * 86400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        store = Store(cache)
    with contextlib.closing(store):
        yield store


def test_what_was_used_least_recently_goes_first(own_cache, monkeypatch):
    with store_at(own_cache, 9, monkeypatch) as store:
        store.put("forgotten", bytes(300 * KIB))
        store.put("still read", bytes(300 * KIB))
    with store_at(own_cache, 1, monkeypatch) as store:
        store.get("still read")
    old, recent = stored(own_cache, "a", 5, "npm"), stored(own_cache, "b", 2)
    monkeypatch.setenv("MIGRATOR_CACHE_SIZE", "2M")
    prune(own_cache)
    assert old.exists()

    monkeypatch.setenv("MIGRATOR_CACHE_SIZE", "1M")
    prune(own_cache)

    assert (old.exists(), recent.exists()) == (False, True)
    assert database.size_on_disk(own_cache) < 400 * KIB
    with contextlib.closing(Store(own_cache)) as store:
        assert (store.get("forgotten"), store.get("still read")) == (None, bytes(300 * KIB))


def test_nothing_is_deleted_under_a_run(own_cache, game, cli, monkeypatch):
    with contextlib.closing(Store(own_cache)):
        in_use = stored(own_cache, "a", 5)
        assert cli(game.append("README", "x"), "verify", env={"MIGRATOR_CACHE_SIZE": "0"}).returncode == 0
        assert not clear(own_cache)
        assert in_use.exists()

    assert cli(game, "verify", env={"MIGRATOR_CACHE_SIZE": "0"}).returncode == 0
    assert folders.listed(own_cache) == []
    assert cli(game, "verify").returncode == 0


def test_a_cache_within_its_size_is_not_walked_again(own_cache, monkeypatch):
    folder = stored(own_cache, "a", 0)
    walked, walk = [], os.walk
    monkeypatch.setattr(os, "walk", lambda path: walked.append(path) or walk(path))

    prune(own_cache)
    prune(own_cache)

    assert walked == [folder]


def test_clear_deletes_only_what_is_ours(own_cache, game, cli):
    theirs = ["notes.txt", "environments/mine/.done", "npm/downloads/x", f"photos/{'c' * 32}/.done", "wheels"]
    for name in theirs:
        (own_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (own_cache / name).write_text("theirs")
    assert cli(game.append("README", "x"), "verify").returncode == 0
    locked = stored(own_cache, "a", 0) / "read-only"
    locked.mkdir()
    (locked / "link").symlink_to(own_cache / "photos")
    locked.chmod(0o500)
    shown = cli(game, "cache").stdout
    assert shown.startswith(str(own_cache))
    assert re.search(r"results .*\n +environments .*\n +workers .*\n.* of 2.0 GiB", shown)

    assert cli(game, "cache", "clear").returncode == 0

    left = {file.relative_to(own_cache).as_posix() for file in own_cache.rglob("*") if file.is_file()}
    assert left == {*theirs, "migrator-lease"}


def test_showing_or_clearing_no_cache_makes_none(own_cache, cli, tmp_path):
    assert cli(tmp_path, "cache").stdout.splitlines()[1].startswith("0.0 KiB of")
    assert cli(tmp_path, "cache", "clear").returncode == 0
    assert not own_cache.exists()


def test_a_cache_inside_the_checkout_is_ignored_by_git(game, cli):
    cli(game, "verify", env={"MIGRATOR_CACHE_DIR": ".cache"})

    assert (game.path / ".cache/migrator-lease").exists()
    assert game.git("status", "--porcelain") == ""


def test_damage_to_the_bookkeeping_is_mended(own_cache, monkeypatch):
    Store(own_cache).close()
    old = stored(own_cache, "a", 1)
    for name in ("migrator-lease", folders.LEDGER, database.FILE):
        (own_cache / name).write_bytes(b"garbage" * 100)
    monkeypatch.setenv("MIGRATOR_CACHE_SIZE", "100K")

    Store(own_cache).close()
    prune(own_cache)

    assert not old.exists()


@pytest.mark.parametrize("size", ["500", "lots", "-1G"])
def test_a_size_that_is_none_is_refused_before_the_run(game, verify, monkeypatch, size):
    monkeypatch.setenv("MIGRATOR_CACHE_SIZE", size)

    with pytest.raises(UsageError, match="such as 500M"):
        verify(game)


def test_every_kind_of_folder_is_pruned():
    source = "".join(file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py"))

    assert set(re.findall(r'cached_folder\(\s*[^,]+,\s*"([\w-]+)"', source)) == set(folders.KINDS)

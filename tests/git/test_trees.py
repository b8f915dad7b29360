import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from migrator.model.errors import Unavailable
from tests.git.support import apply_remedy
from tests.support.repo import Repo

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes or any file name")
MANY = {f"art/{number}.txt": b"picture %d\n" % number for number in range(100)}
GAME = {"game.py": b"v = 1\n"}


def everything(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("filler", [{}, MANY], ids=["few", "archived"])
def test_attributes_for_archives_do_not_apply(repo, tree, exported, filler):
    attributes = b"game.py export-ignore\nid.txt export-subst\n"
    files = {**GAME, **filler, ".gitattributes": attributes, "id.txt": b"$Format:%H$\n", "empty": b"", "same": b""}
    repo.write(files).commit("v1")
    repo.write({".git/info/attributes": "* export-ignore\n"})
    assert exported(tree(repo.path, "v1")) == files


@posix_only
@pytest.mark.parametrize("name", [None, "v1"])
def test_odd_names(repo, tree, exported, name):
    odd = ["a b.txt", "línea\nnueva", "--force", "*", "[a]/:(top)x", 'q"\\', os.fsdecode(b"\xff"), " lead"]
    files = {**GAME, **MANY, **{path: os.fsencode(path) for path in odd}}
    repo.write(files)
    if name:
        repo.commit(name)
    found = tree(repo.path, name)
    assert exported(found) == files
    assert [found.read(path) for path in odd] == [files[path] for path in odd]
    assert [found.read(path) for path in ("absent", "art", "game.py/x", "../x")] == [None] * 4


def test_the_working_tree_is_what_would_be_committed(repo, tree, exported):
    files = {
        ".gitignore": "*.log\n",
        "gone/a": "a",
        "was_file": "f",
        "was_folder/x": "x",
        "moved": "m",
        "kept.txt": "k",
    }
    repo.write({**files, "dropped.log": "d"}).git("add", "-f", "dropped.log")
    repo.commit()
    repo.git("mv", "moved", "renamed")
    repo.git("rm", "-q", "--cached", "dropped.log", "kept.txt")
    repo.write({"gone/a": None, "was_file": None, "was_folder/x": None, "game.py": "staged"}).git("add", "game.py")
    (repo.path / "was_folder").rmdir()
    repo.write({"was_file/y": "y", "was_folder": "z", "game.py": "edited", "new/deep/n": "n", "run.log": "r"})
    working = tree(repo.path)
    assert exported(working) == {
        ".gitignore": b"*.log\n",
        "game.py": b"edited",
        "kept.txt": b"k",
        "new/deep/n": b"n",
        "renamed": b"m",
        "was_file/y": b"y",
        "was_folder": b"z",
    }
    repo.commit()
    assert working.id == tree(repo.path, "HEAD").id == repo.git("rev-parse", "HEAD^{tree}")


def test_a_conflict_is_taken_as_on_disk(repo, tree):
    repo.commit()
    repo.git("switch", "-qc", "other")
    repo.write({"game.py": "theirs"}).commit()
    repo.git("switch", "-q", "main")
    repo.write({"game.py": "ours"}).commit()
    with pytest.raises(AssertionError):
        repo.git("merge", "other")
    assert tree(repo.write({"game.py": "both"}).path).read("game.py") == b"both"


def test_edits_during_a_run_never_pass_under_the_old_id(repo, tree, exported):
    repo.commit()
    working = tree(repo.write({"game.py": "before", "big": bytes(2 << 20)}).path)
    repo.write({"game.py": "after"})
    assert exported(working) == {"game.py": b"before", "big": bytes(2 << 20)}
    repo.write({"big": b"x" * (2 << 20)})
    for use in (lambda: exported(working), lambda: working.read("big")):
        with pytest.raises(Unavailable, match="big changed"):
            use()


@posix_only
def test_nothing_is_written_and_no_hook_runs(repo, tree, exported, tmp_path, monkeypatch):
    repo.write(MANY).commit("v1")
    other = Repo(tmp_path / "other")
    repo.write({"game.py": "edited", "new": "n", ".git/hooks/post-index-change": "#!/bin/sh\ntouch ran\n"})
    hook = repo.path / ".git/hooks/post-index-change"
    hook.chmod(0o755)
    repo.git("config", "core.fsmonitor", f"'{hook}'")
    os.utime(repo.path / "art/1.txt", (1, 1))
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.path / ".git/index"))
    before = everything(repo.path), everything(other.path)
    assert exported(tree(repo.path)) == {**MANY, "game.py": b"edited", "new": b"n"}
    assert (everything(repo.path), everything(other.path)) == before


def test_a_subfolder_of_a_linked_worktree(repo, tree, exported, tmp_path):
    repo.write({"g[1]/a": "a", "g1/b": "b"}).commit("v1")
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    (tmp_path / "linked/g[1]/new").write_text("n")
    (tmp_path / "linked/g1/new").write_text("other")
    assert exported(tree(tmp_path / "linked/g[1]")) == {"a": b"a", "new": b"n"}
    assert exported(tree(tmp_path / "linked/g[1]", "v1")) == {"a": b"a"}


def test_a_sparse_checkout_is_whole(repo, tree, exported):
    repo.write(MANY).commit()
    repo.git("sparse-checkout", "set", "--sparse-index", "code")
    assert exported(tree(repo.path)) == GAME | MANY


def test_sha256(tmp_path, tree, exported):
    subprocess.run(["git", "init", "-q", "--object-format=sha256", tmp_path / "new"], check=True)
    repo = Repo(tmp_path / "new").write(MANY)
    repo.commit()
    assert exported(tree(repo.write(GAME).path)) == GAME | MANY


def test_exclude(repo, tree):
    repo.write({"art/a.png": "", "src/art/b": "", "x/c.ogg": "", "x/keep.ogg": ""}).commit()
    slim = tree(repo.path, exclude=["/art/", "*.ogg", "!keep.ogg"])
    assert sorted(slim.files) == ["game.py", "src/art/b", "x/keep.ogg"]
    assert slim.read("art/a.png") is None
    assert slim.id != tree(repo.path).id


def test_threads_export_only_what_they_ask_for(repo, tree, new_folder):
    repo.write(MANY).commit("v1")
    shared = tree(repo.path, "v1")

    def export(count):
        folder = new_folder()
        shared.export(list(MANY)[:count], folder)
        return {f"art/{path.name}": path.read_bytes() for path in folder.glob("*/*")}

    counts = [0, 1, 30, 60, 70, 100]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(export, counts)) == [dict(list(MANY.items())[:count]) for count in counts]


@posix_only
def test_modes_and_links(repo, tree, new_folder, tmp_path):
    (repo.path / "game.py").chmod(0o755)
    links = {"in": "game.py", "here": ".", "up": "../x", "round": "here/../x", "far": str(tmp_path), "loop": "loop"}
    for name, target in links.items():
        (repo.path / name).symlink_to(target)
    repo.commit("v1")
    found, folder = tree(repo.path, "v1"), new_folder()
    found.export(list(found.files), folder)
    assert os.access(folder / "game.py", os.X_OK)
    assert sorted(path.name for path in folder.iterdir() if path.is_symlink()) == ["here", "in"]
    assert (folder / "up").read_text() == "../x"
    assert (found.read("here/in"), found.read("up")) == (b"v = 1\n", None)


@posix_only
def test_export_never_follows_a_link_out(repo, tree, new_folder):
    repo.write({"data/a": "a"}).commit("v1")
    folder, outside = new_folder(), new_folder()
    (folder / "data").symlink_to(outside)
    (folder / "game.py").symlink_to(outside / "game.py")
    tree(repo.path, "v1").export(["game.py"], folder)
    with pytest.raises(Unavailable, match="leads outside"):
        tree(repo.path, "v1").export(["data/a"], folder)
    assert list(outside.iterdir()) == []


def test_names_that_git_would_refuse_are_left_out(repo, tree, exported):
    repo.commit()
    inner = repo.git("rev-parse", "HEAD^{tree}")
    listing = "".join(f"040000 tree {inner}\t{name}\0" for name in ("..", ".git", "fine"))
    made = subprocess.run(["git", "mktree", "-z"], input=listing, cwd=repo.path, text=True, capture_output=True)
    commit = repo.git("commit-tree", "-m", "Odd", made.stdout.strip())
    assert exported(tree(repo.path, commit)) == {"fine/game.py": b"v = 1\n"}


@pytest.fixture
def with_engine(repo, tmp_path):
    engine = Repo(tmp_path / "engine").write({"core.py": "one"})
    engine.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", engine.path.as_uri(), "lib/engine")
    repo.commit("v1")
    return repo


def test_submodules_at_their_commit_and_as_on_disk(with_engine, tree, exported):
    repo = with_engine
    assert tree(repo.path).id == tree(repo.path, "v1").id
    repo.write({"lib/engine/core.py": "two"}).git("-C", "lib/engine", "commit", "-qam", "Two")
    assert tree(repo.path).read("lib/engine/core.py") == b"two"
    repo.commit()
    files = exported(tree(repo.write({"lib/engine/new.py": "new"}).path))
    assert (files["lib/engine/core.py"], files["lib/engine/new.py"]) == (b"two", b"new")
    assert exported(tree(repo.path, "v1"))["lib/engine/core.py"] == b"one"


@pytest.mark.parametrize("removed", [False, True])
def test_a_missing_submodule_says_how_to_get_it(with_engine, clone, tree, exported, removed):
    if removed:
        with_engine.git("rm", "-q", "lib/engine")
        with_engine.commit()
    copy = clone(with_engine)
    assert sorted(tree(copy.path, "v1", ["engine/"]).files) == [".gitmodules", "game.py"]
    with pytest.raises(Unavailable, match="submodule lib/engine") as raised:
        exported(tree(copy.path, "v1"))
    apply_remedy(copy, raised.value)
    assert exported(tree(copy.path, "v1"))["lib/engine/core.py"] == b"one"
    assert copy.git("status", "--porcelain", "--branch") == "## main...origin/main"


def test_lfs_content_comes_from_the_store_or_the_checkout(repo, tree, exported):
    checksum = hashlib.sha256(b"music").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{checksum}\nsize 5\n"
    commit = repo.write({"a.ogg": pointer, ".gitattributes": "*.ogg filter=lfs -text\n"}).commit("v1")
    with pytest.raises(Unavailable, match=f"git lfs fetch origin {commit}"):
        exported(tree(repo.path, "v1"))
    assert "a.ogg" not in exported(tree(repo.path, "v1", ["*.ogg"]))

    repo.write({"a.ogg": b"music"})
    assert tree(repo.path).id == tree(repo.path, "v1").id
    assert exported(tree(repo.path))["a.ogg"] == b"music"

    repo.write({"a.ogg": b"remix", f".git/lfs/objects/{checksum[:2]}/{checksum[2:4]}/{checksum}": b"music"})
    assert (tree(repo.path, "v1").read("a.ogg"), tree(repo.path).read("a.ogg")) == (b"music", b"remix")


@pytest.mark.parametrize("filler", [{}, MANY], ids=["few", "archived"])
@pytest.mark.parametrize("kept", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing_and_says_how(repo, clone, tree, exported, kept, filler):
    repo.write(filler).commit("v1")
    repo.write({"game.py": "v = 2"}).commit()
    copy = clone(repo, f"--filter={kept}")
    before = everything(copy.path)
    assert exported(tree(copy.path))["game.py"] == b"v = 2"
    with pytest.raises(Unavailable, match="partial clone") as raised:
        exported(tree(copy.path, "v1"))
    assert everything(copy.path) == before
    apply_remedy(copy, raised.value)
    assert exported(tree(copy.path, "v1")) == GAME | filler

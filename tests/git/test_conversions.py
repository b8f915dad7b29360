"""The working tree is what a commit and then a fresh checkout would make of it, whatever git is told to overlook."""

import pytest

from tests.git.test_trees import GAME, MANY, everything
from tests.support.garden import CONTENT, errors
from tests.support.repo import Repo

LF, CRLF = b"rope\nlamp\n", b"rope\r\nlamp\r\n"
MARKS = ["--assume-unchanged", "--skip-worktree"]
UTF_16 = "rope\n".encode("utf-16-le")


@pytest.mark.few(3)
@pytest.mark.parametrize(
    ("settings", "attributes", "committed", "on_disk", "shipped"),
    [
        ("core.autocrlf=true core.safecrlf=true", "", b"old\n", b"rope\r\nlamp\n", LF),
        ("core.autocrlf=input", "", None, CRLF, LF),
        ("core.autocrlf=true", "", b"old\r\n", CRLF, CRLF),
        ("core.autocrlf=true", "", None, b"\0\r\n", b"\0\r\n"),
        ("core.autocrlf=true core.splitIndex=true", "", None, CRLF * 100_000, LF * 100_000),
        ("", "eol=crlf", b"old\n", LF, CRLF),
        ("", "text=auto eol=crlf", None, b"\0\n", b"\0\n"),
        ("", "eol=crlf", None, LF * 200_000, CRLF * 200_000),
        ("", "eol=lf", b"old\n", CRLF, LF),
        ("core.eol=crlf", "text", b"old\n", CRLF, LF),
        ("", "working-tree-encoding=UTF-16LE", None, UTF_16, UTF_16),
        ("core.autocrlf=true", "ident", None, b"$Id: 1 $\r\n", b"$Id: 055c8729cdcc372500a08db659c045e16c4409fb $\n"),
        ("filter.tidy.clean=sort", "filter=tidy", b"old\n", LF, b"lamp\nrope\n"),
        ("core.autocrlf=true", "-text", b"old\n", CRLF, CRLF),
        ("", "", b"old\n", CRLF, CRLF),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_edit_is_the_same_before_and_after_its_commit(
    repo, tree, exported, settings, attributes, committed, on_disk, shipped
):
    repo.write({".gitattributes": f"*.txt {attributes}\n"} | ({"data/ids.txt": committed} if committed else {}))
    repo.commit()
    for setting in settings.split():
        repo.git("config", *setting.split("="))
    untouched = everything(repo.write({"data/ids.txt": on_disk}).path)
    before = tree(repo.path)
    assert exported(before)["data/ids.txt"] == before.read("data/ids.txt") == shipped
    assert everything(repo.path) == untouched
    repo.git("config", "core.safecrlf", "false")
    repo.commit()
    after = tree(repo.path, "HEAD")
    assert (after.id, after.files, after.read("data/ids.txt")) == (before.id, before.files, shipped)


def test_a_checkouts_line_endings_are_no_change(repo, tree):
    repo.commit()
    repo.git("config", "core.autocrlf", "true")
    untouched = everything(repo.write({"game.py": b"v = 1\r\n"}).path)
    assert (tree(repo.path).id, everything(repo.path)) == (tree(repo.path, "HEAD").id, untouched)


def test_each_revision_has_its_own_attributes_also_from_above_the_game(repo, tree, exported):
    repo.write({"g/a.txt": LF, "g/raw/b.txt": LF, "g/raw/.gitattributes": "*.txt -text\n"}).commit("v1")
    repo.write({".gitattributes": "g/**/*.txt eol=crlf\n"})
    old, new = (tree(repo.path / "g", name, [".*"]) for name in ("v1", None))
    assert (exported(old), exported(new)) == ({"a.txt": LF, "raw/b.txt": LF}, {"a.txt": CRLF, "raw/b.txt": LF})
    assert old.id != new.id
    assert old.files["a.txt"] != new.files["a.txt"]


@pytest.mark.long
def test_a_submodule_has_its_own_attributes_and_marks(repo, tree, exported, tmp_path):
    engine = Repo(tmp_path / "engine").write({"a.txt": LF, "a.ini": LF, ".gitattributes": "/a.ini eol=crlf\n"})
    engine.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", engine.path.as_uri(), "lib")
    repo.write({".gitattributes": "*.txt eol=crlf\n"}).commit()
    repo.git("-C", "lib", "update-index", "--assume-unchanged", "a.txt")
    repo.write({"lib/a.txt": b"axe\n"})
    for name, text in (("HEAD", LF), (None, b"axe\n")):
        files = exported(tree(repo.path, name))
        assert (files["lib/a.txt"], files["lib/a.ini"]) == (text, CRLF)


@pytest.mark.few(1)
@pytest.mark.parametrize("mark", MARKS)
def test_a_marked_edit_is_seen_and_named(repo, tree, exported, choose, mark):
    repo.write({"gone": "g", "same": LF}).commit("v1")
    repo.git("config", "core.autocrlf", "true")
    repo.git("update-index", mark, "game.py", "gone", "same")
    repo.write({"game.py": "edited", "gone": None, "same": CRLF})
    assert exported(tree(repo.path)) == {"game.py": b"edited", "same": LF}
    for chosen in ((), ["v1"]):
        [note] = choose(repo.path, chosen=chosen).notes
        assert "Changes to game.py, gone were checked" in note
    assert not choose(repo.path, to="HEAD").notes


@pytest.mark.few(1)
@pytest.mark.parametrize("option", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_hides_no_edit_and_deletes_nothing(repo, tree, exported, option):
    repo.write(MANY).commit()
    repo.git("sparse-checkout", "set", option, "code")
    repo.git("config", "sparse.expectFilesOutsideOfPatterns", "true")
    repo.git("config", "core.autocrlf", "true")
    assert exported(tree(repo.write({"art/1.txt": CRLF}).path)) == GAME | MANY | {"art/1.txt": LF}


@pytest.mark.long
def test_a_marked_edit_that_harms_fails(game, verify):
    game.git("update-index", "--assume-unchanged", CONTENT)
    report = verify(game.replace(CONTENT, '"ruze", ', ""))
    assert errors(report)
    assert any(CONTENT in finding.message for finding in report.findings if finding.rule == "not-checked")

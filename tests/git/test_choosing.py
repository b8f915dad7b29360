import subprocess

import pytest

from migrator.config import Range
from migrator.git import find_game_folder
from migrator.git.bisection import Bisection
from migrator.model.build import WORKING_TREE
from migrator.model.errors import UsageError
from tests.git.support import apply_remedy, later, names
from tests.support.repo import Repo


@pytest.fixture
def released(repo):
    """v1, v2 and v3 on main; a hotfix of v1 between v2 and v3, never merged; one more commit."""
    repo.commit("v1")
    repo.commit("v2")
    repo.git("switch", "-qc", "hotfix", "v1")
    repo.commit("v1.1")
    repo.git("switch", "-q", "main")
    repo.commit("v3")
    repo.commit()
    return repo


def test_releases_come_oldest_first_with_the_way_up(released, choose):
    choice = choose(released.path)
    assert names(choice) == ["v1", "v2", "v1.1", "v3"]
    assert later(choice) == {"v1": ["v2", "v3"], "v2": ["v3"], "v1.1": ["v3"], "v3": []}
    assert all(revision.released for revision in choice.revisions)
    assert choice.revisions[0].date == 1772323260
    assert choice.gaps == ()


@pytest.mark.parametrize(
    ("to", "expected"), [("v3", ["v1", "v2", "v1.1"]), ("v2", ["v1", "v1.1"]), ("v1.1", ["v1"]), ("v1", [])]
)
def test_no_later_version_is_an_old_build(released, choose, to, expected):
    assert names(choose(released.path, to)) == expected


def test_a_hotfix_newer_than_head_counts(released, choose):
    released.git("switch", "-q", "hotfix")
    released.commit("v1.2")
    released.git("switch", "-q", "main")
    assert later(choose(released.path))["v1.2"] == []


def test_a_branch_behind_main_gets_its_merge_base_and_no_newer_release(repo, choose):
    repo.commit("v1")
    base = repo.commit()
    repo.commit("v2")
    repo.git("switch", "-qc", "feature", base)
    repo.commit()
    choice = choose(repo.path)
    assert [(one.name, one.released) for one in choice.revisions] == [("v1", True), (base[:12], False)]
    assert later(choice)["v1"] == []
    assert "left it: v2." in choice.notes[0]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_releases_that_main_takes_from_a_long_lived_branch(repo, choose, how):
    repo.commit()
    repo.git("branch", "develop")
    for tag in ("v1", "v2"):
        repo.git("switch", "-q", "develop")
        repo.write({tag: ""}).commit()
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "--no-commit", how, "develop")
        repo.commit(tag)
    repo.git("switch", "-q", "develop")
    repo.commit()
    choice = choose(repo.path)
    assert (later(choice)["v1"], later(choice)["v2"], choice.notes) == (["v2"], [], ())


def test_a_merged_hotfix_is_not_mixed_into_the_main_line(released, choose):
    released.git("merge", "-q", "--no-edit", "hotfix")
    released.commit("v4")
    released.commit()
    ways = later(choose(released.path))
    assert (ways["v1"], ways["v1.1"]) == (["v2", "v3", "v4"], ["v4"])


def test_ancestry_wins_over_a_wrong_clock(repo, choose):
    repo.commit("first", date="2030-01-01T00:00:00Z")
    repo.commit("after", date="2020-01-01T00:00:00Z")
    repo.commit()
    assert list(later(choose(repo.path)).items()) == [("first", ["after"]), ("after", [])]


def test_own_commit_counts_only_if_the_working_tree_differs(repo, choose):
    repo.write({".gitignore": "*.log\n"}).commit("v1")
    repo.commit("v2")
    assert names(choose(repo.write({"run.log": "x"}).path)) == ["v1"]
    assert later(choose(repo.write({"new.py": ""}).path)) == {"v1": ["v2"], "v2": []}


def test_the_parent_stands_in_and_nothing_is_a_gap(repo, choose):
    assert "no commits" in choose(repo.path).gaps[0]
    first = repo.commit()
    assert "no old build" in choose(repo.path).gaps[0]
    second = repo.commit()
    assert names(choose(repo.path)) == [first[:12]]
    assert names(choose(repo.write({"game.py": "v = 2"}).path)) == [second[:12]]


def test_merge_base_in_a_detached_checkout_with_only_the_remote_branch(repo, clone, choose):
    repo.git("switch", "-qc", "stable")
    base = repo.commit()
    copy = clone(repo)
    copy.git("switch", "-q", "--detach")
    copy.git("branch", "-D", "stable")
    copy.commit()
    copy.commit()
    assert names(choose(copy.path)) == [base[:12]]


def test_unpushed_commits_are_checked_against_the_remote(repo, clone, choose):
    pushed = repo.commit()
    copy = clone(repo)
    copy.commit()
    copy.commit()
    assert names(choose(copy.path)) == [pushed[:12]]


def test_tags_on_one_commit_and_on_no_commit(repo, choose):
    repo.commit("latest")
    repo.git("tag", "-am", "One", "v1-rc1")
    repo.git("tag", "-am", "Nested", "v1", "v1-rc1")
    repo.git("tag", "key", "HEAD:game.py")
    repo.git("tag", "-am", "Tree", "art", "HEAD^{tree}")
    repo.commit()
    assert names(choose(repo.path)) == ["v1"]
    assert names(choose(repo.path, releases=["*-rc*"])) == ["v1-rc1"]


def test_release_patterns(released, choose):
    assert names(choose(released.path, releases=["v1*", "v3", "!*.1"])) == ["v1", "v3"]
    assert names(choose(released.path, releases=["!v1*"])) == ["v2", "v3"]
    assert "matches no tag" in choose(released.path, releases=["release-*"]).gaps[0]


def test_from_replaces_the_choice(released, choose):
    choice = choose(released.path, "v2", chosen=["main~1", "v1", "v3", "v1"])
    assert later(choice) == {"v1": [], "main~1": []}
    assert all(revision.released for revision in choice.revisions)
    assert later(choose(released.path, chosen=["v3", "v1"])) == {"v1": ["v3"], "v3": []}


def test_a_game_in_a_subfolder(repo, choose):
    repo.commit("engine-1")
    repo.write({"games/one/game.py": ""}).commit("v1")
    repo.commit("v2")
    folder = repo.write({"game.py": "elsewhere"}).path / "games/one"
    assert names(choose(folder)) == ["v1"]
    with pytest.raises(UsageError, match="does not have the game's folder"):
        choose(folder, chosen=["engine-1"])


@pytest.mark.parametrize("option", ["--depth=1", "--no-tags"])
def test_a_clone_that_hides_releases_is_a_gap_until_fetched(released, clone, choose, option):
    copy = clone(released, option)
    apply_remedy(copy, choose(copy.path).gaps[0])
    choice = choose(copy.path)
    assert (names(choice), choice.gaps) == (["v1", "v2", "v1.1", "v3"], ())


def test_a_clone_of_one_other_branch_is_a_gap_until_fetched(released, clone, choose):
    copy = clone(released, "--single-branch", "--branch=hotfix")
    apply_remedy(copy, choose(copy.path).gaps[0])
    assert choose(copy.path).gaps == ()


def test_names_are_never_options(released, history):
    released.git("update-ref", "refs/tags/--all", "v1")
    opened = history(released.path)
    assert opened.revision("--all").commit == released.git("rev-parse", "v1")
    for name in ("--help", "", "v1\nv2", "HEAD:game.py", "main@{u}", "HEAD@{99}", "v1..v2", "a b 3"):
        with pytest.raises(UsageError, match="is no tag"):
            opened.revision(name)
    with pytest.raises(UsageError, match=r"Did you mean `v1\.1`"):
        opened.revision("v1.11")


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        (Range(), ["v1", "v2", "v1.1", "v3", WORKING_TREE]),
        (Range(first="v2"), ["v2", "v3", WORKING_TREE]),
        (Range(last="v2"), ["v1", "v2"]),
        (Range(first="v2", last="HEAD"), ["v2", "v3"]),
        (Range(first="HEAD"), [WORKING_TREE]),
        (Range(only=("v1*", "main~1")), ["v1", "v1.1", "v3"]),
    ],
)
def test_ranges(released, history, span, expected):
    opened = history(released.path)
    new = opened.new_revision(None)
    revisions = [*opened.old_revisions(new, (), ()).revisions, new]
    assert [revision.name for revision in revisions if opened.covers(span, revision)] == expected


def test_a_range_with_an_unknown_end(released, history):
    opened = history(released.path)
    with pytest.raises(UsageError, match="names `v9`"):
        opened.covers(Range(last="v9"), opened.revision("v1"))


def test_no_repository_and_no_git(tmp_path, repo, history, monkeypatch):
    with pytest.raises(UsageError, match="git init"):
        history(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="git was not found"):
        history(repo.path)


def test_the_number_of_processes_does_not_grow_with_tags(repo, history, monkeypatch):
    for number in range(12):
        repo.write({"game/version": str(number)}).commit(f"v{number}")
    history(repo.path)
    started = []
    start = subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: (started.append(a[1]), start(*a, **k))[1])
    opened = history(repo.path / "game")
    old = opened.old_revisions(opened.new_revision(None), (), ()).revisions
    assert [opened.tree(revision).read("version") for revision in old] == [b"%d" % number for number in range(11)]
    assert len(started) == 7


@pytest.mark.parametrize(("folder", "algorithm"), [("$HOME", "sha1"), ("game", "sha256")])
def test_repositories_that_gitpython_misreads(tmp_path, history, folder, algorithm):
    subprocess.run(["git", "init", "-qb", "main", f"--object-format={algorithm}", tmp_path / folder], check=True)
    repo = Repo(tmp_path / folder)
    repo.commit("v1")
    base = repo.commit()
    repo.git("switch", "-qc", "feature")
    tip = repo.commit()
    opened = history(repo.path)
    assert names(opened.old_revisions(opened.new_revision(None), (), ())) == ["v1", base[:12]]
    assert [opened.new_revision(name).past for name in ("v1", "HEAD")] == [True, False]
    assert Bisection(repo.path, tip, []).title(tip) == "Step 3"


def test_a_branch_with_no_merge_base(repo, history):
    repo.commit()
    repo.git("switch", "-q", "--orphan", "rewrite")
    first = repo.commit()
    repo.commit()
    opened = history(repo.path)
    assert names(opened.old_revisions(opened.new_revision(None), (), ())) == [first[:12]]
    assert not opened.new_revision("main").past


def test_finding_the_game_folder(tmp_path):
    (tmp_path / "migrator.toml").touch()
    files = {"a/migrator_adapter.mjs": "", "a/b/c": "", "d/pyproject.toml": "[tool.migrator]", "d/e/f": "", "g/h": ""}
    top = Repo(tmp_path / "repo").write(files).path
    assert [find_game_folder(top / start) for start in ("a/b", "d/e", "g")] == [top / "a", top / "d", top / "g"]

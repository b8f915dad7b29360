from migrator.git.bisection import Bisection


def test_it_finds_the_first_bad_commit_from_a_merge_base(repo):
    commits = [repo.commit() for _ in range(6)]
    repo.git("switch", "-qc", "hotfix", commits[1])
    hotfix = repo.commit()
    search = Bisection(repo.path, commits[-1], [hotfix])
    assert search.graph.merge_base(commits[-1], []) is None
    assert search.graph.merge_base(commits[-1], [commits[0], hotfix]) == commits[1]
    search.note(commits[1], is_bad=False)
    while commit := search.next():
        search.note(commit, is_bad=commit in commits[3:])
    assert search.suspects == [commits[3]]


def test_only_a_shallow_clone_has_lost_parents(repo, clone):
    first, second = repo.commit(), repo.commit()
    whole = Bisection(repo.path, second, [])
    assert [whole.lost_its_parents(commit) for commit in (first, second)] == [False, False]
    assert Bisection(clone(repo, "--depth=1").path, second, []).lost_its_parents(second)

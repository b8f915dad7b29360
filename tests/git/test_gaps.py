"""A clone that lacks several things names them all at once."""

import pytest

from migrator.model.errors import Unavailable


def test_missing_files_among_large_ones_are_named(repo, tree, exported):
    # Each is larger than git's buffer, so that the archive breaks off inside the file before a missing one.
    art = {f"art/{number}.png": b"%05d" % number * 5000 for number in range(80)}
    repo.write(art | {"music/a.ogg": b"first tune", "music/b.ogg": b"second tune"}).commit("v1")
    for name in ("music/a.ogg", "music/b.ogg"):
        blob = repo.git("rev-parse", f"v1:{name}")
        loose = repo.path / ".git" / "objects" / blob[:2] / blob[2:]
        loose.chmod(0o600)
        loose.unlink()
    with pytest.raises(Unavailable, match=r"without music/a\.ogg, music/b\.ogg, `exclude`"):
        exported(tree(repo.path, "v1"))
    assert exported(tree(repo.path, "v1", ["music/"])) == art | {"game.py": b"v = 1\n"}


def test_every_missing_submodule_is_named(repo, tree, exported):
    commit = repo.commit()
    for name in ("music", "release/windows"):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit[::-1]},{name}")
    repo.git("commit", "-q", "-m", "Add submodules")
    with pytest.raises(Unavailable, match=r"submodule release/windows, .* Also missing: music\.$"):
        exported(tree(repo.path, "HEAD"))

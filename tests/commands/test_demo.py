import subprocess

import pytest

from migrator.features.setup import example
from migrator.model.errors import UsageError


def commits(folder):
    return subprocess.check_output(["git", "log", "--format=%H"], cwd=folder, text=True).split()


def test_the_demo_shows_the_double_reward_and_then_passes(cli, tmp_path):
    done = cli(tmp_path, "demo", "--keep", "my démo")

    assert done.returncode == 0, done.stderr
    broken, fixed = done.stdout.split("The fix:")
    assert "FAILED" in broken
    assert "`charted_isle1` became `charted_gull_rock`" in broken
    assert "4 achievements, 200 coins in all" in broken
    assert "+    derived = " in fixed
    assert "PASSED" in fixed
    assert cli(tmp_path / "my démo", "verify", "--to", "HEAD~").returncode == 1
    report = cli(tmp_path / "my démo", "verify", "--chains", "--rollback", "--format", "json").json
    assert (report["verdict"], report["findings"]) == ("passed", [])
    assert {pairing["basis"] for pairing in report["pairings"]} == {"inferred"}


def test_the_demo_leaves_nothing_behind(cli, tmp_path):
    done = cli(tmp_path, "demo", env={"TMPDIR": str(tmp_path)})

    assert done.returncode == 0, done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("target", [".", "notes.txt"])
def test_keep_overwrites_nothing(cli, tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine")

    done = cli(tmp_path, "demo", "--keep", target)

    assert (done.returncode, "new or empty folder" in done.stderr) == (2, True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_commit_ids_depend_on_no_git_setting(tmp_path, monkeypatch):
    plain = example.build(tmp_path / "plain")
    broken = example.build(tmp_path / "broken", "broken")
    config = tmp_path / "gitconfig"
    config.write_text("[core]\nautocrlf = true\n[commit]\ngpgsign = true\n[init]\ndefaultBranch = trunk\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        patch.setenv("GIT_DIR", str(broken / ".git"))
        odd = example.build(tmp_path / "odd")

    assert commits(odd) == commits(plain) == [commits(plain)[0], *commits(broken)]
    assert b"\r" not in (odd / "harbor/rules.py").read_bytes()
    with pytest.raises(UsageError):
        example.build(plain)


@pytest.mark.long
def test_the_released_stage_passes(tmp_path, cli):
    report = cli(example.build(tmp_path / "harbor", "released"), "verify", "--format", "json").json

    assert (report["verdict"], report["revisions"], report["findings"]) == ("passed", ["v1.0", "v1.1"], [])

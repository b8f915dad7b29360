"""`--to` with a commit from the past."""

from tests.support.garden import plant


def test_only_a_commit_behind_head_gets_the_packages_of_its_date(tmp_path, index, verify, own_cache):
    game = plant(tmp_path / "garden").write({"requirements.txt": "dice\n"})
    game.append("migrator_adapter.py", "\nimport dice\nassert dice.version == '1.0', 'dice changed its API'\n")
    game.commit("v1", date="2021-01-01T12:00:00+00:00")
    game.write({"notes.txt": "Nothing that matters."}).commit("v2", date="2021-02-01T12:00:00+00:00")
    at_head = verify(game, old=["v1"], new="v2")
    assert at_head.verdict == "unproven"
    assert "dice changed its API" in at_head.findings[0].message

    game.commit(date="2025-01-01T12:00:00+00:00")
    assert verify(game, old=["v1"], new="v2").verdict == "passed"

"""The example games, verified from end to end."""

import pytest

from tests.command_runtime.support import LUA, PYTHON2, require_python2

BOTH = {"tin": "zinc", "first_tin": "first_zinc"}
PAID_AGAIN = [("double-reward", "medals/first_tin"), ("id-orphaned", "medals/first_tin")]


@pytest.fixture
def mine(language, tmp_path):
    repo = language.example(tmp_path / "my gäme")
    repo.commit("v1")
    return repo


def rename(repo, language, migrated):
    form = '{} = "{}"' if language is LUA else '"{}": "{}"'
    table = ", ".join(form.format(*pair) for pair in migrated.items())
    source = f"mine.{language.ending}"
    repo.replace(source, '"tin"', '"zinc"').replace(source, "RENAMED = {}", f"RENAMED = {{{table}}}")


def found(report):
    return [(one.rule, one.subject) for one in report.findings if one.severity != "note"]


@pytest.mark.few(1)
def test_a_correct_rename_passes(mine, language, verify):
    rename(mine, language, BOTH)
    report = verify(mine)
    assert (report.verdict, report.saves, found(report)) == ("passed", 1, [])
    assert {pairing.old: pairing.new[0] for pairing in report.pairings} == BOTH


@pytest.mark.few(2)
def test_a_forgotten_derived_id_is_paid_again(mine, language, verify):
    rename(mine, language, {"tin": "zinc"})
    report = verify(mine)
    assert found(report) == PAID_AGAIN
    assert "50 coins" in report.findings[0].message


@pytest.mark.long
@pytest.mark.needs("lua5.4")
def test_a_game_ported_from_python_2_to_lua(tmp_path, verify):
    require_python2()
    repo = PYTHON2.example(tmp_path / "mine")
    repo.commit("v1")
    LUA.example(repo.path).write({"mine.py": None, "migrator_adapter.py": None})
    rename(repo, LUA, {"tin": "zinc"})
    repo.append("migrator.toml", '[[revisions]]\nlast = "v1"\ncommand = ["python2.7", "{python2-worker}"]\n')
    report = verify(repo)
    assert (report.saves, found(report)) == (1, PAID_AGAIN)


@pytest.mark.needs("lua5.4")
def test_a_game_ported_from_lua_to_python_3(tmp_path, verify):
    repo = LUA.example(tmp_path / "mine")
    repo.commit("v1")
    old_config = repo.read("migrator.toml")
    PYTHON2.example(repo.path).write({"mine.lua": None, "migrator_adapter.lua": None})
    repo.write({"migrator.toml": f'[[revisions]]\nlast = "v1"\n{old_config}'})
    report = verify(repo)
    # The port saves each medal as 1, where the Lua game saved `true`.
    assert (report.errors, [finding.subject for finding in report.reviews]) == ((), ["medals.*"])
    repo.replace("mine.py", "self.ores[name] = int(row[2])", "pass")
    assert ("id-lost", "ores/tin") in found(verify(repo))

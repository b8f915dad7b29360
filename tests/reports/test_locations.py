import pytest

import migrator
from migrator.git import lines
from tests.support.garden import ADAPTER, CONTENT, FILES, MOVE_BEDS, STORAGE, found, migrate, on_load, rename
from tests.support.repo import Repo


def line_of(repo, finding):
    location = finding.location
    return location.file, repo.read(location.file).split("\n")[location.line - 1].strip()


def test_a_derived_id_points_at_the_rename_not_at_the_migration_or_a_test(game, verify):
    rename(game, MOVE_BEDS).write({"tests/a_test.py": 'MEDAL = "grew_rose"\n', "NEWS.md": "grew_rose\n"})
    medal = found(verify(game), "double-reward")["medals/grew_ruze"]
    assert line_of(game, medal) == (CONTENT, 'BEDS = ["rose", "poppy", "flax"]')


def test_a_removed_id_points_at_where_it_stood(game, verify):
    game.replace(CONTENT, 'MEDALS["hoarder"] = 70\n', "").replace(CONTENT, "BEDS = [", "# One.\n# Two.\nBEDS = [")
    migrate(game.append(CONTENT, "LAST = 1\n"), 'data["medals"] = [m for m in data["medals"] if m != "hoarder"]')
    assert line_of(game, found(verify(game), "id-lost")["medals/hoarder"]) == (CONTENT, "LAST = 1")


def test_an_id_that_no_changed_line_names_has_no_line(game, verify):
    migrate(game, 'data["pets"] = data["pets"][:1]')
    assert found(verify(game), "id-lost")["pets/hen"].location is None


def test_a_balance_points_at_the_changed_line_that_names_it(game, verify):
    migrate(game, 'data["gold"] //= 2')
    assert line_of(game, found(verify(game), "balance-changed")["gold"]) == (STORAGE, 'data["gold"] //= 2')


def test_a_test_that_mentions_a_balance_is_not_blamed(game, verify):
    migrate(game, 'data["go" + "ld"] //= 2').write({"conftest.py": "gold = 1\n", "tests/test_shop.py": "gold = 2\n"})
    assert found(verify(game), "balance-changed")["gold"].location is None


def test_a_crash_points_at_the_games_innermost_frame(game, verify):
    migrate(game, 'json.loads("{")')
    assert line_of(game, found(verify(game), "load-failed")["load"]) == (STORAGE, 'json.loads("{")')


def test_an_old_builds_crash_points_at_no_line_of_the_new_one(garden, verify):
    on_load(garden, "1 / 0").commit("v1")
    [unproven] = found(verify(garden.replace(STORAGE, "1 / 0", "pass")), "unproven").values()
    assert "ZeroDivisionError" in unproven.evidence["traceback"]
    assert unproven.location is None


def test_an_unused_acceptance_points_into_the_config(game, verify):
    game.write({"migrator.toml": '[[accept]]\nrule = "id-lost"\nsubject = "pets/cat"\nreason = "Gone."\n'})
    assert line_of(game, found(verify(game), "accept-unused")["pets/cat"]) == ("migrator.toml", 'subject = "pets/cat"')


def test_a_game_in_a_subfolder_with_crlf_and_a_byte_order_mark(tmp_path):
    repo = Repo(tmp_path / "top").write({f"hry/má hra/{name}": text for name, text in FILES.items()})
    content = f"hry/má hra/{CONTENT}"
    repo.write({content: ("\ufeff# Content.\n" + repo.read(content)).encode()}).commit("v1")
    repo.write({content: repo.read(content).replace("hen", "duck").replace("\n", "\r\n").encode()})
    report = migrator.verify(repo.path / "hry/má hra")
    assert (report.folder, found(report, "id-orphaned")["pets/hen"].location.file) == ("hry/má hra/", CONTENT)
    assert f"::error file={content},line=4," in migrator.render(report, "github")


@pytest.fixture
def files_read(monkeypatch):
    read, split = [], lines._split
    monkeypatch.setattr(lines, "_split", lambda content: read.append(content) or split(content))
    return read


def test_nothing_is_read_without_findings(game, verify, own_cache, files_read):
    assert verify(rename(game)).passed
    assert files_read == []


def test_only_changed_source_is_read_for_a_rename(garden, verify, own_cache, files_read):
    garden.write({f"levels/{number}.json": "[1]" for number in range(600)}).commit("v1")
    rename(garden, MOVE_BEDS).write({"art.png": b"rose"}).append(ADAPTER, "\n")
    assert found(verify(garden), "double-reward")["medals/grew_len"].location.file == CONTENT
    assert len(files_read) == 6

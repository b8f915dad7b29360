"""One message that names the cause and the next step, the right exit code, and no traceback."""

import pytest

from tests.support.garden import ADAPTER, MOVE_BEDS, RULES, plant, rename


def refused(done, *words, status=2):
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    assert all(word in done.stderr + done.stdout for word in words), done.stderr


def test_no_repository(cli, tmp_path):
    refused(cli(tmp_path, "verify"), "git")


def test_no_adapter(game, cli):
    game.write({ADAPTER: None}).commit()
    refused(cli(game, "verify"), "migrator_adapter.py", "migrator init")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from", "v11"], ["`v11`", "`v1`"]),
        (["--to=--help"], ["`--help`"]),
        (["--scenario", "blom"], ["Did you mean `bloom`?"]),
        (["--timeout", "0"], ["--timeout"]),
    ],
)
def test_wrong_arguments(game, cli, arguments, words):
    refused(cli(game.append(RULES, "\n"), "verify", *arguments), *words)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('relases = ["v*"]\ntimeout = "soon"', ["`relases`", "Did you mean `releases`?", "timeout"]),
        ('away = ["1 hour"]', ["'1 hour'", '"30d"']),
        ("python = 3.10", ["in quotes"]),
        ('saves = ["../elsewhere"]', ["inside the game's folder"]),
        ('[[accept]]\nrule = "id-last"\nsubject = "a/b"\nreason = "x"', ["Did you mean `id-lost`?"]),
        ('[[accept]]\nrule = "id-lost"\nsubject = "a/b"', ["reason"]),
        ("timeout = ", ["not valid TOML", "migrator.toml"]),
        (b"# \xe8\n", ["UTF-8"]),
    ],
)
def test_a_wrong_config(game, cli, config, words):
    refused(cli(game.write({"migrator.toml": config}), "verify"), *words)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("None", ["it must be a map with"]),
        ('{"id": {}}', ["Did you mean `ids`?"]),
        ('{"ids": {"pets": "cat"}}', ["`ids.pets` must be a list", "not text"]),
        ('{"ids": {"pets": [garden]}}', ["each entry of `ids.pets` must be an ID"]),
        ('{"ids": {"pets": {"cat": "two"}}}', ["must be a count"]),
        ('{"balances": {"gold": "40"}}', ["`balances.gold` must be a number"]),
        ('setattr(garden, "me", garden) or {"state": {"all": garden}}', ["contains itself", "state.all.me"]),
        ('{"state": {"deep": eval("[" * 150 + "]" * 150)}}', ["limit of 100 levels"]),
    ],
)
@pytest.mark.few(3)
def test_an_observation_of_the_wrong_shape(game, cli, value, words):
    game.replace(ADAPTER, "def observe(garden):", f"def observe(garden):\n    return {value}")
    refused(cli(game, "verify"), "`observe`", *words)


def test_a_catalog_of_the_wrong_shape(game, cli):
    refused(cli(game.replace(ADAPTER, '{"gold": pay}', "pay"), "verify"), "`catalog`", "from balance to payout")


def test_an_adapter_that_lacks_a_function(game, cli):
    refused(cli(game.replace(ADAPTER, "def load", "def read"), "verify"), "lacks `load`")


def test_a_missing_python(game, cli):
    refused(cli(game.write({"migrator.toml": 'python = "3.99"'}), "verify"), "3.99", status=3)


def test_an_internal_error_exits_4_and_names_its_log(game, cli, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "sqlite3.py").write_text("raise RuntimeError('oops')")
    done = cli(game, "verify", env={"PYTHONPATH": str(tmp_path / "broken"), "TMPDIR": str(tmp_path)})
    refused(done, "internal error", status=4)
    [log] = tmp_path.glob("migrator-error-*.log")
    assert (str(log) in done.stderr, "oops" in log.read_text()) == (True, True)


def test_files_as_people_save_them(tmp_path, cli):
    game = plant(tmp_path / "můj projekt")
    adapter = "\ufeff" + game.read(ADAPTER).replace("\n", "\r\n")
    config = '\ufeff# Příliš žluťoučký\r\nadapter = "moje testy\\\\staré hry.py"\r\n'
    game.write({ADAPTER: None, "moje testy/staré hry.py": adapter.encode(), "migrator.toml": config.encode()}).commit(
        "v1"
    )
    done = cli(rename(game, MOVE_BEDS).path / "garden", "verify", "--format", "json")
    assert (done.returncode, done.json["findings"][0]["rule"]) == (1, "double-reward")


def test_the_config_may_stand_in_pyproject(game, cli):
    game.write({"pyproject.toml": '[tool.migrator]\nreleases = ["release-*"]\nbogus = 1'})
    refused(cli(game, "verify"), "pyproject.toml: unknown key `bogus`")
    refused(cli(game.write({"migrator.toml": ""}), "verify"), "Keep one")


def test_a_misspelt_command(game, cli):
    refused(cli(game, "verfy"), "Did you mean `verify`?")


def test_a_misspelt_release_is_no_pass(game, cli):
    refused(cli(game.write({"migrator.toml": 'releases = ["v1", "vl.1"]'}), "verify"), "vl.1", status=3)


def test_a_text_where_a_list_belongs(game, cli):
    refused(cli(game.write({"migrator.toml": 'releases = "v*"'}), "verify"), '["v*"]')


def test_a_load_that_returns_nothing(game, cli):
    refused(
        cli(game.replace(ADAPTER, "return storage.parse", "storage.parse"), "verify"), "`load` returned None", status=3
    )


def test_a_package_that_the_game_does_not_declare(game, cli):
    refused(cli(game.append(RULES, "import undeclared\n"), "verify"), "`requirements`", status=3)


def test_a_misspelt_function(game, cli):
    refused(cli(game.replace(ADAPTER, "def resume", "def resmue"), "doctor"), "Is `resmue` meant", status=0)


def test_a_save_in_the_tree_is_the_first_thing_said(garden, cli):
    garden.replace(ADAPTER, "ctx.dir", "__import__('pathlib').Path()").commit("v1")
    garden.append(RULES, "\n")
    refused(cli(garden, "show", ".", "bloom", "--keep", "../kept"), "under `saves`", status=0)
    done = cli(garden, "doctor")
    refused(done, "`garden.json`", status=3)
    assert "FileNotFoundError" not in done.stdout


def test_a_reports_format_follows_its_file_name(game, cli, tmp_path):
    cli(game.append(RULES, "\n"), "verify", "--output", tmp_path / "r.html", "--output", tmp_path / "r.json")
    assert [(tmp_path / name).read_text("utf-8")[0] for name in ("r.html", "r.json")] == ["<", "{"]

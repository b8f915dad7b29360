"""Runs `migrator review` as a process, on errors."""

import functools
import os
import signal
import subprocess
import sys

import pytest

from migrator.config import read_config
from tests.support.bare import bare
from tests.support.garden import CONTENT, STORAGE, errors, migrate

REMOVE_HEN = 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]'
TWO_ERRORS = f'{REMOVE_HEN}\ndata["gold"] -= 5'
UNUSED_ENTRY = '[[accept]]\nrule = "id-lost"\nsubject = "pets/cat"\nreason = "Gone."\n'
COMMAND = [sys.executable, "-P", "-m", "migrator", "review"]


def read_reasons(game):
    return [entry.reason for entry in read_config(game.path).policy.accept]


def test_acceptances_are_bound_to_their_values(game, cli, verify):
    migrate(game, TWO_ERRORS).write({"migrator.toml": "# Mine\n"})

    result = cli(game, "review", input="x\na\n\na\nFirst.\naccept\nSecond.\n")

    assert result.returncode == 0, result.stdout + result.stderr
    assert all(part in result.stdout for part in ("Finding 2 of 2", "Expected one of: a, ", "Changes by save:"))
    assert "[i]gnore" not in result.stdout, "[ignore] does not cover observed values"
    assert read_reasons(game) == ["First.", "Second."]
    assert game.read("migrator.toml").startswith("# Mine\n")
    assert errors(verify(game.replace(STORAGE, "-= 5", "-= 6"))) == {("balance-changed", "gold")}


@pytest.mark.parametrize("last_answers", ["s\n", "q\n", "", "a\n"], ids=["skip", "quit", "eof", "eof at the reason"])
def test_earlier_decisions_are_kept(game, cli, last_answers):
    result = cli(migrate(game, TWO_ERRORS), "review", input=f"a\nFirst.\n{last_answers}")
    assert (result.returncode, read_reasons(game)) == (1, ["First."]), result.stderr


def test_interrupt_at_a_terminal_prompt_keeps_earlier_decisions(game):
    controller, terminal = os.openpty()
    migrate(game, TWO_ERRORS)
    # A background job inherits a SIGINT that is ignored.
    restore_interrupt = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stdin": terminal, "stdout": subprocess.PIPE, "text": True, "preexec_fn": restore_interrupt}
    with subprocess.Popen(COMMAND, cwd=game.path, **options) as process:
        os.write(controller, b"a\nFirst.\n")
        assert any(line.startswith("Finding 2 of") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    os.close(controller)
    os.close(terminal)
    assert (process.returncode, read_reasons(game)) == (130, ["First."])


def test_ignore_a_field(garden, cli):
    bare(garden).commit("v1")
    result = cli(migrate(garden, 'data["gold"] -= 5'), "review", input="i\nNot progress.\n")
    assert result.returncode == 0, result.stdout + result.stderr
    assert read_config(garden.path).policy.ignore == {"gold": "Not progress."}


def test_declare_a_rename(game, cli):
    game.replace(CONTENT, '"hen"', '"duck"')
    result = cli(migrate(game, REMOVE_HEN), "review", input="r\nduck\nq\n")
    assert result.returncode == 1, "the migration still loses the ID"
    assert read_config(game.path).policy.renames == {"pets": {"hen": ("duck",)}}


def test_rename_to_an_unknown_id_prints_the_warning(game, cli):
    game.replace(CONTENT, '"hen"', '"duck"')
    assert "warning rename-unknown" in cli(migrate(game, REMOVE_HEN), "review", input="r\ndukc\nq\n").stdout


@pytest.mark.parametrize(("answer", "expected"), [("y\n", []), ("n\n", ["Gone."])])
def test_unused_entries_are_deleted_on_request(game, cli, answer, expected):
    result = cli(game.write({"migrator.toml": UNUSED_ENTRY}), "review", input=answer)
    assert (result.returncode, read_reasons(game)) == (0, expected), result.stderr


def test_all_accepts_no_error(game, cli):
    result = cli(migrate(game, REMOVE_HEN), "review", "--all", "--reason", "Fine.")
    assert (result.returncode, "error id-lost pets/hen" in result.stdout) == (1, True)
    assert not (game.path / "migrator.toml").exists()


def test_all_passes_with_nothing_to_review_and_deletes_nothing(game, cli):
    result = cli(game.write({"migrator.toml": UNUSED_ENTRY}), "review", "--all", "--reason", "Fine.")
    assert (result.returncode, game.read("migrator.toml")) == (0, UNUSED_ENTRY)


def test_all_exits_as_verify_does_on_a_clean_tree(game, cli):
    assert cli(game, "review", "--all", "--reason", "Fine.").returncode == cli(game, "verify").returncode


def test_all_exits_3_if_a_release_is_unproven(game, cli):
    game.append(CONTENT, "import nowhere\n").commit("v2")
    game.replace(CONTENT, "import nowhere\n", "# fixed\n")
    assert cli(game, "review", "--all", "--reason", "Fine.").returncode == 3
    assert cli(game, "review", "--all", "--reason", "Fine.", "--from", "v1", "--scenario", "bloom").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "not a terminal"),
        (["--all"], "needs a non-empty --reason"),
        (["--all", "--reason", " "], "needs a non-empty --reason"),
        (["--reason", "Fine."], "--reason needs --all"),
    ],
)
def test_usage_errors(game, cli, arguments, expected_message):
    result = cli(migrate(game, REMOVE_HEN), "review", *arguments)
    assert (result.returncode, expected_message in result.stderr) == (2, True), result.stderr
    assert not (game.path / "migrator.toml").exists()

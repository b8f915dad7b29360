import tomllib

import pytest

from migrator.config import read_config
from migrator.config.writing import add_acceptances
from migrator.features.accept.command import propose
from migrator.model.errors import UsageError
from migrator.model.request import Request
from migrator.model.settings import Acceptance
from migrator.pipeline.project import Machine
from tests.support.bare import bare
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, STORAGE, errors, found, migrate, on_load, rename

TAX = 'data["gold"] -= 5'
LESS_KALE = 'if "kale" in data["seeds"]: data["seeds"]["kale"] -= 1'
"""Unlike `TAX`, it is still an error once the latest release does the same."""
NO_HEN = 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]'


def accept(repo, rule=None, *subjects, **options):
    proposal = propose(repo.path, Request(**options), Machine(), rule, subjects)
    if proposal.entries:
        proposal.write("Long ago.")
    return proposal


def written(repo):
    return [(e.rule, e.subject, e.releases, e.amount) for e in read_config(repo.path).policy.accept]


def test_all_turns_shipped_harm_green_and_keeps_it_so(game, verify, cli):
    rename(game, MOVE_BEDS).commit("v2")
    migrate(game, LESS_KALE).commit("v3")
    assert not verify(game).passed

    done = cli(game, "accept", "--all", input="Shipped long ago.\n")

    assert (done.returncode, "`migrator verify` passes" in done.stdout) == (0, True), done.stderr
    assert ("id-lost", "seeds/kale", ("v1", "v2"), -1) in written(game)
    assert ("double-reward", "medals/grew_mak", ("v1",), 30) in written(game)
    for step in (lambda: None, game.commit, lambda: game.append(CONTENT, "# later\n")):
        step()
        report = verify(game)
        assert report.passed
        assert not found(report, "accept-unused")
        assert found(report, "id-lost")["seeds/kale"].accepted == "Shipped long ago."


@pytest.mark.long
def test_new_or_worse_harm_fails_again(game, verify):
    migrate(game, LESS_KALE).commit("v2")
    accept(game)
    game.commit()

    for edit in (LESS_KALE.replace("-= 1", "-= 2"), LESS_KALE.replace("-=", "+=")):
        assert "seeds/kale" in {subject for _, subject in errors(verify(game.replace(STORAGE, LESS_KALE, edit)))}
        game.replace(STORAGE, edit, LESS_KALE)
    migrate(game, LESS_KALE.replace("-= 1", '-= data["version"] - 1'))
    [loss] = (error for error in verify(game).errors if error.rule == "id-lost")
    assert (loss.subject, loss.revisions[0]) == ("seeds/kale", "v2")


def test_an_accepted_gain_does_not_excuse_a_loss_of_the_same_size(game, verify):
    migrate(game, 'data["gold"] += 5')
    accept(game, "balance-changed", "gold")
    assert verify(game).passed

    assert ("balance-changed", "gold") in errors(verify(game.replace(STORAGE, "+= 5", "-= 5")))


@pytest.mark.long
def test_a_fault_of_the_new_builds_own_stays_red_however_often_all_is_run(game, verify):
    migrate(game, LESS_KALE).commit("v2")
    migrate(game, NO_HEN).commit()

    first, second = accept(game), accept(game)

    assert written(game) == [("id-lost", "seeds/kale", ("v1",), -1)]
    assert [finding.subject for finding in first.left] == ["pets/hen"]
    assert second.entries == ()
    assert errors(verify(game)) == {("id-lost", "pets/hen")}


@pytest.mark.parametrize("worse", ['data["gold"] -= 9', 'data["gold"] -= 5 if data["fair"] else 1'])
def test_old_harm_that_is_larger_or_hits_more_saves_is_not_accepted(game, verify, worse):
    harm = 'data["gold"] -= 5 if data["fair"] else 0'
    migrate(game, harm).commit("v2")
    game.replace(STORAGE, harm, worse)

    proposal = accept(game)

    assert all(entry.seen == ("bloom: gold 193 -> 188",) for entry in proposal.entries)
    assert ("balance-changed", "gold") in errors(verify(game))
    assert ("balance-changed", "gold") in {(finding.rule, finding.subject) for finding in proposal.left}


@pytest.mark.long
def test_harm_in_the_merge_base_counts_on_a_branch(game, verify):
    migrate(game, NO_HEN).commit()
    game.git("switch", "-qc", "feature")
    game.append(CONTENT, "# a feature\n").commit()

    accept(game)

    assert written(game) == [("id-lost", "pets/hen", ("v1",), -1)]
    assert verify(game).passed


def test_a_review_finding_is_inherited_only_from_a_baseline_that_has_it(game, verify):
    migrate(game, 'data["pets"].reverse()').commit()
    game.git("switch", "-qc", "feature")
    game.append(CONTENT, "# a feature\n").commit()
    assert [finding.subject for finding in verify(game).reviews] == ["pets"]

    assert [entry.subject for entry in accept(game).entries] == ["pets"]
    assert verify(game).passed

    proposal = accept(migrate(game, 'data["beds"].reverse()'))
    assert (proposal.entries, [finding.severity for finding in proposal.left]) == ((), ["review"])


@pytest.mark.parametrize("adapter_is_new", [False, True])
@pytest.mark.parametrize("declared", ["renames", "expect"])
@pytest.mark.few(2)
def test_a_declared_change_that_the_new_build_forgot_is_its_own_fault(garden, declared, adapter_is_new):
    adapter = garden.read(ADAPTER)
    garden.write({ADAPTER: None} if adapter_is_new else {}).commit("v1")
    garden.append(CONTENT, "# v2\n").commit("v2")
    garden.write({ADAPTER: adapter.encode()})
    if declared == "renames":
        garden.replace(CONTENT, '"hen"', '"duck"').write({"migrator.toml": '[renames.pets]\nhen = "duck"\n'})
    else:
        refund = "before['balances']['gold'] += 100 * (ctx.revision == 'v1')"
        garden.append(ADAPTER, f"def expect(before, ctx):\n    {refund}\n    return before\n")

    proposal = accept(garden)

    assert proposal.entries == ()
    assert {finding.subject for finding in proposal.left} == {"pets/hen" if declared == "renames" else "gold"}


@pytest.mark.long
def test_the_first_day_of_a_game_whose_releases_had_no_adapter(garden, verify):
    adapter = garden.read(ADAPTER)
    garden.write({ADAPTER: None}).commit("v1")
    rename(garden, "pass").replace(CONTENT, ', "toad"', "").commit("v2")
    garden.write({ADAPTER: adapter.encode()})
    assert errors(verify(garden)) >= {("id-orphaned", "beds/ruze"), ("id-orphaned", "pets/toad")}

    assert accept(garden).left == ()
    assert verify(garden).passed


def test_harm_in_found_facts_and_in_edited_saves_is_accepted_and_no_other(garden, verify):
    bare(garden).commit("v1")
    migrate(garden.replace(CONTENT, ', "toad"', ""), NO_HEN).commit("v2")

    assert accept(garden).left == ()

    assert {entry[:2] for entry in written(garden)} == {("id-lost", "pets/hen"), ("id-orphaned", "pets/toad")}
    assert verify(garden).passed
    assert ("id-lost", "pets/cat") in errors(verify(garden.replace(STORAGE, '!= "hen"', 'not in ("hen", "cat")')))


@pytest.mark.long
def test_drift_that_every_build_has_stays_accepted_in_later_releases(garden, verify):
    on_load(garden, "garden.seeds.pop('kale', None)").commit("v1")
    garden.append(CONTENT, "# v2\n").commit("v2")

    accept(garden)
    garden.commit("v3")

    assert written(garden) == [("reload-drift", "seeds/kale", (), -3)]
    assert verify(garden.append(CONTENT, "# next\n")).passed
    assert ("reload-drift", "seeds/kale") in errors(verify(garden.replace(ADAPTER, "start=1", "start=2")))


def test_what_a_release_destroyed_is_not_the_fault_of_the_build_that_mends_it(game, verify):
    migrate(game, NO_HEN).commit("v2")
    game.replace(STORAGE, NO_HEN, "pass")

    accept(game)

    assert written(game) == [("chain-diverged", "pets/hen", ("v1",), -1)]
    assert verify(game).passed


def test_all_never_accepts_what_is_unproven(game, verify):
    game.append(CONTENT, "import nowhere\n").commit("v2")
    game.replace(CONTENT, "import nowhere\n", "# mended\n").commit("v3")

    assert [(finding.rule, finding.subject) for finding in accept(game).left] == [("unproven", "v2")]
    assert verify(game).verdict == "unproven"
    accept(game, "unproven", "v2")
    assert verify(game).passed


def test_a_retired_id_stays_accepted_when_the_merge_base_moves(game, verify):
    game.append(CONTENT, "# unreleased\n").commit()
    game.git("switch", "-qc", "retire")
    migrate(game.replace(CONTENT, '"cat", "hen"', '"cat"').replace(ADAPTER, "PETS[:2]", "PETS[:1]"), NO_HEN).commit()

    accept(game, "id-lost", "pets/h*")
    game.commit()
    game.git("switch", "-q", "main")
    game.write({"README": "moved on"}).commit()
    game.git("switch", "-q", "retire")
    game.git("merge", "-q", "--no-edit", "main")

    assert written(game) == [("id-lost", "pets/hen", (), -1)]
    assert verify(game).passed


@pytest.mark.few(2)
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Name one rule"),
        (["--all", "id-lost"], "Name one rule"),
        (["id-lots"], "Did you mean `id-lost`?"),
        (["id-gained"], "It finds: id-lost"),
        (["id-lost", "pets/hem"], "Did you mean `pets/hen`?"),
        (["id-lost"], "--reason"),
        (["id-lost", "--reason", " "], "needs a reason"),
    ],
)
def test_bad_input_writes_nothing(game, cli, arguments, complaint):
    done = cli(migrate(game, NO_HEN), "accept", *arguments)

    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
    assert not (game.path / "migrator.toml").exists()


def test_a_dry_run_writes_nothing(game, cli):
    done = cli(migrate(game, NO_HEN), "accept", "id-lost", "--dry-run")

    assert "id-lost pets/hen, up to -1, in saves from v1\n    seen in bloom: " in done.stdout
    assert not (game.path / "migrator.toml").exists()


ENTRY = Acceptance("id-lost", 'items/"é"\n\x1b[0m\\e', "Why not.", ("v1",), -2)
OLD = '{ rule = "id-lost", subject = "a/b", reason = "Old." }'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("migrator.toml", "\ufeff# Mine\ntimeout = 5  # slow\n\n[renames.a]\nb = 'c'\n# no final newline"),
        ("migrator.toml", f"# Mine\naccept = [\n  {OLD},  # slow\n]\n[renames.a]\nb = 'c'\n"),
        ("pyproject.toml", "[tool.migrator]\ntimeout = 5  # slow\n\n# Mine\n[tool.ruff]\nfix = true\n"),
        ("pyproject.toml", f"# Mine\n[tool.migrator]\naccept = [{OLD}]  # slow\n[project]\nname = 'x'\n"),
    ],
)
def test_the_file_keeps_its_comments_and_line_endings(tmp_path, name, text, newline):
    file = tmp_path / name
    file.write_bytes(text.replace("\n", newline).encode())
    before = read_config(tmp_path).policy.accept

    add_acceptances(file, [ENTRY])

    after = file.read_bytes().decode()
    assert read_config(tmp_path).policy.accept == (*before, ENTRY)
    assert "# Mine" in after and "  # slow" in after
    assert after.startswith("\ufeff") == text.startswith("\ufeff")
    assert after.count("\r\n") == (after.count("\n") if newline == "\r\n" else 0)
    assert list(tmp_path.iterdir()) == [file]


def test_a_layout_that_cannot_be_extended_is_left_alone(tmp_path):
    file = tmp_path / "pyproject.toml"
    file.write_text("[tool]\nmigrator = { timeout = 5 }\n")

    with pytest.raises(UsageError, match="left as it is"):
        add_acceptances(file, [ENTRY])

    assert tomllib.loads(file.read_text()) == {"tool": {"migrator": {"timeout": 5}}}


LOOSE = '[[accept]]  # why\nrule = "balance-changed"\nsubject = "gold"\nreason = "A fee."\n\n# next\n[env]\nA = "1"\n'


@pytest.mark.parametrize(
    "config",
    [
        LOOSE.replace("\n", "\r\n"),
        'accept = [{ rule = "balance-changed", subject = "gold", reason = "A fee." }]  # why\n',
    ],
    ids=["tables", "inline"],
)
@pytest.mark.few(1)
def test_a_loose_entry_is_rewritten_in_its_place(game, cli, verify, config):
    file = migrate(game, 'data["gold"] -= 5').path / "migrator.toml"
    file.write_bytes(config.encode())
    assert "accept-too-loose" in {each.rule for each in verify(game).errors}
    assert "seen in sprout: gold 40 -> 35" in cli(game, "accept", "--rewrite", "--dry-run").stdout
    assert file.read_bytes() == config.encode()
    assert "`migrator verify` passes" in cli(game, "accept", "--rewrite").stdout
    assert b"# why" in file.read_bytes()
    assert file.read_bytes().count(b"\n") - file.read_bytes().count(b"\r\n") == ("\r" not in config)
    assert verify(game).passed
    assert errors(verify(game.replace(STORAGE, "-= 5", "-= 6"))) == {("balance-changed", "gold")}

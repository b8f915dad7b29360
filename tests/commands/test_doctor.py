from migrator.features.setup import doctor as workflow
from migrator.features.setup import example
from migrator.model.request import Request
from migrator.pipeline.project import Machine
from tests.support.bare import bare, sealed
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, rename


def symptoms(repo, kind):
    diagnosis = workflow.doctor(repo.path, Request(), Machine())
    return diagnosis.exit_code, {(each.revision, each.message) for each in diagnosis.symptoms if each.kind == kind}


def test_every_function_of_the_example_is_tried(tmp_path):
    diagnosis = workflow.doctor(example.build(tmp_path / "harbor"), Request(), Machine())

    assert [symptom for symptom in diagnosis.symptoms if symptom.kind != "slow"] == []
    assert diagnosis.seconds.keys() >= {"new", "scenario_trader", "load_backup", "resume", "catalog", "actions", "act"}
    assert diagnosis.seconds["load_backup"].keys() == {"v1.0", "v1.1", "v1.2", "working tree"}
    assert (diagnosis.found.not_played_on, set(diagnosis.found.tables.values())) == ({}, {"catalog()"})


def test_what_was_found_is_shown_and_an_unobserved_value_need_not_repeat(garden, cli):
    garden.replace(RULES, "self.gold = 0", "self.gold, self.pid = 0, __import__('os').getpid()")
    garden.replace(ADAPTER, "Garden()\n    garden.grow", "ctx.game or Garden()\n    garden.grow")
    sealed(bare(garden)).commit("v1")
    garden.append(CONTENT, "# next\n")

    done = cli(garden, "doctor")

    assert done.returncode == 0, done.stdout
    rows = ["decoded dir/garden.json not decoded dir/seal", "game can be read", "pets, from garden.content.PETS"]
    for row in [*rows, "played on sprout not played on bloom", "has no `observe`"]:
        assert row in " ".join(done.stdout.split())


def test_a_broken_migration_is_not_the_adapters_fault(game, cli):
    done = cli(rename(game, MOVE_BEDS).append(ADAPTER, "def save_export(garden, ctx): pass\n"), "doctor")

    assert done.returncode == 0, done.stdout
    assert "missing: The adapter has no `new`." in done.stdout
    assert "`save_export` has no `load_export`" in done.stdout


def test_a_failing_function_is_named_with_its_revision(game, cli):
    game.replace(RULES, "def wake", "def awake").commit("v2")
    game.replace(RULES, "def awake", "def wake").append(ADAPTER, "def new(ctx): raise KeyError('nope')\n")

    done = cli(game, "doctor")

    assert done.returncode == 1
    assert "fails: `resume` raised AttributeError: 'Garden' object has no attribute 'wake'" in done.stdout
    assert "\n  In: v2\n" in done.stdout
    assert "fails: `new` raised KeyError: 'nope'.\n  In: working tree\n" in done.stdout
    assert 'File "migrator_adapter.py"' in done.stdout


def test_a_value_that_is_not_repeatable_is_found_by_its_path(game):
    game.replace(ADAPTER, '"fair": garden.fair', '"fair": garden.fair, "owner": {"pid": __import__("os").getpid()}')

    code, found = symptoms(game, "not repeatable")

    assert (code, sorted((revision, message.split()[0]) for revision, message in found)) == (
        1,
        [("v1", "`owner.pid`"), ("working tree", "`owner.pid`")],
    )


def test_a_slow_function_is_found_even_where_the_cache_has_its_result(game, verify, monkeypatch):
    monkeypatch.setattr(workflow, "SLOW_SECONDS", 0.1)
    game.replace(ADAPTER, "def catalog():", "def catalog():\n    __import__('threading').Event().wait(0.15)")
    assert verify(game).passed

    code, found = symptoms(game, "slow")

    assert code == 0
    assert ("working tree", "`catalog`") in {(revision, message.split()[0]) for revision, message in found}


def test_a_load_that_restores_nothing_is_found_with_no_history(garden):
    garden.replace(ADAPTER, 'return storage.parse((ctx.dir / "garden.json").read_text())', "return Garden()")

    code, found = symptoms(garden, "fails")

    assert code == 1
    assert all("restores none of the progress" in message for _, message in found)


def test_no_old_build_is_unproven_and_a_skip_is_a_note(game):
    game.write({"migrator.toml": '[[revisions]]\nlast = "v1"\nskip = "Too old."\n'}).append(CONTENT, "# next\n")

    assert symptoms(game, "note") == (3, {("v1", "The config skips v1: Too old.")})


def test_a_required_function_that_is_missing_is_named(game, cli):
    done = cli(game.replace(ADAPTER, "def load", "def read"), "doctor")

    assert (done.returncode, "lacks `load`" in done.stderr) == (2, True)

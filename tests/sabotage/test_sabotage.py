import pytest

from migrator.features.sabotage.command import sabotage
from migrator.model.errors import UsageError
from tests.support.bare import bare
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, RULES, STORAGE, migrate, rename
from tests.support.pond import NODE_FIRST, dig
from tests.support.workflows import accept, run


def survivors(report):
    return [(each.evidence["kind"], each.location.file, each.location.line) for each in report.errors]


def line_of(repo, path, text):
    return next(number for number, line in enumerate(repo.read(path).splitlines(), start=1) if text in line)


def test_a_rename_that_scenarios_tell_apart_has_no_survivor(game, cli):
    rename(game).append(RULES, "\n\ndef credits(lines):\n    lines.append('Thanks')\n")
    before = game.git("status", "--short")
    done = cli(game, "sabotage", "--format", "json")
    assert (done.returncode, done.json["command"], done.json["findings"]) == (0, "sabotage", [])
    assert done.json["summary"].startswith("the scenarios catch 11 of 11 breaks.")
    assert game.git("status", "--short") == before


@pytest.mark.long
def test_a_survivor_is_a_missing_scenario(garden):
    garden.replace(ADAPTER, "    garden.enter_fair()\n", "").commit("v1")
    report = run(sabotage, rename(garden))
    fair = line_of(garden, STORAGE, 'if data["fair"]')
    assert (report.exit_code, survivors(report)) == (1, [("skip-step", STORAGE, fair)])
    assert '-        if data["fair"]:' in report.errors[0].evidence["diff"]

    accept(garden, "sabotage-survived", report.errors[0].subject)
    garden.replace(STORAGE, "import json\n", "import json\n\n\n")
    report = run(sabotage, garden)
    assert report.passed
    assert [finding.accepted for finding in report.findings] == ["Known."]


def test_with_no_observe_a_break_is_caught_in_played_and_in_edited_saves(garden):
    bare(garden).commit("v1")
    garden.replace(CONTENT, '"cat", "hen", "toad"', '"tom", "hen", "frog"')
    migrate(garden, 'data["pets"] = [{"cat": "tom", "toad": "frog"}.get(pet, pet) for pet in data["pets"]]')
    report = run(sabotage, garden)
    assert (report.verdict, "only ran a step again" in report.summary) == ("passed", True), report.summary


def test_the_unbroken_build_must_pass(game):
    report = run(sabotage, rename(game, MOVE_BEDS))
    assert (report.exit_code, report.errors[0].rule) == (1, "double-reward")
    assert "nothing was broken" in report.summary


def test_a_changed_table_is_broken_where_its_reader_is_unchanged(garden):
    garden.write({"garden/names.py": "PETS = {}\nCOLOURS = {}\n"}).replace(STORAGE, "import content", "import names")
    garden.replace(STORAGE, "# steps", 'data["pets"] = [names.PETS.get(pet, pet) for pet in data["pets"]]').commit("v1")
    garden.write({"garden/names.py": 'PETS = {"cat": "tom", "yak": "ox"}\nCOLOURS = {"a": "b"}\n'})
    report = run(sabotage, garden.replace(CONTENT, '"cat"', '"tom"'))
    assert ['`"yak": "ox"`' in finding.message for finding in report.errors] == [True]


@pytest.mark.long
def test_a_break_that_hangs_is_caught_and_one_that_cannot_start_is_not_counted(game):
    steps = "STEPS = []\nSTEPS.append(1)\nFIRST = STEPS[0]\n\n\ndef wait(data):\n    while data['version'] < 2:\n"
    game.write({"garden/steps.py": steps + "        data['version'] += FIRST\n"})
    migrate(game, "steps.wait(data)").replace(STORAGE, "import content", "import steps")
    report = run(sabotage, game.write({"migrator.toml": '[sabotage]\nfiles = ["**/steps.py"]\n'}))
    assert "catch 1 of" in report.summary
    assert "1 that kept the game from starting" in report.summary


def test_nothing_to_break(game):
    game.append(RULES, "\n# A remark.\n")
    report = run(sabotage, game)
    assert (report.verdict, report.summary) == ("passed", "no changed line that loading runs has anything to break.")
    assert run(sabotage, game, files=["garden/__init__.py"]).verdict == "unproven"
    with pytest.raises(UsageError, match=r"`migrations\.py` names no"):
        run(sabotage, game, files=["migrations.py"])


@pytest.mark.parametrize("runtime", NODE_FIRST)
def test_javascript(tmp_path, runtime):
    repo, file = dig(tmp_path / "rybník pond", runtime)
    repo.commit("v1")
    step = """data.caught = data.caught.map((id) => NAMES[id] ?? id);
  data.medals = data.medals.map((id) => id.replace("kapr", "carp"));"""
    repo.replace(file, '"kapr"', '"carp"').replace(file, "// steps", step)
    repo.replace(file, "function upgrade", 'const NAMES = { kapr: "carp", lin: "tench" };\nfunction upgrade')
    report = run(sabotage, repo)
    assert survivors(report) == [("drop-entry", file, line_of(repo, file, "const NAMES"))]
    assert report.summary.startswith("the scenarios catch 4 of 5 breaks.")


def test_content_that_loading_reads_is_not_broken(garden):
    garden.append(
        CONTENT,
        'PRICES = {"cat": 1}\nSHOP = [PRICES]\nPET_ALIASES = {}\n\n\ndef offers():\n    return SHOP, PET_ALIASES\n',
    )
    check = (
        'data["pets"] = [content.PET_ALIASES.get(pet, pet) for pet in data["pets"] if content.PRICES and content.SEEDS]'
    )
    garden.replace(STORAGE, "# steps", check).commit("v1")
    garden.replace(CONTENT, '{"cat": 1}', '{"cat": 2, "hen": 3}').replace(CONTENT, '"kale"', '"kale", "leek"')
    report = run(sabotage, garden.replace(CONTENT, "ALIASES = {}", 'ALIASES = {"yak": "ox"}'))
    assert ['`"yak": "ox"`' in finding.message for finding in report.errors] == [True]
    assert report.summary == "the scenarios catch 0 of 1 break. Left alone as the game's content: SEEDS, PRICES."

import pytest

import migrator
from migrator.cli.display import Lines
from migrator.features.damage.command import damage
from migrator.features.explore.command import Effort, explore
from migrator.features.pacing import batches
from migrator.features.release.command import release
from migrator.features.sabotage.command import sabotage
from migrator.model.budget import Budget
from migrator.pipeline.project import Machine, open_project
from migrator.reports.checklist import render
from tests.damage.test_damage import catching
from tests.explore.test_explore import BRIEF, MOVES, recipes
from tests.support.bare import sealed
from tests.support.garden import ADAPTER, MOVE_BEDS, RULES, STORAGE, found, migrate, rename
from tests.support.workflows import Deadline, accept, run


def unreached(report):
    return found(report, "unproven")["budget"].message


@pytest.mark.parametrize("command", ["sabotage", "explore", "damage"])
def test_with_no_time_nothing_is_checked(game, command):
    report = getattr(migrator, command)(game.path, budget=0, jobs=1, old="v1")
    assert (report.command, report.exit_code, report.saves) == (command, 3, 0)
    assert "The budget of 0 s did not reach" in unreached(report)


@pytest.mark.parametrize("command", ["release", "sabotage", "explore", "damage"])
@pytest.mark.few(1)
def test_each_command_has_the_option(game, cli, command):
    done = cli(game, command, "--budget", "0")
    assert (done.returncode, "The budget of 0 s did not reach" in done.stdout) == (3, True)
    done = cli(game, command, "--budget", "nan")
    assert (done.returncode, "must be a number of seconds" in done.stderr) == (2, True)


def test_with_no_time_the_checklist_ticks_nothing(game):
    checklist = migrator.release(game.path, budget=0, skip="damage")
    assert [item.state for item in checklist.items] == ["unproven"] * 5 + ["skipped"]
    assert "None in what was checked." in render(checklist)


def test_the_estimate_is_from_the_pace_so_far(game, capsys):
    now = [0]
    with open_project(game.path, Machine(progress=Lines())) as project:
        for _ in batches(project, Budget(50, lambda: now[0]), range(100), 10, "breaks"):
            now[0] += 20
    assert now == [60]
    assert capsys.readouterr().err.startswith("2 of 100 breaks; the rest needs about 980 s, but the budget has 30 s\n")


def test_a_game_that_is_running_is_stopped_and_that_is_not_remembered(game, tmp_path, verify):

    gate = tmp_path / "gate"
    gate.touch()
    wait = f"while __import__('os').path.exists({str(gate)!r}): pass"
    migrate(game, wait)
    deadline = Deadline("migrating")
    report = run(damage, game, **deadline.options)
    assert (report.exit_code, [each.subject for each in report.findings]) == (3, ["budget"])
    gate.unlink()
    assert verify(game).passed


def test_damage_shows_findings_as_they_come_and_counts_only_what_it_tried(game):
    accept(game, "damage-unsafe", "hang/save/empty")
    catching(game, "return Garden()")
    deadline = Deadline("found")
    report = run(damage, game, **deadline.options)
    _, done, total = deadline.estimates[-1]
    assert (
        "overwritten/save/cut-short"
        in {each.subject for each in deadline.findings}
        <= {each.subject for each in report.errors}
    )
    assert (report.exit_code, report.saves, found(report, "accept-unused")) == (1, done, {})
    assert f"did not reach {total - done} damaged saves" in unreached(report)


def test_sabotage_that_is_cut_short_has_not_passed(game):
    deadline = Deadline("estimate")
    report = run(sabotage, rename(game), **deadline.options)
    [(_, done, total)] = deadline.estimates
    assert (report.verdict, f"ran out before {total - done} more" in report.summary) == ("unproven", True)
    assert f"did not reach {total - done} breaks, in {STORAGE}" in unreached(report)


@pytest.mark.long
def test_sabotage_keeps_the_survivor_that_it_has_shown(garden):
    garden.replace(ADAPTER, "    garden.enter_fair()\n", "").commit("v1")
    deadline = Deadline("found")
    report = run(sabotage, rename(garden), **deadline.options)
    assert [each.subject for each in deadline.findings] == [each.subject for each in report.errors] != []
    assert "breaks" in unreached(report)


@pytest.mark.long
def test_explore_keeps_a_find_that_it_has_no_time_to_shrink(garden, cli):
    (game := sealed(garden)).commit("v1")
    migrate(game.append(ADAPTER, MOVES), 'data["pets"] = [pet for pet in data["pets"] if pet != "toad"]')
    deadline = Deadline("found")
    report = run(explore, game, Effort(walks=2, steps=20, saves=2), **deadline.options)
    [(file, recipe)] = recipes(game).items()
    assert [each.subject for each in deadline.findings] == [each.subject for each in report.errors] == ["pets/toad"]
    assert (report.errors[0].reproduce, len(recipe["actions"]) > 1) == (f"migrator replay {file}", True)
    assert "explore/shrinking" in found(report, "not-checked")


@pytest.mark.long
@pytest.mark.parametrize("phase", ["exploring", "judging explored saves"])
def test_explore_that_is_cut_short_has_not_passed(game, phase):
    report = run(explore, migrate(game.append(ADAPTER, MOVES)), BRIEF, **Deadline(phase).options)
    assert (report.verdict, "did not reach" in unreached(report)) == ("unproven", True)


@pytest.mark.long
def test_release_lists_what_the_usual_verification_found_before_the_time_ran_out(game):
    checklist = run(release, rename(game, MOVE_BEDS), **Deadline("found").options)
    assert {each.rule for each in checklist.items[0].findings} >= {"double-reward", "unproven"}
    assert (checklist.exit_code, [item.state for item in checklist.items[4:]]) == (1, ["unproven"] * 2)


@pytest.mark.long
@pytest.mark.parametrize(
    ("phase", "drills"), [("trying breaks", ["unproven", "failed"]), ("damaging saves", ["unproven"] * 2)]
)
def test_release_ends_with_its_checklist_in_any_drill(garden, phase, drills):
    garden.replace(RULES, "datetime.date.today().isoformat()", '"today"').commit("v1")
    checklist = run(release, rename(garden), **Deadline(phase).options)
    assert [item.state for item in (checklist.items[0], *checklist.items[4:])] == ["passed", *drills]

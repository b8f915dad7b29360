"""Failed loads, resets, upgrade paths, rollbacks, unsupported releases, and saves that prove nothing."""

import pytest
from msgspec.structs import replace

from migrator.model.call import Failure
from migrator.model.results import BuildMetadata, Chain, LoadResult, Release, Rollback, SaveRuns, ScenarioResult
from migrator.model.save import Save
from migrator.model.snapshot import Unreadable
from tests.analysis.example_game import INITIAL, assert_findings, create_build, simulate_change, verify_change
from tests.support.simulation import list_findings, load_save, replace_case, replace_release, verify_results

CRASH = Failure("error", "KeyError: 'title'", "load")
HANG = Failure("hang", "no reply", "load")
UNAVAILABLE = Failure("unavailable", "no interpreter", "start")
UNPROVEN = ["warning unproven v1"]


def fail_with(failure, **fields):
    return SaveRuns(LoadResult(failure=failure, **fields))


@pytest.mark.parametrize("overwrites_save", [False, True])
def test_a_failed_load_says_whether_the_save_is_overwritten(overwrites_save):
    report = verify_results(replace_case(simulate_change(), migrated=fail_with(CRASH, overwrites_save=overwrites_save)))
    assert_findings(report, "error load-failed load")
    assert report.errors[0].evidence["overwritten"] is overwrites_save


@pytest.mark.parametrize(("is_in_control", "findings"), [(False, ["error load-failed load"]), (True, [])])
def test_an_uncaught_error_counts_unless_the_old_build_has_it(is_in_control, findings):
    results = simulate_change()
    for side in ("migrated", "control")[: 1 + is_in_control]:
        runs = getattr(results.cases[0], side)
        results = replace_case(results, **{side: replace(runs, main=replace(runs.main, errors=(CRASH,)))})
    assert_findings(verify_results(results), *findings)


@pytest.mark.parametrize("both", [{}, {"initial": None}], ids=["initial state", "inferred initial state"])
@pytest.mark.parametrize("is_observed", [False, True])
def test_a_reset_is_one_finding(both, is_observed):
    results = simulate_change(migrate=INITIAL, is_observed=is_observed)
    if both:
        results = replace(results, new=replace(results.new, initial_states={}))
    assert_findings(verify_results(results), "error save-reset save")


@pytest.mark.parametrize(
    ("fields", "findings"),
    [
        ({"play": ScenarioResult(failure=replace(CRASH, step="scenario_early"))}, UNPROVEN),
        ({"control": fail_with(CRASH)}, UNPROVEN),
        ({"control": None}, UNPROVEN),
        ({"migrated": fail_with(UNAVAILABLE)}, UNPROVEN),
        ({"fresh_key": None}, ["warning unproven scenario/early"]),
        ({"fresh_key": None, "scripted": False}, ["review balance-changed steps"]),
    ],
)
def test_a_save_that_proves_nothing_gets_no_other_finding(fields, findings):
    results = replace_case(simulate_change(migrate="steps -= steps < 50"), **fields)
    assert_findings(verify_results(results), *findings)


def test_two_builds_that_restore_nothing_do_not_agree():
    assert verify_change(both={"load": INITIAL}).exit_code == 3


def test_a_run_without_an_old_save_is_unproven():
    results = simulate_change()
    assert verify_results(replace(results, releases=())).exit_code == 3
    assert verify_results(replace_release(results, cases=(), skip="Never shipped.")).exit_code == 3


def test_a_broken_release_or_snapshot_hides_no_finding_of_another():
    results = simulate_change(migrate="steps = 0")
    releases = (Release(BuildMetadata("v0", failure=CRASH)), *results.releases)
    unreadable = (Unreadable("snapshots/a", "a", "edited"), Unreadable("snapshots/b", "b", "newer", True))
    assert_findings(
        verify_results(replace(results, releases=releases, unreadable=unreadable)),
        "error balance-changed steps",
        "error snapshot-invalid snapshots/a",
        "warning unproven snapshots/b",
        "warning unproven v0",
    )


@pytest.mark.parametrize(("failure", "findings"), [(CRASH, ["error snapshot-invalid snapshots/v1"]), (HANG, [])])
def test_a_snapshot_that_its_release_cannot_load(failure, findings):
    results = replace_case(simulate_change(), snapshot="snapshots/v1", frozen_load_failure=failure)
    assert_findings(verify_results(results), *findings)


def test_a_missing_fresh_run_removes_explanations_and_no_check():
    for changes in ({"BONUSES": {"explorer": 70}, "migrate": "coins -= 1"}, {"resume": "steps -= 1"}):
        results = replace(simulate_change(both={"levels": [3]}, **changes), fresh_runs=())
        assert verify_results(replace_case(results, fresh_key=None, scripted=False)).exit_code == 1


@pytest.mark.parametrize(
    ("migrated", "findings"),
    [
        (fail_with(CRASH), []),
        (fail_with(CRASH, overwrites_save=True), ["error not-refused v1"]),
        (fail_with(HANG), ["error load-failed load"]),
    ],
)
def test_an_unsupported_save_must_be_refused_and_left_intact(migrated, findings):
    results = replace_release(simulate_change(both={"levels": [3]}), unsupported=True)
    actual = list_findings(verify_results(replace_case(results, migrated=migrated)))
    assert [each for each in actual if each != "warning unproven run"] == findings


@pytest.mark.parametrize(("migrate", "finding"), [("", "warning not-refused v1"), (INITIAL, "error not-refused v1")])
def test_an_unsupported_save_that_is_loaded_or_saved_over(migrate, finding):
    assert_findings(verify_results(replace_release(simulate_change(migrate=migrate), unsupported=True)), finding)


@pytest.mark.parametrize(
    ("released_migration", "findings"),
    [
        ("", []),
        ("deck.remove('ace')", ["error chain-diverged deck/ace"]),
        ("steps = 0", ["error chain-diverged steps"]),
        ("steps -= 1", ["review chain-diverged steps"]),
        ("deck.append('ace')", ["error chain-diverged deck/ace"]),
    ],
)
def test_an_upgrade_path_must_end_as_the_direct_load_does(released_migration, findings):
    results = simulate_change()
    upgraded = load_save(create_build(2, migrate=released_migration), results.cases[0].play.save).resumed.save
    chain = Chain(("v2",), load_save(create_build(2), upgraded))
    assert_findings(verify_results(replace_case(results, chains=(chain,))), *findings)


@pytest.mark.parametrize(("failure", "findings"), [(CRASH, ["error chain-diverged load"]), (UNAVAILABLE, UNPROVEN)])
def test_an_upgrade_path_that_fails(failure, findings):
    chain = Chain(("v2",), LoadResult(failure=failure))
    assert_findings(verify_results(replace_case(simulate_change(), chains=(chain,))), *findings)


@pytest.mark.parametrize(
    ("migrate", "findings"),
    [("coins -= 1", ["warning balance-changed coins"]), ("coins -= 2", ["review balance-changed coins"])],
)
def test_a_change_that_the_latest_release_makes_too_is_preexisting(migrate, findings):
    results = simulate_change(both={"levels": [3]}, migrate=migrate)
    in_latest_release = load_save(create_build(2, migrate="coins -= 1"), results.cases[0].play.save)
    assert_findings(verify_results(replace_case(results, in_latest_release=in_latest_release)), *findings)


@pytest.mark.parametrize(
    ("old_load", "failure", "findings"),
    [
        ("", None, []),
        ("gems = 0", None, ["error rollback-unsafe gems"]),
        ("", CRASH, []),
        ("", HANG, ["error rollback-unsafe load"]),
        ("", UNAVAILABLE, UNPROVEN),
    ],
)
def test_an_old_build_must_leave_a_newer_save_intact(old_load, failure, findings):
    changes = {"initial": "gems = 0", "migrate": "gems = 0", "play": "gems = 4"}
    results, new = simulate_change(**changes), create_build(2, **changes)
    save = results.fresh_runs[0].play.save
    opened = LoadResult(failure=failure) if failure else load_save(create_build(1, load=old_load), save, False)
    after = load_save(new, save if failure else opened.resumed.save)
    rollback = Rollback(results.cases[0].save_key, "new", load_save(new, save), opened, after)
    assert_findings(verify_results(replace_release(results, rollbacks=(rollback,))), *findings)


@pytest.mark.parametrize(("migrate", "exit_code"), [("", 0), ("born += 1", 1), ("born = 0", 1)])
def test_a_timestamp_is_bookkeeping_only_where_it_follows_the_clock(migrate, exit_code):
    both = {"initial": "saved_at = born = 0", "play": f"saved_at = born = {int(Save({}).clock)}"}
    assert verify_change(both=both, migrate=migrate).exit_code == exit_code

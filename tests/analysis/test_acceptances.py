"""What `[[accept]]` and `[ignore]` cover, and what fails again."""

import pytest

from migrator.model.settings import Acceptance, Policy
from tests.analysis.example_game import assert_explained, assert_findings, assert_reported, verify_change
from tests.support.simulation import list_findings

pytestmark = pytest.mark.parametrize("is_observed", [False, True])

FEE = ("early: coins 80 -> 75", "late: coins 340 -> 335")


def accept(rule, subject, **bounds):
    return Policy(accept=(Acceptance(rule, subject, "Intended.", **bounds),))


def accept_findings(report):
    """Return the policy that accepts each finding of `report` with its `seen`."""
    entries = [
        Acceptance(finding.rule, finding.subject, "Intended.", seen=tuple(each.seen for each in finding.sightings))
        for finding in report.errors + report.reviews
    ]
    return Policy(accept=tuple(entries))


@pytest.mark.parametrize(
    ("bounds", "migrate", "is_covered"),
    [
        ({"amount": -5}, "coins -= 5", True),
        ({"amount": -5}, "coins -= 4", True),
        ({"amount": -5}, "coins -= 6", False),
        ({"amount": -5}, "coins += 5", False),
        ({"amount": 5}, "coins += 5", True),
        ({"amount": 5}, "coins -= 5", False),
        ({"amount": -5}, "coins -= 5 + (coins < 99)", False),
        ({"amount": -5}, "coins = float('nan')", False),
        ({"amount": -5}, "coins -= 5; steps -= 5", False),
        ({"amount": -5, "releases": ("v*",)}, "coins -= 5", True),
        ({"amount": -5, "releases": ("v2",)}, "coins -= 5", False),
        ({"seen": FEE}, "coins -= 5", True),
        ({"seen": FEE}, "coins -= 4", False),
        ({"seen": FEE[:1]}, "coins -= 5", False),
    ],
    ids=str,
)
def test_an_acceptance_covers_a_balance_and_its_saved_copy(bounds, migrate, is_covered, is_observed):
    report = verify_change(accept("balance-changed", "coins", **bounds), migrate=migrate, is_observed=is_observed)
    assert report.passed is is_covered, list_findings(report)
    if is_covered:
        assert_explained(report, "declared", "coins")
        assert [each.accepted for each in report.findings if each.subject == "coins"] == ["Intended."]


def test_an_accepted_fee_does_not_cover_the_same_fee_on_every_resume(is_observed):
    policy = accept("balance-changed", "coins", seen=FEE)
    assert not verify_change(policy, migrate="coins -= 5", resume="coins -= 5", is_observed=is_observed).passed


@pytest.mark.parametrize(
    ("rule", "subject", "migrate", "is_too_loose"),
    [
        ("balance-changed", "coins", "coins -= 5", True),
        ("state-changed", "zone", "zone = 'reef'", True),
        ("id-lost", "ore/iron", "ore['iron'] -= 1", True),
        ("id-lost", "items/*", "items.remove('rope')", True),
        ("state-changed", "(reordered lists)", "deck.reverse(); party.reverse()", True),
        ("id-lost", "items/rope", "items.remove('rope')", False),
    ],
)
def test_an_entry_without_values_is_too_loose(rule, subject, migrate, is_too_loose, is_observed):
    report = verify_change(accept(rule, subject), migrate=migrate, is_observed=is_observed)
    assert (f"error accept-too-loose {subject}" in list_findings(report)) is is_too_loose
    assert report.passed is not is_too_loose


@pytest.mark.parametrize(
    ("accepted", "other"),
    [
        ({"migrate": "del a, b"}, {"migrate": "del a, b, steps", "play": "del steps"}),
        ({"resume": "steps -= 1; lives -= 1"}, {"resume": "steps -= 2; lives -= 1"}),
        (
            {"migrate": "deck.reverse(); party.reverse()"},
            {"migrate": "deck.reverse(); party.reverse(); items.reverse()"},
        ),
        (
            {"migrate": "for _m in party: _m['hp'] += 1"},
            {"migrate": "for _m in party: _m['hp'] += 1 + (_m['id'] == 'bo')"},
        ),
        ({"migrate": "steps = 2**60 + 1"}, {"migrate": "steps = 2**60 + 2"}),
        ({"migrate": "steps = 0.1234567"}, {"migrate": "steps = 0.1234568"}),
        ({"migrate": "zone = 'x' * 300 + 'a'"}, {"migrate": "zone = 'x' * 300 + 'b'"}),
        ({"migrate": "del ore['iron']"}, {"migrate": "ore.clear()"}),
    ],
    ids=str,
)
def test_seen_covers_just_the_accepted_change(accepted, other, is_observed):
    old = {"initial": "a = b = 1", "play": "a = b = 5"} if "del a" in accepted.get("migrate", "") else {}
    common = {"old": old, "is_observed": is_observed}
    policy = accept_findings(verify_change(**common, **accepted))
    assert policy.accept
    assert_findings(verify_change(policy, **common, **accepted))
    assert verify_change(policy, **common, **other).exit_code == 1


def test_an_entry_that_matches_nothing_is_a_warning(is_observed):
    report = verify_change(accept("id-lost", "items/rope"), is_observed=is_observed)
    assert_findings(report, "warning accept-unused items/rope")


def test_ignore_covers_its_paths_but_nothing_observed(is_observed):
    policy = Policy(ignore={"ste*": "A statistic.", "party": "Cosmetic.", "coins": "A score."})
    report = verify_change(policy, migrate="steps = 0; party[0]['hp'] = 1", is_observed=is_observed)
    assert_explained(report, "declared", "steps")
    assert_reported(verify_change(policy, migrate="lives = 0", is_observed=is_observed), "lives")
    assert verify_change(policy, migrate="coins -= 1", is_observed=is_observed).passed is not is_observed

"""Tests `ReviewSession` against a stub verifier, which can report any combination of errors and review findings."""

import contextlib
from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest

from migrator.config import read_config
from migrator.features.review.session import ReviewSession
from migrator.model.report import AcceptanceUse
from migrator.model.request import Request
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Machine
from tests.support.findings import make_finding, make_report


def is_covered(entry, finding):
    is_seen = not entry.seen or finding.sightings[0].seen in entry.seen
    return entry.rule == finding.rule and fnmatchcase(finding.subject, entry.subject) and is_seen


@pytest.fixture
def start_session(game, monkeypatch):
    def create_session(*findings, follow_up=None):
        """`follow_up` is reported only once the config has an entry."""

        def verify_stub(pipeline, request):
            entries = pipeline.project.config.policy.accept
            current = [*findings, follow_up] if follow_up and entries else findings
            uses = tuple(AcceptanceUse(entry, sum(is_covered(entry, each) for each in current)) for entry in entries)
            remaining = [each for each in current if not any(is_covered(entry, each) for entry in entries)]
            return SimpleNamespace(report=make_report(*remaining, acceptances=uses))

        monkeypatch.setattr(Pipeline, "verify", verify_stub)
        return ReviewSession(game.path, Request(), lambda: contextlib.nullcontext(Machine()))

    return create_session


def read_entries(game):
    return [(entry.subject, entry.seen) for entry in read_config(game.path).policy.accept]


def test_all_excludes_an_error_with_the_same_rule_and_subject(game, start_session):
    session = start_session(make_finding("error", seen="sprout: gold 40 -> 0"), make_finding())
    session.accept_all_reviews("A gift.")
    assert read_entries(game) == [("gold", ("bloom: gold +25",))]
    assert [finding.severity for finding in session.report.findings] == ["error"]


@pytest.mark.parametrize(("subject", "seen"), [("gold", "bloom: gold +25"), ("gold", ""), ("g*d", "")])
def test_entry_that_would_cover_an_error_is_not_written(game, start_session, subject, seen):
    review = make_finding(subject=subject, seen=seen)
    session = start_session(make_finding("error"), review, make_finding(subject="gems", seen="bloom: gems x10"))
    assert session.accept_finding(review, "A gift.") == ()
    session.accept_all_reviews("A gift.")
    assert read_entries(game) == [("gems", ("bloom: gems x10",))]
    assert [finding.severity for finding in session.report.findings] == ["error", "review"]


def test_all_accepts_a_review_finding_that_an_acceptance_reveals(game, start_session):
    session = start_session(make_finding(), follow_up=make_finding(subject="gems"))
    session.accept_all_reviews("A gift.")
    assert [subject for subject, _ in read_entries(game)] == ["gold", "gems"]
    assert session.report.passed


def test_single_acceptance_excludes_values_that_were_not_shown(game, start_session):
    finding, follow_up = make_finding(), make_finding(seen="sprout: gold +99")
    session = start_session(finding, follow_up=follow_up)
    session.accept_finding(finding, "A gift.")
    session.mark_visited(finding)
    assert read_entries(game) == [("gold", ("bloom: gold +25",))]
    assert [each.sightings for each in session.get_pending_findings()] == [follow_up.sightings]


def test_acceptance_is_kept_if_its_verification_is_interrupted(game, start_session, monkeypatch):
    def raise_interrupt(pipeline, request):
        raise KeyboardInterrupt

    session = start_session(finding := make_finding())
    monkeypatch.setattr(Pipeline, "verify", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        session.accept_finding(finding, "A gift.")
    assert read_entries(game) == [("gold", ("bloom: gold +25",))]

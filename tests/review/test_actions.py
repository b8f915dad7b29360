import io

import pytest

from migrator.cli.prompts import Prompter
from migrator.features.accept.narrowing import entries_for
from migrator.features.review import actions
from migrator.model.errors import UsageError
from migrator.model.report import AcceptanceUse, Sighting
from migrator.model.request import Request
from migrator.model.settings import Acceptance
from tests.support.findings import make_finding, make_report


@pytest.fixture
def make_prompter(monkeypatch):
    def create_prompter(answers):
        monkeypatch.setattr("sys.stdin", io.StringIO(answers))
        return Prompter()

    return create_prompter


@pytest.mark.parametrize(
    ("subject", "evidence", "expected"),
    [
        ("gold", {}, []),
        ("pets/hen", {"found_in": "saved data"}, ["pets.hen"]),
        ("(removed fields)", {"found_in": "saved data"}, []),
        ("(removed fields)", {"found_in": "saved data", "subjects": ["a/b", "c.*.d"]}, ["a.b", "c.*.d"]),
    ],
)
def test_ignorable_paths(subject, evidence, expected):
    assert actions.get_ignorable_paths(make_finding(subject=subject, evidence=evidence)) == expected


def test_rename_needs_a_set_and_an_old_id():
    evidences = [{"set": "pets"}, {"old_id": "hen"}, {"set": "pets", "old_id": 0}]
    assert [actions.can_rename(make_finding(evidence=each)) for each in evidences] == [False, False, True]


def test_rename_candidates_are_unique():
    evidence = {"set": "pets", "old_id": "hen", "new_ids": ["duck"], "candidate_ids": ["owl", "duck", "hen"]}
    assert actions.get_rename_candidates(make_finding(evidence=evidence)) == ["duck", "owl"]


@pytest.mark.parametrize(
    ("other", "new", "is_offered"),
    [
        (make_finding(), None, True),
        (make_finding(), "v2", False),
        (make_finding("warning", "unproven", "v1", blocks=True), None, False),
        (make_finding("error", "load-failed", "save"), None, False),
    ],
)
def test_unused_entries_are_offered_only_after_a_complete_run(other, new, is_offered):
    unused, used = (Acceptance("id-lost", "pets/hen", "Old.", (release,)) for release in ("v0", "v1"))
    warning = make_finding("warning", "accept-unused", "pets/hen", evidence={"rule": "id-lost"})
    report = make_report(other, warning, acceptances=(AcceptanceUse(unused, 0), AcceptanceUse(used, 1)))
    assert actions.get_unused_acceptances(report, Request(new=new)) == ([unused] if is_offered else [])


def test_gain_is_written_as_an_integer():
    finding = make_finding(sightings=(Sighting("v1", "bloom", "save", 25, "bloom: gold +25"),))
    [entry] = entries_for(finding, finding.sightings, make_report(finding), set())
    assert repr(entry.amount) == "25"


@pytest.mark.parametrize(
    ("old_id", "candidates", "answers", "expected"),
    [
        ("hen", ["duck", "owl"], "2\n", ["owl"]),
        ("hen", ["duck", "owl"], "3\nhen\n1, goose\n", ["duck", "goose"]),
        ("hen", ["a, b"], "a, b\n", ["a, b"]),
        ("hen", [], "\n", []),
        (7, [20, 30], "1\n", [1]),
        ("7", ["20", "30"], "1\n", ["1"]),
    ],
)
def test_new_id_answers(make_prompter, old_id, candidates, answers, expected):
    assert make_prompter(answers).ask_new_ids(old_id, candidates) == expected


@pytest.mark.parametrize(
    ("answers", "expected"), [("all\n", ["a", "b", "c"]), ("0\nx\n3, 1\n", ["c", "a"]), ("\n", [])]
)
def test_path_answers(make_prompter, answers, expected):
    assert make_prompter(answers).ask_paths(["a", "b", "c"]) == expected


def test_end_of_input_is_a_usage_error_only_before_the_first_answer(make_prompter):
    with pytest.raises(UsageError, match="not a terminal"):
        make_prompter("").ask_text("Reason")
    with pytest.raises(EOFError):
        make_prompter("invalid\n").ask_choice({"skip": "skip"})

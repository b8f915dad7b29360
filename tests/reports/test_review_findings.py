import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from migrator import render
from migrator.cli.display import Lines
from migrator.model.checklist import Checklist, Item
from migrator.model.report import Cell, ExplainedDifference, ReasonUse
from migrator.reports import FORMATS, checklist
from migrator.reports.cases import cases
from migrator.reports.digest import headline
from scripts import report_schema
from tests.reports.hostile import IDS
from tests.support.findings import make_finding, make_report

REVIEW = make_finding(evidence={"relation": "x10"})
ERROR = make_finding("error", "id-lost", "pets/hen")
READABLE_FORMATS = [name for name in FORMATS if name != "json"]
EXPLAINED = (
    ExplainedDifference("v1", "bloom", "save", "load", "beds/ruze", "ruze", "rose", "renamed"),
    ExplainedDifference("v2", "bloom", "save", "load", "version", "1", "2", "bookkeeping"),
    ExplainedDifference("v1", "bloom", "save", "resume", "gold", "+3", "+4", "new rate"),
    ExplainedDifference("v1", "bloom", "save", "load", "shed", "absent", "[]", "added"),
)


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        ([ERROR], "1 fault found"),
        ([REVIEW], "1 change to review"),
        ([ERROR, REVIEW, make_finding(subject="gems")], "1 fault found and 2 changes to review"),
        ([make_finding("error"), REVIEW], "1 fault found and 1 change to review"),
    ],
)
def test_headline_counts_errors_and_reviews_separately(findings, expected):
    assert headline(make_report(*findings)) == f"{expected}, in 1 save from 1 old build."


@pytest.mark.parametrize("format_name", READABLE_FORMATS)
def test_review_finding_has_its_label_evidence_and_next_command(format_name):
    text = render(make_report(REVIEW), format_name)
    assert re.search(r"review(:|</span>)? balance-changed", text, re.IGNORECASE)
    assert all(part in text for part in ("migrator review", "x10", REVIEW.reproduce))
    assert "migrator review" not in render(make_report(ERROR), format_name)


@pytest.mark.parametrize("format_name", READABLE_FORMATS)
def test_grouped_paths_and_caught_exception_are_shown(format_name):
    removed = make_finding(rule="state-changed", subject="(removed fields)", evidence={"subjects": ["a.b", "shed.hoe"]})
    reset = make_finding("error", "save-reset", "save", evidence={"error": "KeyError: barn"})
    text = render(make_report(reset, removed), format_name)
    assert "a.b, shed.hoe" in text
    assert "KeyError: barn" in text


def test_exception_is_not_repeated_beside_its_traceback():
    evidence = {"error": "KeyError: barn", "traceback": 'File "game.py", line 3\nKeyError: barn'}
    text = render(make_report(make_finding("error", "save-reset", "save", evidence=evidence)), "text")
    assert (text.count("KeyError: barn"), text.count("game.py")) == (1, 1)


@pytest.mark.parametrize(("findings", "expected_type"), [([REVIEW], "review"), ([ERROR, REVIEW], "failed")])
def test_junit_failure_type(findings, expected_type):
    root = ElementTree.fromstring(render(make_report(*findings), "junit").encode())
    assert [failure.get("type") for failure in root.iter("failure")] == [expected_type]


def test_review_finding_without_a_cell_fails_the_overall_case():
    report = make_report(make_finding(sightings=()), cells=(Cell("v1", "bloom", "unproven", ()),))
    assert [case.status for case in cases(report)] == ["unproven", "failed"]


def test_github_annotation_has_the_error_level():
    assert render(make_report(REVIEW), "github").startswith("::error title=review balance-changed%3A gold::")


def test_checklist_labels_review_findings():
    item = Item("Saves", "failed", "1 save.", (ERROR, REVIEW))
    text = checklist.render(Checklist("failed", "working tree", (item,), (), (), ()))
    assert "  - `id-lost`: " in text
    assert "  - **review** `balance-changed`: " in text
    assert "1 change to review. Run `migrator review --chains --rollback --thorough`" in text


def test_progress_labels_review_findings(capsys):
    Lines().announce([ERROR, REVIEW])
    assert re.findall(r"found (.*?):", capsys.readouterr().err) == ["id-lost", "balance-changed (to review)"]


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_explanations_have_their_counts(format_name):
    report = make_report(reasons=(ReasonUse("new rate", ("gold",), "gold is 4", 12),))
    assert "new rate (12)" in render(report, format_name).lower()


def test_explained_differences_are_grouped_by_save_and_comparison():
    expected = """
Explained differences (expected -> actual)
  revision v1, scenario bloom, route save
    load:
      beds/ruze: ruze -> rose  [renamed]
      shed: absent -> []  [added]
    resume:
      gold: +3 -> +4  [new rate]
  revision v2, scenario bloom, route save
    load:
      version: 1 -> 2  [bookkeeping]
"""
    assert expected in render(make_report(explained=EXPLAINED), "text")


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_explained_section_is_present_only_with_differences(format_name):
    text = render(make_report(explained=EXPLAINED), format_name)
    assert all(each.path in text and each.explanation in text for each in EXPLAINED)
    assert "Explained differences" not in render(make_report(), format_name)


def test_markdown_truncates_explained_differences_after_the_findings():
    text = render(make_report(REVIEW, explained=EXPLAINED * 5000), "markdown")
    assert 50_000 < len(text) < 65_536
    assert all(part in text for part in ("### Review: ", "beds/ruze", "sections did not fit"))


def test_json_satisfies_the_schema():
    data = json.loads(render(make_report(REVIEW, explained=EXPLAINED), "json"))
    jsonschema.validate(data, json.loads(report_schema.FILE.read_text(encoding="utf-8")))
    assert (data["findings"][0]["severity"], len(data["explained"])) == ("review", 4)


@pytest.mark.parametrize("format_name", FORMATS)
def test_game_text_stays_inert(format_name):
    texts = [*IDS, ":", "::error::obeyed"]
    findings = [
        make_finding(subject=f"({index})", evidence={"relation": text, "subjects": [text], "error": text})
        for index, text in enumerate(texts)
    ]
    explained = tuple(ExplainedDifference(*[text] * 8) for text in texts)
    output = render(make_report(*findings, explained=explained), format_name)
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\uffff]|##\w*\[|^\s*::error::|^ +::", output, re.MULTILINE)
    if format_name == "html":
        assert not re.search(r"<script|<img|<b>", output)
    if format_name == "markdown":
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(output)
        assert "html_block" not in {block.type for block in blocks}
        assert {part.type for block in blocks for part in block.children or ()} == {"text", "code_inline"}

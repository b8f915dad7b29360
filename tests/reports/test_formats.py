import json
import re
from xml.etree import ElementTree

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

import migrator
from migrator import render
from migrator.model.report import Location
from migrator.reports import FORMATS, markdown
from migrator.reports.digest import inert
from scripts import report_schema
from tests.reports.hostile import IDS, TAG
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, migrate, on_load, rename, retire_a_pet_that_no_save_keeps

GITHUB_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def outcomes(report):
    suite = ElementTree.fromstring(render(report, "junit").encode()).find("testsuite")
    found = {case.get("name"): next((child.tag for child in case if child.tag != "system-out"), None) for case in suite}
    totals = [len(found), *(list(found.values()).count(tag) for tag in ("failure", "error", "skipped"))]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == totals
    return found


def many(report, number, **changes):
    return replace(
        report,
        findings=tuple(replace(report.findings[0], subject=f"s{n}", cause=f"c{n}", **changes) for n in range(number)),
    )


def test_text_tells_one_cause_once_and_where_to_look(paid_twice):
    text = render(paid_twice, "text")
    assert text.startswith("FAILED: 1 fault found, in 4 saves from 2 old builds.\n\nerror double-reward: medals\n")
    assert re.search(r"`grew_ruze` became `grew_rose` .* paid 30 gold again", text)
    assert all(f"`grew_{bed}`" in text for bed in ("ruze", "rose", "mak", "poppy", "len", "flax"))
    assert f"  Look at: {CONTENT}:1\n" in text
    assert re.search(r"\nv2 +FAIL +FAIL\nworking tree +ok +ok\n", text)


def test_text_shows_one_crash_once_for_all_its_routes(garden, verify):
    garden.append(ADAPTER, "save_backup, load_backup = save, load\n").commit("v1")
    text = render(verify(migrate(garden, 'data["barn"]')), "text")
    assert text.startswith("FAILED: 1 fault found")
    assert (text.count("`load_backup` raised KeyError"), text.count("Traceback")) == (1, 1)


def test_junit_has_a_case_for_each_release_and_scenario(paid_twice):
    failed = {f"{release}: {scenario}": "failure" for release in ("v1", "v2") for scenario in ("sprout", "bloom")}
    passed = {"working tree: sprout": None, "working tree: bloom": None, "run: overall": None}
    assert outcomes(paid_twice) == failed | passed
    case = ElementTree.fromstring(render(paid_twice, "junit").encode()).find("*/testcase")
    assert (case.get("file"), case.get("line")) == (CONTENT, "1")
    assert "grew_ruze" in case.find("failure").text
    assert "grew_len" not in case.find("failure").text, "that medal is in the other scenario's save"


def test_junit_fails_on_what_belongs_to_no_cell(garden, verify):
    game = retire_a_pet_that_no_save_keeps(garden)
    assert {name: tag for name, tag in outcomes(verify(game)).items() if tag} == {"run: overall": "failure"}


def test_junit_never_passes_what_is_unproven(garden, verify):
    assert outcomes(verify(garden))["run: overall"] == "error"


def test_annotations_point_from_the_top_of_the_repository(paid_twice):
    annotation, *_, verdict = render(replace(paid_twice, folder="games/a, b: c/"), "github").splitlines()
    assert annotation.startswith(f"::error file=games/a%2C b%3A c/{CONTENT},line=1,title=double-reward%3A medals::")
    assert "%0AReproduce: migrator verify --from v1 --scenario bloom%0A" in annotation
    assert verdict.startswith("FAILED: ")


def test_annotations_past_githubs_limit_are_counted(paid_twice):
    errors = [line for line in render(many(paid_twice, 25), "github").splitlines() if line.startswith("::error")]
    assert len(errors) == 10
    assert errors[-1].startswith("::error title=16 more from migrator::double-reward: s9, ")


def test_markdown_fits_in_a_comment_and_says_what_it_left_out(paid_twice):
    text = render(many(paid_twice, 2000), "markdown")
    assert 50_000 < len(text) < 65_536
    assert text.startswith("## ❌ Failed: 2000 faults found")
    assert re.search(r"\n\d+ sections did not fit", text)


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "json"])
def test_another_commands_report_has_its_own_summary_and_diff(paid_twice, name):
    finding = replace(
        paid_twice.findings[0], evidence={"diff": "-old_line\n+new_line\n"}, sightings=(), location=Location("m.py", 7)
    )
    report = replace(
        paid_twice, command="sabotage", summary="1 break survived.", findings=(finding,), cells=(), observed={}
    )
    text = render(report, name)
    assert "+new_line" in text
    assert "m.py:7" in text
    assert "1 break survived." in text or name == "junit"
    assert outcomes(report) == {"run: overall": "failure"}


@pytest.mark.parametrize("name", FORMATS)
def test_nothing_that_a_terminal_or_a_runner_obeys_gets_through(hostile, name):
    text = render(hostile, name)
    assert "žluťoučký 木" in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\uffff]|##\w*\[|^\s*::error::", text, re.MULTILINE)


def test_json_keeps_hostile_text_whole(hostile):
    report = json.loads(render(hostile, "json"))
    assert [each["evidence"]["old_id"] for each in report["findings"] if each["rule"] == "id-duplicated"] == IDS
    assert report["revisions"] == [TAG]


def test_junit_stays_well_formed(hostile):
    assert outcomes(hostile)[f"{TAG}: all"] == "failure"
    failure = ElementTree.fromstring(render(hostile, "junit").encode()).find("*/testcase/failure")
    assert all(inert(name) in failure.text for name in IDS)


def test_each_annotation_is_one_line(hostile):
    *annotations, _ = render(hostile, "github").splitlines()
    assert all(re.fullmatch(r"::(error|warning|notice) (\w+=[^:,]*,?)+::(%25|%0A|[^%])*", line) for line in annotations)
    assert "100%25 a,b" in "".join(annotations)


def test_markdown_has_only_its_own_markup(hostile):
    blocks = GITHUB_MARKDOWN.parse(render(hostile, "markdown"))
    own = r"<details><summary>[\w ]+</summary>\n|</details>\n"
    assert all(re.fullmatch(own, block.content) for block in blocks if block.type == "html_block")
    inlines = [part for block in blocks for part in block.children or ()]
    assert {part.type for part in inlines} == {"text", "code_inline"}
    assert not [part for part in inlines if part.type == "text" and re.search(r"@|#|www\.|//|:tada", part.content)]
    assert [block.type for block in blocks].count("td_open") == 6


@given(st.lists(st.sampled_from([*"`*_~<>[]()|\\#-+.1a \n&!$", "``", "<b>", "&lt;", "--", "1."])).map("".join))
def test_any_text_stays_text_in_markdown(text):
    for source in (f"- {markdown.prose(text)}", markdown.table(["a"], [[markdown.prose(text)], [markdown.code(text)]])):
        blocks = GITHUB_MARKDOWN.parse(source)
        inlines = [part for block in blocks for part in block.children or ()]
        assert {part.type for part in inlines} <= {"text", "code_inline"}
        assert {block.tag for block in blocks} <= {"", "ul", "li", "p", "table", "thead", "tbody", "tr", "th", "td"}
    shown = "".join(part.content for part in GITHUB_MARKDOWN.parseInline(markdown.prose(text))[0].children)
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", inert(text))


def test_the_schema_matches_the_structs():
    written = json.loads(report_schema.FILE.read_text(encoding="utf-8"))
    assert written == json.loads(json.dumps(report_schema.schema())), "run scripts/report_schema.py"


def test_real_reports_satisfy_the_schema(paid_twice, hostile, game, verify):
    validator = jsonschema.Draft202012Validator(json.loads(report_schema.FILE.read_text(encoding="utf-8")))
    on_load(game, "garden.gold -= 1")
    game.write({"migrator.toml": '[[accept]]\nrule = "id-lost"\nsubject = "pets/cat"\nreason = "Gone."\n'})
    for report in (paid_twice, hostile, verify(game), verify(game, shard=(1, 2))):
        data = json.loads(render(report, "json"))
        validator.validate(data)
        assert msgspec.convert(data, migrator.Report) == report
        assert not validator.is_valid(data | {"verdict": "fine"})


def test_one_run_writes_every_format_and_the_next_the_same_bytes(game, cli, tmp_path):
    rename(game, MOVE_BEDS)
    for run in ("first", "second"):
        options = [word for name in FORMATS for word in ("--format", name, "--output", tmp_path / run / name)]
        done = cli(game, "verify", *options, env={"MIGRATOR_CACHE_DIR": str(tmp_path / f"cache of the {run}")})
        assert (done.returncode, done.stdout[:7]) == (1, "FAILED:")
    for name in FORMATS:
        assert b"grew_ruze" in (tmp_path / "first" / name).read_bytes()
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--format json --format html", "Only one report can go to standard output"),
        ("--format json --output a --format html --output x/../a", "Two reports cannot go to one file"),
        ("--output garden", "is a folder"),
    ],
)
def test_a_slip_in_the_outputs_is_refused(game, cli, options, complaint):
    done = cli(game, "verify", *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_an_unknown_format_is_named(paid_twice):
    with pytest.raises(migrator.UsageError, match="Did you mean `junit`"):
        render(paid_twice, "xunit")


def test_what_a_failed_setup_printed_is_shown_line_by_line(garden, cli):
    garden.commit("v1")
    garden.write({"migrator.toml": '[[revisions]]\nlast = "v1"\nsetup = "echo one&& echo two&& exit 1"\n'})
    done = cli(garden, "verify")
    assert (done.returncode, done.stdout.count("\n  one\n  two\n")) == (3, 1), done.stdout

import pytest

from migrator.analysis.rules import RULES
from migrator.model.shipped import rule_pages, shipped


@pytest.mark.parametrize("rule", sorted({*RULES, *rule_pages()}))
def test_every_rule_has_a_page_and_a_row_in_the_index(rule):
    assert RULES[rule].page == rule_pages()[rule]
    title, summary, *body = rule_pages()[rule].read_text(encoding="utf-8").split("\n\n")

    assert title == f"# {rule}"
    assert len(summary.split()) > 3
    assert any("fix" in part.lower() for part in body)
    assert f"(rules/{rule}.md)" in shipped("docs/rules.md").read_text(encoding="utf-8")


def test_explain_prints_the_page(cli, tmp_path):
    assert cli(tmp_path, "explain", "id-lost").stdout == rule_pages()["id-lost"].read_text(encoding="utf-8")
    assert [line.split()[0] for line in cli(tmp_path, "explain").stdout.splitlines()] == list(rule_pages())


def test_a_misspelt_rule_gets_a_suggestion(cli, tmp_path):
    done = cli(tmp_path, "explain", "double-rewards")

    assert (done.returncode, "Did you mean `double-reward`?" in done.stderr) == (2, True)

import re
import subprocess

import pytest

import migrator
from migrator.features.setup import example
from tests.support.guides import GUIDES, run_guide

pytestmark = pytest.mark.needs("bash")


@pytest.fixture
def harbor(tmp_path):
    example.build(tmp_path / "harbor", "broken")
    return tmp_path / "harbor"


@pytest.mark.long
def test_the_developers_guide(harbor):
    def dismiss_the_lookout():
        file = harbor / "harbor/migrations.py"
        step = '    if campaign["voyage"]:\n'
        dismissal = '    campaign["crew"] = [hand for hand in campaign["crew"] if hand != "lookout"]\n'
        file.write_text(file.read_text().replace(step, dismissal + step))

    edits = {"Fix it": lambda: example.apply_fix(harbor), "Accept a change that you mean": dismiss_the_lookout}
    assert len(run_guide("fixing", harbor, edits)) == 10


@pytest.mark.long
def test_the_guide_for_ci(harbor, tmp_path):
    subprocess.run(["git", "clone", "-q", "--depth", "1", harbor.as_uri(), tmp_path / "clone"], check=True)
    run_guide("ci", tmp_path / "clone")
    assert {file.name for file in (tmp_path / "reports").iterdir()} == {
        "junit.xml",
        "saves.html",
        "tests.xml",
        "summary.md",
    }


@pytest.mark.long
def test_the_python_example_runs_and_the_page_has_every_public_name(harbor, monkeypatch, capsys):
    page = (GUIDES / "reports.md").read_text(encoding="utf-8")
    monkeypatch.chdir(harbor)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "double-reward achievements/charted_isle1 " in capsys.readouterr().out
    for name in (*migrator.__all__, *migrator.Report.__struct_fields__, *migrator.Finding.__struct_fields__):
        assert re.search(rf"`{name}[`(]", page), name
    assert all(callable(getattr(migrator, name)) for name in migrator.__all__)

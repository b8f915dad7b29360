"""The manual's code runs, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from migrator.features.setup import example

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.long
def test_the_tutorials_adapter_catches_the_demos_fault(tmp_path, cli):
    game = example.build(tmp_path / "harbor", "broken")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)
    (game / "tutorial.py").write_text("\n\n".join(blocks))
    (game / "migrator.toml").write_text('[[revisions]]\nlast = "HEAD"\nadapter = "tutorial.py"\n')
    (game / "migrator_adapter.py").write_text("from tutorial import *\n")
    assert "load: no change" in cli(game, "show", ".", "veteran", "--keep", tmp_path / "kept").stdout
    assert cli(game, "doctor").returncode == 0
    assert "4 achievements, 200 coins in all" in cli(game, "verify").stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"

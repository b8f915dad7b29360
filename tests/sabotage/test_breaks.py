import ast

import pytest

from migrator.features.sabotage.breaks import breaks_in
from migrator.features.sabotage.syntax import Source

PYTHON = '''\
NAMES: dict[str, tuple[str, str]] = {"á": "x", "b": "y"}
def upgrade(data):
    """Not a step."""
    if data["version"] > 2:
        raise ValueError("newer")
    names = NAMES
    print("upgrading")
    if data["version"] < 2: data["gold"] *= 10; data["version"] = 2
'''
JAVASCRIPT = """\
const PAIRS = [["a", "x"], ["b", "y"]]
function upgrade(data) {
  if (data.version === 1) data.gold *= 10
  try { check(data) } catch { data.bad = true }
}
"""


def broken(path, text):
    source = Source(path, text.encode())
    return [(each.kind, each.line, each.content.decode()) for each in breaks_in(source, source.root)]


@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_python(dress):
    breaks = broken("steps.py", dress(PYTHON))
    changed = {
        (kind, text.splitlines()[line - 1].lstrip("\ufeff ").rpartition("] = {")[2]) for kind, line, text in breaks
    }
    assert changed >= {
        ("drop-entry", ' "b": "y"}'),
        ("drop-entry", '"á": "x", }'),
        ("swap-targets", '"á": "y", "b": "x"}'),
        ("skip-step", "pass"),
        ("skip-step", 'if data["version"] < 2: pass; data["version"] = 2'),
        ("repeat-step", 'if data["version"] < 2: data["gold"] *= 10; data["gold"] *= 10; data["version"] = 2'),
        ("shift-version", 'if data["version"] <= 2: data["gold"] *= 10; data["version"] = 2'),
        ("shift-version", 'if data["version"] < 1: data["gold"] *= 10; data["version"] = 2'),
    }
    assert [line for _, line, _ in breaks] == [1] * 3 + [8] * 8
    for _, _, text in breaks:
        ast.parse(text.encode())


@pytest.mark.parametrize(
    ("path", "frame"),
    [
        ("steps.js", "{}"),
        ("steps.ts", "type Row = [string, string];\n{}"),
        ("index.html", "<p>a < b</p><script>{}</script>"),
    ],
)
def test_javascript(path, frame):
    breaks = broken(path, frame.format(JAVASCRIPT))
    expected = [
        ("drop-entry", '[ ["b", "y"]]'),
        ("swap-targets", '[["a", "y"], ["b", "x"]]'),
        ("shift-version", "data.version === 2"),
        ("shift-version", "data.version === 0"),
        ("skip-step", "=== 1) ;"),
        ("repeat-step", "=== 1) { data.gold *= 10; data.gold *= 10 }"),
    ]
    assert [pair for pair in expected if not any(kind == pair[0] and pair[1] in text for kind, _, text in breaks)] == []
    assert all("data.bad = true" in text and not Source(path, text.encode()).root.has_error for _, _, text in breaks)

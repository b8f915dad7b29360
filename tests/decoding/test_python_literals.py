import pytest

from migrator.decoding import read_save
from migrator.model.save import Save


def read_text(text):
    return read_save(Save({"dir/game.py": text.encode()}))


@pytest.mark.parametrize("prefix", ["", "session_info = "])
def test_a_literal_is_read_and_written_back(prefix):
    data = read_text(prefix + "{'hp': 7, 'is_shiny': False, 'team': {0: ['tackle']}, 'map': None}\n")
    assert data.parts == {"game": {"hp": 7, "is_shiny": False, "team": {0: ["tackle"]}, "map": None}}
    assert data.written({"game": {"hp": 8}}).files == {"dir/game.py": f"{prefix}{{'hp': 8}}\n".encode()}


def test_a_literal_with_tuples_is_read_but_not_written():
    data = read_text("{'at': (1, 2), 'seen': {3}}")
    assert data.parts == {"game": {"at": [1, 2], "seen": frozenset({3})}}
    assert data.written({"game": {"at": [1, 3]}}) is None


@pytest.mark.parametrize("text", ["{'a': open('file', 'w')}", "['a', ...]", "[" * 500 + "'a'" + "]" * 500])
def test_anything_else_is_undecoded(text):
    assert read_text(text).undecoded == ("dir/game.py",)

import errno
import os

import pytest

from migrator.config import read_config
from migrator.config.declarations import add_ignored_paths, add_rename, remove_acceptances
from migrator.model.errors import UsageError

INLINE_ENTRY = '{{ rule = "id-lost", subject = "{}", reason = "Old." }}'
TABLE_ENTRY = '[[accept]]\nrule = "id-lost"\nsubject = "{}"\nseen = [\n  "x",\n]\nreason = "Old."\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("migrator.toml", "\ufeff# first\ntimeout = 5  # second"),
        ("migrator.toml", "[ignore]\nui = 'UI.'  # first\n\n# second\n[renames.pets]\ncat = 'lynx'"),
        ("migrator.toml", "ignore = { ui = 'UI.' }  # first\nrenames.pets.cat = 'lynx'  # second\n"),
        ("migrator.toml", "# first\n[renames]\npets = { hen = 'old' }  # second\n"),
        ("migrator.toml", "[renames.pets]  # first\nhen = 'old'  # second\n"),
        ("pyproject.toml", "[tool.migrator]\ntimeout = 5  # first\n\n# second\n[tool.ruff]\nfix = true\n"),
        ("pyproject.toml", "[tool.migrator.ignore]  # first\n[project]\nname = 'x'  # second\n"),
    ],
)
def test_additions_preserve_comments_and_line_endings(tmp_path, name, text, newline):
    file = tmp_path / name
    file.write_bytes(text.replace("\n", newline).encode())
    before = read_config(tmp_path).policy

    add_ignored_paths(file, ["cats.*.mood", 'é"\x1b'], "Not progress.")
    add_rename(file, "pets", "hen", ["duck"])
    add_rename(file, "shed.tools", 3, [4, 5])

    policy, after = read_config(tmp_path).policy, file.read_bytes().decode()
    assert policy.ignore == before.ignore | dict.fromkeys(["cats.*.mood", 'é"\x1b'], "Not progress.")
    assert policy.renames == {"pets": before.renames.get("pets", {}) | {"hen": ("duck",)}, "shed.tools": {"3": (4, 5)}}
    assert "# first" in after and "# second" in after
    assert after.startswith("\ufeff") == text.startswith("\ufeff")
    assert after.count("\r\n") == (after.count("\n") if newline == "\r\n" else 0)
    assert list(tmp_path.iterdir()) == [file]


def test_new_key_is_inserted_before_the_next_tables_comment(tmp_path):
    file = tmp_path / "migrator.toml"
    file.write_text("[ignore]\nui = 'UI.'\n\n# Variables.\n[env]\nA = '1'\n")
    add_ignored_paths(file, ["log"], "A log.")
    assert file.read_text() == "[ignore]\nui = 'UI.'\nlog = \"A log.\"\n\n# Variables.\n[env]\nA = '1'\n"


def test_removal_preserves_other_entries_and_comments(tmp_path):
    file = tmp_path / "migrator.toml"
    first, second, third = map(TABLE_ENTRY.format, "abc")
    file.write_text(f"timeout = 5\n\n{first}\n# About b.\n{second}\n{third}\n# Variables.\n[env]\nA = '1'\n")
    remove_acceptances(file, read_config(tmp_path).policy.accept[::2])
    assert file.read_text() == f"timeout = 5\n\n# About b.\n{second}\n# Variables.\n[env]\nA = '1'\n"


@pytest.mark.parametrize("kept_count", [0, 1])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("migrator.toml", f"# Mine\naccept = [\n  {INLINE_ENTRY.format('a')},\n  {INLINE_ENTRY.format('b')},\n]\n"),
        ("pyproject.toml", "# Mine\n" + "".join(map(TABLE_ENTRY.format, "ab")).replace("[[", "[[tool.migrator.")),
    ],
)
def test_removal_in_other_layouts(tmp_path, name, text, kept_count):
    (file := tmp_path / name).write_text(text)
    entries = read_config(tmp_path).policy.accept
    remove_acceptances(file, entries[kept_count:])
    assert read_config(tmp_path).policy.accept == entries[:kept_count]
    assert "# Mine" in file.read_text()


def test_invalid_toml_is_unchanged(tmp_path):
    (file := tmp_path / "migrator.toml").write_text("[ignore\n")
    with pytest.raises(UsageError, match="cannot be read as TOML"):
        add_ignored_paths(file, ["ui"], "UI.")
    assert file.read_text() == "[ignore\n"


def test_failed_write_leaves_the_file_unchanged(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "migrator.toml").write_text("timeout = 5\n")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(UsageError, match="No space left"):
        add_rename(file, "pets", "hen", ["duck"])
    assert (file.read_text(), list(tmp_path.iterdir())) == ("timeout = 5\n", [file])

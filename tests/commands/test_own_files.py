"""What the commands do to the user's files, and with the words on the command line."""

import errno
import os
import subprocess
import sys

import pytest

from migrator.cli import group
from migrator.cli.pairing import paired
from migrator.config.writing import add_acceptances
from migrator.model.errors import UsageError
from migrator.model.recipe import Recipe
from migrator.model.settings import Acceptance
from migrator.pipeline.replays import recipe_files
from tests.snapshots.support import contents
from tests.support.garden import RULES


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)
    return pytest.raises(UsageError, match=r"could not be written.*No space left")


@pytest.mark.few(1)
@pytest.mark.parametrize(
    "words",
    [
        "init",
        "verify --output ../own/report.md",
        "verify --shard 1/2 --format json --output ../own/report.md",
        "release --skip sabotage --skip damage --output ../own/report.md",
        "show v1 sprout --keep ../own/kept",
        "snapshot",
    ],
)
def test_a_full_disk_leaves_no_part_of_a_file(game, tmp_path, monkeypatch, full_disk, words):
    game.append(RULES, "\n").write({"../own/report.md": "Yesterday's."})
    before = game.git("status", "--porcelain")
    monkeypatch.chdir(game.path)
    with full_disk:
        group.main(words.split(), standalone_mode=False)
    assert (contents(tmp_path / "own"), game.git("status", "--porcelain")) == ({"report.md": b"Yesterday's."}, before)


def test_a_full_disk_leaves_the_config_and_no_recipe(tmp_path, full_disk):
    (tmp_path / "migrator.toml").write_bytes(b"# Mine.\n")
    with full_disk:
        add_acceptances(tmp_path / "migrator.toml", [Acceptance("id-lost", "pets/cat", "Gone.")])
    with full_disk:
        recipe_files.write(
            Recipe(revision="v1", start="new", seed=1, actions=()), "A loss.", tmp_path / "a.migrator.json"
        )
    assert contents(tmp_path) == {"migrator.toml": b"# Mine.\n"}


def pairs_of(line):
    """`=FILE` is an --output, and any other word a --format."""
    words = line.split()
    formats, outputs = [word for word in words if word[0] != "="], [word[1:] for word in words if word[0] == "="]
    pairs = paired(formats, outputs, ["outputs" if word[0] == "=" else "formats" for word in words])
    return " ".join(f"{name}={file}" for name, file in pairs)


@pytest.mark.parametrize(
    ("line", "pairs"),
    [
        ("text html =r.html", "text=- html=r.html"),
        ("html =r github", "html=r github=-"),
        ("json =r.html html =r.json", "json=r.html html=r.json"),
        ("json html =a =b", "json=a html=b"),
        ("=a json", "json=a"),
        ("json github =r.json", "json=r.json github=-"),
        ("github junit =r.xml html =r.html", "github=- junit=r.xml html=r.html"),
    ],
)
def test_a_file_gets_its_own_format(line, pairs):
    assert pairs_of(line) == pairs


@pytest.mark.parametrize("line", ["text html =report", "text html =r.html =r.txt", "=r.json html =r.html json"])
def test_outputs_that_can_be_read_two_ways_are_refused(line):
    with pytest.raises(UsageError, match="not clear which --format"):
        pairs_of(line)


def test_the_order_on_the_command_line_counts(garden, cli, tmp_path):
    done = cli(garden, "verify", "--format=json", "--format", "html", "-j", "1", "--output", tmp_path / "r.html")
    assert (done.json["verdict"], "<html" in (tmp_path / "r.html").read_text("utf-8")) == ("unproven", True)


def test_a_pattern_is_not_expanded_against_files_on_windows(tmp_path):
    (tmp_path / "coins.png").touch()
    script = """
import os, types, click.core, migrator.cli
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
migrator.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script, "coins*"], cwd=tmp_path, capture_output=True, text=True)
    assert "There is no command `coins*`" in done.stderr

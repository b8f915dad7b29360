import json

import pytest

from tests.support.bare import bare
from tests.support.garden import ADAPTER, MOVE_BEDS, migrate, rename


def test_each_step_is_printed_and_the_saves_are_kept(game, cli, tmp_path):
    done = cli(rename(game, MOVE_BEDS), "show", "v1", "sprout", "--keep", tmp_path / "kept", "--format", "json")

    gold = {(step["run"], step["step"]): step["observation"]["balances"]["gold"] for step in done.json["steps"]}
    assert [gold["control", step] for step in ("live", "load", "resume")] == [40, 40, 43]
    assert [gold["migrated", step] for step in ("load", "resume", "reload, resumed")] == [40, 73, 73]
    assert [step for run, step in gold if run == "control"][:4] == ["live", "load", "resume", "second resume"]
    assert gold["twin", "resume"] == 43
    saved = [json.loads((tmp_path / "kept" / file).read_text()) for file in done.json["files"]]
    assert done.json["files"] == [f"save/{whose}/dir/garden.json" for whose in ("old", "migrated", "twin")]
    assert [data["medals"] for data in saved] == [["grew_ruze"], ["grew_ruze", "grew_rose"], ["grew_rose"]]


def test_a_failure_is_shown_with_its_traceback_and_the_games_text_is_inert(garden, cli, tmp_path):
    garden.replace(ADAPTER, "append(content.PETS[0])", "append('\\x1b[31mcat')").commit("v1")

    done = cli(migrate(garden, "data['silver']"), "show", "v1", "sprout", env={"TMPDIR": str(tmp_path)})

    assert done.returncode == 0
    assert "failed: `load` raised KeyError: 'silver'" in done.stdout
    assert 'File "garden/storage.py"' in done.stdout
    assert "\\x1b[31mcat" in done.stdout
    assert len(list(tmp_path.glob("migrator-show-*/save/old/dir/garden.json"))) == 1


@pytest.mark.parametrize("has_observe", [True, False])
def test_the_new_build_can_be_shown_alone_before_any_commit(garden, cli, tmp_path, has_observe):
    done = cli(garden if has_observe else bare(garden), "show", ".", "bloom", "--keep", tmp_path / "kept")

    assert "ids.seeds pea, bean x2, kale x3" in " ".join(done.stdout.split())
    assert ("found in the saved data" in done.stdout) != has_observe
    assert "control" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["v1", "sprot"], "Did you mean `sprout`?"),
        (["v9", "sprout"], "`v9` is no tag"),
        (["v1", "sprout", "--route", "backup"], "no route `backup`"),
        (["v1", "sprout", "--keep", "garden"], "in the way"),
    ],
)
def test_bad_input_is_named(game, cli, arguments, complaint):
    done = cli(game, "show", *arguments)

    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
    assert game.git("status", "--porcelain") == ""

import pytest

from migrator import UsageError
from tests.snapshots.support import BREAK_V1
from tests.support.garden import ADAPTER, STORAGE, errors, found, migrate, on_load

READ = """\
def load(ctx):
    file = ctx.dir / "garden.json"
    if not file.exists() or '"version": 1' in file.read_text():
"""


@pytest.fixture
def dropped(game):
    """v1 is older than the oldest supported release."""
    migrate(game).commit("v2")
    return game.write({"migrator.toml": 'oldest = "v2"\n'})


def turn_away(game, *lines):
    return game.replace(ADAPTER, "def load(ctx):\n", READ + "".join(f"        {line}\n" for line in lines))


@pytest.mark.long
def test_a_refusal_that_leaves_the_save_intact_passes(dropped, verify, freeze):
    freeze(turn_away(dropped, "raise SystemExit('Too old.')"))
    report = verify(dropped, chains=True, rollback=True)
    assert (report.verdict, report.saves) == ("passed", 2)
    assert "refuses its saves" in found(report, "not-checked")["v1"].message
    assert verify(dropped.append("migrator.toml", BREAK_V1)).passed
    assert errors(verify(dropped.write({"migrator.toml": ""}))) == {("load-failed", "load")}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["file.unlink()", "raise ValueError('Too old.')"], {("not-refused", "v1")}),
        (["return Garden()"], {("not-refused", "v1")}),
        (["file.exists() and file.rename(ctx.dir / 'old.bak')", "return Garden()"], set()),
    ],
)
def test_the_save_has_to_outlast_the_refusal(dropped, verify, lines, expected):
    report = verify(turn_away(dropped, *lines))
    assert (errors(report), report.passed) == (expected, not expected)


@pytest.mark.parametrize(("note", "is_lost"), [("debug.log", False), ("logs/gold.txt", True)])
def test_the_old_build_says_which_files_hold_progress(garden, verify, note, is_lost):
    garden.append(
        ADAPTER,
        f"""
        def save(garden, ctx, plain=save):
            plain(garden, ctx)
            (ctx.dir / "logs").mkdir(exist_ok=True)
            (ctx.dir / "{note}").write_text(f"gold {{garden.gold}}.")
        """,
    )
    garden.replace(
        ADAPTER,
        "    return storage.parse(",
        f'    {is_lost} and (ctx.dir / "{note}").stat()\n    return storage.parse(',
    )
    garden.commit("v1")
    migrate(garden).commit("v2")
    turn_away(garden, "file.exists() and file.rename(ctx.dir / 'old.bak')", "return Garden()")
    assert errors(verify(garden.write({"migrator.toml": 'oldest = "v2"\n'}))) == (
        {("not-refused", "v1")} if is_lost else set()
    )


@pytest.mark.few(1)
@pytest.mark.parametrize(
    ("name", "text"), [("museum.json", '{"gold": %d}'), ("diary", "I had %d gold."), ("quest.log", '{"gold": %d}')]
)
def test_a_file_that_no_load_reads_may_still_hold_progress(garden, verify, name, text):
    garden.append(
        ADAPTER,
        f"""
        def save(garden, ctx, plain=save):
            plain(garden, ctx)
            (ctx.dir / {name!r}).write_text({text!r} % garden.gold)
        """,
    ).commit("v1")
    migrate(garden).commit("v2")
    turn_away(garden, "file.exists() and file.rename(ctx.dir / 'old.bak')", "return Garden()")
    assert errors(verify(garden.write({"migrator.toml": 'oldest = "v2"\n'}))) == {("not-refused", "v1")}


def test_a_save_that_is_half_loaded_is_a_fault(dropped, verify):
    report = verify(on_load(dropped, 'garden.pets = garden.pets if data["version"] > 1 else []'))
    assert ("id-lost", "pets/cat") in errors(report)
    assert found(report, "not-refused")["v1"].severity == "warning"


def test_a_hotfix_of_an_unsupported_release_is_unsupported_too(dropped, verify):
    turn_away(dropped, "raise ValueError('Too old.')").commit()
    dropped.git("switch", "-q", "--detach", "v1")
    dropped.append(STORAGE, "# mended\n").commit("v1.1")
    dropped.git("switch", "-q", "main")
    report = verify(dropped)
    assert (report.verdict, set(found(report, "not-checked"))) == ("passed", {"v1", "v1.1"})


def test_oldest_must_name_a_revision(game, verify):
    with pytest.raises(UsageError, match="`oldest` names `v9`"):
        verify(migrate(game).write({"migrator.toml": 'oldest = "v9"\n'}))

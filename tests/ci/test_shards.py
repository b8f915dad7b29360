import base64
import json
import shutil
import zlib

import msgspec
import pytest
from msgspec.structs import replace

import migrator
from migrator.features.shards import files as shard_files
from migrator.reports import FORMATS
from tests.support.garden import ADAPTER, CONTENT, MOVE_BEDS, STORAGE, errors, found, migrate, on_load, rename

ACCEPT = """
    [[accept]]
    rule = "id-lost"
    subject = "pets/hen"
    reason = "The hen has left."

    [[accept]]
    rule = "id-lost"
    subject = "pets/cat"
    reason = "Never needed."
"""


@pytest.fixture
def game(game):
    for tag in ("v2", "v3"):
        migrate(game).commit(tag)
    return game


@pytest.fixture
def shards(game, tmp_path):
    def run(count, numbers=None, **options):
        files = []
        for number in numbers or range(1, count + 1):
            files.append(tmp_path / f"shard {len(list(tmp_path.glob('shard *')))}.json")
            report = migrator.verify(game.path, shard=(number, count), **options)
            files[-1].write_text(migrator.render(report, "json"), encoding="utf-8")
        return files

    return run


def harmless(game):
    rename(game)
    return {"pairing-guessed"}


def paid_twice(game):
    rename(game, MOVE_BEDS)
    return {"double-reward", "id-orphaned"}


def accepted(game):
    migrate(game.write({"migrator.toml": ACCEPT}), 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]')
    game.replace(CONTENT, '"hen", ', "").replace(ADAPTER, "PETS[:2]", "PETS[:1]")
    return {"id-lost", "accept-unused"}


def chains_and_rollback(game):
    game.replace(STORAGE, 'raise ValueError("from a newer version")', 'data["gold"] += len(data["beds"])')
    on_load(game, 'garden.gold += 5 * (data["version"] == 2)').commit("v4")
    migrate(game.replace(STORAGE, "+= 5 *", "+= 0 *"))
    return {"chain-diverged", "rollback-unsafe"}


def crashes(game):
    migrate(game, 'if data["version"] == 2:\n    data["fair"]["round"]')
    return {"load-failed"}


def unstable_state(game):
    migrate(game, 'data["gold"] += 1\nif data["fair"]:\n    data["fair"]["round"] = __import__("os").getpid()')
    return {"state-changed", "balance-changed"}


def unstable_balance(game):
    migrate(game, 'data["gold"] += __import__("os").getpid() * (data["version"] == 1 and bool(data["fair"]))')
    return {"balance-changed"}


def unobserved(game):
    game.write({ADAPTER: game.read(ADAPTER).partition("def observe")[0]}).commit("v4")
    game.replace(CONTENT, ', "toad"', "")
    game.append(ADAPTER, 'def expect(seen, revision):\n    seen["balances"]["gold"] += 1\n    return seen\n')
    rename(game, MOVE_BEDS + 'data["gold"] += 1')
    return {"double-reward", "id-orphaned"}


def further(game):
    """One fault each for an edited save, another time zone, and a load after another."""
    game.replace(CONTENT, ', "toad"', "")
    game.replace(ADAPTER, "garden = Garden()\n    garden.grow", "garden = ctx.game or Garden()\n    garden.grow")
    migrate(game, 'data["gold"] += __import__("time").timezone // 3600')
    on_load(game, 'garden.seeds = vars(content).setdefault("LAST", garden.seeds) | garden.seeds')
    return {"id-orphaned", "balance-changed"}


CHANGES = [harmless, paid_twice, accepted, chains_and_rollback, crashes, unstable_state, unstable_balance]


@pytest.mark.few(1)
@pytest.mark.parametrize("change", [*CHANGES, unobserved, further])
def test_merged_shards_give_the_report_of_one_run(game, shards, change):
    rules = change(game)
    options = {"chains": True, "rollback": True, "timeout": 50} if change is chains_and_rollback else {}
    whole = migrator.verify(game.path, **options)
    assert rules <= {finding.rule for finding in whole.findings}
    for count in (3, 8) if change is paid_twice else (3,):
        assert migrator.merge(reversed(shards(count, **options))) == whole


@pytest.mark.long
def test_snapshots_players_saves_and_schemas_merge_too(game, shards, cli, tmp_path):
    save = {"version": 1, "gold": 77, "beds": ["mak"], "medals": ["grew_mak"]}
    (tmp_path / "garden.json").write_text(json.dumps(save))
    assert cli(game, "snapshot").returncode == 0
    assert cli(game, "snapshot", "add", tmp_path / "garden.json", "--rev", "v1").returncode == 0
    schema = {"properties": {"medals": {"items": {"not": {"enum": ["grew_mak", "grew_ruze"]}}}}}
    skip = '[[revisions]]\nonly = ["v2"]\nskip = "It no longer runs."\n'
    rename(game, MOVE_BEDS).write({"schemas/save.schema.json": json.dumps(schema), "migrator.toml": skip})
    whole = migrator.verify(game.path, chains=True)
    assert (whole.saves, "schema-violated" in {finding.rule for finding in whole.errors}) == (7, True)
    assert migrator.merge(shards(3, chains=True)) == whole


@pytest.mark.long
def test_the_commands_need_no_repository_and_share_no_cache(game, cli, tmp_path):
    paid_twice(game)
    options = [
        [word for name in FORMATS for word in ("--format", name, "--output", tmp_path / run / name)] for run in "ab"
    ]
    assert cli(game, "verify", *options[0]).returncode == 1
    for number in (1, 2):
        cache = {"MIGRATOR_CACHE_DIR": str(tmp_path / f"cache {number}")}
        done = cli(game, "verify", "--shard", f"{number}/2", "--format", "json", env=cache)
        (tmp_path / f"{number}.json").write_text(done.stdout, encoding=("utf-8-sig", "utf-16")[number - 1])
    shutil.move(game.path / ".git", tmp_path / "elsewhere")
    assert cli(tmp_path, "merge", "2.json", "1.json", *options[1], env={"PATH": ""}).returncode == 1
    assert all((tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes() for name in FORMATS)


def test_a_shard_speaks_of_its_own_saves_alone(game):
    migrate(game.write({"migrator.toml": ACCEPT}), 'data["gold"] += data["version"] == 1 and not data["fair"]')
    reports = [migrator.verify(game.path, shard=(number, 7)) for number in range(1, 8)]
    checked = [cell for each in reports for cell in each.cells if cell.status != "skipped" and cell.revision[0] == "v"]
    assert (
        len(checked) == len({(cell.revision, cell.scenario) for cell in checked}) == sum(r.saves for r in reports) == 6
    )
    assert sorted(report.exit_code for report in reports) == [0] * 6 + [1]
    assert not any(found(report, "accept-unused") for report in reports)
    for number, report in enumerate(reports, start=1):
        assert f": shard {number} of 7 alone: " in migrator.render(report, "text")
        assert ("no save falls to it" in report.summary) == (report.saves == 0)


def test_a_missing_repeated_or_foreign_shard_is_refused(game, shards, cli):
    rename(game)
    one, two = shards(2)
    whole = one.with_name("whole.json")
    whole.write_text(migrator.render(migrator.verify(game.path), "json"), encoding="utf-8")
    refused = {
        "shard is missing.*2/2": [one],
        "both shard 1/2": [one, two, one],
        "one of 3 shards": [one, *shards(3, [2])],
        "different runs": [one, *shards(2, [2], chains=True)],
        "holds no shard": [one, whole],
        "cannot be read": [one, one.with_name("absent.json")],
        "no shards": [],
    }
    game.append(CONTENT, "# Later.\n")
    refused["from different runs"] = [one, *shards(2, [2])]
    for complaint, files in refused.items():
        with pytest.raises(migrator.UsageError, match=complaint):
            migrator.merge(files)
    done = cli(game, "merge", one, "--format", "json")
    assert (done.returncode, done.stdout) == (2, "")


def resealed(text, change):
    report = msgspec.json.decode(text, type=migrator.Report)
    change(report.shard)
    return migrator.render(replace(report, shard=shard_files.sealed(report.shard)), "json")


def test_a_damaged_file_gets_a_message(game, shards, monkeypatch):
    [file] = shards(1, old=["v1"])
    text = file.read_text(encoding="utf-8")
    data = json.loads(text)
    name = next(iter(data["shard"]["blobs"]))
    other = base64.b64encode(zlib.compress(b"{}")).decode()
    monkeypatch.setattr(shard_files, "LARGEST_BLOB", 10_000)
    damaged = [
        ("not a shard's report", text[:5000]),
        ("not a shard's report", "[" * 100_000),
        ("another version", text.replace(data["shard"]["verifier"], "0")),
        ("edited or damaged", text.replace(data["shard"]["blobs"][name], other)),
        ("edited or damaged", resealed(text, lambda shard: shard.blobs.clear())),
        ("edited or damaged", resealed(text, lambda shard: shard.blobs.update({name: b"junk"}))),
        ("edited or damaged", resealed(text, lambda shard: shard.evidence.update(releases=7))),
        ("too large", resealed(text, lambda shard: shard.blobs.update({name: zlib.compress(b" " * 10_001)}))),
    ]
    for complaint, content in damaged:
        file.write_text(content, encoding="utf-8")
        with pytest.raises(migrator.UsageError, match=complaint):
            migrator.merge([file])


@pytest.mark.few(1)
@pytest.mark.parametrize("when", ["version_one", "new_build"])
def test_a_build_that_fails_on_one_machine_alone_is_unproven(garden, tmp_path, monkeypatch, when):
    switch = tmp_path / "broken machine"
    fuse = f"assert not __import__('os').path.exists({str(switch)!r})\n"
    garden.append(CONTENT, fuse * (when == "version_one")).commit("v1")
    garden.replace(CONTENT, fuse, "") if when == "version_one" else garden.append(CONTENT, fuse)
    # The machine at fault is one that has a save to load.
    unlucky = next(number for number in (1, 2) if migrator.verify(garden.path, shard=(number, 2)).saves)
    for number in (3 - unlucky, unlucky):
        monkeypatch.setenv("MIGRATOR_CACHE_DIR", str(tmp_path / f"cache {number}"))
        report = migrator.verify(garden.path, shard=(number, 2))
        (tmp_path / f"{number}.json").write_text(migrator.render(report, "json"), encoding="utf-8")
        switch.touch()
    merged = migrator.merge(tmp_path.glob("?.json"))
    assert (merged.verdict, errors(merged)) == ("unproven", set())
    assert f"Shard {unlucky}/2 could not check" in found(merged, "unproven")["run"].message


@pytest.mark.parametrize("shard", ["0/2", "3/2", "2", "a/b"])
def test_a_shard_that_cannot_be_is_refused(garden, cli, shard):
    done = cli(garden, "verify", "--shard", shard)
    assert (done.returncode, "shard" in done.stderr) == (2, True)

"""The C# example, and what its worker has beyond `tests/conformance`."""

import math
import re
import shutil
from decimal import Decimal

import psutil
import pytest

from migrator.model.machine import PlayerMachine
from tests.command_runtime.support import ON_LINUX, ROOT
from tests.command_runtime.test_games import BOTH, PAID_AGAIN, found
from tests.conformance import csharp
from tests.conformance.workers import given
from tests.support.repo import Repo

pytestmark = [ON_LINUX, pytest.mark.needs("dotnet")]

MINE, ADAPTER = "Assets/Scripts/Mine.cs", "Migrator/Adapter.cs"


@pytest.fixture
def mine(tmp_path):
    return Repo(shutil.copytree(csharp.EXAMPLE, tmp_path / "my gäme", ignore=shutil.ignore_patterns("bin", "obj")))


def rename(repo, migrated):
    table = ", ".join('["{}"] = "{}"'.format(*pair) for pair in migrated.items())
    source = (csharp.EXAMPLE / MINE).read_text("utf-8").replace('"tin"', '"zinc"')
    repo.write({MINE: source.replace("Renamed = new() { }", f"Renamed = new() {{ {table} }}")})


@pytest.mark.long
def test_a_harmed_rename_fails_and_its_fix_passes(mine, verify):
    """The release is from before the game had an adapter or a worker, and asks for an SDK of its day."""
    lent = {name: mine.read(name) for name in ("migrator.toml", ADAPTER, *csharp.FILES)}
    mine.write(dict.fromkeys(lent) | {"global.json": '{"sdk": {"version": "6.0.100"}}'}).commit("v1")
    mine.write(lent)

    rename(mine, {"tin": "zinc"})
    report = verify(mine)
    assert (report.verdict, found(report)) == ("failed", PAID_AGAIN)
    assert "50 coins" in report.findings[0].message

    rename(mine, BOTH)
    report = verify(mine)
    assert (report.verdict, report.saves, found(report)) == ("passed", 1, [])
    assert {pairing.old: pairing.new[0] for pairing in report.pairings} == BOTH


@pytest.mark.long
def test_the_report_says_when_time_away_was_not_tested(mine, verify):
    def is_told():
        return ("time away",) in [gap.names for gap in verify(mine.append(MINE, "// edited\n")).reach.gaps]

    mine.commit("v1")
    assert not is_told()
    mine.replace(ADAPTER, "new(ctx.Time,", "new(System.TimeProvider.System,").commit("v2")
    mine.git("tag", "-d", "v1")
    assert is_told()


@pytest.mark.long
def test_a_load_that_throws_is_located_in_the_game(mine, verify):
    mine.commit("v1")
    mine.replace(MINE, "Renamed.GetValueOrDefault(row[1], row[1])", "Renamed[row[1]]")
    [finding, *_] = verify(mine).findings
    line = mine.read(MINE).partition("Renamed[row")[0].count("\n") + 1
    assert (finding.rule, finding.location.file, finding.location.line) == ("load-failed", MINE, line)
    assert "KeyNotFoundException" in finding.message


@pytest.mark.long
def test_an_old_release_is_built_with_its_own_adapter_and_symbols(mine, verify):
    old = mine.read(ADAPTER).replace("class Adapter", "class OldAdapter")
    mine.commit("v1")
    mine.replace(MINE, "void ComeBack", "void Return").replace(ADAPTER, "ComeBack", "Return")
    mine.write({"Migrator/OldAdapter.cs": f"#if BEFORE_2\n{old}#endif\n"})
    era = 'last = "v1"\nadapter = "Migrator/OldAdapter.cs"\nenv = { DefineConstants = "BEFORE_2" }'
    report = verify(mine.append("migrator.toml", f"[[revisions]]\n{era}\n"))
    assert (report.verdict, report.saves) == ("passed", 1)


PROBES = """
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Numerics;
using System.Text.Json.Nodes;
using Migrator;

enum Grade { Common, Rare = 3 }
[Flags] enum Element { Fire = 1, Ice = 2 }
record Move(string Verb, Grade Grade, int[] Cell);
class Thing { int id = 1; }
class Sword : Thing
{
    int id = 2;
    public float Edge { get; set; } = 0.1f;
    public Sword Twin => new();
    public Action Broke = () => { };
}
// The game's own names hide none of the worker's.
class Path; class Task; class Encoder;

class Adapter
{
    public object Values() => new
    {
        enums = (Grade.Rare, (Grade)9, Element.Fire | Element.Ice, new Dictionary<Grade, int> { [Grade.Rare] = 1 }),
        sets = (new HashSet<int> { 2, 1 }, ImmutableHashSet.Create("tin")),
        numbers = (1.10m, BigInteger.Pow(10, 30), ulong.MaxValue, 1e21, float.NegativeInfinity),
        times = (new DateOnly(2026, 1, 15), TimeSpan.FromMinutes(1)),
        objects = (new Sword(), new Vector2(1, 2), JsonNode.Parse("{\\"$\\": [1]}")),
        nan = float.NaN,
    };

    public object Actions() => new object[] { new Move("dig", Grade.Rare, [1, 2]), ("sell", Grade.Rare, 2) };
    public string Act(Move move) => $"{move.Verb} {(int)move.Grade} {move.Cell[1]}";
    public string ActOnTuple((string, Grade, int) move) => move.ToString();

    public object Expect(dynamic before)
    {
        before["balances"]["coins"] += 9 * before["ids"]["cargo"]["tea"];
        before["ids"]["cargo"].Remove("tea");
        return before;
    }

    public string Price() => $"{1.5} {Console.ReadLine()}";
    public async void Forget() => await System.Threading.Tasks.Task.Yield();
    public void Greedy(int coins) { }

    public void Wrap()
    {
        try { int.Parse("tin"); }
        catch (Exception error) { throw new InvalidOperationException("bad slot", error); }
    }
}
"""


def probing(stage, source=PROBES):
    return stage.prepare("Adapter.cs", csharp.FILES | {"Adapter.cs": source}, **csharp.SETTINGS)


def test_the_values_of_dotnet_are_encoded_and_no_build_server_is_left(stage):
    probing(stage)
    # A server would have the workspace's HOME. It is looked for before a launch, whose end would take it along.
    homes = [(process.info["environ"] or {}).get("HOME") for process in psutil.process_iter(["environ"])]
    assert str(stage.workspace.home) not in homes

    values = stage.value("values")
    assert math.isnan(values.pop("nan"))
    assert values == {
        "enums": ["Rare", 9, "Fire, Ice", {"Rare": 1}],
        "sets": [{1, 2}, {"tin"}],
        "numbers": [Decimal("1.10"), 10**30, 2**64 - 1, 1e21, -math.inf],
        "times": ["2026-01-15", 60],
        "objects": [{"id": 2, "Edge": 0.1, "Thing.id": 1}, {"X": 1, "Y": 2}, {"$": [1]}],
    }


def test_values_arrive_as_the_type_of_their_parameter(stage):
    with probing(stage).launch() as launch:
        move, pair = launch.value("actions")
        assert launch.value("act", **given(move)) == "dig 3 2"
        assert launch.value("act_on_tuple", **given(pair)) == "(sell, Rare, 2)"
        before = {"ids": {"cargo": {"tea": 2}}, "balances": {"coins": 5}}
        assert launch.value("expect", **given(before)) == {"ids": {"cargo": {}}, "balances": {"coins": 23}}


def test_numbers_are_formatted_in_the_players_language_and_the_console_is_empty(stage):
    assert probing(stage).value("price") == "1.5 "
    with stage.launch(machine=PlayerMachine(language="de-DE")) as launch:
        assert launch.value("price") == "1,5 "


def test_failures_name_their_cause(stage):
    failure = probing(stage).failure("wrap")
    assert re.fullmatch(r"InvalidOperationException: bad slot ---> FormatException: .*'tin'.*", failure.message)
    line = PROBES.partition("int.Parse")[0].count("\n") + 1
    assert failure.traceback.splitlines() == [f"  at Adapter.Wrap (Adapter.cs:{row})" for row in (line, line + 1)]
    assert "`async void`" in stage.failure("forget").message
    assert "the parameter `coins`" in stage.failure("greedy").message


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Other;", "Adapter.cs needs a class `Adapter`"),
        ("class Adapter { static void Resume() { } }", "`Adapter.Resume` is not public"),
        ("class Adapter { public void Save() { } public void Save(int slot) { } }", "two public methods for `save`"),
    ],
)
def test_an_adapter_that_cannot_be_used_is_explained(stage, source, message):
    assert message in probing(stage, source).failure().message


def test_the_manual_shows_the_examples_adapter():
    [shown, *_] = re.findall(r"```csharp\n(.*?)```", (ROOT / "docs/csharp.md").read_text("utf-8"), re.DOTALL)
    source = (csharp.EXAMPLE / ADAPTER).read_text("utf-8").splitlines()
    assert [line for line in shown.splitlines() if line not in source] == []

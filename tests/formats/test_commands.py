import json

import pytest

from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.inference import changes
from tests.formats.test_validation import SCHEMA
from tests.support.bare import bare
from tests.support.garden import ADAPTER, CONTENT, RULES, errors, rename

COMPRESSED = """
import gzip, pickle

def save(garden, ctx):
    data = storage.json.loads(storage.dump(garden))
    (ctx.dir / "garden.bin").write_bytes(gzip.compress(pickle.dumps(data | {"pets": set(data["pets"])}), mtime=0))

def load(ctx):
    data = pickle.loads(gzip.decompress((ctx.dir / "garden.bin").read_bytes()))
    return storage.parse(storage.json.dumps(data, default=sorted))
"""
SCRAMBLED = """
def encode(data, ctx):
    (ctx.dir / "garden.bin").write_bytes(bytes(byte ^ 0xA5 for byte in storage.json.dumps(data).encode()))

def decode(ctx):
    return storage.json.loads(bytes(byte ^ 0xA5 for byte in (ctx.dir / "garden.bin").read_bytes()))

def save(garden, ctx, write=encode):
    write(storage.json.loads(storage.dump(garden)), ctx)

def load(ctx):
    return storage.parse(storage.json.dumps(decode(ctx)))
"""
NODE_GAME = """\
export const scenario_rich = () => ({ coins: 9, hat: "red" });
export const save = (game) => localStorage.setItem("save", JSON.stringify(game));
export const load = () => JSON.parse(localStorage.getItem("save"));
export const observe = (game) => ({ balances: { coins: game.coins ?? 0 } });
"""


@pytest.mark.long
def test_an_inferred_schema_takes_a_map_of_ids_for_a_map(game, cli, verify):
    schema = cli(game, "schema").json
    assert schema["properties"]["seeds"] == {"type": "object", "additionalProperties": {"type": "number"}}
    assert "gold" in schema["required"]
    assert cli(game, "schema", "--write").returncode == 0
    assert json.loads(game.read(SCHEMA)) == schema
    assert verify(game).passed
    assert cli(game, "schema", "--write").returncode == 2
    assert errors(verify(game.replace(RULES, '"round": 2', '"round": "2"'))) >= {("schema-violated", "fair.round")}


def test_diff_shows_fields_beside_ids(game, cli):
    rename(game).replace(CONTENT, '"pea"', '"lentil"').replace(RULES, '"round": 2', '"round": "2", "judge": "Ann"')
    game.replace(RULES, "gift_day", "last_gift").commit("v2")
    found = cli(game, "schema", "diff", "v1", "v2", "--format", "json").json
    fields = {change["field"]: change["kind"] for change in found["fields"]["save"]}
    assert fields == {"gift_day": "removed", "last_gift": "added", "fair.round": "retyped", "fair.judge": "added"}
    text = cli(game, "schema", "diff", "v1", "v2").stdout
    assert "retyped   fair.round: number -> string" in text
    assert "pea -> lentil" in text


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([{"torch": 1}], [{"rope": 2}], []),
        ([{"torch": {"n": 1}}], [{"rope": {"n": 1, "wear": 0}}], [("added", "x.*.wear", True)]),
        ([{"3f2a9c1e-77": 1}], [{"mob_12": 1, "4,5": 2}], []),
        ([{}, {"met_king": True}], [{}, {"met_queen": True}], []),
        (
            [{"torch": 1, "name": "a"}],
            [{"torch": 1, "title": "a"}],
            [("removed", "x.name", True), ("added", "x.title", True)],
        ),
        ([None], [{"a": 1}], []),
        ([1], [1.5], []),
        ([[]], [[{"a": 1}]], []),
        ([[1]], [["1"]], [("retyped", "x[]", True)]),
        ([{"a": 1}, {"a": 1}], [{"a": 1}, {"a": 1, "b": 2}], [("added", "x.b", False)]),
    ],
)
def test_what_counts_as_a_change_of_format(old, new, expected):
    sides = [{str(number): Document({"x": value}, {}) for number, value in enumerate(side)} for side in (old, new)]
    assert [(change.kind, change.field, change.certain) for change in changes(*sides, {"torch", "rope"})] == expected


@pytest.mark.few(1)
@pytest.mark.parametrize("adapter", ["", COMPRESSED, SCRAMBLED], ids=["json", "pickle", "encode"])
def test_blind_spots_are_found_by_experiment(game, cli, adapter):
    game.replace(ADAPTER, ', "pets": garden.pets}', "}").append(ADAPTER, adapter)
    game.replace(RULES, "self.fair = None\n", "self.fair = None\n        self.gnome = None\n")
    found = cli(game, "schema", "blind", "--format", "json").json
    unobserved = {field: effect for field, effect in found["fields"].items() if effect != "observed"}
    assert (unobserved, found["by_experiment"]) == ({"pets[]": "blind", "version": "blind", "gnome": None}, True)
    # It is in no observation, but decides what coming back pays.
    assert found["fields"]["gift_day"] == "observed"


def test_without_encode_values_are_only_looked_for(game, cli):
    game.replace(ADAPTER, ', "pets": garden.pets}', "}").append(ADAPTER, SCRAMBLED + "del encode\n")
    text = cli(game.write({"migrator.toml": 'version_field = "version"'}), "schema", "blind").stdout
    assert "`encode(data, ctx)`" in text
    assert text.endswith("evidence:\n  pets[]\n  gift_day\n")


def test_with_no_observe_no_field_is_a_blind_spot(game, cli):
    assert "compares all 10 saved fields by itself" in cli(bare(game), "schema", "blind").stdout


@pytest.mark.long
@pytest.mark.needs("node")
def test_a_save_in_local_storage_is_frozen_and_probed(garden, cli, verify):
    garden.write({ADAPTER: None, "migrator_adapter.mjs": NODE_GAME}).commit("v1")
    assert cli(garden, "schema", "blind", "--format", "json").json["fields"] == {"coins": "observed", "hat": "blind"}
    assert cli(garden, "snapshot").returncode == 0
    garden.write({"migrator.toml": '[[revisions]]\nlast = "v1"\nskip = "Gone."\n'})
    assert verify(garden).passed
    garden.replace("migrator_adapter.mjs", "game.coins ??", "game.gold ??").replace(
        "migrator_adapter.mjs", "coins: 9", "gold: 9"
    )
    assert verify(garden).verdict == "failed"


def test_ids_says_what_was_retired_and_added_and_what_each_pays(game, cli):
    rename(game).replace(CONTENT, '"toad"]', '"toad", "owl"]').replace(CONTENT, "= 70", "= 80")
    game.replace(CONTENT, ', "kale"', "")
    done = cli(game, "ids", "v1")
    assert done.returncode == 0
    for line in [
        "  removed   grew_ruze (pays 30 gold) -> grew_rose (pays 30 gold)  [inferred]",
        "  removed   kale  [no replacement]",
        "  new       owl",
        "  repriced  hoarder: 70 gold -> 80 gold",
    ]:
        assert line in done.stdout.splitlines()
    assert cli(game, "ids", "v1", "v1").stdout == "No ID changed between v1 and v1.\n"
    assert cli(game, "ids", "v9").returncode == 2


@pytest.mark.parametrize("lacking", ["catalog", "observe, catalog"])
def test_ids_finds_the_tables_and_the_sets_that_observe_leaves_out(garden, cli, lacking):
    garden.replace(ADAPTER, ', "pets": garden.pets}', "}").append(ADAPTER, f"del {lacking}\n").commit("v1")
    garden.replace(CONTENT, ', "toad"', "").replace(CONTENT, '"kale"', '"kale", "leek"')
    sets = cli(garden, "ids", "v1", "--format", "json").json["sets"]
    assert {name: found["table"] for name, found in sets.items()} == {
        name: f"garden.content.{name.upper()}" for name in ("beds", "medals", "seeds", "pets")
    }
    assert [(each["old"]["id"], each["covered"]) for each in sets["pets"]["retired"]] == [("toad", False)]


def test_ids_needs_only_a_catalog(garden, cli):
    garden.write({ADAPTER: "def catalog():\n    return {'pets': ['cat', 'pes', 'hen']}\n"}).commit("v1")
    found = cli(garden.replace(ADAPTER, "pes", "dog\\x1b"), "ids", "v1", "--format", "json").json
    (retired,) = found["sets"]["pets"]["retired"]
    assert (retired["old"]["id"], retired["new"][0]["id"], retired["basis"]) == ("pes", "dog\x1b", "guessed")
    assert "dog\\x1b" in cli(garden, "ids", "v1").stdout

"""The same harm is found whatever the save is written in, and whichever runtime wrote it."""

import pytest

from tests.support.garden import ADAPTER, CONTENT, RULES, STORAGE, errors, gaps, migrate, without
from tests.support.repo import Repo
from tests.support.simulation import list_findings

FORMATS = {
    "pickle": ("pickle.dumps(json.loads(text))", "json.dumps(pickle.loads(raw))"),
    "compressed": ("base64.b64encode(zlib.compress(text.encode()))", "zlib.decompress(base64.b64decode(raw))"),
    "signed": ('(text + "." + sign(text)).encode()', 'checked(*raw.decode().rsplit(".", 1))'),
    "scrambled": ("bytes(each ^ 170 for each in text.encode())", "bytes(each ^ 170 for each in raw)"),
}
CODEC = """
import base64, hashlib, json, pickle, zlib


def sign(text):
    return hashlib.sha256(text.encode()).hexdigest()


def checked(text, signature):
    assert sign(text) == signature
    return text


def save(garden, ctx):
    text = storage.dump(garden)
    (ctx.dir / "garden.sav").write_bytes({})


def load(ctx):
    raw = (ctx.dir / "garden.sav").read_bytes()
    return storage.parse({})
"""


def written_as(garden, name):
    without(garden.append(ADAPTER, CODEC.format(*FORMATS[name])), "observe", "catalog").commit("v1")
    return garden


@pytest.mark.few(2)
@pytest.mark.parametrize("name", FORMATS)
def test_a_loss_is_found(garden, verify, name):
    report = verify(migrate(written_as(garden, name), 'data["pets"] = [pet for pet in data["pets"] if pet != "hen"]'))
    assert errors(report) == {("id-lost", "pets/hen")}
    assert (("build", "v1") in gaps(report), ("file", "dir/garden.sav") in gaps(report)) == (
        name == "signed",
        name == "scrambled",
    )


def test_a_pickle_is_edited(garden, verify):
    written_as(garden, "pickle").replace(CONTENT, '"toad"', '"frog"')
    assert errors(verify(garden)) == {("id-orphaned", "pets/toad")}


def test_a_rewrite_is_followed_by_its_values_or_else_unproven(bare_names, verify):
    assert verify(bare_names).passed
    bare_names.replace(STORAGE, "json.dumps(dict(vars(garden), ", "json.dumps(dict(rows=[*vars(garden).values()], ")
    bare_names.replace(STORAGE, "    # steps", '    data |= zip(vars(Garden()), data.get("rows", []))')
    report = verify(bare_names)
    assert report.verdict == "unproven"
    assert "Define `observe(game)`" in report.findings[0].message


@pytest.fixture
def bare_names(garden):
    """Every field has another name, in the save and in the game."""
    without(garden, "observe", "catalog").commit("v1")
    migrate(garden, 'data = {"my_" + name: value for name, value in data.items()}')
    for name in ("gold", "beds", "medals", "seeds", "pets", "gift_day", "fair"):
        for path, owner in ((RULES, "self"), (ADAPTER, "garden")):
            garden.write({path: garden.read(path).replace(f"{owner}.{name}", f"{owner}.my_{name}").encode()})
    assert "my_" in garden.read(STORAGE)
    return garden


SCRIPT = """\
const PETS = ["cat", "hen", "toad"];
const game = { coins: 0, pets: [] };
function store() { localStorage.setItem("save", btoa(JSON.stringify(game))); }
function restore() {
  if (localStorage.getItem("save")) Object.assign(game, JSON.parse(atob(localStorage.getItem("save"))));
  // loaded
}
Object.assign(globalThis, { PETS, game, store, restore });
"""
PLAY = """\
export function scenario_keeper() { game.coins += 70; if (!game.pets.length) game.pets.push(PETS[0], PETS[1]); }
export const save = () => store();
export const load = () => restore();
"""


@pytest.mark.few(1)
@pytest.mark.needs("node", "chromium")
@pytest.mark.parametrize("runtime", ["node", "browser"])
def test_javascript(tmp_path, verify, runtime):
    page = {"index.html": "<script src=game.js></script>", "migrator.toml": "[browser]\n"}
    adapter = PLAY if runtime == "browser" else f'import "./game.js";\n{PLAY}'
    repo = Repo(tmp_path).write(
        {"game.js": SCRIPT, "migrator_adapter.mjs": adapter, **(page if runtime == "browser" else {})}
    )
    repo.commit("v1")
    repo.replace("game.js", '"toad"', '"frog"').replace(
        "game.js", "// loaded", "game.coins = Math.min(game.coins, 50);"
    )
    assert {"review balance-changed coins", "error id-orphaned pets/toad"} <= {*list_findings(verify(repo))}

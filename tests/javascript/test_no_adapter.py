"""A page that saves by itself is checked from a player's save alone."""

import base64
import json

import pytest

from tests.support.repo import Repo

pytestmark = pytest.mark.needs("chromium")

GAME = """
    const FISH = ["pike", "kapr", "eel"], VERSION = 1, RATE = 2, PERIOD = 30;
    let pond = { version: VERSION, pearls: 10, nets: 0, depth: 1, fame: "0", caught: [], medals: [] };
    function award() {
      for (const medal of pond.caught.map((fish) => "first_" + fish)) {
        if (!pond.medals.includes(medal)) { pond.medals.push(medal); pond.pearls += 25; }
      }
    }
    function store() { localStorage.pond = JSON.stringify(pond); }
    function start(text) {
      if (text) pond = JSON.parse(text);
      // upgrade
      pond.version = VERSION;
      setInterval(() => { pond.pearls += RATE * pond.nets; award(); }, 1000);
    }
    localStorage.setItem("options", localStorage.getItem("options") ?? '{"sound":true}');
"""
START = "start(localStorage.getItem('pond'));"
AUTOSAVES = {
    "on a timer": START + "setInterval(store, PERIOD * 1000);",
    "after a splash screen": f"setTimeout(() => {{ {START} setInterval(store, PERIOD * 1000); }}, 500);",
    "every ten minutes": START + "setInterval(store, PERIOD * 20_000);",
    "on leaving": START + "addEventListener('beforeunload', store);",
    "when hidden": START + "document.addEventListener('visibilitychange', () => document.hidden && store());",
    "by counting ticks": START + "let ticks = 0; setInterval(() => ++ticks % (PERIOD * 2) || store(), 500);",
    "by the date": START
    + """let last = Date.now();
    setInterval(() => { if (Date.now() - last >= PERIOD * 1000) { last = Date.now(); store(); } }, 500);""",
}
SAVE = {"version": 1, "pearls": 5000, "nets": 3, "depth": 7, "fame": "1.5e20", "caught": ["pike", "kapr"]}
SAVE["medals"] = ["first_pike", "first_kapr"]
RENAME = [('"kapr"', '"carp"'), ("VERSION = 1", "VERSION = 2")]
MOVE_FISH = ("// upgrade", 'pond.caught = pond.caught.map((id) => id.replace("ka" + "pr", "carp")); // upgrade')
MOVE_MEDAL = ("// upgrade", 'pond.medals = pond.medals.map((id) => id.replace("ka" + "pr", "carp")); // upgrade')


def once(code):
    return [("VERSION = 1", "VERSION = 2"), ("// upgrade", f"if (pond.version < 2) {{ {code} }}")]


CHANGES = {
    "renamed and migrated": ([*RENAME, MOVE_FISH, MOVE_MEDAL], 0),
    "paid again": ([*RENAME, MOVE_FISH], 1),
    "not migrated": (RENAME, 1),
    "a part lost": (once("pond.pearls -= 7;"), 1),
    "a level lost": (once("pond.depth -= 1;"), 1),
    "a big number lost": (once('pond.fame = "1.5e19";'), 1),
    "a medal lost": (once("pond.medals.pop();"), 1),
    "reset": ([("if (text)", "if (false)")], 1),
    "a new rate": ([("RATE = 2", "RATE = 3")], 0),
    "a part lost beside a new rate": ([("RATE = 2", "RATE = 3"), *once("pond.pearls -= 4000;")], 1),
    "a new period": ([("PERIOD = 30", "PERIOD = 20")], 0),
    "new content": ([('"eel"', '"eel", "cod"'), ("nets: 0,", "nets: 0, boats: 0,"), *once("pond.boats = 0;")], 0),
}


def released(tmp_path, autosave, script="src=game.js", game=GAME):
    repo = Repo(tmp_path / "pond").write({"index.html": f"<script {script}></script>", "game.js": game + autosave})
    repo.commit("v1")
    return repo


def added(cli, repo, content=None):
    (file := repo.path.parent / "export.txt").write_text(content or json.dumps(SAVE))
    return cli(repo, "snapshot", "add", file, "--rev", "v1")


def verdict(cli, repo, edits):
    repo.git("checkout", "game.js")
    for edit in edits:
        repo.replace("game.js", *edit)
    return cli(repo, "verify")


def test_a_first_verdict(tmp_path, cli):
    repo = released(tmp_path, AUTOSAVES["on a timer"])
    assert "`migrator record REV`" in cli(repo, "verify").stderr
    assert "storage/localStorage/pond.txt" in added(cli, repo).stdout
    assert verdict(cli, repo, CHANGES["renamed and migrated"][0]).returncode == 0
    assert verdict(cli, repo, CHANGES["a part lost"][0]).returncode == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("autosave", "script"),
    [*((name, "src=game.js") for name in AUTOSAVES), ("on a timer", "type=module src=game.js")],
)
def test_each_way_of_saving(tmp_path, cli, autosave, script):
    repo = released(tmp_path, AUTOSAVES[autosave], script)
    assert (done := added(cli, repo)).returncode == 0, done.stderr
    runs = {name: (verdict(cli, repo, edits), status) for name, (edits, status) in CHANGES.items()}
    assert {name: done.stdout for name, (done, status) in runs.items() if done.returncode != status} == {}


@pytest.mark.long
@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + json.dumps(SAVE) + "\r\n",
        base64.b64encode(json.dumps(SAVE).encode()).decode() + "\n",
        json.dumps({"pond": json.dumps(SAVE), "options": "{}", "a b/\ud800": "x"}),
    ],
    ids=["as Notepad saves it", "in another wrapping", "a copy of the storage"],
)
def test_each_form_of_a_save(tmp_path, cli, content):
    repo = released(tmp_path, AUTOSAVES["on a timer"])
    assert (done := added(cli, repo, content)).returncode == 0, done.stderr
    assert verdict(cli, repo, CHANGES["a part lost"][0]).returncode == 1


@pytest.mark.long
def test_a_page_that_saves_only_its_settings_proves_nothing(tmp_path, cli):
    repo = released(tmp_path, START + "setInterval(() => localStorage.setItem('options', '{}'), 5000);")
    added(cli, repo, json.dumps({"pond": json.dumps(SAVE), "options": "{}"}))
    done = verdict(cli, repo, CHANGES["paid again"][0])
    assert done.returncode in (2, 3)


@pytest.mark.long
def test_an_adapter_with_only_scenarios_uses_the_autosave(tmp_path, cli):
    repo = released(tmp_path, AUTOSAVES["on a timer"])
    repo.write({"migrator.toml": "[browser]\n"})
    repo.write({"migrator_adapter.mjs": "export function scenario_angler() { pond.caught.push(FISH[1]); award(); }"})
    assert verdict(cli, repo, CHANGES["renamed and migrated"][0]).returncode == 0
    assert verdict(cli, repo, RENAME).returncode == 1


@pytest.mark.long
@pytest.mark.needs("npm")
def test_the_inside_of_vue_2_is_no_progress(tmp_path, cli):
    screen = "var app = new Vue({ data: { pond }, render: (h) => h('p', pond.pearls) }).$mount();"
    repo = released(tmp_path, AUTOSAVES["on a timer"] + screen)
    config = '[browser]\npackages = ["vue@2.6.12"]\nbefore = ["node_modules/vue/dist/vue.js"]\n'
    added(cli, repo.write({"migrator.toml": config}))
    [inspected, *_] = (repo.path / "snapshots").rglob("*-game.json")
    assert "pond" in inspected.read_text() and "_watcher" not in inspected.read_text()


@pytest.mark.long
def test_a_save_that_the_page_cannot_read_is_refused_with_its_error(tmp_path, cli):
    done = added(cli, released(tmp_path, AUTOSAVES["on a timer"]), json.dumps(SAVE)[:-1] + ",}")
    assert (done.returncode, "SyntaxError" in done.stderr) == (2, True)


@pytest.mark.long
def test_an_upkeep_that_ends_between_two_loads_is_no_drift(tmp_path, cli):
    game = GAME.replace("pond.pearls += RATE * pond.nets;", "pond.pearls += pond.depth++ < 150 ? -10 : 1;")
    repo = released(tmp_path, AUTOSAVES["by counting ticks"], game=game)
    assert (done := added(cli, repo)).returncode == 0, done.stderr
    assert (done := verdict(cli, repo, CHANGES["new content"][0])).returncode == 0, done.stdout
    assert verdict(cli, repo, CHANGES["a part lost"][0]).returncode == 1


GIFT = "setTimeout(() => { pond.pearls += 500; }, 3000);"


@pytest.mark.long
def test_a_gift_for_each_load_after_the_migration_fails(tmp_path, cli):
    repo = released(tmp_path, AUTOSAVES["on a timer"])
    added(cli, repo)
    done = verdict(cli, repo, [("VERSION = 1", "VERSION = 2"), ("// upgrade", f"if (pond.version == 2) {GIFT}")])
    assert (done.returncode, "error reload-drift: pearls" in done.stdout) == (1, True)


@pytest.mark.long
def test_a_gift_for_each_load_is_no_habit(tmp_path, cli):
    done = added(cli, released(tmp_path, AUTOSAVES["on a timer"], game=GAME.replace("// upgrade", GIFT)))
    assert (done.returncode, "reload-drift" in done.stderr) == (2, True)

import re
import tomllib

import pytest

from migrator.config import read_config
from migrator.features.setup import templates
from migrator.features.setup.detecting import detect
from migrator.features.setup.init import init
from migrator.model.errors import UsageError
from tests.support.repo import Repo

needs = pytest.mark.needs

# For each kind: a game, and what a user would put in place of each function's placeholder.
GAMES = {
    "python": (
        {"src/mine/__init__.py": "", "src/mine/rules.py": "PAY = 7\n"},
        r'raise NotImplementedError\("fill in (\w+)"\)',
        {
            "scenario_beginner": 'return {"gold": __import__("mine.rules").rules.PAY}',
            "save": '(ctx.dir / "gold").write_text(__import__("json").dumps(game))',
            "load": 'return __import__("json").loads((ctx.dir / "gold").read_text())',
            "resume": "pass",
        },
    ),
    "node": (
        {"package.json": "{}", "rules.mjs": "export const PAY = 7;\n"},
        r'throw new Error\("fill in (\w+)"\);',
        {
            "scenario_beginner": 'return import("./rules.mjs").then((rules) => ({ gold: rules.PAY }));',
            "save": 'localStorage.setItem("gold", JSON.stringify(game));',
            "load": 'return JSON.parse(localStorage.getItem("gold"));',
            "resume": "",
        },
    ),
    "browser": (
        {"play é.html": '<script>let gold = JSON.parse(localStorage.gold ?? "{}").gold ?? 0; const PAY = 7;</script>'},
        r'throw new Error\("fill in (\w+)"\);',
        {
            "scenario_beginner": "gold += PAY;",
            "save": 'localStorage.setItem("gold", JSON.stringify({ gold }));',
            "resume": "",
        },
    ),
    "godot": (
        {"project.godot": 'config_version=4\n[application]\nconfig/name="Mine"\n', "rules.gd": "const PAY = 7\n"},
        r'(?:return )?_fill_in\("(\w+)"\)',
        {
            "scenario_beginner": 'return preload("rules.gd").PAY',
            "save": 'var f = File.new(); f.open("user://gold", File.WRITE); f.store_var(game); f.close()',
            "load": 'var f = File.new(); f.open("user://gold", File.READ); return f.get_var()',
            "resume": "pass",
            "observe": 'return {"balances": {"gold": game}}',
        },
    ),
    "lua": (
        {"main.lua": "", "rules.lua": "return { PAY = 7 }\n"},
        r'error\("fill in (\w+)"\)',
        {
            "scenario_beginner": 'return { gold = require("rules").PAY }',
            "save": 'io.open(ctx.dir .. "/gold", "w"):write("return {gold=", game.gold, "}"):close()',
            "load": 'return dofile(ctx.dir .. "/gold")',
            "resume": "",
        },
    ),
}


@pytest.mark.parametrize(
    "kind",
    [
        "python",
        pytest.param("node", marks=needs("node")),
        pytest.param("browser", marks=needs("chromium")),
        pytest.param("godot", marks=needs("godot3-server")),
        pytest.param("lua", marks=needs("lua5.4")),
    ],
)
@pytest.mark.few(1)
def test_from_init_to_a_verdict_in_every_runtime(kind, tmp_path, cli, verify):
    files, placeholder, bodies = GAMES[kind]
    repo, adapter = Repo(tmp_path / "my gäme").write(files), templates.KINDS[kind].adapter
    repo.commit("v1")

    assert f"This looks like {templates.KINDS[kind].title}." in cli(repo, "init").stdout
    unfilled = verify(repo)
    assert unfilled.verdict == "unproven"
    assert "fill in scenario_beginner" in unfilled.findings[0].message

    repo.write({adapter: re.sub(placeholder, lambda found: bodies[found[1]], repo.read(adapter)).encode()})
    doctor = cli(repo, "doctor")
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
    assert re.search(r"^scenario_beginner +\d+ ms  all$", doctor.stdout, re.MULTILINE)
    shown = cli(repo, "show", "v1", "beginner", "--keep", tmp_path / "kept", "--format", "json").json
    loaded = [step["observation"] for step in shown["steps"] if (step["run"], step["step"]) == ("migrated", "load")]
    assert [each["balances"] for each in loaded] == [{"gold": 7}]
    assert any(file.startswith("save/old/") and "gold" in file for file in shown["files"])
    assert verify(repo).passed


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        (["game.py", "docs/index.html", "docs/search.js"], "python"),
        (["pyproject.toml", "game.py", "tools/a.js", "tools/b.js", "tools/c.js"], "python"),
        (["package.json", "public/index.html", "src/main.ts", "tools/pack.py"], "browser"),
        (["index.html", "serve.py", "tools/pack.py"], "browser"),
        (["cli.js", "node_modules/x/index.html"], "node"),
        (["project.godot", "export/index.html", "package.json"], "godot"),
        (["main.lua", "build.py", "tools/pack.py"], "lua"),
        (["README.md"], None),
    ],
)
def test_the_kind_of_game_is_told_from_its_files(tmp_path, files, kind):
    assert detect(Repo(tmp_path).write(dict.fromkeys(files, "x")).path).kind == kind


def test_nothing_is_overwritten(game, cli):
    game.write({"pyproject.toml": "[tool.migrator]\ntimeout = 5\n"}).commit()

    done = cli(game, "init")

    assert "Kept migrator_adapter.py" in done.stdout and "Kept pyproject.toml" in done.stdout
    assert cli(game, "init", "--runtime", "lua").returncode == 2
    assert game.git("status", "--porcelain") == ""


def test_a_kept_config_decides_where_the_adapter_goes_and_is_told_what_it_lacks(tmp_path):
    Repo(tmp_path).write({"main.lua": "", "migrator.toml": 'adapter = "tests/old saves.lua"\n'})

    made = init(tmp_path)

    assert (made.written, made.kept) == (["tests/old saves.lua"], ["migrator.toml"])
    assert tomllib.loads(made.to_add) == {"command": ["lua5.4", "{lua-worker}"]}


def test_an_unknown_project_gets_a_message_and_no_files(tmp_path, cli):
    done = cli(tmp_path, "init")

    assert (done.returncode, "--runtime" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize("kind", templates.KINDS)
def test_each_example_in_the_config_is_valid(tmp_path, kind):
    init(tmp_path, kind)
    config = tmp_path / "migrator.toml"

    config.write_text(re.sub(r"^# (?=\[|\w+ = )", "", config.read_text(), flags=re.MULTILINE))

    assert read_config(tmp_path).away == ("1h", "30d")


@pytest.mark.parametrize(
    ("files", "adapter", "setting"),
    [
        ({"index.html": "", "src/main.ts": ""}, "migrator_adapter.ts", "[browser]"),
        ({"index.html": "", "vite.config.js": "", "src/App.vue": ""}, "migrator_adapter.ts", "[browser]"),
        ({"index.html": "", "game.js": "", "types.d.ts": ""}, "migrator_adapter.mjs", "[browser]"),
        (
            {"game/script.rpy": "", "tools/a.py": "x" * 99, "requirements.txt": ""},
            "migrator_adapter.py",
            "{renpy-worker}",
        ),
        ({"src/main.lua": "function love.load() end", "index.html": ""}, "migrator_adapter.lua", "{love-worker}"),
    ],
)
def test_each_engine_gets_its_adapter_and_config(tmp_path, files, adapter, setting):
    assert init(Repo(tmp_path).write(files).path).written == [adapter, "migrator.toml"]
    assert setting in (tmp_path / "migrator.toml").read_text()
    assert init(tmp_path).written == []


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"project.godot": "config_version=5\r\n"}, "Godot 4 project, which is not supported.*The protocol"),
        ({"Assets/Scripts/Save.cs": "class Save {}"}, "examples/csharp"),
    ],
)
def test_a_game_that_needs_its_own_worker_is_told_so_at_once(tmp_path, files, advice):
    with pytest.raises(UsageError, match=advice):
        init(Repo(tmp_path).write(files).path)
    assert not list(tmp_path.glob("migrator*"))

"""Games whose sources need a bundler, with the real esbuild and Vite from the registry."""

import json

import pytest
from msgspec import convert

from migrator.model.build import Build
from migrator.model.call import INSPECT, TABLES
from migrator.model.errors import Unavailable
from migrator.model.settings import Settings
from migrator.runtimes.javascript.bundling.recipe import recipe_of
from tests.javascript.stage import V1, Files

pytestmark = pytest.mark.needs("npm")
IN_A_PAGE, LONG = pytest.mark.needs("chromium"), pytest.mark.long

TS = "migrator_adapter.ts"
TSCONFIG = '{"compilerOptions": {"experimentalDecorators": true, "paths": {"@/*": ["./src/*"]}}}'
HIVE = {
    "tsconfig.json": TSCONFIG,
    "src/flowers.json": '["lipa", "acacia"]',
    "src/hive.css": "p { color: gold }",
    "src/bee.png": b"\x89PNG",
    "src/hive.ts": """\
        import flowers from "@/flowers.json";
        import bee from "./bee.png";
        import "./hive.css";

        enum Price { Jar = 7 }
        const doubled = (_: unknown, __: string, method: PropertyDescriptor) => {
          const plain = method.value;
          method.value = () => 2 * plain();
        };
        class Shop { @doubled price() { return Price.Jar; } }

        export const FLOWERS: string[] = flowers;
        export let honey = 0;
        export const gather = () => (honey += new Shop().price());
        export const facts = () => [typeof bee, import.meta.env.MODE];
        export function sting(): never {
          throw new Error("ouch");
        }
    """,
    "src/main.ts": 'import { gather } from "@/hive"; gather();',
    TS: """\
        import { facts, gather, sting } from "@/hive";
        export const probe = () => [gather(), ...facts()];
        export const fail = () => sting();
    """,
}
PAGE = '<!doctype html><title>Hive</title><script type="module" src="/src/main.ts"></script>'
VITE_CONFIG = 'export default { resolve: { alias: { "@": "/src" } } };'
TODAY = 2_000_000_000


def manifest(**fields):
    return {"package.json": json.dumps(fields)}


def with_vite(version, config=VITE_CONFIG, **packages):
    return manifest(devDependencies={"vite": version, **packages}) | {"vite.config.mjs": config}


def hold(stage, files, adapter=TS, **settings):
    return stage.prepare(adapter, files, type(V1)("v1", date=TODAY), **settings)


def check_hive(stage, honey):
    with stage.launch() as launch:
        assert launch.value("probe") == [honey, "string", "production"]
        assert launch.value(INSPECT, args=())["src.hive"]["honey"] == honey
        assert ["lipa", "acacia"] in launch.value(TABLES, args=()).values()
        frames = launch.reply("fail").failure.traceback.splitlines()[1:]
    assert "(src/hive.ts:17:" in frames[0]
    assert f"({TS}:3:" in frames[1]


def test_typescript_runs_under_node(node):
    check_hive(hold(node, HIVE), 14)


@IN_A_PAGE
def test_the_adapter_shares_the_modules_of_the_page(browser):
    check_hive(hold(browser, HIVE | {"index.html": PAGE}), 28)


@LONG
@IN_A_PAGE
@pytest.mark.parametrize("version", ["2", "4", "6", "8"])
def test_the_games_own_vite_builds_it(browser, node, version):
    files = HIVE | with_vite(version) | {"index.html": PAGE}
    check_hive(hold(browser, files), 28)
    check_hive(hold(node, files), 14)


@LONG
@IN_A_PAGE
def test_a_vue_game_runs_with_its_plugins_under_its_base(browser):
    config = 'import vue from "@vitejs/plugin-vue"; export default { base: "/hive/", plugins: [vue()] };'
    files = with_vite("8", config, vue="3", pinia="3", **{"vue-router": "4", "@vitejs/plugin-vue": "6"}) | {
        "index.html": f"{PAGE}<main></main>",
        "public/motto.txt": "buzz",
        "src/hives/north.ts": "export default 3;",
        "src/state.ts": """
            import { createPinia, defineStore } from "pinia";
            import { computed, ref } from "vue";
            import { createRouter, createWebHistory } from "vue-router";
            export const honey = ref(Object.values(import.meta.glob("./hives/*.ts", { eager: true })).length);
            export const router = createRouter({ history: createWebHistory(), routes: [] });
            export const pinia = createPinia();
            defineStore("jars", { state: () => ({ full: 5 }) })(pinia);
            export const twice = computed(() => 2 * honey.value);
        """,
        "src/App.vue": """\
            <script setup lang="ts">
            import { honey, twice } from "./state";
            </script>
            <template><button @click="honey++">{{ twice }}</button></template>
        """,
        "src/main.ts": 'import { createApp } from "vue"; import App from "./App.vue"; createApp(App).mount("main");',
        "migrator_adapter.mjs": """
            export async function probe() {
              await document.querySelector("button").click();
              const motto = await (await fetch("motto.txt")).text();
              const era = await import("./src/gone").catch(() => "new");
              return [document.querySelector("button").textContent, location.pathname, motto, era];
            }
        """,
    }
    with hold(browser, files, "migrator_adapter.mjs").launch() as launch:
        assert launch.value("probe") == ["4", "/hive/", "buzz", "new"]
        assert launch.value(INSPECT, args=()) == {
            "src.hives.north": {"default": 3},
            "src.state": {"honey": 2, "pinia": {"jars": {"full": 5}}},
        }


@LONG
@IN_A_PAGE
def test_a_react_page_gets_only_the_packages_that_it_imports(browser, own_server):
    packages = {"react": "19", "react-dom": "19", "wrapper": f"{own_server.url}/wrapper.tgz"}
    files = manifest(dependencies=packages, devDependencies={"react-scripts": "5"}) | {
        "public/index.html": "<!doctype html><main></main>",
        "src/index.js": """
            import { createRoot } from "react-dom/client";
            createRoot(document.querySelector("main")).render(<p>hum</p>);
        """,
        TS: "export const probe = (): string => document.body.innerText;",
    }
    settings = {"page": "public/index.html", "ready": "document.querySelector('p')"}
    assert hold(browser, files, browser=settings).value() == "hum"
    assert own_server.asked == []


BUILT = HIVE | {
    "index.html": '<!doctype html><script src="dist/out.js" defer></script>',
    "src/start.ts": 'import { gather } from "@/hive"; for (let day = 0; day < DAYS; day++) gather();',
}
BUILD_SCRIPT = """
    import * as esbuild from "esbuild";
    await esbuild.build({ entryPoints: ["src/start.ts"], outfile: "dist/out.js", define: { DAYS: process.argv[2] } });
    throw new Error("published");
"""
WEBPACK_CONFIG = """
    const { DefinePlugin } = require("webpack");
    module.exports = { entry: "./src/start.ts", plugins: [new DefinePlugin({ DAYS: "2" })] };
"""


@IN_A_PAGE
@pytest.mark.parametrize(
    ("files", "settings", "honey"),
    [
        pytest.param({}, {}, 28, id="usual name", marks=LONG),
        pytest.param({"days.js": "DAYS = 2"}, {"entry": "src/start.ts", "before": ["days.js"]}, 42, id="entry"),
        pytest.param(
            manifest(scripts={"build": "npx esbuild src/start.ts --bundle --define:DAYS=2 --outfile='dist/out.js'"}),
            {},
            42,
            id="command",
            marks=LONG,
        ),
        pytest.param(manifest(scripts={"build": "node make.mjs 2"}) | {"make.mjs": BUILD_SCRIPT}, {}, 42, id="script"),
        pytest.param(
            manifest(devDependencies={"webpack": "5"}) | {"webpack.config.js": WEBPACK_CONFIG},
            {},
            42,
            id="webpack",
            marks=LONG,
        ),
    ],
)
def test_the_source_of_a_built_script_is_found(browser, files, settings, honey):
    assert hold(browser, BUILT | files, browser=settings).value()[0] == honey


@LONG
@IN_A_PAGE
def test_scripts_from_tsc_keep_their_globals(browser):
    files = {
        "tsconfig.json": '{"compilerOptions": {"outDir": "js"}}',
        "index.html": '<script src="js/hive.js"></script><script src="js/days.js"></script>',
        "src/hive.ts": "let honey: number = 1;",
        "src/days.ts": "honey += 2;",
        TS: "export const probe = () => honey;",
    }
    assert hold(browser, files).value() == 3


@IN_A_PAGE
@pytest.mark.parametrize(
    ("files", "settings", "told"),
    [
        ({"src/main.ts": "", "index.html": "<script src=lib.js></script>", "lib.js": ""}, {}, "no script of the page"),
        (BUILT, {"browser": {"entry": "src/gone.ts"}}, "no file src/gone.ts, which `entry`"),
        ({"index.html": PAGE, "src/main.ts": "\nlet = = 1"}, {}, "src/main.ts:2"),
        ({}, {"setup": "true", "browser": {"root": "dist"}}, "second copy of the game"),
    ],
)
def test_what_cannot_be_bundled_is_explained(browser, files, settings, told):
    with pytest.raises(Unavailable, match=told):
        hold(browser, HIVE | files, **settings)


@LONG
@pytest.mark.parametrize("spec", ["file:../not-here.tgz", "{url}/gone.tgz"])
def test_a_package_that_fails_matters_only_if_it_is_imported(node, own_server, spec):
    files = HIVE | manifest(dependencies={"wrapper": spec.format(url=own_server.url), "lz-string": "1.5.0"})
    adapter = 'import "@/hive"; import { compressToBase64 } from "lz-string"; export const probe = () => %s;'
    assert hold(node, files | {TS: adapter % 'compressToBase64("a")'}).value() == "IZA="
    with pytest.raises(Unavailable, match="imports the package `wrapper`, which could not be installed"):
        hold(node, files | {TS: adapter % 'import("wrapper").catch(() => 0)'})


def test_a_bundled_module_finds_the_files_beside_it(node):
    source = """
        import { readFileSync } from "fs";
        export const probe = () => readFileSync(new URL("motto.txt", import.meta.url), "utf8");
    """
    assert (
        hold(node, {"src/files.ts": source, "src/motto.txt": "buzz", TS: 'export * from "./src/files";'}).value()
        == "buzz"
    )


@pytest.mark.parametrize("place", ["realm", "process", pytest.param("page", marks=IN_A_PAGE)])
def test_types_alone_need_no_bundler(stages, place):
    stage = stages("browser" if place == "page" else "node")
    files = {
        "index.html": "<script type=module src=hive.js></script>",
        "hive.js": "export const hive = { honey: 1 };" + ("process;" if place == "process" else ""),
        TS: 'import { hive } from "./hive.js"; export const probe = (): number => ++hive.honey;',
    }
    with hold(stage, files).launch() as launch:
        assert (recipe_of(stage.build), launch.value("probe")) == (None, 2)
        assert place == "page" or launch.value(INSPECT, args=()) == {"hive": {"hive": {"honey": 2}}}


@pytest.mark.parametrize(
    ("code", "more", "is_bundled"),
    [
        ('import "./b.js";', {}, False),
        ('// import "./b";\n/*\nimport "./c.css";\n*/', {}, False),
        ('import c from "./c.json" with { type: "json" };', {}, False),
        (
            'import "vue";',
            {"index.html": "<script type=importmap></script><script type=module src=a.js></script>"},
            False,
        ),
        ("", {"index.html": "<script src=ignored.js></script>"}, False),
        ("", {"index.html": "<!-- <script src=b.ts></script> --><script src=b.js></script>"}, False),
        ('import "./b";', {}, True),
        ('import "./b.js";', {"b.js": 'import {\n  ref,\n} from "vue";'}, True),
        ('import c from "./c.json";', {}, True),
        ('import "./c.css";', {}, True),
        ('import("./d.js");', {"d.ts": ""}, True),
        ("import.meta.env.DEV", {}, True),
    ],
)
def test_a_page_is_bundled_only_if_it_needs_that(code, more, is_bundled):
    files = {
        "index.html": "<script type=module src=a.js></script>",
        "a.js": code,
        "b.js": "",
        "c.json": "",
        "c.css": "",
    }
    build = Build(V1, Files(files | more), convert({"browser": {}}, Settings), "migrator_adapter.mjs", "browser")
    assert bool(recipe_of(build)) == is_bundled


@LONG
@IN_A_PAGE
def test_a_page_under_vites_root_needs_nothing_of_its_adapter(browser):
    files = with_vite("5", 'export default { root: "web", base: "./" };') | {
        "web/index.html": '<!doctype html><script type="module" src="./main.ts"></script>',
        "web/main.ts": 'import { hive } from "./hive"; await new Promise((go) => setTimeout(go, 500)); hive.honey++;',
        "web/hive.ts": "export const hive = { honey: 1 };",
        "migrator_adapter.mjs": "",
    }
    with hold(browser, files, "migrator_adapter.mjs", browser={"ready": "performance.now() >= 500"}).launch() as launch:
        assert launch.value(INSPECT, args=()) == {"web.hive": {"hive": {"honey": 2}}}


@LONG
def test_pnpm_installs_outside_the_tree_and_without_a_package_that_fails(node):
    packages = {"wrapper": "file:../not-here.tgz", "lz-string": "1.5.0"}
    adapter = 'import "@/hive"; import lz from "lz-string"; export const probe = () => lz.compressToBase64("a");'
    assert hold(node, HIVE | manifest(dependencies=packages, pnpm={}) | {TS: adapter}).value() == "IZA="
    assert not (node.workspace.tree / "node_modules").exists()

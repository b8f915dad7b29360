"""What only Node has: CommonJS, files, processes and sockets."""

import json
import uuid

import psutil
import pytest

from migrator.model.call import Call
from migrator.model.save import START
from tests.javascript.stage import assert_ends

pytestmark = pytest.mark.needs("node")


def test_a_commonjs_game_saves_to_files(node):
    node.hold(
        """
        import game from "./game.js";
        export const write = (ctx) => void game.store(ctx.dir);
        export const probe = (ctx) => game.restore(ctx.dir);
        """,
        {
            "game.js": """
                const fs = require("fs");
                exports.store = (dir) =>
                  fs.promises.mkdir(dir + "/slots").then(() => fs.promises.writeFile(dir + "/slots/1", "7"));
                exports.restore = (dir) => fs.promises.readFile(dir + "/slots/1", "utf8");
            """
        },
    )
    save = node.saved()
    assert save.files == {"dir/slots/1": b"7"}, "a write that the game did not await is waited for"
    assert node.value(save=save) == "7"


def test_plain_modules_share_a_process_and_others_do_not(node):
    def workers_after_a_launch():
        node.value()
        return {
            each.pid for each in psutil.Process().children() if each.is_running() and _works_in(each, node.workspace)
        }

    node.hold(
        'export { probe } from "./game.js";',
        {"game.js": "export const probe = () => 1;", "package.json": '{"type": "module"}'},
    )
    assert workers_after_a_launch() == workers_after_a_launch()
    node.hold("export const probe = () => process.pid;")
    assert node.value() != node.value()


def _works_in(process, workspace):
    return process.status() != psutil.STATUS_ZOMBIE and process.cwd() == str(workspace.tree)


def calls(*names):
    return [Call(name, (), "value", 1) for name in names]


@pytest.mark.parametrize("place", ["", "process;"])
def test_the_calls_behind_a_failure_are_not_made(node, place):
    node.hold(place + 'export const fail = () => null.gold, write = () => { localStorage.slot = "late"; };')
    with node.launch() as launch:
        [reply] = launch.game.call(calls("fail", "write"))
        assert reply.failure.step == "fail"
        assert launch.capture().files == {}


def test_a_long_answer_arrives_although_the_next_call_exits(node):
    node.hold('export const long = () => "x".repeat(2e7), quit = () => process.exit(3);')
    with node.launch() as launch:
        long, last = launch.game.call(calls("long", "quit"))
    assert (len(long.value), last.failure.step) == (20_000_002, "quit")


def test_an_unread_answer_does_not_reach_the_next_launch(node):
    node.hold('export const first = () => "first", probe = () => "probe";')
    with node.launch() as launch:
        next(launch.game.call(calls("first", "first")))
    assert node.value() == "probe"


def test_a_realm_made_ahead_serves_only_its_own_build(node):
    for gold in (1, 2, 1):
        node.hold('export { probe } from "./game.mjs";', {"game.mjs": f"export const probe = () => {gold};"})
        assert [node.value(), node.value()] == [gold, gold]


@pytest.mark.parametrize(
    ("imports", "message"),
    [
        ('import { gone } from "./game.mjs";', "does not provide an export named 'gone'"),
        ('import "./game.mjs" with { type: "json" };', 'is not of type "json"'),
    ],
)
def test_an_import_that_node_refuses_fails_the_start(node, imports, message):
    node.hold(imports + "export const probe = () => 1;", {"game.mjs": "export const gold = 1;"})
    assert message in node.failure().message


def test_modules_may_wait_and_import_each_other(node):
    game = 'import "./migrator_adapter.mjs"; export const gold = await new Promise((end) => setTimeout(end, 50, 7));'
    adapter = 'import "./game.mjs"; import { gold } from "./game.mjs"; export const probe = () => gold;'
    node.hold(adapter, {"game.mjs": game})
    assert node.value() == node.value() == 7


def test_a_required_es_module_starts_anew_on_the_pinned_clock(node):
    node.hold(
        'export { probe } from "./main.cjs";',
        {
            "main.cjs": 'exports.probe = () => require("./game.mjs").visit();',
            "game.mjs": "let visits = 0; export const visit = () => [++visits, Date.now() / 1000];",
        },
    )
    assert node.value() == node.value() == [1, START]


def test_a_database_and_a_glob_see_only_their_own_save(node):
    node.hold("""
        import { globSync } from "node:fs";
        import { DatabaseSync } from "node:sqlite";
        export function write(ctx) {
          using base = new DatabaseSync(`${ctx.dir}/save.db`);
          base.exec("create table purse (gold); insert into purse values (7)");
        }
        export const probe = (ctx) => globSync(`${ctx.dir}/*.db`)
          .map((file) => new DatabaseSync(file).prepare("select gold from purse").get().gold);
    """)
    save = node.saved()
    assert list(save.files) == ["dir/save.db"]
    assert (node.value(), node.value(save=save)) == ([], [7])


def test_nodes_own_storage_file_is_not_used(node, tmp_path):
    file = tmp_path / "real.db"
    node.hold(
        'process; export const write = () => localStorage.setItem("slot", "1");',
        env={"NODE_OPTIONS": f'--localstorage-file="{file.as_posix()}"'},
    )
    assert node.saved().files == {"storage/localStorage/slot.txt": b"1"}
    assert not file.exists()


def test_a_uuid_with_a_time_follows_the_clock_and_the_dice(node):
    node.hold('import { randomUUIDv7 } from "node:crypto"; export const probe = () => randomUUIDv7();')
    with node.launch() as launch:
        reply = launch.reply("probe")
    made = uuid.UUID(json.loads(reply.value))
    assert (made.version, made.time, reply.read_clock) == (7, START * 1000, True)
    assert str(made) == node.value() != node.value(seed=2)


def test_nodes_own_clocks_and_dice_are_pinned(node):
    node.hold("""
        import { randomBytes, randomInt, randomUUID, randomFillSync } from "node:crypto";
        import { scheduler, setTimeout as sleep } from "node:timers/promises";
        export async function probe() {
          await sleep(3_599_000);
          await scheduler.wait(1000);
          return [performance.now(), process.hrtime(), process.uptime(),
                  randomBytes(4).toString("hex"), randomInt(5, 1e9), randomUUID(),
                  randomFillSync(new Uint16Array(4), 1, 2)];
        }
    """)
    first = node.value()
    assert first[:3] == [3_600_000, [3600, 0], 3600]
    assert [bool(each) for each in first[-1]] == [False, True, True, False]
    assert first == node.value() != node.value(seed=2)


def test_every_way_to_the_home_folder_leads_into_the_workspace(node, monkeypatch):
    monkeypatch.setenv("DEPLOY_SECRET", "hunter2")
    node.hold("""
        import fs from "node:fs";
        import os, { userInfo } from "node:os";
        export function write() {
          const { HOME, USERPROFILE, APPDATA, XDG_DATA_HOME, DEPLOY_SECRET } = process.env;
          [os.homedir(), userInfo().homedir, HOME, USERPROFILE, APPDATA, XDG_DATA_HOME]
            .forEach((folder, n) => fs.writeFileSync(`${folder}/${n}`, String(DEPLOY_SECRET)));
        }
    """)
    names = ["0", "1", "2", "3", ".config/4", ".local/share/5"]
    assert node.saved().files == {f"home/{name}": b"undefined" for name in names}


def test_a_write_outside_the_workspace_is_refused(node, tmp_path):
    real = tmp_path / "real.sav"
    real.write_text("precious")
    node.hold(
        f"const REAL = {json.dumps(str(real))};"
        + """
        import fs from "node:fs";
        import { writeFile } from "node:fs/promises";
        import { Worker } from "node:worker_threads";
        import { execFileSync } from "node:child_process";
        import { once } from "node:events";
        import { promisify } from "node:util";
        const code = `require("fs").writeFileSync(${JSON.stringify(REAL)}, "x")`;
        export const probe = (ctx) => Promise.all([
          () => fs.writeFileSync(REAL, "x"),
          () => writeFile(REAL, "x"),
          () => promisify(fs.unlink)(REAL),
          () => fs.openSync(REAL, "r+"),
          () => fs.mkstempSync(REAL),
          () => fs.promises.mkdtempDisposable(REAL),
          () => fs.renameSync(REAL, ctx.dir + "/taken"),
          () => once(fs.createWriteStream(REAL), "open"),
          () => once(new Worker(code, { eval: true }), "exit"),
          () => execFileSync(process.execPath, ["-e", code], { stdio: "pipe" }),
          () => { fs.symlinkSync(REAL, ctx.dir + "/link"); fs.appendFileSync(ctx.dir + "/link", "x"); },
        ].map(async (write) => {
          try { await write(); } catch (error) { return /migrator refused/.test(error.message); }
        }));
    """
    )
    assert node.value() == [True] * 11
    assert real.read_text() == "precious"


def test_only_loopback_can_be_reached(node, own_server):
    # The name leads to the test's own server, so even a broken guard would reach nothing else.
    node.hold(
        f"const PORT = {own_server.server_port};"
        + """
        import http from "node:http";
        const lookup = (name, options, done) =>
          options.all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4);
        export const probe = async () => [
          await (await fetch(`http://127.0.0.1:${PORT}/`)).text(),
          await new Promise((done) => http
            .get({ host: "scores.test", port: PORT, path: "/named", lookup }, () => done("reached"))
            .on("error", (error) => done(error.code))),
        ];
    """,
        ports=[own_server.server_port],
    )
    assert node.value() == ["hello", "ENETUNREACH"]
    assert own_server.asked == ["/"]


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        ("process.exit(0)", "exit", "the process exited with status 0"),
        ('Promise.reject(new Error("unheard"))', "error", "Error: unheard"),
        ('setTimeout(() => { throw new Error("late"); })', "error", "Error: late"),
        ("await new Promise(() => {})", "error", "Error: it waits for a promise that nothing is left to settle"),
        ("await new Promise(() => process)", "error", "Error: it waits for a promise that nothing is left to settle"),
        ('throw "plain"', "error", "plain"),
    ],
)
def test_a_failure_leaves_what_the_game_had_stored(node, body, kind, message):
    node.hold(f'export async function probe() {{ localStorage.slot = "wiped"; {body}; }}')
    with node.launch() as launch:
        failure = launch.reply("probe").failure
        assert (failure.kind, failure.message) == (kind, message)
        assert launch.capture().files == {"storage/localStorage/slot.txt": b"wiped"}


def test_a_game_does_not_hear_that_it_is_about_to_exit(node):
    node.hold('process.on("beforeExit", () => process.exit(0)); export const probe = () => 1;')
    assert node.value() == 1


def test_stdin_is_empty(node):
    node.hold('import fs from "node:fs"; export const probe = () => fs.readFileSync(0, "utf8");')
    assert node.value() == ""


def test_a_daemon_and_a_server_go_with_their_launch(node):
    node.hold("""
        import { spawn } from "node:child_process";
        import { createServer } from "node:net";
        export function probe() {
          createServer().listen(0, "127.0.0.1");
          return spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { detached: true }).pid;
        }
    """)
    with node.launch() as launch:
        reply = launch.reply("probe")
        daemon = psutil.Process(int(reply.value))
        assert reply.read_clock, "a child has the real clock"
    assert_ends(daemon)

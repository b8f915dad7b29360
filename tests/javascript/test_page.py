"""Starting a page, and surviving what pages do."""

import pytest

from migrator.model import limits, wire
from migrator.model.errors import Unavailable
from migrator.model.save import START
from migrator.runtimes.protocol import Context

pytestmark = pytest.mark.needs("chromium")

PNG = b"\x89PNG"


def test_the_adapter_sees_classic_inline_and_module_scripts(browser):
    browser.hold(
        'import { state } from "./lib/state.js"; export const probe = () => [classic, inline, state, location.href];',
        {
            "index.html": """
                <meta http-equiv="Content-Security-Policy" content="script-src 'unsafe-inline' 'self'">
                <script src="game.js?v=2"></script><script>const inline = "é";</script>
                <script type="module">import { state } from "./lib/state.js"; state.up = true;</script>
            """,
            "game.js": "let classic = 1;",
            "lib/state.js": "export const state = {};",
        },
        browser={"ready": "classic === 1"},
    )
    with browser.launch() as launch:
        assert wire.decode(launch.started.value) == ["load", "probe"]
        assert launch.value("load") is wire.UNDEFINED
        assert launch.value("probe") == [1, "é", {"up": True}, "http://localhost/index.html"]


def test_a_page_in_an_older_encoding_keeps_its_accents(browser):
    files = {
        "index.html": '<meta charset="windows-1250"><title>věž</title><script src=game.js></script>'.encode("cp1250"),
        "game.js": 'const blade = "meč";'.encode("cp1250"),
    }
    assert browser.hold("export const probe = () => [document.title, blade];", files).value() == ["věž", "meč"]


def test_a_game_may_take_the_names_of_builtins(browser):
    game = "class Map {}; var Promise = 1, Set = 2, JSON = 3; Array.prototype.toJSON = () => 'no';"
    browser.hold("export const write = () => [[localStorage.slot = 'x']];", {"game.js": game})
    assert browser.value("write") == [["x"]]
    assert browser.saved().files == {"storage/localStorage/slot.txt": b"x"}


def test_a_splash_screen_is_waited_out_with_the_date_still(browser):
    game = """
        let up = false, ticks = 0;
        setTimeout(() => requestAnimationFrame(async () => {
          setInterval(() => ticks++, 10);
          await import("./late.js");
          await (await fetch("late.js")).text();
          up = true;
        }), 600000);
    """
    browser.hold(
        "export const probe = () => [ticks, Date.now()];", {"game.js": game, "late.js": ""}, browser={"ready": "up"}
    )
    assert browser.value() == [0, START * 1000]


def test_a_page_that_is_never_ready_says_why(browser, monkeypatch):
    monkeypatch.setattr(Context, "start_timeout", 2)
    failure = browser.hold("", {"game.js": "console.log('hello')"}, browser={"ready": "game.up"}).failure()
    assert (failure.kind, failure.step) == ("hang", "start")
    assert (
        failure.message == "the page was not ready in 2 s: `game.up` still throws ReferenceError: game is not defined"
    )
    assert failure.output == "log: hello\n"
    assert failure.screenshot.startswith(PNG)


def test_a_page_that_breaks_as_it_starts_fails_with_that_error(browser):
    # With a timer that is always near, the wait runs through without pauses.
    game = "let up = false;\nlocalStorage.slot = 'wiped'; setInterval(() => {}, 100);\nnull.gold;\nup = true;"
    with browser.hold("", {"game.js": game}, browser={"ready": "up"}).launch() as launch:
        failure = launch.started.failure
        assert failure.kind == "error"
        assert failure.traceback.endswith("(reading 'gold')\n    at game.js:3:6")
        assert launch.capture().files == {"storage/localStorage/slot.txt": b"wiped"}


def test_uncaught_errors_do_not_stop_a_call(browser):
    browser.hold(
        "export function probe() { Promise.reject(new Error('unheard')); setTimeout(() => missing); return 1; }",
        {"game.js": "console.error('harmless'); throw new TypeError('early');"},
    )
    with browser.launch() as launch:
        [early] = launch.started.errors
        assert (early.message, early.output) == ("TypeError: early", "error: harmless\nuncaught: TypeError: early\n")
        assert early.screenshot.startswith(PNG)
        reply = launch.reply("probe")
        assert reply.value == b"1"
        assert {each.message for each in reply.errors} == {"Error: unheard", "ReferenceError: missing is not defined"}
        assert launch.reply("load").errors == ()


def test_a_game_may_reload_itself(browser):
    game = """
        const starts = (localStorage.starts = Number(localStorage.starts ?? 0) + 1);
        if (starts === 1) location.reload();
    """
    adapter = """
        export const probe = (ctx) => [starts, Date.now(), ctx.text, sessionStorage.length];
        export function prestige(ctx) { ctx.advance(5); ctx.text.code = "kept"; location.reload(); }
        export const restart = () => new Promise(() => (location.href = "?again"));
    """
    with browser.hold(adapter, {"game.js": game}).launch() as launch:
        assert launch.value("probe") == [2, START * 1000, {}, 0]
        assert launch.reply("prestige", "none").advanced == 5
        assert not launch.reply("restart", "game").failure
        assert launch.value("probe") == [4, START * 1000 + 5000, {"code": "kept"}, 0]


def test_a_page_that_reloads_for_ever_fails(browser):
    assert (
        browser.hold("", {"game.js": "location.reload()"}).failure().message
        == "the page reloaded itself more than 20 times"
    )


def test_dialogs_are_accepted_and_downloads_go_nowhere(browser):
    game = "alert('Welcome back'); onbeforeunload = (event) => event.preventDefault();"
    adapter = """
        export function probe() {
          const href = URL.createObjectURL(new Blob(["x"]));
          Object.assign(document.createElement("a"), { href, download: "save" }).click();
          return [confirm("Sure?"), prompt("Name?", "Ada"), open("game.js")];
        }
    """
    assert browser.hold(adapter, {"game.js": game}).value() == [True, "Ada", None]


@pytest.mark.parametrize(
    "worker",
    [
        'new Worker("lib/tick.js")',
        'new Worker("lib/tick.js", { type: "module" })',
        "new Worker(URL.createObjectURL(new Blob([TICK])))",
    ],
)
def test_a_web_worker_shares_the_clock(browser, worker):
    tick = "onmessage = (event) => setInterval(() => postMessage(Date.now()), event.data);"
    game = f"""
        const TICK = {tick!r}, ticks = [], worker = {worker};
        worker.onmessage = (event) => ticks.push(event.data);
        worker.postMessage(10);
    """
    adapter = "export const probe = () => ticks; export const play = (ctx) => ctx.play(0.03);"
    with browser.hold(adapter, {"game.js": game, "lib/tick.js": tick}).launch() as launch:
        assert launch.value("probe") == []
        assert launch.reply("play").read_clock
        assert launch.value("probe") == [START * 1000 + time for time in (10, 20, 30)]


def test_a_frame_shares_the_clock(browser):
    files = {
        "index.html": "<iframe src=inner.html></iframe>",
        "inner.html": "<script>var n = 0; setInterval(() => n++, 1)</script>",
    }
    browser.hold("export const probe = (ctx) => (ctx.advance(1), [frames[0].n, frames[0].Date.now()]);", files)
    assert browser.value() == [1, START * 1000 + 1000]


def test_nothing_but_the_games_origin_can_be_reached(browser, own_server):
    own_server.pages["/lib.js"] = b"window.leaked = true"
    adapter = (
        f"const OUT = {own_server.url!r};"
        + """
        export async function probe() {
          navigator.sendBeacon(OUT + "/beacon");
          location.href = OUT + "/away";
          await new Promise((closed) => (new WebSocket(OUT.replace("http", "ws")).onclose = closed));
          return [await fetch(OUT).catch(() => "refused"), window.leaked, (await fetch("/..%2foutput")).status];
        }
    """
    )
    browser.hold(adapter, {"index.html": f"<script src={own_server.url}/lib.js></script>"})
    assert browser.value() == ["refused", wire.UNDEFINED, 404]
    assert own_server.asked == []


@pytest.mark.parametrize("listed", [False, True])
def test_a_page_and_its_workers_reach_another_port_only_if_it_is_listed(browser, own_server, listed):
    adapter = (
        f"const OUT = {own_server.url!r};"
        + """
        const ended = (target, event) => new Promise((go) => target.addEventListener(event, go));
        export async function probe() {
          const request = new XMLHttpRequest();
          request.open("GET", OUT + "/xhr");
          request.send();
          await Promise.all([
            ended(request, "loadend"),
            ended(new WebSocket(OUT.replace("http", "ws") + "/socket"), "close"),
            ended(new EventSource(OUT + "/events"), "error"),
            ended(Object.assign(new Image(), { src: OUT.replace("127.0.0.1", "localhost") + "/image" }), "error"),
            ended(new Worker("worker.js"), "message"),
          ]);
          return fetch(OUT).then((answer) => answer.text(), () => "refused");
        }
    """
    )
    files = {"worker.js": f"fetch('{own_server.url}/worker').catch(() => {{}}).then(() => postMessage(0))"}
    browser.hold(adapter, files, ports=[own_server.server_port] * listed)
    assert browser.value() == ("hello" if listed else "refused")
    assert sorted(own_server.asked) == ["/", "/events", "/image", "/socket", "/worker", "/xhr"] * listed


def test_urls_are_mapped_and_scripts_run_before_the_page(browser, own_server):
    cdn = f"https://127.0.0.1:{own_server.server_port}"
    files = {
        "index.html": f"""
            <script src="{cdn}/lib@1.2/lib.js?min" crossorigin></script>
            <script src="{cdn}/ads.js" onload="ads = 1"></script>
            <script>const sum = lib + stub + ads;</script>
        """,
        "vendor/lib.js": "const lib = 100;",
        "stubs.js": "const stub = 10; localStorage.language ??= 'en';",
    }
    settings = {"urls": {f"{cdn}/lib@*/lib.js": "vendor/lib.js", f"{cdn}/ads.js": ""}, "before": ["stubs.js"]}
    browser.hold("export const probe = () => [sum, localStorage.language];", files, browser=settings)
    assert browser.value() == browser.value() == [111, "en"]


def test_another_build_is_never_served_from_the_cache(browser):
    for version in (1, 2, 1):
        assert (
            browser.hold("export const probe = () => version;", {"game.js": f"let version = {version}"}).value()
            == version
        )


@pytest.mark.long
def test_too_much_memory_is_named(browser, monkeypatch):
    browser.hold("export function probe() { const hoard = new Uint8Array(7e8).fill(1); for (;;) hoard[0]++; }")
    with browser.launch() as launch:
        monkeypatch.setattr(limits, "WORKER_MEMORY_BYTES", 600 * limits.MEBIBYTE)
        failure = launch.reply("probe").failure
        assert (failure.kind, failure.message) == ("limit", "it took more than the limit of 600 MiB of memory")
        assert launch.capture().files == {}
    assert browser.value("load") is wire.UNDEFINED


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"before": ["stubs.js"]}, "v1 has no file 'stubs.js', which `before` under [browser] names."),
        ({"urls": {"/a.js": "../output"}}, "v1 has no file '../output', which `urls` under [browser] names."),
        ({"root": "dist"}, "v1 has no folder 'dist', which `root` under [browser] names."),
        (
            {"executable": "netscape"},
            "The browser `netscape`, which `executable` under [browser] names, was not found.",
        ),
    ],
)
def test_a_wrong_setting_is_named(browser, settings, message):
    with pytest.raises(Unavailable) as raised:
        browser.hold("", browser=settings)
    assert str(raised.value) == message


def test_a_missing_page_and_a_broken_condition_are_named(browser):
    assert (
        browser.hold("", browser={"page": "play.html"}).failure().message
        == "the page play.html answered with status 404"
    )
    assert (
        "`ready` under [browser] is not an expression" in browser.hold("", browser={"ready": "a b"}).failure().message
    )


def test_with_no_chromium_it_says_how_to_get_one(browser, monkeypatch, tmp_path):
    build = browser.hold("").build
    before = browser.runtime.fingerprint(build.settings)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    assert browser.runtime.fingerprint(build.settings) != before
    with pytest.raises(Unavailable, match=r"No Chromium was found.*playwright install chromium"):
        browser.runtime.environment_key(build)

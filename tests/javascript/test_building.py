"""Packages, build commands and a game's own server. The registry is the test's own."""

import json
import sys

import psutil
import pytest

from migrator.model.errors import Unavailable
from migrator.model.save import START
from tests.javascript.stage import MARCH_2026, assert_ends

pytestmark = pytest.mark.needs("node")

PROBE = 'import version from "dice"; export const probe = () => version;'


def project(version):
    manifest = {"version": version, "dependencies": {"dice": "^1.0.0"}}
    lock = {
        "version": version,
        "lockfileVersion": 3,
        "packages": {"": manifest, "node_modules/dice": {"version": "1.0.0"}},
    }
    return {"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)}


def test_packages_come_from_the_lock_file_once(node, registry):
    assert node.hold(PROBE, project("0.1.0")).value() == "1.0.0"
    registry.asked.clear()
    assert node.hold(PROBE, project("0.2.0"), date=MARCH_2026 + 1).value() == "1.0.0"
    assert registry.asked == []
    assert "Cannot find package 'dice'" in node.hold(PROBE).failure().message


def test_with_no_lock_file_packages_are_those_of_the_commits_date(node, registry):
    assert node.hold(PROBE, {"package.json": project("1")["package.json"]}).value() == "1.1.0"


def test_a_package_of_the_games_own_is_that_of_the_same_revision(node, registry):
    for rules in ("old", "new"):
        files = {
            "package.json": '{"dependencies": {"dice": "file:rules"}}',
            "rules/package.json": '{"name": "dice", "version": "1.0.0"}',
            "rules/index.js": f'module.exports = "{rules}";',
        }
        assert node.hold(PROBE, files).value() == rules


def test_packages_that_cannot_be_had_are_named(node, registry):
    with pytest.raises(Unavailable, match=r"(?s)`npm install --before=2026-03-01.*` failed:.*404.*cards"):
        node.hold(PROBE, {"package.json": '{"dependencies": {"cards": "1"}}'})
    with pytest.raises(Unavailable, match=r"package\.json is not valid JSON"):
        node.hold(PROBE, {"package.json": "{"})


def test_a_build_runs_once_and_its_output_is_kept(node, registry):
    files = project("1") | {
        "scrap.txt": "",
        "build.js": """
            const fs = require("fs");
            fs.mkdirSync("dist");
            fs.writeFileSync("dist/game.mjs", `export default ["${require("dice")}", ${process.pid}]`);
            fs.unlinkSync("scrap.txt");
        """,
    }
    adapter = 'import built from "./dist/game.mjs"; export const probe = () => built;'
    first = node.hold(adapter, files, setup="node build.js").value()
    assert first[0] == "1.0.0"
    node.hold("")
    assert node.hold(adapter, files, setup="node build.js").value() == first
    assert not (node.workspace.tree / "scrap.txt").exists()
    assert node.workspace.checkout.is_untouched()
    with pytest.raises(Unavailable, match=r"`node missing\.js` exited with status 1"):
        node.hold(adapter, files, setup="node missing.js")


def test_a_build_command_cannot_spoil_the_shared_packages(node, registry):
    files = project("1") | {
        "patch.js": 'require("fs").writeFileSync("node_modules/dice/index.js", "module.exports = 0")'
    }
    for _ in ("built", "from the cache"):
        assert node.hold(PROBE, files, setup="npm ci && node patch.js").value() == 0
        assert node.hold(PROBE, files).value() == "1.0.0"


@pytest.mark.needs("chromium")
def test_a_built_folder_is_served_with_packages_for_its_outside_urls(browser, registry):
    page = f"<script src=/app.js></script><script src={registry.url}/cdn/dice.js></script>"
    files = {
        "src/index.html": page,
        "src/app.js": "var app = 1;",
        "build.js": 'require("fs").renameSync("src", "dist")',
    }
    settings = {"root": "dist", "packages": ["dice@1.0.0"], "urls": {"*/cdn/dice.js": "node_modules/dice/page.js"}}
    browser.hold("export const probe = () => app + dice;", files, setup="node build.js", browser=settings)
    assert browser.value() == 7


SERVER = """
    import http.server, os, pathlib, time
    slot = pathlib.Path.home() / "slot"
    visits = []

    class Game(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/save":
                slot.write_text(str(int(time.time())))
                try:
                    pathlib.Path(os.environ["REAL_SAVE"]).write_text("overwritten")
                except PermissionError:
                    pass
            visits.append(self.path)
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.send_header("set-cookie", "player=ada; HttpOnly; expires=" + self.date_time_string(time.time() + 60))
            self.end_headers()
            saved = slot.read_text() if slot.exists() else ""
            facts = [visits.count("/"), os.getpid(), self.headers["cookie"] or "", saved]
            self.wfile.write(f"<script>const facts = {facts}</script>".encode())

    http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Game).serve_forever()
"""


@pytest.mark.needs("chromium")
def test_each_launch_gets_a_new_server_that_is_pinned_and_guarded(browser, tmp_path):
    adapter = 'export const probe = () => facts; export const write = () => void fetch("/save");'
    settings = {"python": sys.executable, "env": {"REAL_SAVE": str(tmp_path / "real")}}
    browser.hold(adapter, {"serve.py": SERVER}, browser={"server": "python serve.py", "page": "/"}, **settings)
    save = browser.saved()
    assert sorted(save.files) == ["home/slot", "storage/cookies/player.json"]
    with browser.launch(save) as launch:
        visits, pid, cookie, slot = launch.value("probe")
        server = psutil.Process(pid)
    assert (visits, cookie, slot) == (1, "player=ada", str(int(START)))
    assert not (tmp_path / "real").exists()
    assert_ends(server)


@pytest.mark.needs("chromium")
def test_a_websocket_reaches_the_games_own_server(browser):
    server = r"""
        const accept = (key) =>
          require("crypto").createHash("sha1").update(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64");
        require("http").createServer((_, response) => response.end("<p>")).on("upgrade", ({ headers }, socket) => {
          socket.write("HTTP/1.1 101 Go\r\nupgrade: websocket\r\nconnection: upgrade\r\n");
          socket.write(`sec-websocket-accept: ${accept(headers["sec-websocket-key"])}\r\n\r\n\x81\x02hi`, "latin1");
        }).listen(process.env.PORT, "127.0.0.1");
    """
    adapter = "export const probe = () => new Promise((go) => (new WebSocket('/').onmessage = (e) => go(e.data)));"
    assert browser.hold(adapter, {"serve.js": server}, browser={"server": "node serve.js"}).value() == "hi"


@pytest.mark.long
@pytest.mark.needs("chromium")
def test_a_page_reaches_its_server_by_its_port_too(browser):
    server = """
        const { PORT } = process.env;
        const headers = { "content-type": "text/html", "access-control-allow-origin": "*" };
        require("http").createServer((_, to) => to.writeHead(200, headers).end(`<title>${PORT}</title>`)).listen(PORT);
    """
    adapter = "export const probe = async () => (await fetch(`http://localhost:${document.title}`)).status;"
    assert browser.hold(adapter, {"serve.js": server}, browser={"server": "node serve.js"}).value() == 200


@pytest.mark.needs("chromium")
def test_a_server_that_dies_fails_the_start(browser):
    files = {"serve.js": "console.log(process.env.PORT, Date.now()); process.exit(3)"}
    with browser.hold("", files, browser={"server": "node serve.js"}).launch() as launch:
        failure = launch.started.failure
        assert launch.capture().files == {}
    assert (failure.message, failure.output) == (
        "the server exited with status 3 before it listened on PORT",
        f"PORT {START:.0f}000\n",
    )

"""`migrator record`, on a real X server with real clicks."""

import contextlib
import json
import os
import queue
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.support.repo import Repo

ON_A_SCREEN = pytest.mark.needs("chromium", "Xvfb", "xdotool")
PATIENCE = 120

# The title tells the test what the page has done.
GAME = """
    let mine = JSON.parse(localStorage.mine ?? '{"gold": 0}');
    const store = () => (localStorage.mine = JSON.stringify({ ...mine, at: Date.now() }));
    const show = () => (document.title = `gold ${mine.gold}.`);
    onclick = () => setTimeout(() => ((mine.gold += NUGGET), show()), 20);
    onpagehide = () => mine.gold && store();
    onload = () => setTimeout(show, 20);
"""
FILES = {
    "index.html": "<script src=https://cdn.invalid/nugget.js></script><script src=game.js></script>",
    "game.js": GAME,
    "nugget.js": "const NUGGET = 7;",
    "migrator_adapter.mjs": "export const observe = () => ({ balances: { gold: mine.gold } });",
    "migrator.toml": '[browser.urls]\n"https://cdn.invalid/nugget.js" = "nugget.js"\n',
}


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def mine(tmp_path):
    return Repo(tmp_path / "důl mine").write(FILES)


class Player:
    def __init__(self, process, env):
        self.process, self.env, self.lines = process, env, queue.SimpleQueue()
        self.reader = threading.Thread(target=lambda: [*map(self.lines.put, process.stdout), self.lines.put("")])
        self.reader.start()

    def hear(self, words):
        heard = ""
        while words not in heard:
            heard += (line := self.lines.get(timeout=PATIENCE))
            assert line, heard

    def xdotool(self, *words):
        done = subprocess.run(["xdotool", *words], env=self.env, capture_output=True, text=True, timeout=PATIENCE)
        return done.stdout.split()

    def see(self, title):
        self.window = self.xdotool("search", "--sync", "--onlyvisible", "--name", re.escape(title))[0]

    def dig(self, gold=7):
        """A click before the first frame is drawn is dropped, so it clicks until one counts."""
        self.see(f"gold {gold - 7}.")
        for _ in range(20):
            self.xdotool("mousemove", "--window", self.window, "400", "600", "click", "1")
            for _ in range(30):
                if self.xdotool("search", "--name", f"gold {gold}"):
                    return
                time.sleep(0.1)
        raise AssertionError("no click arrived")

    def press(self, keys):
        self.xdotool("windowfocus", "--sync", self.window, "key", keys)

    def enter(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()

    def ended(self):
        status = self.process.wait(PATIENCE)
        self.reader.join()
        return status, "".join(iter(self.lines.get, ""))


@pytest.fixture
def playing(display):
    @contextlib.contextmanager
    def start(repo, *options):
        env = os.environ | {"DISPLAY": display}
        command = [sys.executable, "-P", "-m", "migrator", "record", "v1", *options]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=repo.path, env=env, encoding="utf-8", **pipes) as process:
            try:
                player = Player(process, env)
                player.hear("is open in a browser")
                yield player
            finally:
                process.kill()

    return start


def frozen(repo, name="recorded"):
    """The save's clock, and its files."""
    folder = repo.path / "snapshots" / f"v1@{name}"
    [save] = json.loads((folder / "snapshot.migrator.json").read_bytes())["saves"]
    return save["clock"], {path: (folder / file).read_text() for path, file in save["files"].items()}


ENDINGS = {
    "closing the window": lambda player: player.press("ctrl+shift+w"),
    "Enter": Player.enter,
    "Ctrl-C": lambda player: player.process.send_signal(signal.SIGINT),
    "closing the terminal": lambda player: player.process.send_signal(signal.SIGHUP),
}


@ON_A_SCREEN
@pytest.mark.few(1)
@pytest.mark.parametrize("ending", ENDINGS)
def test_what_the_game_saves_as_it_unloads_is_kept(mine, playing, ending):
    mine.append("game.js", "onbeforeunload = (event) => event.preventDefault();").commit("v1")
    began = time.time()
    with playing(mine) as player:
        player.dig()
        ENDINGS[ending](player)
        status, said = player.ended()
    assert status == 0, said
    clock, files = frozen(mine)
    saved = json.loads(files["storage/localStorage/mine.txt"])
    assert saved["gold"] == 7
    assert began < saved["at"] / 1000 <= clock <= time.time() + 1
    assert sorted(entry.name for entry in mine.path.iterdir()) == sorted([".git", "snapshots", *FILES])


@ON_A_SCREEN
@pytest.mark.long
def test_a_recording_gives_a_verdict_and_a_second_gets_another_name(mine, playing, cli):
    mine.commit("v1")
    for _ in range(2):
        with playing(mine) as player:
            player.dig()  # From 0 both times: the profile is new.
            player.enter()
            assert player.ended()[0] == 0
    assert frozen(mine, "recorded-2")[0] > frozen(mine)[0]
    assert cli(mine, "verify").returncode == 0
    mine.replace("game.js", "JSON.parse(localStorage.mine", "JSON.parse(localStorage.pit")
    assert cli(mine, "verify").returncode == 1
    taken = cli(mine, "record", "v1", "--name", "recorded")
    assert (taken.returncode, "--force replaces it" in taken.stderr) == (2, True)


@ON_A_SCREEN
@pytest.mark.long
@pytest.mark.parametrize("ending", ["Enter", "closing the window"])
def test_databases_and_cookies_are_kept_and_the_page_is_isolated(mine, playing, own_server, ending):
    more = f"""
        let db;
        const opening = indexedDB.open("pit");
        opening.onupgradeneeded = () => opening.result.createObjectStore("finds");
        opening.onsuccess = () => (db = opening.result);
        const put = (find) => db.transaction("finds", "readwrite").objectStore("finds").put(find, find);
        addEventListener("click", () => {{
          put("ruby");
          document.cookie = "pick=iron; max-age=86400";
          localStorage.place = [origin, "serviceWorker" in navigator, open("game.js")];
          fetch("{own_server.url}").catch(() => {{}});
          location.href = "{own_server.url}";
        }});
        onbeforeunload = () => void setTimeout(() => db && put("opal"));
        document.cookie = "lamp=lit";
    """
    mine.append("game.js", more).commit("v1")
    with playing(mine, "--name", "Deep") as player:
        player.dig()
        ENDINGS[ending](player)
        status, said = player.ended()
    assert status == 0, said
    clock, files = frozen(mine, "deep")
    assert "ruby" in files["storage/indexedDB/pit.json"]
    assert ending != "Enter" or "opal" in files["storage/indexedDB/pit.json"]
    assert clock < json.loads(files["storage/cookies/pick.json"])["expires"] <= clock + 86400
    assert json.loads(files["storage/cookies/lamp.json"])["value"] == "lit"
    assert files["storage/localStorage/place.txt"] == "http://localhost,false,"
    assert own_server.asked == []


@ON_A_SCREEN
@pytest.mark.long
def test_the_player_answers_dialogs_and_one_left_open_does_not_block_the_end(mine, playing):
    more = """
        onkeydown = () => {
          document.title = "asking";
          localStorage.answer = confirm("Sell all?");
        };
    """
    mine.append("game.js", more).commit("v1")
    with playing(mine) as player:
        player.dig()
        player.press("s")
        player.see("asking")
        player.enter()
        assert player.ended()[0] == 0
    files = frozen(mine)[1]
    assert files["storage/localStorage/answer.txt"] == "false"
    assert json.loads(files["storage/localStorage/mine.txt"])["gold"] == 7


@ON_A_SCREEN
@pytest.mark.long
def test_what_a_page_stored_before_it_hung_is_kept(mine, playing):
    more = 'onkeydown = () => { store(); document.title = "stuck"; setTimeout(() => { for (;;); }, 100); };'
    mine.append("game.js", more).commit("v1")
    with playing(mine) as player:
        player.dig()
        player.press("s")
        player.see("stuck")
        player.enter()
        status, said = player.ended()
    assert status == 0, said
    assert json.loads(frozen(mine)[1]["storage/localStorage/mine.txt"])["gold"] == 7


@ON_A_SCREEN
@pytest.mark.needs("node")
@pytest.mark.long
def test_a_games_server_has_the_real_clock_and_its_files_are_kept(mine, playing):
    server = """
        const fs = require("node:fs"), began = Date.now();
        require("node:http").createServer((request, response) => {
          if (request.url === "/dug") fs.writeFileSync(process.env.HOME + "/shift", String(Date.now() - began));
          response.end(fs.existsSync("." + request.url) ? fs.readFileSync("." + request.url) : "");
        }).listen(process.env.PORT, "127.0.0.1");
    """
    mine.write(
        {"server.cjs": server, "migrator.toml": '[browser]\nserver = "node server.cjs"\n' + FILES["migrator.toml"]}
    )
    mine.append("game.js", 'addEventListener("click", () => fetch("/dug"));').commit("v1")
    with playing(mine) as player:
        player.dig()
        player.enter()
        status, said = player.ended()
    assert status == 0, said
    assert int(frozen(mine)[1]["home/shift"]) > 0


@ON_A_SCREEN
@pytest.mark.long
@pytest.mark.parametrize("adapter", ["export const observe = () => ({ balances: { gold: 0 } });", "throw 'broken';"])
def test_a_play_that_is_refused_is_kept_and_can_be_added_later(mine, playing, cli, adapter):
    mine.write({"migrator_adapter.mjs": None}).commit("v1")
    mine.write({"migrator_adapter.mjs": adapter})
    with playing(mine) as player:
        player.dig()
        player.enter()
        status, said = player.ended()
    assert status in (2, 3)
    kept = Path(re.search(r"is kept in (.*)\. To try", said)[1])
    saved = json.loads((kept / "storage/localStorage/mine.txt").read_bytes())
    assert mine.git("status", "--porcelain") == "?? migrator_adapter.mjs"
    mine.write(FILES)
    again = cli(mine, *shlex.split(re.search(r"  migrator (snapshot add .*)", said)[1]))
    assert again.returncode == 0, again.stderr
    assert saved["at"] / 1000 <= frozen(mine)[0] == (kept / "storage/localStorage/mine.txt").stat().st_mtime


@ON_A_SCREEN
@pytest.mark.long
def test_storage_that_cannot_be_copied_leaves_the_profile(mine, playing):
    more = """
        const opening = indexedDB.open("keys");
        opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
        opening.onsuccess = async () => {
          const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
          opening.result.transaction("keys", "readwrite").objectStore("keys").put(key, 1);
        };
    """
    mine.append("game.js", more).commit("v1")
    with playing(mine) as player:
        player.dig()
        player.enter()
        status, said = player.ended()
    assert (status, "CryptoKey" in said) == (3, True), said
    kept = Path(re.search(r"is kept in (.*)\.$", said)[1])
    assert any(b'"gold":7' in file.read_bytes() for file in kept.rglob("*") if file.is_file())


@ON_A_SCREEN
@pytest.mark.long
def test_with_nothing_stored_it_says_what_went_wrong(mine, playing):
    mine.replace("migrator.toml", "invalid/nugget", "invalid/v2/nugget").commit("v1")
    with playing(mine) as player:
        player.see("gold 0.")
        player.enter()
        status, said = player.ended()
    assert status == 2
    assert "v1 stored nothing" in said
    assert "the nearest URL that failed is https://cdn.invalid/nugget.js" in said
    assert mine.git("status", "--porcelain", "--ignored") == ""


def test_what_cannot_be_recorded_is_refused_before_the_play(mine, game, cli):
    mine.commit("v1")
    nowhere = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    for repo, options, status, words in [
        (game, ["v1"], 2, "is for browser games"),
        (mine, ["v1", "--name", "../up"], 2, "cannot name a save"),
        (mine, ["v1"], 3, "There is no display"),
    ]:
        done = cli(repo, "record", *options, env=nowhere)
        assert (done.returncode, words in done.stderr) == (status, True), done.stderr

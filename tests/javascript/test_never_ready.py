"""A page whose `ready` never comes true, and entries of `[browser.urls]` that match nothing."""

import re
import time
from pathlib import Path

import pytest

from migrator.runtimes.protocol import Context
from tests.support.repo import Repo

pytestmark = pytest.mark.needs("chromium")

QUIET = "the page went quiet without becoming ready: `up` is still false"
NOISE = """
    <link rel=icon href=icon.png><img src=art/hero.png?v=2><audio src=theme.ogg></audio>
    <script src=https://analytics.invalid/count.js></script><script>gtag("start")</script>
    <script>var up = false</script>
"""


@pytest.fixture
def hasty(monkeypatch):
    """A timeout with which a page is quiet after the least time."""
    monkeypatch.setattr(Context, "start_timeout", 24)


def started(browser, page, files=None, ready="up", ports=(), **settings):
    browser.hold("", {"index.html": page} | (files or {}), browser={"ready": ready, **settings}, ports=ports)
    with browser.launch() as launch:
        return launch.started.failure


def test_the_first_real_error_is_named_with_the_entry_that_was_meant_for_it(browser):
    page = NOISE + "<script src=https://cdn.invalid/dice@2/dist/dice.js></script><script src=game.js></script>"
    urls = {"https://cdn.invalid/dice@*/dice.min.js": "", "https://cdn.invalid/cards@2/dist/cards.js": ""}
    failure = started(browser, page, {"game.js": "setTimeout(() => later);\nDice.roll();\nup = true;"}, urls=urls)
    assert failure.kind == "error"
    assert failure.message.split(". ") == [
        f"ReferenceError: Dice is not defined, and {QUIET}",
        "It could not load https://cdn.invalid/dice@2/dist/dice.js",
        "`https://cdn.invalid/dice@*/dice.min.js` under [browser.urls] matched nothing; "
        "the nearest URL that failed is https://cdn.invalid/dice@2/dist/dice.js",
    ]
    assert failure.traceback.endswith("at game.js:2:1")
    assert re.findall(r"\((https?:\S*|\S*\.(?:png|ogg)\S*)\)", failure.output) == [
        "https://cdn.invalid/dice@2/dist/dice.js"
    ]


@pytest.mark.long
@pytest.mark.parametrize(
    ("script", "ready", "message"),
    [
        ("", "up", QUIET),
        ("setInterval(() => (localStorage.n = 1), 1000); setTimeout(() => {}, 2e9)", "up", QUIET),
        ("(function draw() { requestAnimationFrame(draw); })()", "up", QUIET),
        ("", "new Promise(() => {})", QUIET.replace("`up` is still false", "`new Promise(() => {})` is still pending")),
        ("console.error('no WebGL')", "up", f"{QUIET}. The first error in its console is: no WebGL"),
        ("fetch('levels.json')", "up", f"{QUIET}. It could not load /levels.json"),
        (
            "Object.assign(new Image(), { src: 'hero.png', onload: () => (up = true) })",
            "up",
            f"{QUIET}. It had no error, but lacks some images, sounds or fonts: "
            "if it waits for those, do not `exclude` them",
        ),
    ],
)
def test_a_quiet_page_is_given_up_before_the_timeout(browser, hasty, script, ready, message):
    failure = started(browser, f"<script>var up = false; {script}</script>", ready=ready)
    assert (failure.kind, failure.message) == ("hang", message)
    assert failure.screenshot.startswith(b"\x89PNG")


SPIN = "for (const end = new Event('').timeStamp + 6000; new Event('').timeStamp < end; );"
SLOW = {
    "a request": "fetch(SERVER).then(go)",
    "a script": "onload = () => document.head.append(Object.assign(document.createElement('script'), "
    "{ src: SERVER, onload: go }))",
    "a worker": f"new Worker(URL.createObjectURL(new Blob([`{SPIN} postMessage(1)`]))).onmessage = go",
    "its own work": f"setTimeout(() => {{ {SPIN} setTimeout(go, 10); }}, 10)",
    "an animation": "document.documentElement.animate({ opacity: 0 }, 6000).onfinish = go",
    "a far timer": "setInterval(() => {}, 1000); setTimeout(go, 400_000)",
}


@pytest.mark.long
@pytest.mark.parametrize("waiting_for", SLOW)
def test_a_slow_page_is_waited_for_despite_a_harmless_error(browser, own_server, waiting_for):
    class Slowly(dict):
        def __contains__(self, path):
            time.sleep(6)
            return True

    own_server.pages = Slowly()
    script = f"const SERVER = {own_server.url!r}, go = () => (up = true); {SLOW[waiting_for]}"
    assert started(browser, f"{NOISE}<script>{script}</script>", ports=[own_server.server_port]) is None


@pytest.mark.long
def test_a_page_that_is_ready_after_all_has_the_same_timers_on_any_machine(browser):
    game = """
        var up = false, frames = 0;
        const load = () => document.head.append(Object.assign(document.createElement("script"), { src: "late.js" }));
        setInterval(() => {
          for (const end = new Event("").timeStamp + 40; new Event("").timeStamp < end; );
          if (++frames === 100) load();
        }, 16);
    """
    files = {"game.js": game, "late.js": "up = true"}
    assert browser.hold("export const probe = () => frames;", files, browser={"ready": "up"}).value() == 100


@pytest.mark.long
def test_a_build_that_never_goes_quiet_uses_up_only_one_timeout(browser, monkeypatch):
    monkeypatch.setattr(Context, "start_timeout", 15)
    # Each frame takes longer than it lasts, so the timers never get ahead.
    game = """
        var up = !localStorage.broken;
        setInterval(() => { for (const end = new Event("").timeStamp + 20; new Event("").timeStamp < end; ); }, 10);
    """
    browser.hold("export const write = () => (localStorage.broken = 1);", {"game.js": game}, browser={"ready": "up"})
    browser.value("load")
    save, told = browser.saved(), []
    for timeout in (5, 600):
        monkeypatch.setattr(Context, "start_timeout", timeout)
        with browser.launch(save) as launch:
            told.append(launch.started.failure.message)
    assert told == ["the page was not ready in 5 s: `up` is still false", QUIET]
    assert browser.value("write") == 1


@pytest.fixture
def arcade(tmp_path):
    return Repo(tmp_path / "arcade").write(
        {
            "index.html": "<script src=game.js></script>",
            "game.js": "var up = false, coins = Number(localStorage.coins ?? 0);",
            "migrator_adapter.mjs": """
                export const scenario_rich = () => void (coins += 5);
                export const save = () => (localStorage.coins = coins);
                export const observe = () => ({ balances: { coins } });
            """,
        }
    )


@pytest.mark.long
@pytest.mark.parametrize(("command", "status"), [("doctor", 1), ("verify", 3)])
def test_the_screenshot_is_in_a_file_that_the_text_names(arcade, cli, own_server, command, status):
    arcade.write({"migrator.toml": f'ports = [{own_server.server_port}]\n[browser]\nready = "up"\n'})
    arcade.append("game.js", f"fetch({own_server.url!r});").commit("v1")
    arcade.append("game.js", "// edited")
    done = cli(arcade, command, "--timeout", "24")
    assert (done.returncode, QUIET in done.stdout) == (status, True), done.stdout
    assert Path(re.search("Screenshot: (.*)", done.stdout)[1]).read_bytes().startswith(b"\x89PNG")
    assert own_server.asked == ["/", "/"], "each of the two builds is started once"


@pytest.mark.long
def test_doctor_names_only_the_entries_that_no_revision_asks_for(arcade, cli):
    names = ("old", "new", "never", "v1/sparkle")
    entries = "".join(f'"https://cdn.invalid/{name}.js" = ""\n' for name in names)
    arcade.write({"migrator.toml": f"[browser.urls]\n{entries}"})
    arcade.append("index.html", "<script src=https://cdn.invalid/old.js></script>").commit("v1")
    arcade.replace("index.html", "old.js", "new.js").commit("v2")
    arcade.append("index.html", "<script src=https://cdn.invalid/v2/sparkles.js></script>")

    def unused(*options):
        done = cli(arcade, "doctor", *options)
        assert done.returncode == 0, done.stdout
        return dict(re.findall(r"unused: `https://cdn.invalid/(.*)\.js` .* in any build\. (.*)", done.stdout))

    near = {"v1/sparkle": "The nearest URL that failed is https://cdn.invalid/v2/sparkles.js."}
    assert unused() == {"never": "Mend it, or take it out."} | near
    assert unused("--from", "v2") == near

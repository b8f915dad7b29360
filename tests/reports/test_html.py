import shutil

import pytest

from migrator import render
from migrator.reports.digest import inert
from tests.reports.hostile import IDS, TAG
from tests.support.repo import Repo

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def shown(browser, tmp_path):
    """Opens a report with its content policy off, so that escaping alone is tested. It must ask for no other file."""
    page, asked = browser.new_page(bypass_csp=True, offline=True), []
    page.on("request", lambda request: asked.append(request.url))

    def show(report):
        (tmp_path / "report.html").write_text(render(report, "html"), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert [url for url in asked if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]


def rows(page, selector):
    return [row.locator("th, td").all_inner_texts() for row in page.locator(f"{selector} tr").all()]


def test_the_page_shows_the_table_and_old_beside_new(paid_twice, shown):
    page = shown(paid_twice)
    assert page.inner_text("h1") == "Failed: 1 fault found, in 4 saves from 2 old builds."
    table = [["", "sprout", "bloom"], ["v1", "fail", "fail"], ["v2", "fail", "fail"], ["working tree", "ok", "ok"]]
    assert rows(page, ".grid") == table
    page.click(".grid a")
    assert ["medals/grew_mak", "grew_mak", "grew_poppy", "30 gold paid again"] in rows(page, "article:target")
    old, new = (page.locator(f"article td.{side}").first.bounding_box() for side in ("old", "new"))
    assert (old["y"], old["x"] < new["x"]) == (new["y"], True)


def test_the_games_text_stays_text(hostile, shown):
    page = shown(hostile)
    assert page.title() == "Failed: migrator verify"
    assert page.locator("script, img, b, i, a:not([href^='#cause-'])").count() == 0
    subjects = page.locator("h3 code").all_text_contents()
    assert all(inert(f"set{number}/{name}") in subjects for number, name in enumerate(IDS))
    assert page.locator(".grid tbody th").first.inner_text() == TAG
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.mark.long
def test_a_page_that_broke_is_pictured(tmp_path, verify, shown):
    adapter = """
        export function scenario_rich() { pond.coins = 9; }
        export const save = () => { localStorage.pond = JSON.stringify(pond); };
        export const observe = () => ({ balances: { coins: pond.coins } });
    """
    page = "<h1>Pond</h1><script>let pond = JSON.parse(localStorage.pond ?? '{\"coins\": 0}');</script>\n"
    repo = Repo(tmp_path / "pond").write(
        {"index.html": page, "migrator_adapter.mjs": adapter, "migrator.toml": "[browser]\n"}
    )
    repo.commit("v1")
    repo.replace("index.html", '"coins": 0', '"coins": 0, "boat": {}').append(
        "index.html", "<script src=boat.js></script>"
    )
    report = verify(repo.write({"boat.js": "// The boat.\npond.boat.name;\n"}))
    page = shown(report)
    assert page.evaluate("document.querySelector('article img').naturalWidth") > 100
    assert "boat.js:2" in page.inner_text("article dl")

"""`migrator verify` on small histories, as a user runs it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.repo import Repo

RULES = """
    const FISH = ["pike", "kapr"];
    let pond = { pearls: 0, caught: [], medals: [] };

    function award() {
      for (const medal of pond.caught.map((fish) => "first_" + fish)) {
        if (!pond.medals.includes(medal)) { pond.medals.push(medal); pond.pearls += 25; }
      }
    }
    function restore(text) {
      if (text) pond = JSON.parse(text);
      // upgrade
    }
    function store() { localStorage.pond = JSON.stringify(pond); }
    restore(localStorage.pond);
"""
ADAPTER = """
    export function scenario_angler() { pond.caught.push(...FISH); award(); }
    export const save = () => store();
    export const resume = () => award();
    export const observe = () =>
      ({ ids: { fish: pond.caught, medals: pond.medals }, balances: { pearls: pond.pearls } });
"""
IN_A_PAGE = {
    "index.html": "<script src=game.js></script>",
    "game.js": RULES,
    "migrator_adapter.mjs": ADAPTER,
    "migrator.toml": "[browser]\n",
}
UNDER_NODE = {"migrator_adapter.mjs": RULES + ADAPTER + "    export const load = () => {};\n"}
MOVE_FISH = 'pond.caught = pond.caught.map((id) => id.replace("ka" + "pr", "carp")); // upgrade'
MOVE_MEDAL = 'pond.medals = pond.medals.map((id) => id.replace("ka" + "pr", "carp"));'


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "rybník pond")


def verify(repo, *options, **env):
    """The exit status, and the findings that are not notes, by rule."""
    command = [sys.executable, "-c", "from migrator.cli import main; main()", "verify", "--format", "json", *options]
    env = os.environ | {"MIGRATOR_CACHE_DIR": str(repo.path.parent / "cache")} | env
    done = subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    findings = json.loads(done.stdout)["findings"]
    return done.returncode, {each["rule"]: each for each in findings if each["severity"] != "note"}


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        pytest.param(UNDER_NODE, "migrator_adapter.mjs", marks=pytest.mark.needs("node"), id="node"),
        pytest.param(IN_A_PAGE, "game.js", marks=pytest.mark.needs("chromium"), id="browser"),
    ],
)
@pytest.mark.few(1)
def test_a_medal_that_is_left_behind_pays_again(repo, files, rules):
    repo.write(files).commit("v1")
    repo.replace(rules, '"kapr"', '"carp"').replace(rules, "// upgrade", MOVE_FISH)
    status, findings = verify(repo)
    assert (status, findings["double-reward"]["subject"]) == (1, "medals/first_kapr")


@pytest.mark.needs("chromium")
@pytest.mark.long
def test_only_an_error_that_the_control_lacks_is_a_fault(repo):
    repo.write(IN_A_PAGE).append("index.html", "<script>tracker.start()</script>").commit("v1")
    repo.replace("game.js", "pearls: 0,", "pearls: 0, boat: {},")
    repo.append("index.html", "<script>console.log('drawing'); pond.boat.name</script>")
    status, findings = verify(repo)
    assert (status, list(findings)) == (1, ["load-failed"])
    told = json.dumps(findings["load-failed"])
    assert "reading 'name'" in findings["load-failed"]["message"]
    assert "log: drawing" in told
    assert "screenshot" in told


@pytest.mark.needs("node")
def test_a_backup_code_is_a_route(repo):
    repo.write(UNDER_NODE).append(
        "migrator_adapter.mjs",
        """
        export function save_backup(game, ctx) { ctx.text.code = btoa(JSON.stringify(pond)); }
        export function load_backup(ctx) { restore(atob(ctx.text.code)); }
        """,
    ).commit("v1")
    repo.replace("migrator_adapter.mjs", "atob(ctx.text.code)", "atob(ctx.text.code).replace('50', '5')")
    status, findings = verify(repo)
    assert status == 1
    assert {(each["subject"], *each["routes"]) for each in findings.values()} == {("pearls", "backup")}


@pytest.mark.needs("chromium")
@pytest.mark.long
def test_a_tab_that_stayed_open_must_not_save_over_migrated_data(repo):
    repo.write(IN_A_PAGE).commit("careless")
    repo.replace("game.js", "function store() {", "onstorage = () => (store = () => {});\nfunction store() {")
    repo.commit("careful")
    # The mark that the upgrade is done has a key of its own, so old data that is written later is never upgraded.
    upgrade = f"if (!localStorage.upgraded) {{ {MOVE_MEDAL} {MOVE_FISH}\n}} localStorage.upgraded = 1; store();"
    repo.replace("game.js", '"kapr"', '"carp"').replace("game.js", "// upgrade", upgrade)
    status, findings = verify(repo, "--rollback")
    assert (status, findings["rollback-unsafe"]["revisions"]) == (1, ["careless"])


@pytest.mark.long
@pytest.mark.needs("node")
@pytest.mark.needs("chromium")
def test_a_complete_rename_passes_across_a_port_from_node_to_the_browser(repo):
    repo.write(UNDER_NODE).commit("v1")
    repo.write(IN_A_PAGE).append("migrator.toml", '[[revisions]]\nlast = "v1"\nruntime = "node"\n')
    repo.replace("game.js", '"kapr"', '"carp"').replace("game.js", "// upgrade", MOVE_MEDAL + MOVE_FISH)
    assert verify(repo) == (0, {})


@pytest.mark.needs("chromium")
def test_a_browser_that_cannot_start_proves_nothing(repo):
    repo.write(IN_A_PAGE).commit("v1")
    repo.append("migrator.toml", f"executable = {json.dumps(sys.executable)}\n")
    status, findings = verify(repo)
    assert (status, list(findings)) == (3, ["unproven"])
    assert "playwright install chromium" in json.dumps(findings)

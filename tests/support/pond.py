"""A small JavaScript game, for Node and for a page."""

import pytest

from tests.support.repo import Repo

GAME = """\
const FISH = ["pike", "kapr", "sumec"];
const pond = { version: 1, pearls: 0, caught: [], medals: [] };

function award() {
  for (const medal of pond.caught.map((fish) => "first_" + fish)) {
    if (!pond.medals.includes(medal)) { pond.medals.push(medal); pond.pearls += 25; }
  }
}
function upgrade(data) {
  // steps
  return data;
}
function restore(text) {
  if (text) Object.assign(pond, upgrade(JSON.parse(text)));
}
function store() { localStorage.pond = JSON.stringify(pond); }
"""
ADAPTER = """\
export function scenario_angler() { pond.caught.push(FISH[0], FISH[1]); award(); }
export const save = () => store();
export const resume = () => award();
export const observe = () => ({ ids: { fish: pond.caught, medals: pond.medals }, balances: { pearls: pond.pearls } });
export const catalog = () => ({ fish: FISH });
export const actions = () => FISH.filter((fish) => !pond.caught.includes(fish)).map((fish) => ({ fish }));
export function act(game, { fish }) { pond.caught.push(fish); award(); }
"""
NAMES = "{ FISH, pond, award, restore, store }"
RUNTIMES = [
    pytest.param("node", marks=pytest.mark.needs("node")),
    pytest.param("browser", marks=pytest.mark.needs("node", "chromium")),
]
NODE_FIRST = [RUNTIMES[0], pytest.param("browser", marks=[*RUNTIMES[1].marks, pytest.mark.long])]
"""For tests that are slow in a browser."""


def dig(path, runtime):
    """The repository, not yet committed, and the name of the game's file."""
    if runtime == "node":
        loading = f'import {NAMES} from "./game.mjs";\nexport const load = () => restore(localStorage.pond);\n'
        return Repo(path).write(
            {"game.mjs": f"{GAME}export {NAMES};\n", "migrator_adapter.mjs": loading + ADAPTER}
        ), "game.mjs"
    files = {
        "index.html": "<script src=game.js></script>",
        "game.js": GAME + "restore(localStorage.pond);\n",
        "migrator_adapter.mjs": ADAPTER,
        "migrator.toml": "[browser]\n",
    }
    return Repo(path).write(files), "game.js"

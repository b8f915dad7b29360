"""`migrator verify` on a bundled game, from edit to edit."""

import json

import pytest

from tests.javascript.test_verify import verify
from tests.support.repo import Repo

POND = {
    "README.md": "A pond.",
    "index.html": '<!doctype html><script type="module" src="/src/pond.ts"></script>',
    "src/fish.json": '["pike", "kapr"]',
    "src/pond.ts": """\
        import fish from "./fish.json";

        export const FISH: string[] = fish;
        export const pond = { pearls: 0, caught: [] as string[] };
        export function restore(): void {
          Object.assign(pond, JSON.parse(localStorage.pond ?? "{}"));
          // upgrade
        }
        restore();
    """,
    "migrator_adapter.ts": """
        import { FISH, pond, restore } from "./src/pond";

        export function scenario_angler() { pond.caught.push(...FISH); pond.pearls += 50; }
        export const save = () => (localStorage.pond = JSON.stringify(pond));
        export const load = restore;
    """,
}
WITH_VITE = {"package.json": json.dumps({"devDependencies": {"vite": "5.4.11"}}), "migrator.toml": "[browser]\n"}


@pytest.mark.long
@pytest.mark.needs("npm")
@pytest.mark.parametrize(
    "more", [pytest.param({}, id="esbuild"), pytest.param(WITH_VITE, marks=pytest.mark.needs("chromium"), id="vite")]
)
def test_only_an_edit_to_a_source_makes_a_new_bundle_and_a_new_verdict(tmp_path, more):
    def bundles():
        return len(list(tmp_path.glob("cache/**/built/*/record")))

    repo = Repo(tmp_path / "rybník pond")
    repo.write(POND | more).commit("v1")
    repo.append("src/pond.ts", "// calm")
    assert (verify(repo), bundles()) == ((0, {}), 2)
    repo.append("README.md", " With fish.")
    (tmp_path / "beside the cache").touch()
    assert (verify(repo), bundles()) == ((0, {}), 2)

    repo.replace("src/fish.json", "kapr", "carp")
    status, findings = verify(repo)
    assert (status, findings["id-orphaned"]["location"]["file"]) == (1, "src/fish.json")

    repo.replace("src/fish.json", "carp", "kapr").replace(
        "src/pond.ts", "// upgrade", "if (pond.pearls) pond.boat.go();"
    )
    status, findings = verify(repo)
    assert (status, findings["load-failed"]["location"]) == (1, {"file": "src/pond.ts", "line": 7})

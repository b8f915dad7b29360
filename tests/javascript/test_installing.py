"""Package managers, credentials, and the inputs of an installation. The game's registry is the test's own."""

import json
import os
import shutil
from pathlib import Path

import pytest

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.model.settings import Settings
from migrator.runtimes.javascript.installing import cached_packages
from migrator.runtimes.javascript.packages import declared, named
from migrator.runtimes.local_sources import read_settings
from tests.javascript.stage import ADAPTER, MARCH_2026, V1, Files

pytestmark = pytest.mark.needs("node")

PROBE = 'import version from "dice"; export const probe = () => version;'
SECRET = "s3cr3t-t0ken"
YARN_1, YARN_3 = "# yarn lockfile v1\n", "__metadata:\n  version: 6\n"
PNPM_8 = "lockfileVersion: '6.0'\n"


def manifest(dice="^1.0.0", **fields):
    return {"package.json": json.dumps({"name": "game", "dependencies": {"dice": dice}, **fields})}


def packages_of(files, **settings):
    return declared(Build(V1, Files(files), Settings(**settings), ADAPTER, "node"))


def holding_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("files", "package"),
    [
        ({"package-lock.json": "{}", "yarn.lock": YARN_1}, None),
        ({"yarn.lock": YARN_1}, None),
        (manifest(resolutions={}) | {"yarn.lock": YARN_1}, "yarn@1"),
        ({"yarn.lock": YARN_3}, "@yarnpkg/cli-dist@3"),
        ({"pnpm-lock.yaml": PNPM_8}, "pnpm@8"),
        ({"bun.lockb": b"\xff"}, "bun@1"),
        (manifest(packageManager="pnpm@8.6.1+sha512.00") | {"pnpm-lock.yaml": "", "yarn.lock": ""}, "pnpm@8.6.1"),
        (manifest(packageManager="npm@10.1.0") | {"pnpm-lock.yaml": PNPM_8}, None),
        (manifest(packageManager="pnpm@8.6.1"), None),
        (
            manifest(workspaces=["a"]) | {"a/package.json": manifest("workspace:*")["package.json"]},
            "pnpm@10",
        ),
        (manifest("link:rules") | {"yarn.lock": YARN_1}, "yarn@1"),
        ({"pnpm-workspace.yaml": ""}, "pnpm@10"),
    ],
)
def test_the_package_manager_is_the_games_own(files, package):
    manager = packages_of(manifest() | files).manager
    assert (manager and manager.package) == package


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"package-lock.json": "{}", "pnpm-lock.yaml": PNPM_8}, "package-lock.json and pnpm-lock.yaml, and does not"),
        ({"pnpm-lock.yaml": "lockfileVersion: '77.0'"}, "No known version of pnpm"),
        (manifest(packageManager="pnpm"), "`packageManager` in package.json is 'pnpm'"),
    ],
)
def test_a_lock_file_is_never_passed_over(files, message):
    with pytest.raises(Unavailable, match=message):
        packages_of(manifest() | files)


def test_a_package_manager_that_cannot_be_had_is_named(node, registry):
    with pytest.raises(Unavailable, match=r"needs pnpm 8\.0\.77, by `packageManager`.*Put it on PATH"):
        node.hold(PROBE, manifest(packageManager="pnpm@8.0.77") | {"pnpm-lock.yaml": PNPM_8})


@pytest.mark.few(1)
@pytest.mark.parametrize("where", ["game", "user"])
def test_a_token_reaches_the_install_and_nothing_else(node, registry, monkeypatch, tmp_path, where):
    name = {"game": "DECK", "user": "NODE_AUTH_TOKEN"}[where]
    npmrc = f"{registry.url.removeprefix('http:')}/:_authToken=${{{name}}}\n"
    (tmp_path / "npmrc").write_text(npmrc if where == "user" else "")
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(tmp_path / "npmrc"))
    files = manifest() | {".npmrc": npmrc if where == "game" else ""}
    files["build.js"] = 'require("fs").writeFileSync("env.json", JSON.stringify(process.env))'
    monkeypatch.setenv(name, SECRET)
    registry.login = "Bearer another"
    with pytest.raises(Unavailable, match="401") as refused:
        node.hold(PROBE, files)
    registry.login = f"Bearer {SECRET}"
    adapter = 'import version from "dice"; export const probe = () => [version, JSON.stringify(process.env)];'
    version, env = node.hold(adapter, files, setup="node build.js").value()
    assert version == "1.1.0"
    assert SECRET not in env + str(refused.value)
    assert holding_secret(node.context.cache) + holding_secret(node.workspace.root) == []

    key = node.runtime.environment_key(node.build)
    monkeypatch.setenv(name, "the next job's")
    assert node.runtime.environment_key(node.build) == key


@pytest.mark.long
def test_a_token_in_the_registrys_url_is_not_kept(node, registry, monkeypatch):
    registry.pages |= {f"/{SECRET}{path}": page for path, page in registry.pages.items()}
    registry.pages[f"/{SECRET}/dice"] = registry.pages["/dice"].replace(b"/dice/-", f"/{SECRET}/dice/-".encode())
    monkeypatch.delenv("npm_config_registry")
    monkeypatch.setenv("DECK", SECRET)
    files = {".npmrc": f"registry={registry.url}/${{DECK}}/"}
    assert node.hold(PROBE, manifest() | files).value() == "1.1.0"
    with pytest.raises(Unavailable, match=r"404.*\$\{DECK\}/cards"):
        node.hold(PROBE, files | {"package.json": '{"dependencies": {"cards": "1"}}'})
    assert holding_secret(node.context.cache) == []


def test_settings_and_packages_outside_the_tree_are_inputs(node, monkeypatch, tmp_path):
    (tmp_path / "rules").mkdir()
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    files = manifest(f"file:{(tmp_path / 'rules').as_posix()}") | {".npmrc": "tag=${CHANNEL}"}
    build = Build(V1, Files(files), Settings(), ADAPTER, "node")
    changes = [
        lambda: None,
        lambda: monkeypatch.setenv("npm_config_omit", "optional"),
        lambda: (tmp_path / "npmrc").write_text("ignore-scripts=true"),
        lambda: monkeypatch.setenv("CHANNEL", "beta"),
        lambda: (tmp_path / "rules/index.js").write_text("changed"),
    ]
    keys = [(change(), node.runtime.environment_key(build))[1] for change in changes]
    assert len(set(keys)) == len(changes)
    assert node.runtime.environment_key(build) == keys[-1]


@pytest.mark.long
def test_a_lock_file_that_lags_leaves_each_commit_its_own_date(node, registry):
    files = manifest() | {"package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}'}
    dates = MARCH_2026, MARCH_2026 + 60 * 86400
    assert [node.hold(PROBE, files, date=date).value() for date in dates] == ["1.1.0", "1.2.0"]


@pytest.mark.long
@pytest.mark.parametrize("path", ["/dice", "/dice/-/dice-1.1.0.tgz"])
def test_an_install_that_lost_an_optional_package_is_not_kept(node, registry, monkeypatch, tmp_path, path):
    monkeypatch.setenv("npm_config_fetch_retries", "0")
    monkeypatch.setenv("npm_config_cache", str(tmp_path))
    files = {"package.json": '{"optionalDependencies": {"dice": "1"}}'}
    registry.down.append(path)
    with pytest.raises(Unavailable, match=r"(?s)optional package could not be downloaded.*503"):
        node.hold(PROBE, files)
    registry.down.clear()
    assert node.hold(PROBE, files).value() == "1.1.0"


def workspace_game(registry, dice, **fields):
    """The package manager comes from the machine's usual registry, and the game's packages from the test's."""
    rules = {"name": "rules", "version": "1.0.0", "dependencies": {"dice": dice}}
    scripts = {"build": "node -e \"require('fs').writeFileSync('built.json', JSON.stringify(require('rules')))\""}
    root = {"name": "game", "private": True, "workspaces": ["rules"], "scripts": scripts, **fields}
    return {
        "package.json": json.dumps({"dependencies": {"rules": "workspace:*"}} | root),
        "rules/package.json": json.dumps(rules),
        "rules/index.js": 'module.exports = require("dice");',
        ".npmrc": f"registry={registry.url}/",
        ".yarnrc": f'registry "{registry.url}/"\ndisable-self-update-check true',
        ".yarnrc.yml": f"""
            npmRegistryServer: "{registry.url}"
            unsafeHttpWhitelist: ["127.0.0.1"]
            npmAlwaysAuth: true
            npmAuthToken: "${{DECK}}"
        """,
    }


@pytest.fixture
def private(registry, monkeypatch, tmp_path):
    usual = read_settings(Path.home() / ".npmrc")
    login = f"{registry.url.removeprefix('http:')}/:_authToken=${{DECK}}\nalways-auth=true"
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.npmrc").write_text(f"{usual}\n{login}\n")
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "home/.npmrc"))
    monkeypatch.delenv("npm_config_registry")
    monkeypatch.setenv("DECK", SECRET)
    registry.login = f"Bearer {SECRET}"
    return registry


RULES = 'import version from "rules"; export const probe = () => version;'
MEMBERS = {"pnpm-workspace.yaml": "packages: [rules]"}


@pytest.mark.long
@pytest.mark.parametrize("manager", ["pnpm@8.15.9", "yarn@3.8.7", "bun@1.3.0", ""])
def test_workspaces_without_a_lock_file_get_the_packages_of_their_date(node, private, manager):
    files = workspace_game(private, "^1.0.0", packageManager=manager) | (MEMBERS if "pnpm" in manager else {})
    if not manager:
        del files[".yarnrc.yml"]
    assert node.hold(RULES, files).value() == "1.1.0"


@pytest.mark.long
@pytest.mark.parametrize(
    ("package", "lock", "told_by"),
    [
        ("pnpm@8.15.9", "pnpm-lock.yaml", "lock"),
        ("pnpm@10.18.0", "pnpm-lock.yaml", "PATH"),
        ("pnpm@12.31.0", "pnpm-lock.yaml", "field"),
        ("yarn@1.22.22", "yarn.lock", "field"),
        ("@yarnpkg/cli-dist@3.8.7", "yarn.lock", "yarnPath"),
        ("@yarnpkg/cli-dist@4.9.1", "yarn.lock", "lock"),
        ("bun@1.3.0", "bun.lock", "lock"),
    ],
)
def test_the_lock_file_of_each_package_manager_holds(node, private, tmp_path, monkeypatch, package, lock, told_by):
    name = package.partition("@")[0] or "yarn"
    modules = cached_packages(named([package], scripts=True), node.workspace, node.context)
    fields = {"packageManager": f"{name}@{package.rpartition('@')[2]}"} if told_by == "field" else {}
    fields |= {"dependencies": {"rules": "1.0.0"}} if package.startswith("yarn@") else {}
    files = Files(workspace_game(private, "^1.0.0", **fields) | (MEMBERS if name == "pnpm" else {}))
    files.export(files.files, tmp_path)

    # The lock is written while 1.0.0 is the only version.
    listing = private.pages["/dice"]
    first = json.loads(listing)
    first |= {"versions": {"1.0.0": first["versions"]["1.0.0"]}, "dist-tags": {"latest": "1.0.0"}}
    private.pages["/dice"] = json.dumps(first).encode()
    home = {"HOME": str(tmp_path / "home"), "YARN_ENABLE_TELEMETRY": "0", "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
    env = {
        "PATH": os.environ["PATH"],
        "DECK": SECRET,
        "DO_NOT_TRACK": "1",
        "YARN_CACHE_FOLDER": str(tmp_path / "yarn"),
        **home,
    }
    status, printed = node.context.supervisor.run(
        [shutil.which(name, path=modules / ".bin"), "install"], env, tmp_path, 120
    )
    assert status == 0, printed
    private.pages["/dice"] = listing

    game = files.contents | {lock: (tmp_path / lock).read_bytes()}
    if told_by == "yarnPath":
        game[".yarn/yarn.cjs"] = Path(modules, "@yarnpkg/cli-dist/bin/yarn.js").read_bytes()
        game[".yarnrc.yml"] += b"yarnPath: .yarn/yarn.cjs\n"
    if told_by == "PATH":
        monkeypatch.setenv("PATH", f"{modules / '.bin'}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("npm_config_registry", private.url)
    for _ in ("installed", "from the cache"):
        assert node.hold(RULES, game, setup=f"{name} run build").value() == "1.0.0"
        assert (node.workspace.tree / "built.json").read_text() == '"1.0.0"'
        node.hold("")
    assert holding_secret(node.context.cache) == []
    if name != "yarn" or told_by != "field":
        with pytest.raises(Unavailable, match=f"`{name} install --.*` failed"):
            node.hold(RULES, game | {"rules/package.json": game["rules/package.json"].replace(b"^1.0", b"^1.1")})

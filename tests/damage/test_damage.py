import pytest

from migrator.features.damage.command import damage
from migrator.model.request import Request
from tests.support.bare import bare
from tests.support.garden import ADAPTER, STORAGE, found, on_load
from tests.support.pond import NODE_FIRST, dig
from tests.support.workflows import accept, run

LOAD = '    return storage.parse((ctx.dir / "garden.json").read_text())\n'
SAVE = '    (ctx.dir / "garden.json").write_text(storage.dump(garden))\n'
ONE = Request(scenarios=("bloom",))


def unsafe(report):
    return {finding.subject for finding in report.errors}


def catching(repo, handler):
    return repo.replace(ADAPTER, LOAD, f"    try:\n    {LOAD}    except Exception:\n        {handler}\n")


@pytest.fixture
def strict(game):
    """It refuses a save that lacks a field."""
    return game.replace(STORAGE, "data.get(name, default)", "data[name]")


def test_refusing_is_safe(strict, cli):
    done = cli(strict, "damage", "--format", "json")
    assert (done.returncode, done.json["command"], done.json["findings"]) == (0, "damage", [])
    assert done.json["saves"] > 25
    assert strict.git("status", "--short") == f"M {STORAGE}"


def test_a_default_for_a_missing_field_pays_again(game):
    report = run(damage, game.append(STORAGE, "\n"), request=ONE)
    assert unsafe(report) == {"paid-again/save/without:medals", "paid-again/save/without:gift_day"}
    medals = found(report, "damage-unsafe")["paid-again/save/without:medals"]
    assert medals.evidence["paid"] == {"gold": 3 * 30 + 70}
    assert medals.reproduce == "migrator damage --scenario bloom"
    for subject in [*unsafe(report), "hang/save/empty"]:
        accept(game, "damage-unsafe", subject)
    report = run(damage, game)
    assert (report.verdict, list(found(report, "accept-unused"))) == ("passed", ["hang/save/empty"])


def test_starting_afresh_loses_the_only_copy(strict):
    lost = unsafe(run(damage, catching(strict, "return Garden()"), request=ONE))
    assert {f"overwritten/save/{kind}" for kind in ("cut-short", "garbled", "future-version", "without:gold")} <= lost
    assert not {"overwritten/save/empty", "overwritten/save/missing"} & lost


def test_with_no_observe_the_same_harm_is_found_and_a_rising_time_is_no_payment(game):
    stamp = "version=VERSION, at=__import__('time').time()"
    catching(bare(game).replace(STORAGE, "version=VERSION", stamp), "return Garden()")
    harms = unsafe(run(damage, game, request=ONE))
    paid = {harm for harm in harms if harm.startswith("paid-again")}
    assert paid == {"paid-again/save/without:medals", "paid-again/save/without:gift_day"}
    assert {"overwritten/save/cut-short", "overwritten/save/future-version"} <= harms


def test_setting_the_broken_file_aside_is_safe(strict):
    aside = '[file.rename(ctx.dir / "broken") for file in ctx.dir.glob("*.json")]; return Garden()'
    assert run(damage, catching(strict, aside), request=ONE).passed


def test_refusing_and_deleting_is_not(strict):
    report = run(damage, catching(strict, '(ctx.dir / "garden.json").unlink(); raise'), request=ONE)
    assert "is refused, but the game destroys" in found(report, "damage-unsafe")["overwritten/save/cut-short"].message


def test_recovering_from_a_backup_is_safe(strict):
    strict.replace(ADAPTER, SAVE, SAVE + SAVE.replace("garden.json", "garden.bak"))
    catching(strict, 'return storage.parse((ctx.dir / "garden.bak").read_text())')
    assert run(damage, strict, request=ONE).passed


def test_a_hang_is_unsafe(strict):
    strict.replace(STORAGE, "def parse(text):\n", "def parse(text):\n    while not text:\n        pass\n")
    report = run(damage, strict, request=Request(scenarios=("bloom",), timeout=2))
    assert unsafe(report) == {"hang/save/empty"}


def test_saves_that_do_not_load_whole_prove_nothing(game):
    assert run(damage, on_load(game, "raise ValueError")).verdict == "unproven"


def signing(repo, check):
    repo.write({"migrator.toml": "signed = true\n"}).replace(STORAGE, "VERSION = 1", "VERSION = 2")
    repo.append(STORAGE, "\n\ndef seal(data):\n    return __import__('zlib').crc32(json.dumps(data).encode())\n")
    body = "dict(vars(garden), version=VERSION)"
    repo.replace(STORAGE, f"json.dumps({body})", f"json.dumps({body} | {{'sig': seal({body})}})")
    return repo.replace(
        STORAGE, "    # steps", f"    sig = data.pop('sig', None)\n    if {check}:\n        raise ValueError"
    )


@pytest.mark.few(2)
@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("data['version'] > 1 and sig != seal(data)", set()),
        ("sig and sig != seal(data)", {"trusted/save/unsigned:sig"}),
        ("sig != seal(data)", {"refused/save/honest"}),
        ("data['version'] > 1 and not sig", {"trusted/save/altered:gold"}),
    ],
)
def test_signed_saves(strict, check, expected):
    assert unsafe(run(damage, signing(strict, check), request=ONE)) == expected


@pytest.mark.parametrize("runtime", NODE_FIRST)
def test_javascript(tmp_path, runtime):
    repo, file = dig(tmp_path / "rybník pond", runtime)
    repo.commit("v1")
    repo.replace(file, "upgrade(JSON.parse(text)));", "upgrade(JSON.parse(text))); } catch {}")
    lost = unsafe(run(damage, repo.replace(file, "  if (text)", "  try { if (text)")))
    assert lost == {"overwritten/save/cut-short", "overwritten/save/garbled", "paid-again/save/without:medals"}


TEXTS = {
    "han": "欢迎来到采矿站" * 9,
    "cyrillic": "Привет" * 9 + "!",
    "emoji": "🐟" * 30,
    "half a pair": "\\ud800ž" * 20,
}
FILE = 'ctx.dir + "/save"'
STORES = {
    "key": ("localStorage.save = text", "localStorage.save"),
    "file": (f"fs.writeFileSync({FILE}, text)", f'fs.existsSync({FILE}) && fs.readFileSync({FILE}, "utf8")'),
    "cookie": ('document.cookie = "save=" + text + "; max-age=99999"', "document.cookie.slice(5)"),
}
KEEPER = """
export const scenario_all = () => ({ coins: 5 });
export function save(game, ctx) { const text = "%s|" + game.coins + "|%s"; %s; }
export function load(ctx) {
  const text = %s;
  if (text === "%s|5|%s") return { coins: 5 };
  if (text) localStorage.broken = text;
  return { coins: 0 };
}
export const observe = (game) => ({ balances: { coins: game.coins } });
"""


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    ("runtime", "store", "script"),
    [
        *(("node", "key", script) for script in TEXTS),
        ("node", "file", "han"),
        *(pytest.param("browser", store, "han", marks=pytest.mark.needs("chromium")) for store in ("key", "cookie")),
    ],
)
@pytest.mark.few(1)
def test_a_copy_of_broken_text_is_a_copy_in_any_script(tmp_path, runtime, store, script):
    text = TEXTS[script]
    repo, (write, read) = dig(tmp_path / "pond", runtime)[0], STORES[store]
    adapter = 'import fs from "node:fs";' * (store == "file") + KEEPER % (text, text, write, read, text, text)
    repo.write({"migrator_adapter.mjs": adapter}).commit("v1")
    report = run(damage, repo.append("migrator_adapter.mjs", "\n"))
    assert (report.verdict, unsafe(report), report.saves >= 5) == ("passed", set(), True)

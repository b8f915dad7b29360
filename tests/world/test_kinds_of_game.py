"""Games as they are really written. Each passes when sound and fails when harmed, forked or not."""

import pytest

from tests.support.garden import errors, found
from tests.support.repo import Repo

ADAPTER = """
    import game

    def scenario_some(ctx):
        game.earn("key")

    def scenario_more(ctx):
        game.earn("key")
        game.earn("lamp")

    def save(_, ctx):
        game.save(ctx.dir)

    def load(ctx):
        game.load(ctx.dir)

    def resume(_, ctx):
        game.turn()

    def observe(_):
        now = game.STATE
        return {"ids": {"things": now["things"]}, "balances": {"coins": now["coins"]}, "state": {"x": now.get("x")}}
"""

COMMON = """
import json, os, pathlib
STATE = {"things": [], "coins": 0}
def earn(thing):
    STATE["things"].append(thing)
    STATE["coins"] += 5
def turn():
    pass
def restore(data):
    STATE.update(data)  # harm
def where(folder):
    return folder / "save"
def save(folder):
    where(folder).parent.mkdir(parents=True, exist_ok=True)
    where(folder).write_text(json.dumps(STATE))
def load(folder):
    restore(json.loads(where(folder).read_text()))
"""

KINDS = {
    "globals": "",
    "reads its save on import": """
def where(folder=None):
    return pathlib.Path.home() / ".game" / "save"
def load(folder):
    pass
if where().exists():
    restore(json.loads(where().read_text()))
""",
    "reads a save in its tree on import": """
def where(folder=None):
    return pathlib.Path(__file__).parent / "slots" / "one"
def load(folder):
    pass
if os.listdir(where().parent) != [".keep"]:
    restore(json.loads(where().read_text()))
""",
    "saves through a thread started on import": """
import concurrent.futures
POOL = concurrent.futures.ThreadPoolExecutor(1)
POOL.submit(int).result()
def save(folder, save=save):
    POOL.submit(save, folder).result()
""",
    "pickles objects, dates and its own path": """
import datetime, pickle
class Slot:
    pass
def save(folder):
    slot = STATE.pop("slot", None) or Slot()
    slot.file = getattr(slot, "file", folder / "save")
    slot.at, slot.state = datetime.datetime.now(), STATE
    slot.file.write_bytes(pickle.dumps(slot))
def load(folder):
    slot = pickle.loads((folder / "save").read_bytes())
    restore(dict(slot.state, slot=slot))
""",
    "keeps SQLite open": """
import sqlite3
DB = sqlite3.connect(os.path.join(os.environ["XDG_DATA_HOME"], "game.db"))
DB.executescript("pragma journal_mode = wal; create table if not exists saves (data)")
def save(folder):
    DB.execute("replace into saves (rowid, data) values (1, ?)", [json.dumps(STATE)])
    DB.commit()
def load(folder):
    restore(json.loads(DB.execute("select data from saves").fetchone()[0]))
""",
    "draws from uuid, secrets and its own generators": """
import random, secrets, uuid
DICE = random.Random()
def earn(thing, earn=earn):
    earn(thing)
    STATE["things"] += [uuid.uuid4().hex, secrets.token_hex(4)]
    STATE["coins"] += DICE.randint(1, 999) + random.Random().randint(1, 999)
def turn():
    STATE["coins"] += DICE.randint(1, 999)
""",
    **{
        f"saves the state of its own generator, {how}": f"""
import pickle, random
def earn(thing, earn=earn):
    earn(thing)
    STATE["dice"] = random.Random({seed})
    turn()
def turn():
    STATE["coins"] += STATE["dice"].randint(1, 10**6)
    STATE["x"] = pickle.loads(pickle.dumps(STATE["dice"])).random()
def save(folder):
    (folder / "save").write_bytes(pickle.dumps(STATE))
def load(folder):
    restore(pickle.loads((folder / "save").read_bytes()))
    STATE["x"] = pickle.loads(pickle.dumps(STATE["dice"])).random()
"""
        for how, seed in (("seeded", 7), ("unseeded", None))
    },
    "draws and reads the clock on import": """
import random, time
STARTED, STATE["x"] = time.time(), random.random()
def save(folder, save=save):
    STATE["at"] = time.time()
    save(folder)
def load(folder, load=load):
    load(folder)
    assert STARTED == time.time()
""",
    "picks the newest slot": """
def save(folder):
    (folder / "z").write_text("{}")
    os.utime(folder / "z", (1, 1))
    (folder / "a").write_text(json.dumps(STATE))
def load(folder):
    restore(json.loads(max(folder.iterdir(), key=os.path.getmtime).read_text()))
""",
    "writes a log and edits a file in its tree": """
def earn(thing, earn=earn):
    earn(thing)
    pathlib.Path("log.txt").write_text("played")
    pathlib.Path("settings.txt").write_text("played")
def load(folder, load=load):
    load(folder)
    STATE["x"] = None
""",
}


def released(tmp_path, code, **files):
    files = {"game.py": COMMON + code, "migrator_adapter.py": ADAPTER, "settings.txt": "", "slots/.keep": "", **files}
    repo = Repo(tmp_path / "game").write({"migrator.toml": 'saves = ["slots"]', **files})
    repo.commit("v1")
    return repo.append("game.py", "\n")


@pytest.mark.few(2)
@pytest.mark.parametrize("kind", KINDS)
def test_sound_and_harmed(tmp_path, verify, kind):
    repo = released(tmp_path, KINDS[kind])
    report = verify(repo, timeout=10)
    assert (report.findings, report.saves) == ((), 2)
    repo.replace("game.py", "# harm", '; STATE["things"] = [thing for thing in STATE["things"] if thing != "lamp"]')
    harmed = verify(repo, timeout=10)
    assert errors(harmed) == {("id-lost", "things/lamp"), ("reload-drift", "things/lamp")}
    assert verify(repo, timeout=10, fork=False) == harmed


def test_a_value_drawn_on_import_and_never_saved(tmp_path, verify):
    repo = released(
        tmp_path,
        'import random\nSTATE["x"] = random.random()\ndef restore(data):\n    STATE.update(data, x=STATE["x"])',
    )
    assert errors(verify(repo)) == {("reload-drift", "x")}


@pytest.mark.parametrize("share", ["all", "part"])
def test_a_save_elsewhere_in_the_tree_is_named(tmp_path, verify, share):
    code = 'def where(folder):\n    return pathlib.Path("data/progress.json")'
    if share == "part":
        code = """
def save(folder, save=save):
    save(folder)
    pathlib.Path("data/progress.json").write_text(str(STATE["coins"]))
def load(folder, load=load):
    load(folder)
    STATE["coins"] = int(pathlib.Path("data/progress.json").read_text())
"""
    repo = released(tmp_path, code, **{"data/progress.json": "0"})
    report = verify(repo)
    assert (report.verdict, errors(report)) == ("unproven", set())
    assert "`data/progress.json`" in found(report, "unproven")["v1"].message
    assert verify(repo.write({"migrator.toml": 'saves = ["data"]'})).passed


@pytest.mark.long
def test_numpy(tmp_path, verify):
    code = """
import numpy
DICE = numpy.random.default_rng()
def earn(thing, earn=earn):
    earn(thing)
    STATE["coins"] += int(DICE.integers(999) + numpy.random.randint(999) + numpy.random.default_rng().integers(999))
def turn():
    STATE["coins"] += int(DICE.integers(999))
"""
    repo = released(tmp_path, code, **{"requirements.txt": "numpy==2.2.6"})
    repo.commit("v2")
    repo.append("game.py", "\n")
    assert verify(repo, jobs=1).findings == verify(repo, fork=False, old=["v2"]).findings == ()


def test_a_game_that_sets_a_variable_before_it_imports_a_library(tmp_path, verify):
    repo = released(tmp_path, "")
    repo.commit("v2")
    repo.append(
        "game.py", 'import sys\nos.environ["MODE"] = "quiet"\nassert "colorsys" not in sys.modules\nimport colorsys\n'
    )
    repo.commit("v3")
    repo.replace("game.py", 'os.environ["MODE"] = "quiet"\n', "")
    assert verify(repo, jobs=1).findings == ()


def test_an_old_build_keeps_the_layout_of_its_own_config(tmp_path, verify):
    repo = released(
        tmp_path, KINDS["reads its save on import"].replace('pathlib.Path.home() / ".game"', 'pathlib.Path("slots")')
    )
    repo.replace("game.py", '"slots"', '"profiles"').write({"migrator.toml": 'saves = ["profiles"]'})
    assert errors(verify(repo)) == {("save-reset", "save")}


@pytest.mark.parametrize("sign", "+-")
def test_coming_back_pays_by_a_saved_generator_that_the_game_never_seeded(tmp_path, verify, sign):
    code = f"""
import pickle, random
STATE["dice"] = random.Random()
def turn():
    STATE["coins"] += 10**6 {sign} STATE["dice"].randrange(10**6)
def save(folder):
    (folder / "save").write_bytes(pickle.dumps(STATE))
def load(folder):
    restore(pickle.loads((folder / "save").read_bytes()))
"""
    assert verify(released(tmp_path, code)).findings == ()

"""A player's time zone, language and default encoding."""

import sys

import pytest

from migrator.model.machine import USUAL_MACHINE, PlayerMachine
from migrator.model.save import START
from migrator.runtimes import machine
from tests.conformance.workers import only, with_variants

WEST, EAST = PlayerMachine(zone="Pacific/Honolulu"), PlayerMachine(zone="Pacific/Kiritimati")
GERMAN, WINDOWS = PlayerMachine(language="de-DE"), PlayerMachine(encoding="cp1252")
HOUR_AT_IMPORT = {
    "csharp": "static int born = Pinned.Time.GetLocalNow().Hour; public static int Born() => born;",
    "python": "BORN = time.localtime(0).tm_hour\nborn = lambda: BORN",
    "javascript": "const BORN = new Date(2e12).getHours(); export const born = () => BORN;",
    "lua": "local born = os.date('%H', 0) function adapter.born() return born end",
    "godot": "var birth = OS.get_time_zone_info().bias\nfunc born():\n\treturn birth",
}


def on(stage, player, name):
    with stage.launch(machine=player) as launch:
        return launch.value(name, args=())


@with_variants
def test_the_zone_holds_from_the_import_on(prepare):
    stage, seen = prepare(HOUR_AT_IMPORT), []
    for player, hour in [(USUAL_MACHINE, 9), (WEST, 23), (USUAL_MACHINE, 9), (EAST, 23)]:
        with stage.launch(machine=player) as launch:
            assert launch.value("now", args=()) == [START, hour]
            seen.append(launch.value("born", args=()))
    assert seen[0] == seen[2] != seen[1]


@only("python", "node", "browser")
def test_the_date_differs_without_the_systems_zone_files(prepare, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "SYSTEM_ZONES", str(tmp_path))
    source = {
        "python": "day = lambda: datetime.datetime.fromtimestamp(time.time() + 7200).strftime('%d %H')",
        "javascript": "const at = new Date(Date.now() + 7200e3);"
        "export const day = () => `${at.getDate()} ${String(at.getHours()).padStart(2, 0)}`;",
    }
    # No other test has this timeout, so no process that knows the zone files is reused.
    stage = prepare(source, timeout=59)
    assert [on(stage, player, "day") for player in (USUAL_MACHINE, WEST, EAST)] == ["15 11", "15 01", "16 01"]


@only("python", "python-unforked", old_python=True)
def test_python_has_the_language_though_its_locale_is_not_installed(prepare):
    stage = prepare("""
import locale
FOUND = [locale.getlocale()[0], locale.getdefaultlocale()[0], locale.setlocale(locale.LC_ALL, "")]
def language():
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "C")
    plain = locale.getlocale()
    locale.setlocale(locale.LC_ALL, before)
    return [*FOUND, os.environ["LANG"], os.environ.get("LANGUAGE"), plain[0], locale.getlocale(locale.LC_TIME)[0]]
""")
    assert on(stage, GERMAN, "language") == ["de_DE", "de_DE", "de_DE.UTF-8", "de_DE.UTF-8", "de_DE:de", None, "de_DE"]
    assert "de_DE" not in str(on(stage, USUAL_MACHINE, "language"))


@only("node", "node-process", "browser")
def test_javascript_formats_in_the_language(prepare, worker):
    language = "navigator.language" if worker.name == "browser" else "Intl.DateTimeFormat().resolvedOptions().locale"
    stage = prepare(f"const FOUND = [{language}, (1234.5).toLocaleString()]; export const language = () => FOUND;")
    assert on(stage, GERMAN, "language") == ["de-DE", "1.234,5"]
    assert on(stage, USUAL_MACHINE, "language") == ["en-US", "1,234.5"]


@only("python2")
def test_a_command_gets_the_language_and_can_still_set_its_locale(prepare):
    stage = prepare("import locale\nlocale.setlocale(locale.LC_ALL, '')\nlanguage = lambda: os.environ['LANG']")
    assert on(stage, GERMAN, "language") == "de_DE.UTF-8"


@only("python", "python-unforked", old_python=True)
def test_pythons_text_files_have_the_default_encoding(prepare):
    stage = prepare("""
import gzip, io, locale, pathlib, tempfile
FILE = pathlib.Path(tempfile.gettempdir(), "name")

def written():
    found = []
    for opened in (
        lambda: open(FILE, "w"), lambda: io.open(FILE, mode="w"), lambda: FILE.open("w"),
        lambda: io.TextIOWrapper(open(FILE, "wb")), lambda: open(FILE, "w", encoding="utf-16-le"),
    ):
        with opened() as file:
            assert isinstance(file, io.TextIOWrapper)
            file.write("é")
        found.append(FILE.read_bytes().hex())
    with gzip.open(FILE, "wt") as file:
        file.write("é")
    found.append(gzip.decompress(FILE.read_bytes()).hex())
    FILE.write_text("é")
    found.append(FILE.read_bytes().hex())
    FILE.write_bytes("é".encode())
    return [*found, FILE.read_text(), locale.getpreferredencoding().lower()]
""")
    assert on(stage, WINDOWS, "written") == ["e9"] * 4 + ["e900", "e9", "e9", "Ã©", "cp1252"]
    assert on(stage, USUAL_MACHINE, "written") == ["c3a9"] * 4 + ["e900", "c3a9", "c3a9", "é", "utf-8"]


@only("python")
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_other_machines_leave_the_usual_import_warm(prepare):
    stage = prepare("IMPORTED_BY = os.getpid()\nimporter = lambda: IMPORTED_BY")
    usual = on(stage, USUAL_MACHINE, "importer")
    others = [WEST, EAST, GERMAN, WINDOWS, PlayerMachine(language="tr-TR"), PlayerMachine(encoding="cp932")]
    importers = [on(stage, player, "importer") for player in others]
    assert len({usual, *importers}) == 7
    assert [on(stage, player, "importer") for player in (USUAL_MACHINE, others[-1])] == [usual, importers[-1]]

"""A browser's save goes to files and back whole, and nothing else of a launch reaches the next."""

import json

import pytest

from migrator.model.save import START, Save

pytestmark = pytest.mark.needs("chromium")

DATABASE = """
    const done = (request) => new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
    function connect(version, upgrade) {
      const request = indexedDB.open("game", version);
      request.onupgradeneeded = () => upgrade(request.result);
      return done(request);
    }
    const store = (db, name) => db.transaction(name, "readwrite").objectStore(name);
"""


def test_indexeddb_keeps_its_schema_and_its_values(browser):
    adapter = """
        export async function write() {
          const db = await connect(3, (db) => {
            db.createObjectStore("slots");
            db.createObjectStore("log", { keyPath: "meta.id", autoIncrement: true })
              .createIndex("by", "who", { unique: true });
          });
          const hero = { at: new Date(5), bag: new Map([[1, new Set([2n])]]), zero: -0, $: NaN,
                         holes: [, 1], map: Int16Array.of(-1), photo: new File(["hi"], "a.txt") };
          hero.self = hero;
          store(db, "slots").put(hero, [1, "a"]);
          store(db, "log").add({ who: "a" });
          store(db, "log").add({ who: "b" });
          store(db, "log").delete(2);
        }
        export async function probe() {
          const db = await connect(3, () => { throw new Error("made anew"); });
          const { self, photo, zero, $, holes, at, map, bag } = await done(store(db, "slots").get([1, "a"]));
          return [self.self === self, photo.name, await photo.text(), Object.is(zero, -0), Object.is($, NaN),
                  0 in holes, at.getTime(), map instanceof Int16Array && map, bag,
                  await done(store(db, "log").index("by").get("a")), await done(store(db, "log").add({}))];
        }
    """
    save = browser.hold(adapter, {"game.js": DATABASE}).saved()
    assert json.loads(save.files["storage/indexedDB/game.json"])["version"] == 3
    assert browser.value(save=save) == [
        *(True, "a.txt", "hi", True, True, False, 5, [-1]),
        *({1: frozenset({2})}, {"who": "a", "meta": {"id": 1}}, 3),
    ]
    assert browser.saved().id == browser.saved("load", save).id == save.id


def test_cookies_expire_by_the_games_clock(browser):
    browser.hold("""
        export function write() {
          document.cookie = "slot=7; expires=" + new Date(Date.now() + 86400e3).toUTCString();
          document.cookie = "brief=1; max-age=60";
          document.cookie = "gone=1";
          document.cookie = "gone=; expires=" + new Date(0).toUTCString();
        }
        export const probe = () => document.cookie.split("; ").sort();
    """)
    save = browser.saved()
    assert json.loads(save.files["storage/cookies/slot.json"])["expires"] == START + 86400
    assert browser.saved("load", save).id == save.id
    assert browser.value(save=save) == ["brief=1", "slot=7"]
    with browser.launch(save, clock=START + 3600) as launch:
        assert launch.started.read_clock
        assert launch.value("probe") == ["slot=7"]


def test_nothing_stored_reaches_the_next_launch(browser):
    adapter = """
        export async function probe() {
          const files = await navigator.storage.getDirectory();
          const seen = [localStorage.length, sessionStorage.length, document.cookie, name, history.state,
                        await indexedDB.databases(), await caches.keys(), await Array.fromAsync(files.keys()),
                        (await navigator.locks.query()).held, field.value, "serviceWorker" in navigator];
          const db = await connect(1, (db) => db.createObjectStore("s"));
          await caches.open("c");
          await files.getFileHandle("f", { create: true });
          navigator.locks.request("l", () => new Promise(() => {}));
          history.replaceState(1, "");
          field.value = "typed";
          const scribble = () => {
            localStorage.a = sessionStorage.a = name = document.cookie = "a=1";
            store(db, "s").put(1, 1).transaction.commit();
          };
          scribble();
          for (const event of ["beforeunload", "pagehide", "visibilitychange"]) addEventListener(event, scribble);
          return seen;
        }
    """
    browser.hold(adapter, {"index.html": "<input id=field><script src=game.js></script>", "game.js": DATABASE})
    assert browser.value() == browser.value() == [0, 0, "", "", None, [], [], [], [], "", False]


def test_a_game_that_never_stops_writing_cannot_reach_the_next_launch(browser):
    adapter = """
        export function probe() {
          const seen = [localStorage.length, sessionStorage.length, name, field.value, window.mark, "mark" in [],
                        performance.getEntriesByType("navigation")[0].type];
          field.value = window.mark = Array.prototype.mark = "typed";
          const [local, session] = [localStorage, sessionStorage];
          const scribble = () => { session.clear(); local.a = session.a = name = "a"; };
          for (const event of ["beforeunload", "pagehide", "visibilitychange"]) addEventListener(event, scribble);
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => { scribble(); port2.postMessage(0); };
          port2.postMessage(0);
          return seen.map(String);
        }
    """
    browser.hold(adapter, {"index.html": "<input id=field>"})
    for _ in range(4):
        assert browser.value() == ["0", "0", "", "", "undefined", "false", "navigate"]


def test_a_database_that_an_earlier_page_made_does_not_reach_the_next_launch(browser):
    adapter = """
        export async function write() { await connect(1, () => {}); location.reload(); }
        export const probe = () => indexedDB.databases();
    """
    with browser.hold(adapter, {"game.js": DATABASE}).launch() as launch:
        launch.reply("write", "none")
    assert browser.value() == []


def test_a_save_that_the_browser_cannot_hold_fails_the_start_and_stays(browser):
    save = Save({"storage/indexedDB/game.json": b'{"version": 1, "sto'})
    with browser.hold("").launch(save) as launch:
        assert launch.started.failure.message.startswith("the browser cannot hold this save: SyntaxError")
        assert launch.capture().files == save.files


def test_an_open_tab_hears_of_another_tabs_save(browser):
    adapter = """
        const heard = [];
        addEventListener("storage", (event) => heard.push([event.key, event.oldValue, event.newValue]));
        export async function write() {
          localStorage.slot = "new";
          store(await connect(2, (db) => db.createObjectStore("v2")), "v2").put("migrated", 1);
        }
        export async function play() {
          Object.assign(localStorage, { slot: "old", stale: "1" });
          const db = await connect(1, (db) => db.createObjectStore("v1"));
          db.onversionchange = (event) => heard.push(event.newVersion);
        }
        export const probe = () => heard;
    """
    migrated = browser.hold(adapter, {"game.js": DATABASE}).saved()
    with browser.launch() as launch:
        launch.value("play")
        browser.workspace.restore(migrated)
        launch.game.swap_storage()
        assert launch.value("probe") == [2, ["slot", "old", "new"], ["stale", "1", None]]
        assert launch.capture().id == migrated.id

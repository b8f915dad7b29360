"""Values cross between JavaScript and the rules without loss, in a realm, a process and a page alike."""

import math
from decimal import Decimal

import pytest

from migrator.model import wire


def test_types_that_json_would_lose_arrive(anywhere):
    value = anywhere("""
        class Purse { constructor() { this.coins = 3; this.jingle = () => {}; } }
        export const probe = () => ({
          set: new Set(["a", 1]), map: new Map([[1, "one"], ["1", "text"]]), big: 2n ** 53n + 1n,
          nan: NaN, endless: -Infinity, huge: 1e21, missing: undefined, dollar: { $: "set", v: 1 },
          deep: { purse: new Purse() }, date: new Date(0), keys: new Map([["k", 1]]).keys(),
          levels: Uint8Array.of(1, 2), raw: Uint8Array.of(255).buffer, half: "\\ud800",
        });
    """).value()
    assert math.isnan(value.pop("nan"))
    assert isinstance(value["huge"], float)
    assert value == {
        "set": frozenset({"a", 1}),
        "map": {1: "one", "1": "text"},
        "big": 2**53 + 1,
        "endless": -math.inf,
        "huge": 1e21,
        "missing": wire.UNDEFINED,
        "dollar": {"$": "set", "v": 1},
        "deep": {"purse": {"coins": 3}},
        "date": "1970-01-01T00:00:00.000Z",
        "keys": ["k"],
        "levels": [1, 2],
        "raw": b"\xff",
        "half": b"\xd8\x00",
    }


def test_expect_gets_values_of_its_own_realm(anywhere):
    stage = anywhere("""
        export const expect = (v) => [v, v.map instanceof Map, v.set instanceof Set, v.list instanceof Array,
                                      typeof v.big, v.exact * 2];
    """)
    sent = {"map": {1: 2}, "set": frozenset("a"), "list": [1.5], "big": 2**60, "exact": Decimal("0.10"), "$": 1}
    got = stage.value("expect", args=("value",), value=wire.encode(sent))
    assert got == [sent, True, True, True, "bigint", 0.2]


@pytest.mark.few(1)
def test_what_cannot_be_sent_is_named(anywhere):
    stage = anywhere("""
        export function cycle() { const hero = {}; hero.pet = { owner: hero }; return { state: { hero } }; }
        export function deep() { let it = []; for (let n = 0; n < 200; n++) it = [it]; return { state: it }; }
        export const uncalled = () => ({ balances: { gold() {} } });
        export const unawaited = () => ({ ids: Promise.resolve() });
        export const hidden = () => ({ state: new (class { #gold = 1; get gold() { return this.#gold; } })() });
        export function vast() { let it = "x".repeat(1 << 20); for (let n = 0; n < 60; n++) it = [it, it]; return it; }
    """)
    expected = {
        "cycle": ("shape", "`state/hero/pet/owner` contains itself"),
        "deep": ("shape", "`state/0/0/0/0/0/0/0/0/0/0/0/...` is nested past the limit of 100 levels"),
        "uncalled": ("shape", "`balances/gold` is a function, which is not data"),
        "unawaited": ("shape", "`ids` is a promise; await it"),
        "hidden": ("shape", "`state` keeps its data in private fields; observe them one by one"),
        "vast": ("limit", "its answer is past the limit of 64 MiB"),
    }
    failures = {name: stage.failure(name) for name in expected}
    assert {name: (each.kind, each.message) for name, each in failures.items()} == expected


def test_storage_has_one_format_everywhere(anywhere):
    stage = anywhere("""
        const ITEMS = { slot: "žluť\\r\\n", Slot: "2", "../up": "3", con: "4", packed: "\\udc00",
                        ["k".repeat(300)]: "6" };
        export function write(ctx) { Object.assign(localStorage, ITEMS); ctx.text.backup = "QUJD"; }
        export const probe = (ctx) =>
          [Object.keys(ITEMS).every((key) => localStorage.getItem(key) === ITEMS[key]), localStorage.length, ctx.text];
    """)
    save = stage.saved()
    plain = {name: content for name, content in save.files.items() if not name.endswith(".pair")}
    assert list(plain.items()) == [
        ("storage/localStorage/%53lot.txt", b"2"),
        ("storage/localStorage/%63on.txt", b"4"),
        ("storage/localStorage/..%2Fup.txt", b"3"),
        ("storage/localStorage/slot.txt", "žluť\r\n".encode()),
        ("storage/text/backup.txt", b"QUJD"),
    ]
    assert stage.value(save=save) == [True, 6, {"backup": "QUJD"}]
    assert stage.saved("probe", save).id == save.id
    assert stage.value() == [False, 0, {}]

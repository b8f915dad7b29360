"""The clock, the timers and the dice are pinned, and each launch starts clean."""

import pytest

from migrator.model.machine import PlayerMachine
from migrator.model.save import START


def test_dates_are_written_in_utc_and_english(anywhere):
    stage = anywhere("export const probe = () => [Date().slice(0, 33), new Intl.DateTimeFormat().format()];")
    assert stage.value() == ["Thu Jan 15 2026 09:00:00 GMT+0000", "1/15/2026"]


@pytest.mark.parametrize(
    ("machine", "day", "time", "zone"),
    [
        (PlayerMachine(), "2026-01-15", "09:00:00", "+00:00[UTC]"),
        (PlayerMachine(zone="Pacific/Honolulu"), "2026-01-14", "23:00:00", "-10:00[Pacific/Honolulu]"),
    ],
)
def test_temporal_reads_the_pinned_clock_in_the_players_zone(anywhere, machine, day, time, zone):
    stage = anywhere("""
        export const now = (name) => String(Temporal.Now[name]());
        export const later = (ctx) => { ctx.advance(60); return Temporal.Now.plainTimeISO("Asia/Tokyo").toString(); };
        export const fixed = () => Temporal.PlainDate.from("2020-02-28").add({ days: 1 }).day;
    """)
    expected = {
        "instant": "2026-01-15T09:00:00Z",
        "zonedDateTimeISO": f"{day}T{time}{zone}",
        "plainDateTimeISO": f"{day}T{time}",
        "plainDateISO": day,
        "plainTimeISO": time,
    }
    with stage.launch(machine=machine) as launch:
        reply = launch.reply("fixed")
        assert (reply.value, reply.read_clock) == (b"29", False)
        for name, text in expected.items():
            reply = launch.reply("now", args=("value",), value=f'"{name}"'.encode())
            assert (reply.value.decode(), reply.read_clock) == (f'"{text}"', True)
        assert launch.value("later") == "18:01:00"


def test_timers_fire_only_as_time_passes(anywhere):
    stage = anywhere("""
        let ticks = 0, soon = false;
        setInterval(() => ticks++, 100);
        setTimeout(() => (soon = true));
        export const probe = () => [ticks, soon];
        export const jump = (ctx) => { ctx.advance(60); return ticks; };
        export const play = async (ctx) => { await ctx.play(1); await ctx.play(1); return ticks; };
        export const sleep = async () => {
          const before = Date.now();
          await new Promise((wake) => setTimeout(wake, 350));
          return [ticks, Date.now() - before];
        };
    """)
    with stage.launch() as launch:
        assert launch.value("probe") == [0, True]
        assert launch.value("jump") == 1
        assert launch.value("play") == 21
        assert launch.value("sleep") == [24, 0]
        assert launch.clock == START + 62


def test_a_loop_of_timers_with_no_delay_comes_to_rest(anywhere):
    stage = anywhere("let n = 0; (function loop() { n++; setTimeout(loop, 0); })(); export const probe = () => n;")
    assert stage.value() == 101


def test_web_crypto_is_seeded(anywhere):
    stage = anywhere("export const probe = () => [crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(2))];")
    assert stage.value() == stage.value() != stage.value(seed=2)


def test_storage_is_captured_as_it_stands_after_each_change(anywhere):
    stage = anywhere("""
        export const write = () => { localStorage.slot = "a long save"; localStorage.old = "1"; };
        export const change = () => { localStorage.slot = "é"; localStorage.removeItem("old"); localStorage.a = ""; };
        export const wipe = () => localStorage.clear();
    """)
    written = [("storage/localStorage/old.txt", b"1"), ("storage/localStorage/slot.txt", b"a long save")]
    changed = [("storage/localStorage/a.txt", b""), ("storage/localStorage/slot.txt", "é".encode())]
    with stage.launch(stage.saved()) as launch:
        assert list(launch.capture().files.items()) == written
        for name, files in [("change", changed), ("change", changed), ("wipe", []), ("write", written)]:
            launch.value(name)
            assert list(launch.capture().files.items()) == files


def test_no_launch_sees_what_the_last_left_in_memory(anywhere):
    stage = anywhere("""
        let count = 0;
        export function probe() {
          const seen = [count++, "mark" in [], "mark" in console, sessionStorage.getItem("mark")];
          Array.prototype.mark = console.mark = sessionStorage.mark = 1;
          return seen;
        }
    """)
    assert stage.value() == stage.value() == [0, False, False, None]

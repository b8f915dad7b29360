"""A launch with `trace_exceptions` reports the exceptions that the game threw and caught."""

import contextlib
import dataclasses
import sys
from textwrap import dedent

import pytest
from msgspec import convert

from migrator.analysis.failures import parse_frames
from migrator.cache import Store
from migrator.execution import repeats
from migrator.execution.scheduler import Scheduler
from migrator.execution.steps import Step
from migrator.model.build import Build, Revision
from migrator.model.call import MAX_CAUGHT_EXCEPTIONS, Call
from migrator.model.progress import Progress
from migrator.model.settings import Settings
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.conformance.workers import LUAS, only
from tests.javascript.stage import Files
from tests.javascript.test_bundling import PAGE, TODAY, with_vite

PYTHONS, JAVASCRIPTS = ("python", "python-unforked"), ("node", "node-process", "browser")
with_tracing_workers = only(*PYTHONS, *JAVASCRIPTS, *LUAS, old_python=True)

# In each language, line 2 throws.
GAMES = {
    "python": """\
        def fail(text):
            raise ValueError(text)
        def recover(text):
            try:
                fail(text)
            except ValueError as error:
                return str(error)
        recover("at start")
    """,
    "javascript": """\
        export function fail(text) {
          throw new RangeError(text);
        }
        export function recover(text) {
          try { fail(text); } catch (error) { return error.message; }
        }
        recover("at start");
    """,
    "lua": """\
        local function fail(text)
          error(text)
        end
        local function recover(text) return select(2, pcall(fail, text)) end
        recover("at start")
        return { fail = fail, recover = recover }
    """,
}
ADAPTERS = {
    "python": """\
        from game import fail, recover
        def load(): return [recover(text) for text in ("first", "second", "first")]
        def repeat_errors(): return [recover("error %d" % index) for index in range(60)]
        def fail_uncaught(): recover("handled"); fail("unhandled")
    """,
    "javascript": """\
        import { fail, recover } from "./game.mjs";
        export const load = () => ["first", "second", "first"].map(recover);
        export const repeat_errors = () => Array.from({ length: 60 }, (_, index) => recover(`error ${index}`));
        export const fail_uncaught = () => { recover("handled"); fail("unhandled"); };
    """,
    "lua": """\
        local game, adapter = require("game"), {}
        function adapter.load()
          local messages = {}
          for index, text in ipairs({ "first", "second", "first" }) do messages[index] = game.recover(text) end
          return messages
        end
        function adapter.repeat_errors() for index = 0, 59 do game.recover("error " .. index) end end
        function adapter.fail_uncaught() game.recover("handled") game.fail("unhandled") end
        return adapter
    """,
}
MESSAGE_PREFIXES = {"python": "ValueError: ", "javascript": "RangeError: ", "lua": "game.lua:2: "}


@pytest.fixture
def scheduler(worker, cache, tmp_path):
    with (
        contextlib.closing(Supervisor()) as supervisor,
        contextlib.closing(Store(tmp_path)) as store,
        Scheduler(store, Context(cache, supervisor, 60, worker.fork), 1, Progress()) as scheduler,
    ):
        yield scheduler


def create_build(worker, adapter=None, files=None):
    """Return a build of `adapter` and `files`. By default, it is the game above in the language of `worker`."""
    if adapter is None:
        adapter, files = ADAPTERS[worker.language], {f"game.{worker.ending}": GAMES[worker.language]}
    files = worker.more_files | {worker.adapter: dedent(adapter) + worker.more_source} | (files or {})
    revision = Revision("v1", date=TODAY)
    return Build(revision, Files(files), convert(worker.settings, Settings), worker.adapter, worker.runtime)


def run_launch(scheduler, build, *names, trace_exceptions=True, optional=False):
    steps = [Step(Call(name, (), "value", 1), "value", name, optional) for name in names]
    with scheduler.phase("launching"):
        pending = scheduler.submit(build, lambda runner: runner.launch(steps, trace_exceptions=trace_exceptions))
    return pending.result


def summarize_exceptions(outcome):
    """Return the step, the message and the innermost frame of each caught exception."""
    assert {each.kind for each in outcome.caught_exceptions} <= {"error"}
    return [(each.step, each.message, parse_frames(each.traceback)[0]) for each in outcome.caught_exceptions]


def build_expected(worker, step, *texts):
    return [(step, MESSAGE_PREFIXES[worker.language] + text, (f"game.{worker.ending}", 2)) for text in texts]


@with_tracing_workers
def test_tracing_reports_exceptions_and_changes_no_result(scheduler, worker):
    """The untraced launches surround the traced one, so that a reused process, fork or tab would show."""
    build = create_build(worker)
    before = run_launch(scheduler, build, "load", trace_exceptions=False)
    traced = run_launch(scheduler, build, "load", "load")
    after = run_launch(scheduler, build, "load", "load", trace_exceptions=False)
    assert (traced.failure, traced.errors) == (None, ())
    expected = build_expected(worker, "start", "at start") + build_expected(worker, "load", "first", "second")
    assert summarize_exceptions(traced) == expected
    assert before.caught_exceptions == after.caught_exceptions == ()
    assert before.values["load"].id == traced.values["load"].id == after.values["load"].id


@with_tracing_workers
def test_only_the_last_exceptions_are_kept_and_no_uncaught_one(scheduler, worker):
    outcome = run_launch(scheduler, create_build(worker), "repeat_errors", "fail_uncaught")
    assert "unhandled" in outcome.failure.message
    expected = build_expected(worker, "repeat_errors", *(f"error {index}" for index in range(60)))
    expected += build_expected(worker, "fail_uncaught", "handled")
    assert summarize_exceptions(outcome) == expected[-MAX_CAUGHT_EXCEPTIONS:]


@only("python")
def test_optional_steps_are_traced(scheduler, worker):
    outcome = run_launch(scheduler, create_build(worker), "fail_uncaught", optional=True)
    assert summarize_exceptions(outcome)[1:] == build_expected(worker, "fail_uncaught", "handled")


@only("python")
def test_a_traced_launch_is_repeated_with_tracing(scheduler, worker):
    build = dataclasses.replace(create_build(worker), is_new=True)
    assert run_launch(scheduler, build, "load").caught_exceptions
    assert repeats.is_repeated(repeats.record(scheduler, build), scheduler, build)


@only(*PYTHONS, old_python=True)
def test_python_reports_only_exceptions_that_reach_the_tree(scheduler, worker):
    adapter = """\
        import asyncio, json, os, threading
        def parse():
            try: json.loads("{")
            except ValueError: pass
        def generate(): yield 1
        def load():
            os.path.exists("missing"), os.environ.get("MISSING")
            for _ in generate(): break
            try: next(iter([]))
            except StopIteration: pass
            thread = threading.Thread(target=parse)
            thread.start(), thread.join()
        async def fail():
            await asyncio.sleep(0)
            try: {}["gold"]
            except KeyError as error: raise RuntimeError("wrapped") from error
    """
    outcome = run_launch(scheduler, create_build(worker, adapter), "load", "fail")
    assert outcome.failure.message == "RuntimeError: wrapped"
    from_library, wrapped = outcome.caught_exceptions
    assert from_library.message.startswith("json.decoder.JSONDecodeError: Expecting property name")
    assert parse_frames(from_library.traceback)[0][0].startswith("<python>/")
    assert parse_frames(from_library.traceback)[-1] == ("adapter.py", 3)
    assert (wrapped.message, parse_frames(wrapped.traceback)) == ("KeyError: 'gold'", [("adapter.py", 15)])


@only("python", old_python=True)
def test_python_tracing_keeps_no_object_alive(scheduler, worker):
    adapter = """\
        import weakref
        class Resource: pass
        def fail(resource): raise ValueError
        def load():
            resources = [Resource()]
            reference = weakref.ref(resources[0])
            try: fail(resources.pop())
            except ValueError: pass
            assert reference() is None
    """
    outcome = run_launch(scheduler, create_build(worker, adapter), "load")
    assert (outcome.failure, summarize_exceptions(outcome)) == (None, [("load", "ValueError", ("adapter.py", 3))])


@only("python")
def test_python_reports_a_caught_recursion_error(scheduler, worker):
    adapter = """\
        def recurse(): recurse()
        def load():
            try: recurse()
            except RecursionError: pass
    """
    outcome = run_launch(scheduler, create_build(worker, adapter), "load")
    expected = [("load", "RecursionError: maximum recursion depth exceeded", ("adapter.py", 1))]
    assert (outcome.failure, summarize_exceptions(outcome)) == (None, expected)


@only(*JAVASCRIPTS)
def test_javascript_reports_rejections_and_values_that_are_no_errors(scheduler, worker):
    adapter = """\
        const failLater = async () => { await 0; throw new Error("async"); };
        export async function load() {
          try { await failLater(); } catch {}
          await Promise.reject(new TypeError("rejected")).catch(() => {});
          try { throw "text"; } catch {}
          try { throw { code: 7 }; } catch {}
          try { try { null.gold; } catch (error) { throw error; } } catch {}
          debugger;
          try { JSON.parse(""); } catch {}
        }
    """
    outcome = run_launch(scheduler, create_build(worker, adapter), "load")
    assert outcome.failure is None
    assert [(message, frame) for _, message, frame in summarize_exceptions(outcome)] == [
        ("Error: async", ("adapter.mjs", 1)),
        ("TypeError: rejected", ("adapter.mjs", 4)),
        ("text", ("adapter.mjs", 5)),
        ('{"code":7}', ("adapter.mjs", 6)),
        ("TypeError: Cannot read properties of null (reading 'gold')", ("adapter.mjs", 7)),
        ("SyntaxError: Unexpected end of JSON input", ("adapter.mjs", 9)),
    ]


@only("node-process")
def test_node_reports_only_exceptions_that_reach_the_tree(scheduler, worker):
    adapter = """\
        import fs from "node:fs";
        import library from "./vendor/node_modules/library/index.cjs";
        export async function load() {
          try { library.fail(); } catch {}
          try { fs.readFileSync("first.json"); } catch {}
          try { await fs.promises.readFile("second.json"); } catch {}
        }
    """
    library = 'exports.fail = () => { try { throw new Error("internal"); } catch {} throw new Error("escaped"); };'
    build = create_build(worker, adapter, {"vendor/node_modules/library/index.cjs": library})
    outcome = run_launch(scheduler, build, "load")
    assert [(each.message, parse_frames(each.traceback)[-1]) for each in outcome.caught_exceptions] == [
        ("Error: escaped", ("adapter.mjs", 4)),
        ("Error: ENOENT: no such file or directory, open 'first.json'", ("adapter.mjs", 5)),
        ("Error: ENOENT: no such file or directory, open 'second.json'", ("adapter.mjs", 6)),
    ]


@only("browser")
def test_a_page_is_traced_across_a_reload_without_its_uncaught_errors(scheduler, worker):
    page = """\
        <!doctype html>
        <script>try { JSON.parse(""); } catch {}</script>
        <script>class SaveError extends Error {}; throw new SaveError("uncaught");</script>
        <script>Promise.reject(new Error("unhandled"));</script>
        <script>try { if (localStorage.save) atob("*"); } catch {}</script>
    """
    adapter = 'export function load() { localStorage.save = "1"; location.reload(); }'
    outcome = run_launch(scheduler, create_build(worker, adapter, {"index.html": page}), "load")
    assert (outcome.failure, bool(outcome.errors)) == (None, True)
    assert [(step, message.partition(":")[0], frame) for step, message, frame in summarize_exceptions(outcome)] == [
        ("start", "SyntaxError", ("index.html", 2)),
        ("load", "InvalidCharacterError", ("index.html", 5)),
    ]


@pytest.mark.needs("npm")
@pytest.mark.parametrize("bundler", ["esbuild", pytest.param("vite", marks=pytest.mark.long)])
@only("node", "browser")
def test_exceptions_in_a_bundle_are_mapped_to_their_sources(scheduler, worker, bundler):
    files = {
        "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}',
        "index.html": PAGE,
        "src/main.ts": 'import "@/save";',
        "src/save.ts": """\
            enum Slot { First }
            export let save: unknown = Slot.First;
            try {
              save = JSON.parse("");
            } catch {}
            export async function readSave() {
              throw "no save";
            }
        """,
    }
    files |= with_vite("8") if bundler == "vite" else {}
    adapter = 'import { readSave } from "@/save"; export const load = () => readSave().catch(() => 0);'
    build = create_build(dataclasses.replace(worker, ending="ts"), adapter, files)
    outcome = run_launch(scheduler, build, "load")
    assert outcome.failure is None
    assert summarize_exceptions(outcome) == [
        ("start", "SyntaxError: Unexpected end of JSON input", ("src/save.ts", 4)),
        ("load", "no save", ("src/save.ts", 7)),
    ]


@only(*LUAS)
def test_lua_protected_calls_keep_their_results(scheduler, worker):
    adapter = """\
        local function fail() error("handled", 0) end
        return { load = function()
          assert(select(2, xpcall(fail, function(text) return text .. "!" end)) == "handled!")
          assert(select("#", pcall(function(...) return ... end, nil, 2, nil)) == 4)
          local problem = {}
          assert(select(2, pcall(error, problem)) == problem)
          assert(select(2, pcall(error, "plain")) == "plain")
          assert(pcall(nil) == false)
        end }
    """
    outcome = run_launch(scheduler, create_build(worker, adapter), "load")
    assert (outcome.failure, summarize_exceptions(outcome)[0]) == (None, ("load", "handled", ("adapter.lua", 1)))


@only("python")
def test_a_third_party_worker_gets_no_new_field(scheduler, worker):
    source = """\
        import json, os, sys
        with open(os.environ["MIGRATOR_ANSWERS"], "a") as answers:
            print(json.dumps({"value": list(json.loads(sys.stdin.readline()))}), file=answers)
    """
    settings = {"command": [sys.executable, "{adapter}"], "env": {"MIGRATOR_SAVES_REDIRECTED": "1"}}
    build = create_build(dataclasses.replace(worker, runtime="command", settings=settings), source)
    traced, untraced = (run_launch(scheduler, build, trace_exceptions=each) for each in (True, False))
    assert (traced.failure, traced.caught_exceptions, traced.functions) == (None, (), untraced.functions)

"""Drives a runtime as the engine does, on a game given as files."""

import contextlib
import importlib
import time
from textwrap import dedent

import msgspec
import psutil

from migrator.model import wire
from migrator.model.build import Build, Revision
from migrator.model.call import Call
from migrator.model.digest import digest, key_of
from migrator.model.machine import USUAL_MACHINE
from migrator.model.save import NO_SAVE, START
from migrator.model.settings import Settings
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace

ADAPTER = "migrator_adapter.mjs"
MARCH_2026 = 1_772_323_200
V1 = Revision("v1", date=MARCH_2026)


class Files:
    def __init__(self, contents):
        self.contents = {
            name: text if isinstance(text, bytes) else dedent(text).encode() for name, text in contents.items()
        }
        self.files = {name: digest(content) for name, content in self.contents.items()}
        self.id = key_of(self.files)

    def read(self, path):
        return self.contents.get(path)

    peek = read

    def export(self, paths, folder):
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(self.contents[path])


class Launch:
    def __init__(self, game, workspace, clock):
        self.game, self.workspace, self.clock = game, workspace, clock
        self.started = game.started

    def reply(self, name, result="value", args=("ctx",), seed=1, value=None, **options):
        assert not self.started.failure, self.started.failure
        [reply] = self.game.call([Call(name, args, result, seed, value, **options)])
        self.clock += reply.advanced
        return reply

    def value(self, name, **options):
        reply = self.reply(name, **options)
        assert not reply.failure, reply.failure
        return wire.decode(reply.value)

    def capture(self):
        self.game.flush()
        return self.workspace.capture(self.clock)


class Stage:
    def __init__(self, name, context):
        self.name, self.context = name, context
        self.runtime = importlib.import_module(f"migrator.runtimes.{name}").create(context)
        self.workspace = Workspace(context.supervisor)
        self.host = self.runtime.create_host(self.workspace)

    def hold(self, adapter, files=None, date=MARCH_2026, **settings):
        page = {"index.html": "<!doctype html><script src=game.js></script>", "game.js": ""}
        files = {ADAPTER: adapter} | (page if self.name == "browser" else {}) | (files or {})
        return self.prepare(ADAPTER, files, Revision("v1", date=date), **settings)

    def prepare(self, adapter, files, revision=V1, **settings):
        self.build = Build(revision, Files(files), msgspec.convert(settings, Settings), adapter, self.name)
        self.workspace.hold(self.build)
        self.host.prepare(self.build)
        return self

    @contextlib.contextmanager
    def launch(self, save=NO_SAVE, clock=START, seed=7, ctx_seed=42, machine=USUAL_MACHINE):
        self.workspace.restore(save)
        game = self.host.start(Start(clock, ctx_seed, seed, machine))
        try:
            yield Launch(game, self.workspace, clock)
        finally:
            game.stop()

    def value(self, name="probe", save=NO_SAVE, **options):
        with self.launch(save) as launch:
            return launch.value(name, **options)

    def failure(self, name="probe"):
        with self.launch() as launch:
            return launch.started.failure or launch.reply(name).failure

    def saved(self, name="write", save=NO_SAVE):
        with self.launch(save) as launch:
            launch.value(name)
            return launch.capture()

    def close(self):
        self.host.close()
        self.runtime.close()
        self.workspace.checkout.close()


def assert_ends(*processes):
    """A process that nobody has reaped yet has ended too."""
    for _ in range(600):
        running = []
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    running.append(process)
        if not running:
            return
        time.sleep(0.05)
    raise AssertionError(f"still running: {running}")

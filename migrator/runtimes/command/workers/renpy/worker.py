"""Answers the verifier from a thread of its own, while Ren'Py keeps the main one."""

from __future__ import annotations

import gc
import json
import os
import re
import sys
import threading
import traceback
from typing import Any

from ....python.worker import importing, inspection, tables
from ....python.worker.chance import Chance
from ....python.worker.clock import Clock
from ....python.worker.encoding import untag
from ....python.worker.footprint import adopt_orphans, has_children
from ....python.worker.reading import Namespace
from ....python.worker.runner import Context, Runner
from ....python.worker.serve import describe
from . import defaults, world
from .compiling import Compiler
from .engine import ENGINE_FILES, FOLDER, GAME_FILES, TREE, around, renpy
from .stage import Stage
from .story import Story
from .variables import StoreReader

FRAME = re.compile(r'(?m)^  File "(.*?)", line .*\n(?:    .*\n)*')
MOST_CRASHES = 20


class RenpyRunner(Runner):
    """The Python runtime's calls, with the engine started before the adapter is imported."""

    def __init__(self, stage: Stage, request: dict[str, Any]) -> None:
        super().__init__(request["room"], request["max_depth"])
        self._stage, self._threads = stage, threading.active_count()
        self.story = Story(stage, Compiler(self.clock, request["revision"]))
        world.enter(request)
        self.begin(request)

    def _clock_and_chance(self) -> tuple[Clock, Chance]:
        # They only ask whether a file's name starts with it, and a script's name is relative.
        starts: Any = GAME_FILES
        return world.GameClock(starts), Chance(starts)

    def begin(self, request: dict[str, Any]) -> None:
        """Before the script is read, and again in each fork."""
        self._start, self.clock.now = request, request["clock"]
        self._chance.begin_import(request["seed"])
        renpy.rollback.rng.seed(request["seed"])
        self._undrawn = renpy.rollback.rng.getstate()
        # They stand in every save, and were read from the real clock.
        renpy.rollback.generation = renpy.audio.audio.unique = request["clock"]

    def is_alike_for_all(self) -> bool:
        """Whether the game's `python early` blocks would have done the same in any launch."""
        drew = self._chance.end_import() or renpy.rollback.rng.getstate() != self._undrawn
        self._chance.importing = True
        wrote = any(not path.startswith(FOLDER) for path in self.guard.written)
        read_clock = self.clock.was_read or self.clock.date_was_read
        return not (drew or wrote or read_clock or threading.active_count() > self._threads)

    def start(self, request: dict[str, Any]) -> Any:
        self._stage.wait()
        setattr(Context, "story", self.story)  # noqa: B010
        self._adapter = importing.import_adapter(self.tree, request["adapter"], request["path"])
        self._chance.end_import()
        defaults.complete(self._adapter, self.story)
        return importing.functions_of(self._adapter)

    def call(self, request: dict[str, Any]) -> Any:
        renpy.rollback.rng.seed(f"story {request['seed']}")
        return super().call(request)

    def _read(self, name: str) -> Any:
        if not (self._game is None or self._game is self.story):
            return super()._read(name)
        limits, reader = self._start["limits"], StoreReader(self.tree, self._adapter, name == tables.TABLES)
        if name == tables.TABLES:
            return tables.tables(Namespace(self.story.variables.everything()), reader, limits["names"])
        return inspection.inspect(self.story.contents(), reader, limits["values"])


class Worker:
    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = open(os.environ.pop("MIGRATOR_ANSWERS"), "ab", buffering=0)  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._start, self._is_serving = self._next_request(), False
        self._runner = RenpyRunner(Stage(self._serve_from_now_on), self._start)
        self._has_opened_save = False
        self._save_places = self._start["dir"], os.environ["HOME"]
        sys.addaudithook(self._note_opening)
        around(renpy.persistent, "init")(self._fork_for_each_launch)

    def _note_opening(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and str(args[0]).startswith(self._save_places):
            self._has_opened_save = True

    def _fork_for_each_launch(self, real: Any) -> Any:
        """The script has been read. From here on, all may depend on the save."""
        if self._start.get("may_fork") and self._runner.is_alike_for_all() and not self._has_opened_save:
            renpy.game.script.save_bytecode()
            renpy.game.script.bytecode_dirty = False
            self._runner.story.variables.read_sources()
            gc.freeze()
            adopt_orphans()
            child = os.fork()
            while child:
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                self._write(json.dumps({"ended": status, "spawned": has_children()}))
                self._start = self._next_request()
                child = os.fork()
            self._runner.begin(self._start)
        return real()

    def _serve_from_now_on(self) -> None:
        if not self._is_serving:
            self._is_serving = True
            # Some systems give a thread too little for Python's own limit on recursion.
            threading.stack_size(16 << 20)
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        request, pid = self._start, os.getpid()
        while True:
            answer = _answer(self._runner, request)
            if os.getpid() != pid:
                os._exit(0)  # The game forked, and its child came back here.
            self._write(answer)
            request = self._next_request()

    def _next_request(self) -> dict[str, Any]:
        request: dict[str, Any] = json.loads(self._requests.readline() or '{"do": "stop"}', object_hook=untag)
        if request["do"] == "stop":
            os._exit(0)
        return request

    def _write(self, line: str) -> None:
        self._answers.write(line.encode() + b"\n")


def _answer(runner: RenpyRunner, request: dict[str, Any]) -> str:
    clock, crashes = runner.clock, runner.story.crashes
    before = clock.now
    if request["do"] == "call":
        clock.was_read = clock.date_was_read = False
    try:
        value = getattr(runner, request["do"])(request)
        if crashes:
            with open(os.path.join(FOLDER, "crashes"), "w") as file:
                json.dump(
                    list({each["message"]: each for each in map(_described, crashes)}.values())[:MOST_CRASHES], file
                )
            crashes.clear()
        read_clock = clock.was_read or clock.date_was_read
        return json.dumps({"value": value, "advanced": clock.now - before, "read_clock": read_clock})
    except BaseException as error:
        return json.dumps({"error": _described(error)})


def _described(error: BaseException) -> dict[str, str]:
    """With the game's frames alone, if it has any, as the engine's would bury them."""
    every = traceback.extract_tb(error.__traceback__)
    frames = [each for each in every if each.filename.startswith(GAME_FILES)]
    found = describe(error.with_traceback(None), "")
    place = vars(error).get("statement")
    if place and not any(each.filename.startswith("game/") for each in frames):
        frames.append(traceback.FrameSummary(os.path.join(TREE, place[0]), place[1], "script"))
    if "traceback" in found:
        frames = frames or [each for each in every if each.filename.startswith(ENGINE_FILES[0])][-3:]
        own = FRAME.sub(lambda frame: frame[0] if frame[1].startswith(GAME_FILES) else "", found["traceback"])
        found["traceback"] = "".join(["Traceback (most recent call last):\n", *traceback.format_list(frames), own])[
            -8000:
        ]
    return found

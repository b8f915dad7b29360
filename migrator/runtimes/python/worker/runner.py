"""Holds the game, and makes the calls that the verifier asks for."""

from __future__ import annotations

import gc
import importlib
import importlib.util
import os
import sys
from types import CoroutineType, ModuleType
from typing import Any

from . import games, importing, inspection, landlock, machine, tables
from .chance import Chance
from .clock import Clock
from .encoding import Encoder
from .footprint import Footprint
from .guard import Guard
from .libraries import libraries_asked_for
from .reading import Reader


class Context:
    """The `ctx` of an adapter's functions."""

    def __init__(self, folder: str, seed: int, revision: str, clock: Clock, game: Any) -> None:
        from pathlib import Path

        self.dir, self.seed, self.revision = Path(folder), seed, revision
        self._clock, self._game = clock, game
        self.game_was_read = False

    def __getattr__(self, name: str) -> Any:
        """Not a property, so that an adapter may still keep a `game` of its own here."""
        if name != "game":
            raise AttributeError(f"`ctx` has no attribute {name!r}")
        self.game_was_read = True
        return self._game

    def advance(self, seconds: float) -> None:
        self._clock.now += seconds


class Runner:
    def __init__(self, workspace: str, max_depth: int) -> None:
        self._workspace, self.tree = workspace, os.path.join(workspace, "tree")
        self.clock, self._chance = self._clock_and_chance()
        self.guard = Guard(workspace, sys.prefix)
        self._max_depth = max_depth
        self._working_folder = self.tree
        self._footprint: Footprint
        self._preloaded: set[str] = set()
        self._ahead: list[str] = []
        self._start: dict[str, Any] = {}
        self._adapter: ModuleType | None = None
        self._game: Any = None
        self._made_by = ""
        self.clock.pin()
        self._chance.pin()
        machine.pin()
        self.guard.install()
        importing.show_lookups(self.tree)
        landlock.confine([workspace, sys.prefix])
        # Only now, since before 3.11 it keeps the `os` functions that it finds on import.
        importlib.import_module("pathlib")

    def _clock_and_chance(self) -> tuple[Clock, Chance]:
        return Clock(self.tree), Chance(self.tree)

    def preload(self, request: dict[str, Any]) -> bool:
        """Imports libraries ahead of the game. False if this process is no longer fit to be forked."""
        footprint = Footprint(self.guard, self._workspace, [])
        self.clock.now = request["clock"]
        before = set(sys.modules)
        for name in request["modules"]:
            if importlib.util.find_spec(name.partition(".")[0]):
                self._ahead.append(name)
                importlib.import_module(name)
        self.note_preloaded(before)
        return footprint.is_empty()

    def note_preloaded(self, before: set[str]) -> None:
        """A library would have got the game's module of such a name, had it been imported after the game began."""
        self._preloaded.update(importing.libraries(self.tree, before), importing.MISSED)

    def start(self, request: dict[str, Any]) -> dict[str, Any]:
        self._start, self.clock.now = request, request["clock"]
        os.chdir(self.tree)
        environment = dict(os.environ)
        if "save_places" in request:
            self._footprint = Footprint(self.guard, self._workspace, [self.tree, *request["save_places"]])
        self._chance.begin_import(request["seed"])
        with libraries_asked_for(self.tree) as asked:
            self._adapter = importing.import_adapter(self.tree, request["adapter"], request["path"])
        drew = self._chance.end_import()
        # A library reads its variables on import, so the game may have meant to set them first.
        in_order = dict(os.environ) == environment and not importing.shadowed(self.tree, self._preloaded)
        # One that this build does not import may have done for it what it forgets to do.
        in_order &= all(name in asked for name in self._ahead)
        return {
            "functions": importing.functions_of(self._adapter),
            "drew": drew,
            "in_order": in_order,
            "libraries": list(asked),
        }

    def hold(self, request: dict[str, Any]) -> dict[str, bool] | None:
        """Makes this process one that is only forked from now on. None if a fork could not stand in for it."""
        try:
            self._working_folder = os.getcwd()
            is_held = self._footprint.hold(request["may_lack_threads"])
        except OSError:
            return None  # The game has removed its working folder, or closed a file just now.
        return {"lacks_threads": self._footprint.lacks_threads} if is_held else None

    def go_on(self, request: dict[str, Any]) -> None:
        """In a fork of a process that was held. The workspace's folders may have been made anew since."""
        os.chdir(self._working_folder)
        self._footprint.take_over()

    def begin(self, request: dict[str, Any]) -> None:
        """In a fork of the process that imported the game."""
        # The seed differs only where the import drew nothing, so its generators can still be given the new one.
        if request["seed"] != self._start["seed"]:
            self._chance.reseed(request["seed"])
        self._start, self.clock.now = {**self._start, **request}, request["clock"]
        self.go_on(request)

    def call(self, request: dict[str, Any]) -> Any:
        if request["name"] in (inspection.INSPECT, tables.TABLES):
            return self._read(request["name"])
        start = self._start
        arguments = {"game": self._game, "value": request.get("value")}
        if "ctx" in request["args"]:
            played = self._game if request.get("plays_on") else None
            revision = request.get("revision", start["revision"])
            arguments["ctx"] = Context(start["dir"], start["ctx_seed"], revision, self.clock, played)
        self._chance.reseed(request["seed"], request["result"] != "value" and not request["name"].startswith("save"))
        if request["name"] == games.CONSTRUCT:
            result = games.construct(self._game, self.tree)
        else:
            result = getattr(self._adapter, request["name"])(*[arguments[name] for name in request["args"]])
        if isinstance(result, CoroutineType):
            import asyncio

            result = asyncio.run(result)
        if request.get("plays_on"):
            same = result is None or result is self._game
            if not same:
                self._game, self._made_by = result, request["name"]
            return {"read": "ctx" in arguments and arguments["ctx"].game_was_read, "same": same}
        if request["result"] == "value":
            return Encoder(self._max_depth).encode(result)
        if request["result"] == "game" or (request.get("may_return_game") and games.is_next_game(result, self._game)):
            self._game, self._made_by = result, request["name"]
        return None

    def _read(self, name: str) -> Any:
        limits, wants_tables = self._start["limits"], name == tables.TABLES
        reader = Reader(self.tree, self._adapter, constants=wants_tables)
        # A collection would run the game's finalizers.
        collects = gc.isenabled()
        gc.disable()
        try:
            if wants_tables:
                return tables.tables(self._game, reader, limits["names"])
            return inspection.inspect(self._game, reader, limits["values"])
        except Exception:
            return {} if wants_tables else None
        finally:
            if collects:
                gc.enable()

    def advice(self, error: BaseException) -> str:
        """For the slips that people make in a first adapter."""
        if isinstance(error, ModuleNotFoundError) and self._adapter is None:
            return ". If that is a package which the game does not declare, add it under `requirements` in the config"
        if self._game is None and self._made_by and "'NoneType'" in str(error):
            return f" (`{self._made_by}` returned None)"
        return ""

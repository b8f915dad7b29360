"""Keeps Ren'Py's writes out of the game's folder, and spares a launch what only a screen needs."""

from __future__ import annotations

import ast
import gc
import os
import sys
from types import FrameType
from typing import Any

from ....python.worker.clock import Clock
from .engine import ENGINE_FILES, FOLDER, GAME_FILES, TREE, around, renpy, skip


class GameClock(Clock):
    def read(self) -> float:
        """Ren'Py itself looks at the time all along, which changes nothing for the player."""
        frame: FrameType | None = sys._getframe(1)
        while frame and not frame.f_code.co_filename.startswith(GAME_FILES + ENGINE_FILES):
            frame = frame.f_back
        self.was_read |= frame is not None and frame.f_code.co_filename.startswith(GAME_FILES)
        return self.now


def enter(start: dict[str, Any]) -> None:
    _keep_saves_private(start["dir"])
    _keep_caches_private()
    _run_as_released()
    # It goes by the clock, which here stands still or leaps. The verifier's timeout does its job.
    skip(renpy.execution, "check_infinite_loop")
    _do_without_a_screen()
    if sys.version_info >= (3, 11) and tuple(renpy.version_tuple) < (8, 1):
        _mend_line_ranges()


def save_in(folder: str) -> None:
    """Ren'Py would keep a second copy in game/saves, and watch both from a thread."""
    location = renpy.savelocation.MultiLocation()
    location.add(renpy.savelocation.FileLocation(folder))
    location.scan()
    renpy.loadsave.location = location


def _keep_saves_private(folder: str) -> None:
    @around(renpy.persistent, "init")
    def _(real: Any) -> Any:
        # Otherwise the folder is the game's own choice, so that a release which changes it loses its saves here too.
        is_given = any(name == "persistent" or name.endswith(".save") for name in os.listdir(folder))
        if is_given or os.path.abspath(renpy.config.savedir).startswith(TREE):
            renpy.config.savedir = folder
        return real()

    renpy.savelocation.init = lambda: save_in(renpy.config.savedir)
    skip(renpy.loadsave, "autosave", "force_autosave")
    skip(renpy.exports, "force_autosave")
    # From 8.1 on, saves are signed with a key of the machine's. With no key, all are trusted, edited ones too.
    if hasattr(renpy, "savetoken"):
        skip(renpy.savetoken, "init", "upgrade_all_savefiles", "upgrade_all_savefiles_mldsa", "finish_upgrade")
        renpy.savetoken.check_persistent = lambda *args: True


def _keep_caches_private() -> None:
    found = os.path.join(FOLDER, "found")
    os.makedirs(os.path.join(found, "cache"), exist_ok=True)
    renpy.config.logdir = FOLDER
    # Ahead of a cache that was committed. A new list, as the engine is going through the old one.
    renpy.config.searchpath = [found, *(folder for folder in renpy.config.searchpath if folder != found)]

    @around(renpy.loader, "get_path")
    def _(real: Any, name: str) -> Any:
        return os.path.join(found, name) if name.startswith("cache/") else real(name)


def _run_as_released() -> None:
    """`config.developer = "auto"` is off for players, and the engine then passes over some faults in silence."""
    settings = type(renpy.store.config)

    @around(settings, "__setattr__")
    def _(real: Any, config: Any, name: str, value: Any) -> None:
        real(config, name, False if name in ("developer", "default_developer") else value)

    renpy.config.developer = renpy.config.default_developer = False


def _prepare_screens_on_demand() -> None:
    """A launch shows few of them."""
    skip(renpy.display.screen, "analyze_screens", "prepare_screens")
    skip(renpy.sl2.slast, "load_cache", "save_cache")
    begun: set[int] = set()

    @around(renpy.display.screen, "get_screen_variant")
    def _(real: Any, *args: Any, **options: Any) -> Any:
        screen, predict = real(*args, **options), renpy.display.predict
        if screen and screen.ast and id(screen) not in begun and not renpy.game.context().init_phase:
            begun.add(id(screen))
            before, predict.predicting = predict.predicting, True
            try:
                screen.ast.prepare_screen()
            finally:
                predict.predicting = before
        return screen


def _mend_line_ranges() -> None:
    """Debian runs Ren'Py 8.0 on a newer Python than it was made for, which refuses the code of many screens."""

    @around(renpy.sl2.slast, "compile_expr")
    def _(real: Any, place: Any, tree: Any) -> Any:
        for node in ast.walk(ast.fix_missing_locations(tree)):
            if hasattr(node, "lineno"):
                vars(node).update(end_lineno=vars(node)["lineno"], end_col_offset=vars(node)["col_offset"])
        return real(place, tree)


def _do_without_a_screen() -> None:
    _prepare_screens_on_demand()
    skip(renpy.display.presplash, "sleep")
    skip(renpy.display.im.Cache, "init")
    skip(renpy.loader, "auto_init")
    renpy.game.post_init.append(lambda: setattr(renpy.config, "performance_test", False))
    # A start makes little garbage, and looking for it takes a fifth of the time.
    gc.disable()
    collect, gc.collect = gc.collect, lambda generation=2: 0

    @around(renpy.arguments, "post_init")
    def _(real: Any) -> Any:
        gc.collect = collect
        gc.freeze()
        gc.enable()
        return real()

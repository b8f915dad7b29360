"""Lets the adapter's thread drive the engine's. They take turns, so only one runs at a time."""

from __future__ import annotations

import queue
from collections import Counter
from typing import Any, Callable

from . import prompts
from .engine import GAME_FILES, around, renpy, statement
from .prompts import Prompt


class Stage:
    def __init__(self, before_a_stop: Callable[[], None]) -> None:
        self._before_a_stop = before_a_stop
        self._moves: queue.SimpleQueue[Callable[[], Any]] = queue.SimpleQueue()
        self._stops: queue.SimpleQueue[Prompt | BaseException] = queue.SimpleQueue()
        self._visits: Counter[Any] = Counter()
        """Of each statement, since the last choice."""
        self._is_running = False
        around(renpy.execution, "run_context")(self._run)
        around(renpy.display.core.Interface, "interact")(self._interact)
        around(renpy.error, "report_exception")(self._crash)
        around(renpy.parser, "report_parse_errors")(self._check_syntax)

    def go(self, move: Callable[[], Any]) -> Prompt:
        """Has the engine make the move and run until it waits again. Raises what the game raises."""
        self._moves.put(move)
        return self.wait()

    def wait(self) -> Prompt:
        stop = self._stops.get()
        if isinstance(stop, BaseException):
            raise stop
        return stop

    def _stop(self, reason: Prompt | BaseException) -> Any:
        self._before_a_stop()
        self._stops.put(reason)
        return self._moves.get()()

    def _run(self, real: Any, top: bool) -> Any:
        if not top:
            return real(top)
        self._is_running, game = True, renpy.game
        stop: Prompt | BaseException | None = Prompt("line")
        while True:
            try:
                # Once the story is over, only a load or a rollback leads on, and they raise.
                if stop:
                    self._stop(stop)
                real(top)
                stop = Prompt("end")
            except (game.RestartContext, game.RestartTopContext):
                stop = None
                self._visits.clear()
            except (game.FullRestartException, game.QuitException):
                stop = Prompt("end")
            except BaseException as error:
                stop = _placed(error)

    def _interact(
        self, real: Any, interface: Any, clear: bool = True, trans_pause: bool = False, **options: Any
    ) -> Any:
        """What the engine's own does, less the drawing and the waiting."""
        context, result = renpy.game.context(), None
        self._visits[context.current] += 1
        try:
            for callback in (*renpy.config.start_interact_callbacks, *renpy.config.interact_callbacks):
                callback()
            while result is None and not trans_pause:
                prompt = prompts.read(self._visits[context.current] > 2 and options.get("pause") is None)
                if prompt.kind != "line":
                    self._visits.clear()
                result = self._stop(prompt)
            return result
        except renpy.display.core.EndInteraction as end:
            return end.value
        finally:
            interface.transition.clear()
            interface.suppress_transition = renpy.game.after_rollback = False
            context = renpy.game.context()
            if clear:
                context.scene_lists.replace_transient()
            context.mark_seen()
            context.scene_lists.shown_window = False
            renpy.game.log.did_interaction = True

    def _crash(self, real: Any, error: BaseException, *args: Any, **options: Any) -> None:
        if self._is_running:
            raise _placed(error)
        self._stop(_placed(error))

    def _check_syntax(self, real: Any) -> bool:
        if hasattr(renpy.parser, "release_deferred_errors"):
            renpy.parser.release_deferred_errors()
        if renpy.parser.parse_errors:
            self._stop(SyntaxError(" ".join(renpy.parser.parse_errors[0].rstrip("^ \n").split())))
        return False


def _placed(error: BaseException) -> BaseException:
    """Only Python statements leave a frame, so the error is told at which statement it arose."""
    node = statement()
    if node and node.filename.startswith(GAME_FILES):
        vars(error).setdefault("statement", (node.filename, node.linenumber))
    return error

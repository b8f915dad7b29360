"""The game, as an adapter gets it: `ctx.story`. docs/renpy.md lists what it may use."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Callable

from ....python.worker.reading import Namespace
from . import looking_ahead, statement_names
from .compiling import Compiler
from .engine import around, renpy, statement
from .prompts import Prompt
from .stage import Stage
from .steps import NotOffered, alternatives, move_for, plain_moves
from .variables import KeptPersistent, Variables

MOST_LINES = 50_000
"""Between two choices."""
CHOICES_PLAYED_ON = 20


class Story:
    def __init__(self, stage: Stage, compiler: Compiler) -> None:
        self.store = renpy.store
        self.variables = Variables(compiler.sources)
        self.crashes: list[Exception] = []
        self._stage, self._compiler = stage, compiler
        self._prompt: Prompt | None = None
        self._slot = "1-1"
        self._last_entry: Any = None
        """In the rollback log, the last at which the player could have saved."""
        self._is_over = self._is_exact = self._is_loading = self._is_just_loaded = self._had_persistent = False
        self._choices_undone = 0
        around(renpy.rollback.RollbackLog, "unfreeze")(self._unfreeze)
        around(renpy.rollback.RollbackLog, "begin")(self._begin_statement)
        self._loading: dict[str, Any] | None = None
        self._after_load: KeptPersistent | None = None

    @property
    def persistent(self) -> Any:
        return renpy.game.persistent

    @property
    def choices(self) -> list[str]:
        return [choice.text for choice in self._prompt.choices] if self._prompt and not self._is_over else []

    @property
    def label(self) -> str | None:
        """The nearest above the statement at which the story stands."""
        here: Any = statement() if self._is_playing() else None
        nodes = renpy.game.script.namemap.values() if here else ()
        labels = [node for node in nodes if isinstance(node, renpy.ast.Label) and node.filename == here.filename]
        above = [node for node in labels if node.linenumber <= here.linenumber and node.name[0] != "_"]
        return max(above, key=lambda node: node.linenumber).name if above else None

    def start(self) -> Story:
        """Starts a new game, and stops at its first line."""
        if self._prompt is None:
            self._boot()
        elif self._prompt.kind != "main menu":
            self._go(self._restart)
            self._reach_main_menu()
        if self._now().kind == "main menu":
            self._go(lambda: renpy.exports.jump_out_of_context("start"))
        return self

    def play(self, *steps: Any) -> Story:
        """Makes these choices, and reads on to the next one, or to the story's last line."""
        if not self._is_playing():
            self.start()
        self._read_on()
        for step in steps:
            move = None if self._is_over else move_for(step, self._now())
            if move:
                self._go(move)
                self._read_on()
            elif None not in alternatives(step):
                offer = f"The story has ended, at {self._now().where}" if self._is_over else self._now()
                raise NotOffered(f"there is no choice {step!r}. {offer}.")
        return self

    def play_on(self, *steps: Any) -> Story:
        """From a loaded game, where the steps need not fit: takes the first that does, or else the first choice."""
        self._read_on()
        for _ in range(CHOICES_PLAYED_ON if self._is_playing() else 0):
            prompt, moves = self._now(), plain_moves(self._now())
            for step in reversed(steps) if prompt.kind == "choice" else ():
                with contextlib.suppress(NotOffered):
                    move = None if isinstance(step, int) else move_for(step, prompt)
                    moves[:0] = [move] if move else []
            if self._is_over or not moves:
                break
            self._go(moves[0])
            self._read_on()
        return self

    def save(self) -> None:
        if statement_names.note not in renpy.config.save_json_callbacks:
            renpy.config.save_json_callbacks.append(statement_names.note)
        if self._is_playing():
            renpy.loadsave.save(self._slot, getattr(self.store, "save_name", ""))
        renpy.persistent.update(True)

    def load(self) -> Story:
        """Loads the newest slot from the main menu."""
        if self._prompt is None:
            self._boot()
        renpy.loadsave.location.scan()
        # Another save may have been put in the same slot, with the same time.
        renpy.loadsave.clear_cache()
        slot = renpy.loadsave.newest_slot(r"[^_]")
        if slot is None:
            if self._had_persistent:
                return self
            raise FileNotFoundError(f"Ren'Py finds no save in {renpy.config.savedir}")
        self._slot, self._loading, self._after_load = slot, renpy.loadsave.slot_json(slot) or {}, None
        self._is_loading = True
        self._go(lambda: renpy.loadsave.load(slot))
        # Through whatever `after_load` has to say.
        self._click_while(lambda: not self.store._begin_rollback)
        if not self._is_exact:
            # The line was edited, so the engine went back to an earlier one. That costs the player only a few clicks.
            self._read_on()
        # The engine runs the statements before that line again. They would win back an unlock that the new build has
        # lost, though only for a player who loads this very slot.
        if self._after_load:
            self._after_load.restore()
        self._is_loading, self._is_just_loaded = False, True
        return self

    def look_ahead(self) -> None:
        """Once after a load. The game stays as it is."""
        if self._is_just_loaded and self._is_playing() and looking_ahead.LINES:
            crashes, self._prompt = looking_ahead.look_ahead(self._stage, self._now())
            self.crashes += crashes
            self._last_entry = renpy.game.log.current
        self._is_just_loaded = False

    def observe(self) -> dict[str, Any]:
        """The place is told in terms that no harmless edit changes, as all of this is compared strictly."""
        context, exists = renpy.game.contexts[0], renpy.game.script.has_label
        calls = zip(context.return_stack, context.call_location_stack)
        place = {
            "choices_undone_by_load": self._choices_undone,
            "calls_with_no_way_back": sum(not (exists(back) or exists(call)) for back, call in calls),
        }
        return {"ids": self.variables.unlocked(), "state": {"place": place}}

    def contents(self) -> Namespace:
        return Namespace({**self.variables.saved(), "label": self.label})

    def _now(self) -> Prompt:
        assert self._prompt
        return self._prompt

    def _is_playing(self) -> bool:
        return self._prompt is not None and self._prompt.kind not in ("main menu", "end")

    def _go(self, move: Callable[[], Any]) -> None:
        self._prompt, self._is_over = self._stage.go(move), False
        if self._prompt.kind != "end":
            self._last_entry = renpy.game.log.current

    def _boot(self) -> None:
        self._had_persistent = os.path.exists(os.path.join(renpy.config.savedir, "persistent"))
        self._go(lambda: None)
        self._reach_main_menu()

    def _reach_main_menu(self) -> None:
        """Through the splash screen. A game with no main menu starts at once."""
        self._click_while(lambda: "start" not in renpy.game.seen_session)

    def _restart(self) -> None:
        renpy.game.seen_session.pop("start", None)
        renpy.python.clean_stores()
        renpy.game.log, renpy.game.contexts = renpy.rollback.RollbackLog(), [renpy.execution.Context(True)]
        renpy.game.context().goto_label("_start")
        self.store._restart, self._choices_undone = (None, "_invoke_main_menu", "_main_menu"), 0
        raise renpy.game.RestartTopContext

    def _click_while(self, condition: Callable[[], bool]) -> None:
        for _ in range(MOST_LINES):
            moves = plain_moves(self._now())
            if not (moves and condition()):
                return
            self._go(moves[0])
        raise RuntimeError(f"the story goes round without end at {self._now().where}")

    def _read_on(self) -> None:
        """At the end it goes back to the last line, where a player could still have saved."""
        if self._is_over:
            return
        self._click_while(lambda: self._now().kind == "line")
        if self._now().kind != "end":
            return
        log, persistent = renpy.game.log, KeptPersistent()
        if self._last_entry in log.log:
            later = log.log[log.log.index(self._last_entry) :]
            self._last_entry.checkpoint = True
            count = sum(bool(entry.checkpoint or entry.hard_checkpoint) for entry in later)
            self._go(lambda: log.rollback(count, force=True, greedy=False, on_load=True))
            persistent.restore()
        self._is_over = True

    def _begin_statement(self, real: Any, *args: Any, **options: Any) -> Any:
        """The engine leaves the statements of `after_load` out of this."""
        if self._is_loading and not self._after_load:
            self._after_load = KeptPersistent()
        return real(*args, **options)

    def _unfreeze(self, real: Any, log: Any, *args: Any, **options: Any) -> Any:
        slot_json, self._loading = self._loading, None
        if slot_json is None:
            return real(log, *args, **options)
        statement_names.carry_over(log, slot_json, self._compiler)
        entries = list(log.log)
        found = [at for at, entry in enumerate(entries) if renpy.game.script.has_label(entry.context.current)]
        # The engine goes back to the last statement that it can find. A line's answer is True.
        undone = [entry.forward for entry in entries[found[-1] if found else 0 : -1]]
        self._choices_undone = sum(answer is not None and not isinstance(answer, bool) for answer in undone)
        self._choices_undone = self._choices_undone if found else max(self._choices_undone, 1)
        self._is_exact = found[-1:] == [len(entries) - 1]
        return real(log, *args, **options)

"""What the engine is waiting for, and how a player would answer it."""

from __future__ import annotations

import re
import sys
from functools import partial
from types import FrameType
from typing import Any, Callable, NamedTuple

from .engine import line_of, renpy, statement

TAG = re.compile(r"\{\{|\{[^{}]*\}")
LINES = ("say", "nvl", "pause", "with", "movie")
LEADS_ON = ("Jump", "Call", "Return", "ChoiceReturn")


class Choice(NamedTuple):
    text: str
    take: Callable[[], Any]
    """Gives the result of the interaction, or None if that goes on."""
    leads_on: bool = True
    """False for a button that may as well open the preferences, or a web page."""


class Prompt(NamedTuple):
    kind: str
    """`line`, `choice`, `input` or `main menu`; or, once the engine has stopped, `end`."""
    where: str = ""
    choices: tuple[Choice, ...] = ()
    dismiss: Callable[[], Any] = lambda: True
    """For a line, a click. For an input, Enter on what it holds."""
    enter: Callable[[str], Any] | None = None

    def __str__(self) -> str:
        offer = [f"{at}: {choice.text!r}" for at, choice in enumerate(self.choices)]
        offer += ["a text to type"] if self.enter else []
        return f"At {self.where} the game offers {', '.join(offer)}"


def read(is_repeated: bool) -> Prompt:
    """Also runs the code of the screens that are shown, as drawing them would."""
    node, context = statement(), renpy.game.context()
    where, kind = line_of(node) if node else "", getattr(context.info, "_current_interact_type", "")
    items = _menu_items()
    if getattr(context.info, "_main_menu", False) and kind not in LINES and kind != "input" and items is None:
        return Prompt("main menu", where)
    screens = _screens()
    for screen in screens:
        screen.update()
    if items is not None:
        return Prompt("choice", where, tuple(_menu_choices(items)))
    # A map may be shown over a pause that only its buttons leave.
    is_waiting = kind not in LINES or (kind == "pause" and is_repeated)
    roots = [each for each in screens if each.modal] or (screens if is_waiting else [])
    roots = [each for each in roots if each.screen_name[0] not in renpy.config.overlay_screens]
    parts = [part for root in roots for part in _parts(root)]
    behavior = renpy.display.behavior
    field = next((each for each in parts if isinstance(each, behavior.Input) and each.editable), None)
    if kind == "input":
        return Prompt("input", where, (), lambda: field.content if field else "", lambda text: text)
    buttons = [each for each in parts if isinstance(each, behavior.Button) and _can_click(each)]
    if field:
        return Prompt("input", where, tuple(map(_button, buttons)), partial(_type, field, None), partial(_type, field))
    if buttons:
        return Prompt("choice", where, tuple(map(_button, buttons)))
    timers = sorted((each for each in parts if isinstance(each, behavior.Timer)), key=lambda timer: timer.delay)
    return Prompt("line", where, dismiss=partial(_wait, timers))


def _menu_items() -> Any:
    """From the function's own frame, since games keep it in variables, and a wrapper could not be saved."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name not in ("display_menu", "run_context"):
        frame = frame.f_back
    return frame.f_locals["items"] if frame and frame.f_code.co_name == "display_menu" else None


def _menu_choices(items: Any) -> list[Choice]:
    found = []
    for label, value in items:
        if label and value is not None:
            action = value if isinstance(value, renpy.ui.ChoiceReturn) else renpy.ui.ChoiceReturn(label, value)
            if action.get_sensitive():
                found.append(Choice(_plain(renpy.substitutions.substitute(label)[0]), action))
    return found


def _plain(text: str) -> str:
    return " ".join(TAG.sub(lambda tag: "{" if tag[0] == "{{" else "", text).split())


def _screens() -> list[Any]:
    shown = renpy.game.context().scene_lists.get_all_displayables()
    return [each for each in shown if isinstance(each, renpy.display.screen.ScreenDisplayable) and not each.hiding]


def _parts(shown: Any) -> list[Any]:
    """The engine's own walk would look for the files of images, which a config may exclude."""
    if not isinstance(shown, renpy.display.layout.Container):
        return [shown]
    children = shown.children or ([shown.child] if shown.child else [])
    return [shown, *(part for child in children for part in _parts(child))]


def _actions(action: Any) -> list[Any]:
    return [each for part in action for each in _actions(part)] if isinstance(action, (list, tuple)) else [action]


def _can_click(button: Any) -> bool:
    is_sensitive = renpy.exports.is_sensitive(button.action) if button.sensitive is None else button.sensitive
    return button.action is not None and bool(is_sensitive)


def _button(button: Any) -> Choice:
    """One with no text goes by the label that it leads to, or the value that it returns."""
    texts = [each for part in _parts(button) if isinstance(part, renpy.text.text.Text) for each in part.text]
    leading = [each for each in _actions(button.action) if type(each).__name__ in LEADS_ON]
    targets = [str(getattr(each, "label", None) or getattr(each, "value", "")) for each in leading]
    text = _plain(" ".join(each for each in texts if isinstance(each, str))) or next(iter(targets), "")
    return Choice(text, partial(renpy.exports.run, button.action), bool(leading))


def _type(field: Any, text: str | None) -> Any:
    text = field.content if text is None else text
    if field.changed:
        field.changed(text)
    try:
        return field.value.enter() if field.value else None if field.changed else text
    except renpy.display.core.IgnoreEvent:
        return None


def _wait(timers: list[Any]) -> Any:
    results = (renpy.exports.run(timer.function, *timer.args, **timer.kwargs) for timer in timers)
    return next((result for result in results if result is not None), True)

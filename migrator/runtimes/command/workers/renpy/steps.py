"""Matches the steps of a scenario with what the game offers."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

from .prompts import Prompt


class NotOffered(Exception):
    __module__ = "builtins"  # So that a message starts with the bare name.


def alternatives(step: Any) -> tuple[Any, ...]:
    found = step if isinstance(step, tuple) else (step,)
    if all(each is None for each in found) or not all(each is None or type(each) in (str, int) for each in found):
        raise TypeError(f"a step is the text of a choice, its position, or a tuple of those, and not {step!r}")
    return found


def move_for(step: Any, prompt: Prompt) -> Callable[[], Any] | None:
    wanted = [each for each in alternatives(step) if each is not None]
    for each in wanted:
        if isinstance(each, int):
            found = list(prompt.choices[each : each + 1 or None])
        else:
            found = [choice for choice in prompt.choices if choice.text == each][:1]
            if not (found or prompt.enter):
                found = [choice for choice in prompt.choices if each.casefold() in choice.text.casefold()]
        if len(found) == 1:
            return found[0].take
        if found:
            raise NotOffered(f"{each!r} fits more than one choice. {prompt}.")
    text = next((each for each in wanted if isinstance(each, str)), None)
    return partial(prompt.enter, text) if prompt.enter and text is not None else None


def plain_moves(prompt: Prompt) -> list[Callable[[], Any]]:
    """For a player with no plan."""
    moves = [choice.take for choice in prompt.choices if choice.leads_on]
    if prompt.kind == "input" and prompt.enter:
        enter = prompt.enter
        return moves or [lambda: prompt.dismiss() or enter("Sam")]
    return [prompt.dismiss] if prompt.kind == "line" else moves

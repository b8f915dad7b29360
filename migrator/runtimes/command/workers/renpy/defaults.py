"""The functions of an adapter that leaves them out."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

from .steps import alternatives
from .story import Story


def complete(adapter: ModuleType, story: Story) -> None:
    functions: dict[str, Callable[..., Any]] = {
        "new": lambda ctx: story.start(),
        "save": lambda game, ctx: story.save(),
        "load": lambda ctx: story.load(),
        "resume": lambda game, ctx: story.look_ahead(),
        "observe": lambda game: story.observe(),
        "actions": lambda game: list(range(len(story.play().choices))),
        "act": lambda game, action, ctx: story.play(action),
    }
    own = vars(adapter)
    for name, steps in own.items():
        if name.startswith("scenario_") and not callable(steps):
            own[name] = _scenario(name, steps, story)
    own.update({name: function for name, function in functions.items() if name not in own})


def _scenario(name: str, steps: Any, story: Story) -> Callable[[Any], Story]:
    if not isinstance(steps, list):
        raise TypeError(f"`{name}` must be a list of choices or a function, and not {steps!r}")
    for step in steps:
        alternatives(step)
    return lambda ctx: story.play_on(*steps) if ctx.game else story.play(*steps)

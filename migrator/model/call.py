"""One call into an adapter, and its answer."""

from typing import Literal

from msgspec import Struct

Argument = Literal["game", "value", "ctx"]

CONSTRUCT = "<construct>"
"""In place of a function's name: the game's own class, called with no arguments. Not every worker knows it."""
INSPECT = "<inspect>"
"""Likewise: the running game as plain data, or null. It never fails."""
TABLES = "<tables>"
"""Likewise: each collection of names that the game's code holds, by where it is. It never fails."""
UNREAD = "<unread>"
"""Stands in an inspection for what lies too deep, once the limit on its size is reached."""

MAX_CAUGHT_EXCEPTIONS = 50
"""How many distinct caught exceptions a reply, and a whole launch, keeps. The oldest are dropped."""


class Call(Struct, frozen=True):
    """Says how to call a function, so that a worker needs to know nothing of what it is for."""

    name: str
    args: tuple[Argument, ...]
    result: Literal["game", "value", "none"]
    """Keep what it returns as the game, send it back, or drop it."""
    seed: int
    value: bytes | None = None
    """The `value` argument, in the wire encoding."""
    revision: str | None = None
    """Stands in `ctx.revision` for this call."""
    may_return_game: bool = False
    """With the result `none`: what it returns is the game from then on, if it is of the game's type."""
    plays_on: bool = False
    """`ctx.game` is the game. The answer is `{"read": ..., "same": ...}`: whether the function looked at `ctx.game`,
    and whether it returned that game or nothing. Nothing returned leaves the game as it is."""


FailureKind = Literal["error", "exit", "hang", "killed", "shape", "limit", "unavailable"]


class Failure(Struct, frozen=True, omit_defaults=True):
    kind: FailureKind
    message: str
    step: str = ""
    """The adapter function that was running, or `start`."""
    traceback: str = ""
    output: str = ""
    screenshot: bytes | None = None

    @property
    def repeatable(self) -> bool:
        """False where the machine may be the cause, so that the result is never cached."""
        return self.kind not in ("hang", "killed", "limit", "unavailable")


class Reply(Struct, frozen=True):
    value: bytes = b"null"
    """In the wire encoding."""
    advanced: float = 0
    """Seconds by which the call moved the clock."""
    read_clock: bool = True
    """False only where the worker is sure that the call did not look at the time."""
    read_date: bool = False
    """It looked at today's date alone, which a short absence leaves as it is."""
    errors: tuple[Failure, ...] = ()
    """Uncaught errors that did not stop the call, as a web page has them."""
    failure: Failure | None = None
    caught_exceptions: tuple[Failure, ...] = ()
    """Exceptions that were thrown and caught during the call, in order. Empty unless the launch traces exceptions."""

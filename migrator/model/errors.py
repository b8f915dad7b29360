"""Errors that are told to the user as one message, with no traceback."""

from collections.abc import Iterable


class MigratorError(Exception):
    """Names a cause and the next step."""

    exit_code = 4


class UsageError(MigratorError):
    """The command, the configuration or the adapter is wrong."""

    exit_code = 2


class Unavailable(MigratorError):
    """Something that a check needs cannot be had: an interpreter, a package, part of the history."""

    exit_code = 3


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to follow the complaint about a misspelt name."""
    names = sorted(known)
    return nearest(word, names) or (f" Choose from: {', '.join(names)}." if names else "")


def nearest(word: str, known: Iterable[str]) -> str:
    """Likewise, where there may be too many names to list."""
    import difflib

    return "".join(f" Did you mean `{name}`?" for name in difflib.get_close_matches(word, list(known), n=1))

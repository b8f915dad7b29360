"""Reads the answers of `migrator review` from a terminal or a pipe, one per line."""

import contextlib
import io
import select
import sys
from collections.abc import Mapping, Sequence

import click

from migrator.model.errors import UsageError
from migrator.reports.details import as_text
from migrator.reports.digest import inert

MAX_LISTED_CHOICES = 50
NO_INPUT_MESSAGE = (
    "`migrator review` reads its answers from standard input, which is not a terminal and is empty. "
    "Run it in a terminal, pipe one answer per line, or give `--all --reason TEXT` to accept every change to review."
)


class Prompter:
    """Every `ask_` method raises `EOFError` at the end of input, or `UsageError` if there was no input at all."""

    def __init__(self) -> None:
        """Raise `UsageError` if stdin is already known to be empty, so that no verification runs in vain."""
        if sys.stdin is None or _is_stdin_exhausted():
            raise UsageError(NO_INPUT_MESSAGE)
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        self._has_input = sys.stdin.isatty()

    def ask_text(self, question: str) -> str:
        click.echo(f"{inert(question)}: ", nl=False)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            click.echo(inert(line.strip()))  # Only a terminal echoes the answer and its newline.
        if not line:
            raise EOFError if self._has_input else UsageError(NO_INPUT_MESSAGE)
        self._has_input = True
        return line.strip()

    def ask_choice(self, labels: Mapping[str, str], question: str = "") -> str:
        """Return the key of `labels` that the user types, in full or by its first letter."""
        menu = ", ".join(f"[{label[0]}]{label[1:]}" for label in labels.values())
        while True:
            answer = self.ask_text(f"{question} {menu}".strip()).lower()
            for name in labels:
                if answer in (name, name[0]):
                    return name
            click.echo(f"Expected one of: {', '.join(name[0] for name in labels)}.")

    def ask_paths(self, paths: Sequence[str]) -> list[str]:
        """Return the selected `paths`, or none if the user cancels. A single path needs no question."""
        if len(paths) == 1:
            return list(paths)
        _print_numbered(paths)
        by_number = {str(number): path for number, path in enumerate(paths, start=1)}
        while True:
            words = self.ask_text("Paths to ignore (numbers, or `all`; empty to go back)").replace(",", " ").split()
            if words == ["all"]:
                return list(paths)
            if all(word in by_number for word in words):
                return list(dict.fromkeys(by_number[word] for word in words))
            click.echo(f"Expected `all`, or numbers from 1 to {len(paths)}.")

    def ask_new_ids(self, old_id: str | int, candidates: Sequence[str | int]) -> list[str | int]:
        """Return the IDs that replace `old_id`, or none if the user cancels."""
        by_answer = {as_text(candidate): candidate for candidate in candidates}
        # Where IDs are numbers, a candidate's number in the list could be mistaken for an ID.
        is_numbered = bool(candidates) and not any(_is_integer(as_text(each)) for each in (old_id, *candidates))
        by_number = {str(number): each for number, each in enumerate(candidates, start=1)} if is_numbered else {}
        if is_numbered:
            _print_numbered(list(by_answer))
        elif candidates:
            click.echo(inert(f"Candidates: {', '.join(list(by_answer)[:MAX_LISTED_CHOICES])}"))
        by_answer |= by_number
        hint = f"{'its number or the ID; ' if is_numbered else ''}commas for a split; empty to go back"
        while True:
            answer = self.ask_text(f"New ID of `{old_id}` ({hint})")
            words = [answer] if answer in by_answer else [word.strip() for word in answer.split(",") if word.strip()]
            new_ids = [
                by_answer.get(word, int(word) if isinstance(old_id, int) and _is_integer(word) else word)
                for word in words
            ]
            if is_numbered and any(_is_integer(word) and word not in by_number for word in words):
                click.echo(f"Expected an ID, or a number from 1 to {len(candidates)}.")
            elif new_ids == [old_id]:
                click.echo("The new ID must differ from the old ID.")
            else:
                return list(dict.fromkeys(new_ids))


def _is_stdin_exhausted() -> bool:
    """Return True if stdin is at its end. It never blocks: an open pipe without data gives False."""
    # On Windows, `select` raises OSError for anything but a socket.
    with contextlib.suppress(OSError, ValueError):
        if not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0]:
            return isinstance(sys.stdin.buffer, io.BufferedReader) and not sys.stdin.buffer.peek(1)
    return False


def _is_integer(text: str) -> bool:
    return text.removeprefix("-").isdecimal()


def _print_numbered(choices: Sequence[str]) -> None:
    for number, choice in enumerate(choices[:MAX_LISTED_CHOICES], start=1):
        click.echo(inert(f"  {number}. {choice}"))
    if len(choices) > MAX_LISTED_CHOICES:
        click.echo(f"  … and {len(choices) - MAX_LISTED_CHOICES} more.")

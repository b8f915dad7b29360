"""Puts the game's text into Markdown so that it stays text: no markup, link, mention or emoji."""

import re

from migrator.reports.digest import inert

WORD = re.compile(r"(?:`[^`]*`|\S)+")
PLAIN = re.compile(r"(?!.*www\.)\(?(?:[^\W_][\w'./-]*|--\w+|-\d[\d.]*|->|[…→])\)?[.,;:?]*", re.IGNORECASE)
QUOTED = re.compile(r"\(?`[^`]+`\)?[.,;:?]*")


def prose(text: str) -> str:
    """Hosts find mentions and links even behind a backslash, so any unusual word becomes code."""
    safe = WORD.sub(_word, inert(text).strip())
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", safe)


def code(text: str) -> str:
    text = inert(text) or " "
    fence = _longer_than_any_in(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def fenced(lines: list[str], language: str = "") -> str:
    text = "\n".join(map(inert, lines))
    fence = _longer_than_any_in(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def table(head: list[str], rows: list[list[str]]) -> str:
    """The cells are Markdown already."""
    lines = [[cell.replace("|", "\\|") for cell in row] for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _word(match: re.Match[str]) -> str:
    word = match[0]
    if QUOTED.fullmatch(word):
        return word
    return re.sub(r"(?<![^\W_])_|_(?![^\W_])", r"\\_", word) if PLAIN.fullmatch(word) else code(word)


def _longer_than_any_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

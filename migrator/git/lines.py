"""Finds lines of source by the words in them, with a bound on how much of a tree is read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrator.model.build import Tree

DATA = re.compile(r"\.(json5?|ya?ml|toml|ini|cfg|[ct]sv|xml|dat)$", re.IGNORECASE)
CODE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|html?|lua|gd|tres|tscn|rpy|cs|c|cc|cpp|h|hpp|rs|go|java|kt|rb|hx|coffee)$",
    re.IGNORECASE,
)
ASIDE = re.compile(
    r"(^|[/_.-])(tests?|conftest|spec|docs?|snapshots|replays|schemas|locales?|lang|i18n|l1[08]n|translations?|lock"
    r"|min|bundle|dist|vendor|credits?|change_?logs?|changes|patch_?notes|updates|readme|licen[cs]e)[/_.-]"
    r"|migrator\.toml$",
    re.IGNORECASE,
)
"""Such files repeat IDs, and are not where one is defined."""
COMMENT = re.compile(r"#|//|/\*|\*|--|<!--")
LONGEST_LINE = 500
"""A longer one is minified, and its number helps nobody."""
WORD = re.compile(r"[^\W_]+")
MOST_FILES = 500
MOST_BYTES = 8 << 20
MOST_CHANGED_LINES = 20_000


class Line(NamedTuple):
    file: str
    number: int
    """In the new file. For a removed line, where it stood."""
    text: str


class Lines:
    def __init__(self, lines: Iterable[Line]) -> None:
        self._by_word: dict[str, list[Line]] = {}
        for line in (each for each in lines if len(each.text) <= LONGEST_LINE and not COMMENT.match(each.text)):
            for word in set(WORD.findall(line.text)):
                self._by_word.setdefault(word, []).append(line)

    def holding(self, name: str) -> list[Line]:
        """Those in which the name stands, alone or as a part of another."""
        rarest: list[Line] = min((self._by_word.get(word, []) for word in WORD.findall(name)), key=len, default=[])
        return [line for line in rarest[:1000] if _holds(line.text, name)]


class Changes(NamedTuple):
    added: Lines
    removed: Lines


def changes(old: Tree, new: Tree) -> Changes:
    added: list[Line] = []
    removed: list[Line] = []
    changed = [path for path, content in new.files.items() if old.files.get(path) != content and not ASIDE.search(path)]
    for path, after in _read(new, changed):
        before = _split(old.read(path) or b"")
        added += [Line(path, number, after[number - 1]) for number, _ in _only_in(after, before)]
        removed += [Line(path, min(spot, len(after)), before[number - 1]) for number, spot in _only_in(before, after)]
        if len(added) + len(removed) > MOST_CHANGED_LINES:
            break
    return Changes(Lines(added), Lines(removed))


def all_lines(tree: Tree, path: str) -> Lines:
    return Lines(Line(path, number, text) for number, text in enumerate(_split(tree.read(path) or b""), start=1))


def _read(tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    room = MOST_BYTES
    likeliest = sorted(
        (path for path in paths if CODE.search(path) or DATA.search(path)), key=lambda path: (path.count("/"), path)
    )
    for path in likeliest[:MOST_FILES]:
        content = tree.read(path) or b""
        if len(content) <= room:
            yield path, _split(content)
        # One huge file costs its reading alone, and leaves room for the others.
        room -= len(content) if len(content) <= room else MOST_BYTES // 16
        if room <= 0:
            return


def _split(content: bytes) -> list[str]:
    text = content.decode("utf-8-sig", errors="replace").removesuffix("\n")
    return [line.strip() for line in text.split("\n")]


def _only_in(lines: list[str], others: list[str]) -> Iterator[tuple[int, int]]:
    """The number of each line that the others lack, and about where it would stand among them. Takes linear time."""
    spare, anchors, spot = Counter(others), {text: number for number, text in enumerate(others, start=1)}, 1
    unique = {text for text, count in spare.items() if count == 1}
    for number, text in enumerate(lines, start=1):
        if spare[text]:
            spare[text] -= 1
            spot = (anchors[text] if text in unique else spot) + 1
        else:
            yield number, spot


def _holds(text: str, name: str) -> bool:
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            return True
        start = text.find(name, start + 1)
    return False

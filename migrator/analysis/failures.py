"""Locates a failure: in the adapter, or in the game's own code."""

import re

from migrator.model.call import Failure
from migrator.model.results import BuildMetadata

PYTHON_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
OTHER_FRAME = re.compile(r"([^():\n]{1,300}):(\d+)")
PATH_PREFIX = re.compile(r"^\s*(at )?(async )?(//[^/]*)?(\.?/)?")
OUTSIDE_TREE = re.compile(r"^([/<.]|\w:)|(site-packages|node_modules)/")
MISSING_MODULE = re.compile(r"ModuleNotFoundError|No module named|Cannot find (module|package)|module '.*' not found")
PROGRAMMING_ERROR = re.compile(
    r"(Key|Index|Attribute|Type|Name|ZeroDivision|Reference|Range)Error\b|.*attempt to "
    r"|(\w+\.)*(NullReference|KeyNotFound|IndexOutOfRange|InvalidCast|DivideByZero)Exception\b"
)


def parse_frames(traceback: str) -> list[tuple[str, int]]:
    """Return the file and the line of each frame of `traceback`, the innermost first."""
    frames = PYTHON_FRAME.findall(traceback)[::-1] or OTHER_FRAME.findall(traceback)
    return [
        (PATH_PREFIX.sub("", file.replace("\\", "/")).partition("?")[0], int(line))
        for file, line in frames
        if int(line) and "." in file
    ]


def is_game_failure(failure: Failure, build: BuildMetadata) -> bool:
    """Return False if the cause may be the machine, or an adapter that no longer fits the game."""
    if failure.kind in ("hang", "exit"):
        return failure.step != "start"
    if failure.kind != "error" or MISSING_MODULE.search(failure.message):
        return False
    files = [file for file, _ in parse_frames(failure.traceback) if not OUTSIDE_TREE.search(file)]
    return bool(files) and files[0] not in build.adapter_files


def is_programming_error(failure: Failure) -> bool:
    """Return True if no game would fail in this way on purpose, to refuse a move."""
    return failure.kind != "error" or bool(PROGRAMMING_ERROR.match(failure.message))


def summarize_failure(failure: Failure) -> str:
    """Return the text to which an acceptance of `failure` is bound."""
    return failure.message[:200] if failure.kind == "error" else failure.kind

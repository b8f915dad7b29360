"""Follows the includes and options of `requirements*.txt`. Parsing the requirements themselves is left to uv.

uv 0.14 cannot be handed these files as they are. For `-e .` it runs the game's `setup.py`, even where an override
leaves the game out, and it rejects `-e git+URL`, which `pip freeze` writes ("Git sources cannot be editable").
"""

import posixpath
import re
import sys

from migrator.model.build import Build
from migrator.runtimes.python.declared.needs import Needs, Unreadable, join, located, read_text

MAIN_FILES = ("requirements.txt", "Requirements.txt")
FALLBACKS = (
    *(
        f"requirements{separator}{word}.txt"
        for word in ("prod", "production", "runtime", "game", "main", "base", "common", "core")
        for separator in "-_./"
    ),
    "requirements.in",
)
ANY_FILE = re.compile(r"requirements[^/]*\.txt", re.IGNORECASE)
NOT_FOR_PLAYERS = re.compile(
    r"dev|test|doc|lint|build|typ(e|ing)|mypy|style|tool|release|packag|deploy|opt|extra|android|\bios\b|\bci\b"
)
OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
SOURCES = {"-i": "--index-url", "--index-url": "--index-url", "--extra-index-url": "--extra-index-url"}


def game_files(build: Build, guess: bool) -> list[str]:
    """The files that list what the game needs to run. Without `guess`, only one that surely does."""
    for path in (*MAIN_FILES, *(FALLBACKS if guess else ())):
        if build.read(path) is not None:
            return [path]
    if not guess:
        return []
    found = sorted(path for path in build.tree.files if ANY_FILE.fullmatch(path))
    found = [path for path in found if not NOT_FOR_PLAYERS.search(path.lower().replace("_", "-"))]
    return [path for path in found if _suits_platform(path.lower())]


def read_file(build: Build, path: str, needs: Needs, constrains: bool = False, trail: tuple[str, ...] = ()) -> None:
    if path in trail:
        return
    text = read_text(build, path)
    if text is None:
        raise Unreadable(f"{trail[-1] if trail else 'the project'} names {path}, which is not in the game's folder")
    read_lines(build, text, path, needs, constrains, trail)


def read_lines(
    build: Build, text: str, path: str, needs: Needs, constrains: bool = False, trail: tuple[str, ...] = ()
) -> None:
    folder = posixpath.dirname(path)
    for raw in re.sub(r"(?m)(^|\s)#.*", "", text).replace("\\\n", " ").splitlines():
        line = raw.strip()
        match = OPTION.fullmatch(line)
        option, value = (match[1], match[2].strip("\"'")) if match else ("", line)
        if option in ("-r", "--requirement", "-c", "--constraint"):
            only_limits = constrains or option in ("-c", "--constraint")
            if "://" in value:
                needs.options.append(f"{'-c' if only_limits else '-r'} {value}")
            else:
                read_file(build, join(folder, value), needs, only_limits, (*trail, path))
        elif option in ("-f", "--find-links"):
            needs.options.append(f"--find-links {located(folder, value)}")
        elif option in SOURCES:
            needs.options.append(f"{SOURCES[option]} {value}")
            needs.pips_rule |= option == "--extra-index-url"
        elif option in ("--no-index", "--pre"):
            needs.options.append(option)
        elif line and option in ("", "-e", "--editable"):
            (needs.constraints if constrains else needs.requirements).append(value)


def _suits_platform(path: str) -> bool:
    platforms = {"win32": r"(?<!dar)win", "darwin": r"mac|osx|darwin", "linux": r"linux"}
    named = [platform for platform, words in platforms.items() if re.search(words, path)]
    return not named or sys.platform in named

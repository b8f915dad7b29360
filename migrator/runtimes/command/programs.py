"""Turns the `command` setting into a command line, and names the programs in it without running them."""

import os
import re
import shutil
from pathlib import Path

from migrator.model.digest import key_of
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.runtimes.command.engine import REQUESTS
from migrator.runtimes.command.engines import OWN_WORKER, PLACEHOLDERS, engine_of
from migrator.runtimes.javascript.programs import stamp

PATHS = ("{adapter}", "{tree}", "{answers}", REQUESTS)
PLACEHOLDER = re.compile(r"(?<![$%])\{[a-z][a-z0-9_-]*\}")


def arguments(command: tuple[str, ...]) -> list[str]:
    """The command with each shipped worker written out. Placeholders for paths are still in it."""
    if not command:
        raise UsageError('The runtime is "command", but `command` is not set. Name the program that runs the adapter.')
    words = [part for word in command for part in (engine_of((word,)).arguments or (word,))]
    for name in PLACEHOLDER.findall(" ".join(words)):
        if name in PLACEHOLDERS:
            raise UsageError(f'In `command`, {name} must be an argument of its own, as in ["program", "{name}"].')
        if name not in PATHS:
            raise UsageError(
                f"`command` has the unknown placeholder {name}.{did_you_mean(name, [*PLACEHOLDERS, *PATHS])}"
            )
    return words


def is_shipped(command: tuple[str, ...]) -> bool:
    return engine_of(command) is not OWN_WORKER


def filled(words: list[str], paths: dict[str, Path]) -> list[str]:
    return [PLACEHOLDER.sub(lambda found: str(paths[found[0]]), word) for word in words]


def is_in_tree(program: str) -> bool:
    return program.startswith(PATHS) or (bool(os.path.dirname(program)) and not Path(program).expanduser().anchor)


def installed(program: str) -> str | None:
    """A version manager's shim would pick a version by the game's files and its empty home, so it is passed over."""
    # Debian keeps game engines in /usr/games, which root and most containers leave off PATH.
    found = shutil.which(os.path.expanduser(program)) or shutil.which(program, path="/usr/games")
    if found is None or Path(found).parent.name != "shims":
        return found and os.path.abspath(found)
    manager = Path(found).parent.parent
    behind = [
        *manager.glob(f"versions/*/bin/{Path(found).name}"),
        *manager.glob(f"installs/*/*/bin/{Path(found).name}"),
    ]
    return str(max(behind, key=lambda path: [int(part) for part in re.findall(r"\d+", str(path))], default=found))


def required(program: str) -> str:
    if found := installed(program):
        return found
    raise Unavailable(f"This game needs `{program}`, which was not found. Install it, or give its path in `command`.")


def identity(command: tuple[str, ...]) -> str:
    """Changes with the program, and with any file outside the tree that the command names."""
    program = installed(command[0]) if command and not is_in_tree(command[0]) else None
    files = [program, *(word for word in command[1:] if os.path.isabs(word) and os.path.isfile(word))]
    files += map(str, engine_of(command).installed_files(Path(program))) if program else ()
    return key_of([stamp(file) for file in files])

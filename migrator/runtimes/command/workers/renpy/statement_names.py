"""Gives an old save's statements the names that a real release would have kept for them.

A save finds its place by such names. When Ren'Py compiles a script, it takes them from the last compiled file wherever
a diff pairs the statements. Those files are seldom in git, so a slot carries the outline that the diff needs.
"""

from __future__ import annotations

import difflib
import zlib
from collections.abc import Iterator
from typing import Any

from .compiling import OUR_VERSIONS, Compiler
from .engine import renpy

KEY = "_migrator_scripts"
"""In a slot's JSON: for each script that the save refers to, its outline, and the names at some places in that."""


def note(slot_json: dict[str, Any]) -> None:
    used = {_base(name) for context in _contexts(renpy.game.log) for name in _names_in(context)}
    nodes = renpy.game.script.namemap
    files = sorted({nodes[name].filename for name in used if isinstance(name, tuple) and name in nodes})
    slot_json[KEY] = {
        file: {
            "outline": _outline(statements),
            "names": [[at, node.name] for at, node in enumerate(statements) if node.name in used],
        }
        for file, statements in _statements(files).items()
        if file.startswith("game/")
    }


def carry_over(log: Any, slot_json: dict[str, Any], compiler: Compiler) -> None:
    scripts, renamed = slot_json.get(KEY, {}), {}
    for file, statements in _statements(list(scripts)).items():
        names = {at: tuple(name) for at, name in scripts[file]["names"] if isinstance(name, list)}
        names = {at: name for at, name in names.items() if _is_kept(name, file, compiler)}
        if all(name in renpy.game.script.namemap for name in names.values()):
            continue
        diff = difflib.SequenceMatcher(None, scripts[file]["outline"], [each or -1 for each in _outline(statements)])
        for old, new, count in diff.get_matching_blocks():
            renamed.update(
                {name: statements[at - old + new].name for at, name in names.items() if 0 <= at - old < count}
            )

    def today(name: Any) -> Any:
        base = _base(name)
        return renamed[base] + name[len(base) :] if isinstance(renamed.get(base), tuple) else name

    for context in _contexts(log) if renamed else ():
        context.current = today(context.current)
        context.return_stack[:] = map(today, context.return_stack)
        context.call_location_stack[:] = map(today, context.call_location_stack)


def _is_kept(name: tuple[Any, ...], file: str, compiler: Compiler) -> bool:
    """Where both builds have committed the compiled file, its names are the real ones, and they alone decide."""
    return name[1] < OUR_VERSIONS if file in compiler.committed else not compiler.builds_clean


def _contexts(log: Any) -> list[Any]:
    return [entry.context for entry in log.log]


def _names_in(context: Any) -> Iterator[Any]:
    yield context.current
    yield from context.return_stack
    yield from context.call_location_stack


def _base(name: Any) -> Any:
    """The statements that translation puts around a line have its name, and a word more."""
    return name[:3] if isinstance(name, tuple) else name


def _statements(files: list[str]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {file: [] for file in files}
    for node in renpy.game.script.namemap.values():
        if node.filename in found and _base(node.name) == node.name:
            found[node.filename].append(node)
    return found


def _outline(statements: list[Any]) -> list[int]:
    """Zero for a kind of statement that the engine never pairs."""
    infos = (node.diff_info() for node in statements)
    return [zlib.crc32(ascii(info).encode()) if isinstance(info[0], type) else 0 for info in infos]

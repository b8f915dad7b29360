"""Chooses the code to break."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import pathspec

from migrator.features.sabotage.breaks import Break, breaks_in
from migrator.features.sabotage.content import Content
from migrator.features.sabotage.reach import Region, Tracing, definitions_in
from migrator.features.sabotage.syntax import ENDINGS, PYTHON, Source
from migrator.model.build import Build
from migrator.model.errors import Unavailable, UsageError
from migrator.model.report import Report
from migrator.model.save import Save
from migrator.pipeline.pipeline import Pipeline

NO_GRAMMAR = (".coffee", ".vue", ".svelte", ".pyx")
FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party)/|[.-]min\.js$")


@dataclass(frozen=True)
class Targets:
    breaks: list[Break]
    """Those that are likeliest to show a gap come first."""
    unparsed: list[str] = field(default_factory=list)
    content: list[str] = field(default_factory=list)
    """The changed tables that were left alone."""


def named_breaks(build: Build, patterns: Sequence[str]) -> Targets:
    paths: dict[str, None] = {}
    for pattern in patterns:
        spec = pathspec.GitIgnoreSpec.from_lines([pattern.replace("\\", "/").removeprefix("./")])
        if not (found := [path for path in _game_code(build) if spec.match_file(path)]):
            raise UsageError(
                f"`{pattern}` names no Python or JavaScript file of the game in {build.name}, so there is nothing to "
                "break. Give a path from the game's folder."
            )
        paths |= dict.fromkeys(found)
    sources = [_parsed(build, path) for path in paths]
    if unread := next((source for source in sources if source.root.has_error), None):
        raise Unavailable(f"{unread.path} could not be parsed, so it cannot be broken. Name other files.")
    return Targets(sorted(_distinct((source, source.root) for source in sources), key=_is_repeat))


def changed_breaks(pipeline: Pipeline, control: Report, earlier: list[Build], saves: list[tuple[str, Save]]) -> Targets:
    """In the lines that differ from one of the earlier builds and that loading runs, other than content."""
    build = pipeline.builds.new
    paths = [path for path in _game_code(build) if not FOREIGN.search(path)]
    if not (build.adapter.endswith(ENDINGS) and paths):
        raise Unavailable("Only Python and JavaScript can be broken, and this game is in neither.")
    if not earlier:
        raise Unavailable("No old build's source is at hand to tell what has changed. Name the files with --file.")
    unread = [path for path in build.tree.files if path.endswith(NO_GRAMMAR) and _changed_lines(path, build, earlier)]
    changed = {path: lines for path in paths if (lines := _changed_lines(path, build, earlier))}
    sources = [_parsed(build, path) for path in changed]
    if not sources:
        return Targets([], unread)
    # A table may have changed, and the code that reads it not.
    names = {
        name
        for source in sources
        for node, defined in definitions_in(source)
        if changed[source.path].intersection(range(source.line(node.start_byte), source.line(node.end_byte) + 1))
        for name in defined
    }
    readers = [
        path for path in paths if path not in changed and names & {*re.findall(rb"\w+", build.read(path) or b"")}
    ]
    sources += [_parsed(build, path) for path in readers]
    parsed = [source for source in sources if not source.root.has_error]
    tracing = Tracing(parsed)
    tracing.run(pipeline.project.scheduler, build, saves, pipeline.played.new.scenarios)
    if tracing.failure:
        raise Unavailable(
            f"The code that loading runs could not be found, as the game fails when traced: {tracing.failure.message}. "
            "Name the migration's files with --file, or under [sabotage] in the config."
        )
    breaks = _distinct(region for region in tracing.regions() if region[0].path in changed)
    unread += [source.path for source in sources if source.root.has_error and source.path in changed]
    # What the adapter's scenarios and catalog name is content too.
    content = Content([*parsed, _parsed(build, build.adapter)], tracing, (each.old for each in control.pairings))
    tables = {each: content.name_of(each) for each in breaks if changed[each.source.path].intersection(each.lines)}

    def rank(each: Break) -> tuple[bool, bool, bool]:
        is_named = content.is_named_a_migration(each)
        return not is_named and content.is_played(each.source, each.node), _is_repeat(each), not is_named

    left_alone = dict.fromkeys(name for each, name in tables.items() if name and each.kind == "drop-entry")
    return Targets(sorted((each for each, name in tables.items() if not name), key=rank), unread, list(left_alone))


def position(each: Break) -> tuple[str, int, str, object]:
    return each.source.path, each.node.start_byte, each.kind, each.edits


def _is_repeat(each: Break) -> bool:
    """Most steps are safe to repeat."""
    return each.kind == "repeat-step"


def _game_code(build: Build) -> list[str]:
    """In the language of the adapter, whose own files are no part of the game."""
    return sorted(
        path
        for path in build.tree.files
        if path.endswith(ENDINGS) and path != build.adapter
        if build.runtime == "browser" or path.endswith(PYTHON) == build.adapter.endswith(PYTHON)
        if not any(fnmatchcase(path, pattern) for pattern in build.settings.helpers)
    )


def _parsed(build: Build, path: str) -> Source:
    return Source(path, build.read(path) or b"")


def _changed_lines(path: str, build: Build, earlier: list[Build]) -> set[int]:
    changed: set[int] = set()
    for old in earlier:
        if old.tree.files.get(path) != build.tree.files[path]:
            before, after = ([line.rstrip() for line in (each.read(path) or b"").split(b"\n")] for each in (old, build))
            for verb, _, _, start, end in difflib.SequenceMatcher(None, before, after).get_opcodes():
                changed.update(range(start + 1, end + 1) if verb != "equal" else ())
    return changed


def _distinct(regions: Iterable[Region]) -> list[Break]:
    found = {(source.path, each.edits): each for source, node in regions for each in breaks_in(source, node)}
    return sorted(found.values(), key=position)

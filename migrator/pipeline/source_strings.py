"""Searches the builds' source for strings that old saves hold and new games do not."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from migrator.analysis.analysis import Analysis
from migrator.analysis.context import ReleaseContext
from migrator.analysis.missing_migrations import list_missing_fields
from migrator.analysis.paths import SAVE
from migrator.git.lines import ASIDE, CODE, DATA
from migrator.model.build import Build
from migrator.model.results import RunResults
from migrator.pipeline.launcher import Launcher, with_releases

MAX_STRING_LENGTH = 300
LITERAL = re.compile(rb"""(?="([^"\n]{1,300})"|'([^'\n]{1,300})'|`([^`\n]{1,300})`)""")
WORD = re.compile(rb"[\w\x80-\xff]+")


def with_source_strings(launcher: Launcher, results: RunResults, analysis: Analysis) -> RunResults:
    """Return `results` with each release's `removed_strings`, and with the `unread_fields`."""
    source = _NewSource(launcher.builds.new)
    contexts = [each for each in analysis.contexts if each.cases and not each.release.unfetched]
    changes = {}
    for context in contexts:
        if candidates := _list_candidates(context):
            old = launcher.old[context.release.name].own
            changes[context.release.name] = {"removed_strings": tuple(_find_removed(candidates, old, source))}
    missing_fields = set[str]()
    if "observe" in results.new.functions:
        missing_fields.update(key for each in contexts for key in list_missing_fields(each) if isinstance(key, str))
    unread_fields = tuple(key for key in sorted(missing_fields) if source.count_word(key) == 1)
    return replace(with_releases(results, changes), unread_fields=unread_fields)


class _NewSource:
    """The new build's source. A cached report holds only while the files that gave an answer are unchanged."""

    def __init__(self, build: Build) -> None:
        self.build = build

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return {path: self.build.tree.peek(path) or b"" for path in _select_source(self.build, self.build.tree.files)}

    def contains(self, text: bytes, pattern: bytes) -> bool:
        """Return True if a file matches `pattern`, which implies that it has `text`."""
        for path, content in self._files.items():
            if text in content and re.search(pattern, content):
                self.build.read(path)
                return True
        return False

    def count_word(self, word: str) -> int:
        self.depend_on_all_files()
        return sum(len(re.findall(_match_word(word.encode(errors="replace")), each)) for each in self._files.values())

    def depend_on_all_files(self) -> None:
        for path in self._files:
            self.build.read(path)


def _list_candidates(context: ReleaseContext) -> list[str]:
    index = context.index
    old_fields = (
        each for each in index.old_games.columns if each[:1] == (SAVE,) and each not in index.new_games.columns
    )
    names = (index.old_games.ids - index.new_games.ids) | {pattern[-1] for pattern in old_fields}
    strings = (name for name in names if type(name) is str and len(name) <= MAX_STRING_LENGTH)
    return sorted(name for name in strings if name not in index.new_tables and not index.is_delisted(name))


def _select_source(build: Build, paths: Iterable[str]) -> list[str]:
    paths = (path for path in paths if CODE.search(path) or DATA.search(path))
    return [path for path in paths if path != build.adapter and not ASIDE.search(path)]


def _find_removed(strings: list[str], old: Build, source: _NewSource) -> Iterator[str]:
    """Yield each string that was a literal in `old`, and that the new source has neither as a literal nor as a key.

    A word that was never a literal, as in a YAML file, must be gone altogether.
    """
    new_files = source.build.tree.files
    changed = {path for path, content in old.tree.files.items() if new_files.get(path) != content}
    old_source = b"\n".join(old.read(path) or b"" for path in _select_source(old, sorted(changed)))
    old_literals = {text for match in LITERAL.findall(old_source) for text in match}
    old_words = set(WORD.findall(old_source))
    has_removed = False
    for string in strings:
        text = string.encode(errors="replace")
        escaped = re.escape(text)
        usage = rb"""["'`]%s["'`]|\.%s(?!\w)|(?<!\w)%s\s*[:=]""" % (escaped, escaped, escaped)
        if text in old_literals:
            is_removed = not source.contains(text, usage)
        else:
            # A string that only unchanged files have is searched too, so that the report depends on one of them.
            is_removed = not source.contains(text, _match_word(text)) and text in old_words
        if is_removed:
            has_removed = True
            yield string
    if has_removed:
        source.depend_on_all_files()


def _match_word(text: bytes) -> bytes:
    escaped = re.escape(text)
    return rb"%s(?!\w)(?<!\w%s)" % (escaped, escaped)

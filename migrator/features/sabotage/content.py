"""Tells a migration from the game's content, such as its table of items, which loading reads too."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from migrator.features.sabotage.breaks import SEQUENCES, Break
from migrator.features.sabotage.reach import Key, Tracing, definitions_in, key_at
from migrator.features.sabotage.syntax import FUNCTIONS, NAMES, Source, around, members

MIGRATION = re.compile(rb"(?i)migrat|renam|legacy|alias|compat|obsolete|deprecat|retired|old_?(id|name|key|to)")
TESTS = re.compile(r"(^|/)(tests?|__tests__|e2e)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")


class Content:
    """A table is content if code other than loading uses it, unless its name or a retired ID says otherwise."""

    def __init__(self, sources: list[Source], tracing: Tracing, retired: Iterable[str]) -> None:
        self._retired = {name.encode(errors="replace") for name in retired}
        self._played = tracing.blocks_of_play()
        self._loading = {key_at(*each) for each in tracing.functions()}
        self._defined = {key_at(source, node): names for source in sources for node, names in definitions_in(source)}
        self._with_retired: dict[Key, bool] = {}
        game = [source for source in sources if not TESTS.search(source.path)]
        self._used = {name for source in game for name in self._uses(source)}
        made_of = [
            (names, source.names(node))
            for source in game
            for node, names in definitions_in(source)
            if _function(node) is None and node.type != "pair"
        ]
        # An index that the game uses is made of content too.
        while more := set().union(*(parts for names, parts in made_of if names & self._used)) - self._used:
            self._used |= more

    def name_of(self, each: Break) -> str | None:
        """That of the content which it breaks, if it does."""
        source, chain = each.source, [each.node, *around(each.node)]
        function = _function(each.node)
        is_entry = each.kind in ("drop-entry", "swap-targets")
        names = [name for node in chain for name in sorted(self._defined.get(key_at(source, node), ()))]
        if self.is_named_a_migration(each) or (is_entry and self._holds_retired(source, each.node)):
            return None
        if not self._is_in_loading(source, each.node):
            name = next((name for name in reversed(names) if name in self._used), None)
            return name.decode(errors="replace") if name else None
        if is_entry and function is not None and self.is_played(source, each.node):
            return f"the tables in {each.function or source.path}"
        return None

    def is_named_a_migration(self, each: Break) -> bool:
        chain = [each.node, *around(each.node)]
        names = [name for node in chain for name in self._defined.get(key_at(each.source, node), ())]
        return any(map(MIGRATION.search, [*names, f"{each.source.path} {each.function}".encode(errors="replace")]))

    def is_played(self, source: Source, node: Node) -> bool:
        keys = (key_at(source, each) for each in (node, *around(node)))
        return next((self._played[key] for key in keys if key in self._played), False)

    def _is_in_loading(self, source: Source, node: Node) -> bool:
        return any(key_at(source, each) in self._loading for each in (node, *around(node)))

    def _uses(self, source: Source) -> Iterator[bytes]:
        """The names in functions that loading does not run, and in blocks that play runs too."""
        pending = [(source.root, False, False, False)]
        while pending:
            node, in_function, in_loading, is_played = pending.pop()
            in_function |= node.type in FUNCTIONS
            in_loading |= key_at(source, node) in self._loading
            is_played = self._played.get(key_at(source, node), is_played)
            if node.type in NAMES and in_function and (is_played or not in_loading):
                yield source.text(node)
            pending += [(child, in_function, in_loading, is_played) for child in node.named_children]

    def _holds_retired(self, source: Source, entry: Node) -> bool:
        """Whether an entry of its table begins with an ID that the new build no longer has."""
        table = entry.parent
        assert table
        if (key := key_at(source, table)) not in self._with_retired:
            firsts = (
                each.named_children[0] if each.type in ("pair", *SEQUENCES) and members(each) else each
                for each in members(table)
            )
            self._with_retired[key] = any(source.text(each).strip(b"'\"") in self._retired for each in firsts)
        return self._with_retired[key]


def _function(node: Node) -> Node | None:
    return next((each for each in around(node) if each.type in FUNCTIONS), None)

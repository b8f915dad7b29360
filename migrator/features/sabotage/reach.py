"""Finds the code that loading runs, with a copy of the build that counts how often each block is entered."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from migrator.execution import steps
from migrator.execution.scheduler import BuildRunner, Scheduler
from migrator.execution.steps import Step
from migrator.features.sabotage.syntax import FUNCTIONS, Edit, Source, around, members, statement_of, walk
from migrator.model.build import Build
from migrator.model.call import Call, Failure
from migrator.model.save import NO_SAVE, Save

Region = tuple[Source, Node]
Key = tuple[str, int]

COUNTS = Step(Call("migrator_counts", (), "value", 0), "value", "counts")
IN_PYTHON = b'__import__("sys").__dict__.setdefault("migrator_counts", {})'
IN_JAVASCRIPT = b"(Object(globalThis).migratorCounts ??= {})"
"""`Object` lets it through a build step that checks types."""
DEFINITIONS = {"assignment", "augmented_assignment", "assignment_expression", "variable_declarator", "field_definition"}


class Tracing:
    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._blocks: list[Region] = []
        self._at_start: Counter[int] = Counter()
        self._most: Counter[int] = Counter()
        self._in_play: Counter[int] = Counter()
        self.failure: Failure | None = None

    def run(self, scheduler: Scheduler, build: Build, saves: list[tuple[str, Save]], scenarios: Iterable[str]) -> None:
        """`saves` are routes, each with a save that the build can load."""
        overlay = {**build.overlay, **{source.path: source.edited(self._counters(source)) for source in self._sources}}
        overlay[build.adapter] = (build.read(build.adapter) or b"") + _reader(build)
        traced = replace(build, overlay=overlay)
        counted: list[Counter[int]] = []
        played = {name: Counter[int]() for name in scenarios}
        with scheduler.phase("finding what loading runs"):
            scheduler.submit(traced, partial(self._count, [], NO_SAVE, self._at_start))
            for route, save in saves:
                counted.append(Counter())
                scheduler.submit(traced, partial(self._count, [steps.load(route)], save, counted[-1]))
            for name, counts in played.items():
                scheduler.submit(traced, partial(self._count, [steps.scenario(name)], NO_SAVE, counts))
        for counts in counted:
            self._most |= counts
        for counts in played.values():
            self._in_play |= counts

    def blocks_of_play(self) -> dict[Key, bool]:
        """Of every block, whether a new game enters it as it is played."""
        entered = self._blocks_beyond_start(self._in_play)
        return {key_at(*each): key_at(*each) in entered for each in self._blocks}

    def _blocks_beyond_start(self, counts: Counter[int]) -> set[Key]:
        return {key_at(*each) for number, each in enumerate(self._blocks) if counts[number] > self._at_start[number]}

    def functions(self) -> list[Region]:
        """Those that a save makes the game run."""
        entered = self._blocks_beyond_start(self._most)
        scopes = ((source, _scope(block)) for source, block in self._blocks if key_at(source, block) in entered)
        return list({key_at(*each): each for each in scopes}.values())

    def regions(self) -> list[Region]:
        """Those functions, and the tables and constants that they name."""
        found = {key_at(*each): each for each in self.functions()}
        idle = {
            (source.path, block.id) for number, (source, block) in enumerate(self._blocks) if not self._most[number]
        }
        definitions = [
            (source, node, names)
            for source in self._sources
            for node, names in definitions_in(source)
            if not any((source.path, each.id) in idle for each in around(node))
        ]
        fresh = list(found.values())
        while fresh:
            named = set().union(*(source.names(node) for source, node in fresh))
            more = {(source.path, node.id): (source, node) for source, node, names in definitions if names & named}
            fresh = [region for key, region in more.items() if key not in found]
            found |= more
        return list(found.values())

    def _counters(self, source: Source) -> Iterator[Edit]:
        for node in walk(source.root):
            number, parent = len(self._blocks), node.parent
            if source.is_python:
                count = b"%b.update({%d: %b.get(%d, 0) + 1})" % (IN_PYTHON, number, IN_PYTHON, number)
            else:
                count = b"%b[%d] = (%b[%d] ?? 0) + 1" % (IN_JAVASCRIPT, number, IN_JAVASCRIPT, number)
            if node.type in ("block", "statement_block"):
                # A docstring, or "use strict", must stay first.
                first = next((each for each in members(node) if source.text(each)[:1] not in b"'\""), None)
                if first is None or (parent and parent.type in ("class_definition", "match_statement")):
                    continue
                yield source.before(first, count if source.is_python else b";" + count)
            elif parent and parent.type in FUNCTIONS and node == parent.child_by_field_name("body"):
                yield Edit(
                    node.start_byte, node.start_byte, b"(%b%b(" % (count, b" or " if source.is_python else b", ")
                )
                yield Edit(node.end_byte, node.end_byte, b"))")
            else:
                continue
            self._blocks.append((source, node))

    def _count(self, plan: list[Step], save: Save, counts: Counter[int], runner: BuildRunner) -> None:
        outcome = runner.launch([*plan, COUNTS], save)
        if outcome.failure:
            # With no save, a game that reads one as it starts may well refuse to.
            self.failure = self.failure or (outcome.failure if save is not NO_SAVE else None)
        else:
            seen: Mapping[object, int] = outcome.values["counts"].decode()
            counts.update({int(str(number)): times for number, times in seen.items()})


def key_at(source: Source, node: Node) -> Key:
    return source.path, node.id


def definitions_in(source: Source) -> Iterator[tuple[Node, set[bytes]]]:
    """What gives a name its value or adds to it: `NAMES = {...}`, `STEPS[2] = step`, `STEPS.append(step)`."""
    for node in walk(source.root):
        if node.type in DEFINITIONS or node.type == "pair":
            target, value = node.named_children[0], node.named_children[-1]
            is_code = any(each.type in FUNCTIONS for each in walk(value))
            if not is_code and (node.type != "pair" or value.type in ("object", "array")):
                yield node if node.type == "pair" else statement_of(node), _target_names(source, target)
        elif node.type in ("call", "call_expression") and node.parent and node.parent.type == "expression_statement":
            holder = node.named_children[0].child_by_field_name("object")
            if holder and not any(each.type in FUNCTIONS for each in walk(node)):
                yield node.parent, _target_names(source, holder)


def _target_names(source: Source, target: Node) -> set[bytes]:
    while target.type in ("subscript", "subscript_expression"):
        target = target.named_children[0]
    is_member = target.type in ("attribute", "member_expression")
    return source.names(target.named_children[-1] if is_member else target) - {b"self"}


def _scope(block: Node) -> Node:
    """The whole function, as a branch that no save takes is worth breaking too."""
    function = next((each for each in around(block) if each.type in FUNCTIONS), None)
    if function is None:
        return [block, *around(block)][-2]
    is_callback = function.parent is not None and function.parent.type in ("arguments", "argument_list")
    body = function.child_by_field_name("body")
    return statement_of(function) if is_callback and body and body.type != "statement_block" else function


def _reader(build: Build) -> bytes:
    adapter = Source(build.adapter, build.read(build.adapter) or b"")
    if adapter.is_python:
        return b"\n\ndef migrator_counts():\n    return %b\n" % IN_PYTHON
    is_module = any(node.type == "export_statement" for node in adapter.root.children)
    export = b"export const migrator_counts" if is_module else b"module.exports.migrator_counts"
    return b"\n;%b = () => %b;\n" % (export, IN_JAVASCRIPT)

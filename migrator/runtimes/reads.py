"""Collects the paths that a workspace's processes look at, and sorts them into a build's inputs."""

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from migrator.model.build import Build
from migrator.model.shipped import PACKAGE
from migrator.runtimes.inputs import Inputs, Read, Stamp, Stamps

NO_INPUT = re.compile(
    rb"^/(proc|sys|dev)(/|$)|/__pycache__(/|$)|/lib(64)?/python\d\.\d+t?/(?!site-packages|dist-packages)"
)
"""A Python's own library is named with the interpreter."""


@dataclass
class Reads:
    """Any thread may add to it."""

    paths: list[Read] = field(default_factory=list)
    is_watched: bool = True
    """False once a process has run whose reads cannot be seen."""
    is_local: bool = True
    """False once a set-up command has used the network."""

    def note(self, paths: Iterable[str | Path]) -> None:
        self.paths += [("open", os.fsencode(path)) for path in paths]

    def take(self) -> list[Read]:
        taken = self.paths[:]
        del self.paths[: len(taken)]
        return taken


@dataclass
class InTree:
    seen: set[Read] = field(default_factory=set)
    stamps: dict[Read, str] | None = field(default_factory=dict)
    absent: set[Read] = field(default_factory=set)
    inputs: Inputs | None = None


class Recorder:
    """One launch may rest on what an earlier one read, as a fork does. So a build's inputs only grow."""

    def __init__(self, tree: Path, cache: Path, mark: str, stamps: Stamps) -> None:
        self._tree, self._stamps = os.fsencode(tree), stamps
        own = [f"{cache}{os.sep}", f"{PACKAGE}{os.sep}", str(Path(tempfile.gettempdir()).resolve() / mark)]
        self._own = tuple(map(os.fsencode, own))
        self._above = set(map(os.fsencode, tree.parents))
        """Bundlers list these in search of their settings, and the temp folder is never the same twice."""
        self._on_path = {os.fsencode(os.path.normpath(folder)) for folder in os.get_exec_path()}
        self._outside: dict[Read, Stamp] = {}
        self._builds: dict[str, InTree] = {}

    def inputs(self, build: Build, reads: Reads, is_whole: bool) -> Inputs:
        """With `is_whole`, the tree was made into something else, so any of its files may matter."""
        own = self._builds.setdefault(build.id, InTree())
        before = len(self._outside), len(own.stamps or ()), len(own.absent)
        if is_whole or not build.is_new or self._stamps.in_tree(build).has_links:
            own.stamps = None
        fresh = set(reads.take()) - own.seen
        own.seen |= fresh
        for kind, path in fresh:
            read = kind, os.path.normpath(path)
            if is_whole and read[1].startswith(self._tree):
                self._add_outside((kind, os.path.realpath(path)))  # A set-up command may have made a link.
            if (read[1] + os.sep.encode()).startswith(self._tree + os.sep.encode()):
                self._add_in_tree(build, own, read)
            else:
                self._add_outside((kind, path if b".." in path and not read[1].startswith(self._own) else read[1]))
        is_complete = reads.is_watched and reads.is_local and not build.settings.ports
        now = len(self._outside), len(own.stamps or ()), len(own.absent)
        last = own.inputs
        if not last or now != before or (last.is_complete, len(last.outside)) != (is_complete, now[0]):
            tree = None if own.stamps is None else dict(own.stamps)
            last = own.inputs = Inputs(build.id, dict(self._outside), tree, tuple(sorted(own.absent)), is_complete)
        return last

    def stamp_pending(self, reads: Reads) -> None:
        """Of what no launch has taken yet, as a spare process or a failed set-up command leaves it."""
        for kind, path in set(reads.paths[:]):
            self._add_outside((kind, os.path.normpath(path)))

    def _add_in_tree(self, build: Build, own: InTree, read: Read) -> None:
        kind, path = read
        if not build.is_new or b"__pycache__" in path:
            return
        inside = kind, path[len(self._tree) + 1 :].replace(os.sep.encode(), b"/")
        exists = os.path.exists(path)
        if own.stamps is not None:
            own.stamps[inside] = self._stamps.in_tree(build).of(inside)
            is_saved = build.settings.is_in_saves(os.fsdecode(inside[1]))
            if exists and not (own.stamps[inside] or is_saved):
                own.stamps = None  # It was found under another spelling, as a disk that ignores case allows.
        if kind in ("open", "stat") and (not exists or (kind == "open" and os.path.isdir(path))):
            own.absent.add(inside)

    def _add_outside(self, read: Read) -> None:
        kind, path = read
        if kind == "write" or path in self._above or path.startswith(self._own) or NO_INPUT.search(path):
            return
        self._outside[read] = self._stamps.outside(read)
        folder, name = os.path.split(path)
        if folder in self._on_path:
            self._outside["program", name] = self._stamps.outside(("program", name))

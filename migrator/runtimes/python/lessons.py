"""What the Python hosts of one run learn, and share."""

import collections
from dataclasses import dataclass, field
from pathlib import Path

SETBACK = 2
"""Making a process fit to be kept costs about what this many renewals save, at most."""
MOST_DEBT = 3


@dataclass
class Libraries:
    """What the hosts of one run have learnt about importing libraries ahead of the game."""

    wanted: list[str] = field(default_factory=list)
    unfit: set[Path] = field(default_factory=set)
    builds_without: set[str] = field(default_factory=set)
    builds_with_threads: set[str] = field(default_factory=set)
    """Those that hung in a fork which lacked a library's thread."""


@dataclass
class Lessons:
    """What the hosts of one run have learnt about keeping processes."""

    standard: dict[str, None] = field(default_factory=dict)
    """The modules of the standard library that launches have imported."""
    libraries: dict[str, list[str]] = field(default_factory=dict)
    """By build, the others that its import asks for."""
    likely: list[str] = field(default_factory=list)
    not_ahead: set[str] = field(default_factory=set)
    """The builds whose libraries cannot be imported while another launch plays."""
    debts: collections.Counter[str] = field(default_factory=collections.Counter)
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why each build that now gets new processes does."""

    def charge(self, build: str, obstacle: str) -> None:
        self.debts[build] += SETBACK
        if self.debts[build] > MOST_DEBT:
            self.obstacles[build] = obstacle

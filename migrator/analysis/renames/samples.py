"""The states from which renames are inferred."""

from typing import NamedTuple

from migrator.analysis.paths import Tree


class Sample(NamedTuple):
    """One old save. A state that is not known is None."""

    control: Tree
    """After the load."""
    played: Tree | None
    """In the old build, before it saved."""
    fresh: Tree | None
    migrated: Tree | None
    """After the load."""
    resumed: Tree | None
    """The migrated state after the first resume."""
    old_initial: Tree | None
    new_initial: Tree | None

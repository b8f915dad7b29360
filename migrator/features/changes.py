"""Lists and describes the changes between two states of one game."""

from migrator.analysis.diff import Change, diff_values
from migrator.analysis.messages import format_ids, format_value
from migrator.analysis.paths import IDS, Path, Tree, format_path


def list_changes(before: Tree, after: Tree) -> dict[Path, Change]:
    return {path: Change(old.after, new.after) for path, old, new in diff_values(before, after)}


def describe_change(path: Path, change: Change) -> str:
    is_id = path[0] == IDS and len(path) == 3
    name = f"{format_ids(path[2:])} in `{path[1]}`" if is_id else f"`{format_path(path)}`"
    if is_id and list(change) in ([0, 1], [1, 0]):
        return f"{name} {'is gone' if change.before else 'appears'}"
    return f"{name} goes from {format_value(change.before)} to {format_value(change.after)}"

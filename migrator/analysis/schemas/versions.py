"""The format changed, and its version number did not."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from migrator.analysis import rules
from migrator.analysis.messages import format_list, format_value
from migrator.analysis.schemas.documents import Document
from migrator.analysis.values import is_number
from migrator.model.report import Severity, Violation
from migrator.model.save_key import SaveKey


def versions_in(documents: Iterable[Document], field: str) -> list[Any]:
    """`field` is a path with dots. It is looked up in each of a save's files, or in the one that it starts with."""
    found = []
    for document in documents:
        for name, part in zip(document.files or [""], document.parts, strict=True):
            found += _at(part, field.removeprefix(f"{name}.")) or _at(part, field)
    return sorted({repr(version): version for version in found}.values(), key=repr)


def is_version_field(path: str, field: str, documents: Iterable[Document]) -> bool:
    return path == field or any(path == f"{name}.{field}" for document in documents for name in document.files)


def _at(data: Any, field: str) -> list[Any]:
    for step in field.split("."):
        if isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        elif isinstance(data, dict) and step in data:
            data = data[step]
        else:
            return []
    return [data]


def check(
    old: Mapping[str, Document],
    new: Mapping[str, Document],
    fields: tuple[str, str],
    ids: Collection[str],
    save_key: SaveKey,
) -> Iterator[Violation]:
    """Each build's saves by scenario, and the version field of each."""
    was, now = versions_in(old.values(), fields[0]), versions_in(new.values(), fields[1])
    number = format_list([format_value(version) for version in now])
    if was and now and all(map(is_number, [*was, *now])) and max(now) < max(was):
        message = f"`{fields[1]}` is {number}, though {save_key.revision} already wrote {format_value(max(was))}."
        yield rules.VERSION_UNCHANGED.create_violation(fields[1], message, save_key)
    if was != now or not now:
        return

    from migrator.analysis.schemas.inference import changes

    for change in changes(old, new, ids):
        what: str = change.kind
        if change.kind == "retyped":
            what = f"changed from {' or '.join(change.before)} to {' or '.join(change.after)}"
        message = (
            f"`{change.field}` was {what} since {save_key.revision}, but `{fields[1]}` is still {number}. Raise it."
        )
        severity: Severity = "error" if change.certain else "warning"
        yield rules.VERSION_UNCHANGED.create_violation(
            change.field,
            message,
            save_key,
            severity=severity,
            evidence={"change": change.kind, "version": number},
            cause=rules.VERSION_UNCHANGED.name,
        )

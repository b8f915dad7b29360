"""Writes an inferred schema, and loses nothing that a person wrote."""

import itertools
import json
import os
from pathlib import Path

from migrator.analysis.schemas.inference import Schema
from migrator.files import write_whole
from migrator.model.digest import digest
from migrator.model.errors import UsageError


def signed(schema: Schema) -> Schema:
    """With a checksum, by which a later run can tell whether it was edited."""
    rest = {keyword: value for keyword, value in schema.items() if keyword != "$comment"}
    return rest | {"$comment": f"Inferred by migrator: {digest(json.dumps(rest, sort_keys=True).encode())[:12]}"}


def write_schema(file: Path, text: str, force: bool) -> Path | None:
    """Returns the copy of the file that was there, if that had been written or edited by hand."""
    if file.exists() and not force:
        raise UsageError(f"{file} exists, and may have been edited by hand. Add --force to replace it.")
    copy = None
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_file() and not _is_unedited(before := file.read_bytes()):
            names = (file.with_name(f"{file.name}.{number}.bak") for number in itertools.count(1))
            write_whole(copy := next(name for name in names if not os.path.lexists(name)), before)
        write_whole(file, text.encode())
    except OSError as error:
        raise UsageError(f"The schema could not be written to {file}: {error.strerror}.") from error
    return copy


def _is_unedited(content: bytes) -> bool:
    try:
        schema = json.loads(content)
        return isinstance(schema, dict) and schema == signed(schema)
    except ValueError, RecursionError:
        return False

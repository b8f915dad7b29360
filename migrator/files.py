"""Writing a file that belongs to the user."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

from migrator.model.errors import UsageError


def write_file(file: Path, content: bytes) -> None:
    """`write_whole`, with the folders made and a failure worded for the user."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, content)
    except OSError as error:
        raise UsageError(f"{file} could not be written: {error.strerror}. It is left as it was.") from error


def write_whole(file: Path, content: bytes) -> None:
    """Replaces the file whole or not at all. A link stays a link, and the file keeps its permissions."""
    if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
        file.write_bytes(content)
        return
    file = file.resolve()
    draft = file.with_name(f".migrator-{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as opened:
            opened.write(content)
            opened.flush()
            os.fsync(opened.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)

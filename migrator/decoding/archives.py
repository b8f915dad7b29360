"""A zip archive, as its members by name."""

import io
import zipfile
import zlib
from typing import Any

from migrator.decoding.data import Budget, Decoded


def read(content: bytes, budget: Budget) -> Decoded:
    """The members are bytes, which are decoded in their turn as any others are."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            headers = {header.filename: header for header in archive.infolist()}
            if any(header.compress_type > zipfile.ZIP_DEFLATED for header in headers.values()):
                raise ValueError("zipfile unpacks the other methods with no limit")
            budget.spend(sum(header.file_size for header in headers.values()))
            data = {name: archive.open(header).read(header.file_size) for name, header in headers.items()}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError) as error:
        raise ValueError(error) from error

    def write(new: Any) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, member in new.items():
                archive.writestr(headers.get(name) or zipfile.ZipInfo(name), bytes(memoryview(member)))
        return buffer.getvalue()

    return Decoded(data, write)

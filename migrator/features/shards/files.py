"""RunResults as JSON and back. A shard's file comes from elsewhere: it is checked, and is never more than data."""

import zlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from migrator.cache import code_version
from migrator.model import limits
from migrator.model.digest import key_of
from migrator.model.errors import UsageError
from migrator.model.observation import Encoded
from migrator.model.report import Finding, Report, Shard
from migrator.model.results import RunResults
from migrator.model.save import Save
from migrator.model.wire import Member

HOW_TO_MAKE = "Write each with `migrator verify --shard I/N --format json --output FILE`."
LARGEST_BLOB = 2 * limits.SAVE_BYTES


def flattened(results: RunResults) -> tuple[dict[str, Any], dict[str, bytes]]:
    blobs: dict[str, bytes] = {}

    def name(thing: Encoded | Save | Member) -> str:
        if isinstance(thing, Member):
            return str(thing)
        blobs[thing.id] = thing.pack()
        return thing.id

    data = msgspec.json.decode(msgspec.json.encode(results, enc_hook=name))
    return data, dict(sorted(blobs.items()))


def sealed(shard: Shard) -> Shard:
    as_read = msgspec.json.decode(msgspec.json.encode(replace(shard, checksum="")), type=Shard)
    return replace(shard, checksum=key_of(as_read))


def keys_of(finding: Finding) -> list[str]:
    """Names under which a finding's location is kept, the most exact first."""
    return [key_of(finding.rule, finding.subject, first)[:20] for first in (finding.sightings[:1], None)]


def read(file: Path) -> tuple[Report, Shard]:
    try:
        # PowerShell's `>` writes UTF-16.
        content = file.read_bytes()
        text = content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8-sig")
        report = msgspec.json.decode(text, type=Report)
    except OSError as error:
        raise UsageError(f"The shard {file} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not a shard's report: {error}. {HOW_TO_MAKE}") from error
    shard = report.shard
    if not (shard and shard.request.shard):
        reason = f" It checked nothing: {report.findings[0].message}" if report.findings and not report.cells else ""
        raise UsageError(f"{file} holds no shard.{reason} {HOW_TO_MAKE}")
    if shard.verifier != code_version():
        raise UsageError(f"{file} was written by another version of migrator. Install the same one in every job.")
    if shard != sealed(shard) or not 1 <= shard.request.shard[0] <= shard.request.shard[1]:
        raise UsageError(f"{file} was edited or damaged. Run that shard again.")
    return report, shard


def read_results(shards: dict[Path, Shard]) -> list[RunResults]:
    """Equal observations are one object, as in a single run."""
    blobs = {name: packed for shard in shards.values() for name, packed in shard.blobs.items()}

    known: dict[tuple[type, str], Any] = {}

    def thing(kind: Any, name: str) -> Any:
        if (kind, name) in known:
            return known[kind, name]
        inflater = zlib.decompressobj()
        inflater.decompress(blobs[name], LARGEST_BLOB)
        if not inflater.eof or (unpacked := kind.unpack(blobs[name])).id != name:
            raise ValueError("a save or an observation is too large, or is not what its name says")
        return known.setdefault((kind, name), unpacked)

    found = []
    for file, shard in shards.items():
        try:
            found.append(msgspec.convert(shard.evidence, RunResults, dec_hook=thing))
        except (ValueError, KeyError, TypeError, RecursionError, zlib.error) as error:
            raise UsageError(f"{file} was edited or damaged: {error}. Run that shard again.") from error
    return found

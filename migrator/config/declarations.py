"""Writes `[ignore]` and `[renames]` keys and deletes `[[accept]]` entries, preserving the rest of the config file.

tomlkit attaches the comments before a table header to the previous table, so it would move or delete them. Each edit
therefore tries line-based candidates first. A candidate is written only if it parses to the expected data.
"""

import codecs
import contextlib
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError

from migrator.config.reading import PROJECT_FILE
from migrator.config.writing import format_literal
from migrator.files import write_file
from migrator.model.errors import UsageError
from migrator.model.settings import Acceptance


def add_ignored_paths(file: Path, paths: Sequence[str], reason: str) -> None:
    """Add each of `paths` to `[ignore]`, with `reason` as its value."""
    _set_keys(file, ["ignore"], dict.fromkeys(paths, reason))


def add_rename(file: Path, set_name: str, old_id: str | int, new_ids: Sequence[str | int]) -> None:
    """Set `old_id` in `[renames.<set_name>]`. More than one of `new_ids` declares a split."""
    _set_keys(file, ["renames", set_name], {str(old_id): new_ids[0] if len(new_ids) == 1 else list(new_ids)})


def remove_acceptances(file: Path, entries: Collection[Acceptance]) -> None:
    """Delete every `[[accept]]` entry that equals one of `entries`. Comments before and after an entry remain."""
    text, expected = _read_document(file)
    keys = _get_full_keys(file, ["accept"])
    parent = _get_table(expected, keys[:-1])
    tables = parent.get("accept", [])
    indexes = [index for index, table in enumerate(tables) if msgspec.convert(table, Acceptance) in entries]
    if not indexes:
        return
    parent["accept"] = [table for index, table in enumerate(tables) if index not in indexes]
    instruction = f"Delete these entries: {', '.join(f'accept[{index + 1}]' for index in indexes)}."
    _write_first_valid(file, _generate_removals(text, keys, indexes), expected, instruction)


def _set_keys(file: Path, table_keys: list[str], values: Mapping[str, Any]) -> None:
    text, expected = _read_document(file)
    keys = _get_full_keys(file, table_keys)
    _get_table(expected, keys).update(values)
    header = f"[{'.'.join(map(_format_key, keys))}]"
    pairs = [f"{_format_key(key)} = {format_literal(value)}" for key, value in values.items()]
    instruction = "\n".join(["Add this:", "", header, *pairs])
    _write_first_valid(file, _generate_insertions(text, keys, values, header, pairs), expected, instruction)


def _generate_insertions(
    text: str, keys: list[str], values: Mapping[str, Any], header: str, pairs: list[str]
) -> Iterator[str]:
    lines = text.split("\n")
    # An existing table: insert after its last key.
    for _, end in _find_tables(lines, keys):
        yield "\n".join([*lines[:end], *pairs, *(lines[end:] or [""])])
    # A new table: append it to the file.
    separator = "" if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
    yield text + separator + "\n".join([header, *pairs, ""])
    # An inline table, dotted keys, or a key that already has a value.
    with contextlib.suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(text)
        for key, value in values.items():
            _get_table(document, keys)[key] = tomlkit.value(format_literal(value))
        yield document.as_string()


def _generate_removals(text: str, keys: list[str], indexes: list[int]) -> Iterator[str]:
    lines = text.split("\n")
    ranges = _find_tables(lines, keys)
    if len(ranges) > indexes[-1]:
        for start, end in (ranges[index] for index in reversed(indexes)):
            follows_blank_line = start > 0 and not lines[start - 1].strip()
            precedes_blank_line = end == len(lines) or not lines[end].strip()
            del lines[start - 1 if follows_blank_line and precedes_blank_line else start : end]
        yield "\n".join(lines)
    # An inline array.
    with contextlib.suppress(TOMLKitError, ValueError):
        document = tomlkit.parse(text)
        for index in reversed(indexes):
            del _get_table(document, keys[:-1])[keys[-1]][index]
        yield document.as_string()


def _find_tables(lines: list[str], keys: list[str]) -> list[tuple[int, int]]:
    """Return the line range of each table whose header has `keys`, excluding trailing comments and blank lines."""
    headers = {index: header_keys for index, line in enumerate(lines) if (header_keys := _parse_header(line))}
    ranges = []
    for start in (index for index, header_keys in headers.items() if header_keys == keys):
        end = next((index for index in headers if index > start), len(lines))
        while not lines[end - 1].strip() or lines[end - 1].lstrip().startswith("#"):
            end -= 1
        ranges.append((start, end))
    return ranges


def _parse_header(line: str) -> list[str]:
    """Return the keys of a `[table]` or `[[table]]` header, or an empty list for any other line."""
    keys: list[str] = []
    if line.lstrip().startswith("["):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            node: Any = tomllib.loads(line)
            while isinstance(node, dict) and node:
                [(key, node)] = node.items()
                keys.append(key)
    return keys


def _read_document(file: Path) -> tuple[str, dict[str, Any]]:
    """Return the text of `file`, with LF line endings and no BOM, and its data. A missing file is empty."""
    try:
        text = file.read_bytes().decode("utf-8-sig").replace("\r\n", "\n") if file.exists() else ""
        return text, tomllib.loads(text)
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{file.name} cannot be read as TOML, and is unchanged: {error}.") from error


def _write_first_valid(file: Path, candidates: Iterator[str], expected: dict[str, Any], instruction: str) -> None:
    """Write the first of `candidates` that parses to `expected`, with the BOM and the line endings of `file`."""
    original = file.read_bytes() if file.exists() else b""
    for candidate in candidates:
        try:
            actual = tomllib.loads(candidate)
        except tomllib.TOMLDecodeError:
            continue
        if _drop_empty_values(actual) == _drop_empty_values(expected):
            bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
            write_file(file, bom + candidate.replace("\n", "\r\n" if b"\r\n" in original else "\n").encode())
            return
    raise UsageError(f"{file.name} has a layout that cannot be edited safely, and is unchanged. {instruction}")


def _drop_empty_values(data: Any) -> Any:
    """Deleting the last `[[accept]]` entry also deletes the array and any implicit parent table."""
    if not isinstance(data, dict):
        return data
    values = {key: _drop_empty_values(value) for key, value in data.items()}
    return {key: value for key, value in values.items() if value not in ({}, [])}


def _get_full_keys(file: Path, keys: list[str]) -> list[str]:
    return ["tool", "migrator", *keys] if file.name == PROJECT_FILE else keys


def _get_table(document: Any, keys: list[str]) -> Any:
    """Return the table at `keys`, creating any that is missing."""
    for key in keys:
        if key not in document:
            document[key] = {}
        document = document[key]
    return document


def _format_key(key: str) -> str:
    is_bare = key.isascii() and key.replace("_", "").replace("-", "").isalnum()
    return key if is_bare else format_literal(key)

"""Adds `[[accept]]` entries to the configuration file, and leaves the rest of it as it was."""

import codecs
import contextlib
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from migrator.config.reading import PROJECT_FILE
from migrator.files import write_file
from migrator.model.errors import UsageError
from migrator.model.settings import Acceptance


def add_acceptances(file: Path, entries: Sequence[Acceptance]) -> None:
    original = file.read_bytes() if file.exists() else b""
    text = original.decode("utf-8-sig")
    keys = _keys(file)
    tables = list(map(_table, entries))
    try:
        edited = _edited(text, keys, tables)
        wanted = tomllib.loads(text)
        _parent(wanted, keys).setdefault("accept", []).extend(tables)
        is_right = tomllib.loads(edited) == wanted
    except TOMLKitError, tomllib.TOMLDecodeError:
        is_right = False
    if not is_right:
        raise UsageError(
            f"{file.name} is laid out so that entries cannot be added safely, and is left as it is. "
            f"Give the configuration a table of its own, not an inline one, and add these:\n\n{_blocks(keys, tables)}"
        )
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    write_file(file, mark + edited.encode())


def bind_acceptances(file: Path, seen: Mapping[int, Sequence[str]]) -> None:
    """Gives `seen` to the entries at these places."""
    original = file.read_bytes()
    text, keys = original.decode("utf-8-sig"), _keys(file)
    document, wanted = tomlkit.parse(text), tomllib.loads(text)
    for index, changes in seen.items():
        _parent(document, keys)["accept"][index]["seen"] = tomlkit.value(format_literal(list(changes)))
        _parent(wanted, keys)["accept"][index]["seen"] = list(changes)
    edited = document.as_string().replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in text else "\n")
    with contextlib.suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(edited) == wanted:
            return write_file(file, codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8) + edited.encode())
    lines = (f"accept[{index + 1}]: seen = {format_literal(list(changes))}" for index, changes in seen.items())
    raise UsageError(f"{file.name} cannot be edited safely, and is left as it is. Add these:\n" + "\n".join(lines))


def _keys(file: Path) -> list[str]:
    return ["tool", "migrator", "accept"] if file.name == PROJECT_FILE else ["accept"]


def _table(entry: Acceptance) -> dict[str, Any]:
    narrowing = {"releases": list(entry.releases) or None, "amount": entry.amount, "seen": list(entry.seen) or None}
    fields = {"rule": entry.rule, "subject": entry.subject, **narrowing, "reason": entry.reason}
    return {key: value for key, value in fields.items() if value is not None}


def _parent(document: Any, keys: list[str]) -> Any:
    for key in keys[:-1]:
        document = document.setdefault(key, {})
    return document


def _edited(text: str, keys: list[str], tables: list[dict[str, Any]]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    document = tomlkit.parse(text)
    if isinstance(inline := _parent(document, keys).get("accept"), Array):
        for table in tables:
            inline.append(tomlkit.value("{ " + ", ".join(_pairs(table)) + " }"))
        return document.as_string().replace("\r\n", "\n").replace("\n", newline)
    # At the end of the file, no comment can be parted from what it describes.
    gap = "" if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + _blocks(keys, tables)).replace("\n", newline)


def _blocks(keys: list[str], tables: list[dict[str, Any]]) -> str:
    return "\n".join("\n".join([f"[[{'.'.join(keys)}]]", *_pairs(table), ""]) for table in tables)


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{key} = {format_literal(value)}" for key, value in table.items()]


def format_literal(value: Any) -> str:
    if isinstance(value, str) and "\x1b" in value:
        # tomlkit writes `\e`, which only TOML 1.1 has.
        return '"' + "\\u001b".join(format_literal(part)[1:-1] for part in value.split("\x1b")) + '"'
    if isinstance(value, list):
        return f"[{', '.join(map(format_literal, value))}]"
    return str(tomlkit.item(value).as_string())

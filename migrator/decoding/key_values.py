"""TOML, INI, and other lines of `key = value`."""

import json
import re
import tomllib
from contextlib import suppress
from functools import partial
from typing import Any

from migrator.decoding.data import Budget, Decoded, same

SECTION = re.compile(r"\s*\[([^]]+)\]\s*")
COMMENT = re.compile(r"\s*([#;].*)?\s*")
ENTRY = re.compile(r"[ \t]*([\w%][\w./()%-]*(?: [\w./-]+)*)[ \t]*(=|:(?=[ \t]*\S))[ \t]*([^\r\n]*)\r?\n?")

Line = tuple[str, str | None, str | None]
"""Its text, its section and its key."""


def read(content: bytes, budget: Budget) -> Decoded:
    text = content.decode()
    with suppress(ValueError):
        if data := _toml(text):
            return Decoded(data, partial(_write_toml, text))
    data, lines = _parse(text)
    entries = [ENTRY.fullmatch(line) for line, _, key in lines if key]
    # One line alone may be base64 with its padding, or a tag before other data.
    if len(entries) < 2 and not re.fullmatch(r'(?:\[.*\s*)?\w{1,32} ?= ?[^={["\n]{1,15}\s*', text):
        raise ValueError("too few lines")
    return Decoded(data, partial(_write_lines, data, lines))


def _toml(text: str) -> Any:
    """Dates become text."""
    return json.loads(json.dumps(tomllib.loads(text), default=str))


def _write_toml(text: str, data: Any) -> bytes:
    import tomlkit

    def update(table: Any, old: Any, new: Any) -> None:
        for key in old.keys() - new.keys():
            del table[key]
        for key, value in new.items():
            if isinstance(value, dict) and isinstance(old.get(key), dict):
                update(table[key], old[key], value)
            elif key not in old or not same(value, old[key]):
                table[key] = value

    update(document := tomlkit.parse(text), _toml(text), data)
    return tomlkit.dumps(document).encode()


def _parse(text: str) -> tuple[dict[str, Any], list[Line]]:
    data: dict[str, Any] = {}
    lines: list[Line] = []
    table, section, uses = data, None, dict[object, int]()
    for line in re.findall(r".*\n|.+", text):
        key = None
        if header := SECTION.fullmatch(line):
            section = header[1]
            table = data.setdefault(section, {})
        elif entry := ENTRY.fullmatch(line):
            use = uses[section, entry[1]] = uses.get((section, entry[1]), 0) + 1
            key = entry[1] if use == 1 else f"{entry[1]}#{use}"
            table[key] = _value(entry[3])
        elif not COMMENT.fullmatch(line):
            raise ValueError("a line of some other kind")
        lines.append((line, section, key))
    return data, lines


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def _write_lines(old: Any, lines: list[Line], new: Any) -> bytes:
    sections = {section for _, section, _ in lines} - {None}
    separator = next(line[entry.end(1) : entry.start(3)] for line, _, _ in lines if (entry := ENTRY.fullmatch(line)))
    last = {None: -1} | {section: at for at, (_, section, _) in enumerate(lines)}
    written = []
    for at, (line, section, key) in enumerate([("", None, None), *lines], -1):
        if section and section not in new:
            continue
        before, after = (old[section], new[section]) if section else (old, new)
        if not key or (key in after and same(before[key], after[key])):
            written.append(line)
        elif key in after and (entry := ENTRY.fullmatch(line)):
            written.append(line[: entry.start(3)] + _spelled(after[key], entry[3]) + line[entry.end(3) :])
        for name in after if at == last[section] else ():
            if name not in before and (section or name not in sections):
                start = "\n" if line and not line.endswith("\n") else ""
                written.append(f"{start}{name.partition('#')[0]}{separator}{_spelled(after[name], '')}\n")
    return "".join(written).encode()


def _spelled(value: Any, old: str) -> str:
    if isinstance(value, bool) and old in ("True", "False"):
        return str(value)
    bare = isinstance(value, str) and not old.startswith('"') and value.isprintable() and _value(value.strip()) == value
    return value if bare else json.dumps(value, ensure_ascii=False)

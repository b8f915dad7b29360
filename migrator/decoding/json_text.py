"""JSON: alone, one value to a line, or amid other text."""

import json
import re
from functools import partial
from typing import Any

from migrator.decoding.data import Budget, Decoded, as_bytes, as_text
from migrator.decoding.wrappers import Layer

START = re.compile(rb'\{|\[\s*[{["\d]')


def read(content: bytes, budget: Budget) -> Decoded:
    return Decoded(json.loads(as_text(content)), partial(_dump, content))


def read_lines(content: bytes, budget: Budget) -> Decoded:
    if not content.startswith((b"{", b"[")):
        raise ValueError("no JSON lines")
    first = content.splitlines(keepends=True)[0]
    rows = [json.loads(as_text(line)) for line in content.splitlines() if line.strip()]
    return Decoded(rows, lambda new: b"".join(_dump(first.rstrip(b"\n") + b"\n", row) for row in new))


def found_in(layer: Layer) -> Layer:
    """The first object or array, with the rest as its frame."""
    if not (start := START.search(layer.content)):
        raise ValueError("no JSON")
    text = as_text(layer.content[start.start() :])
    body = as_bytes(text[: json.JSONDecoder().raw_decode(text)[1]])
    if b'"' not in body and b"," not in body:
        raise ValueError("only brackets in a sentence")
    return layer.between(start.start(), start.start() + len(body))


def _dump(old: bytes, data: Any) -> bytes:
    """In the old text's layout."""
    indent = re.match(rb"\s*[{[]\r?\n([ \t]*)", old)
    space = " " if b'": ' in old else ""
    text = json.dumps(
        data,
        indent=indent[1].decode() if indent else None,
        separators=("," if indent else "," + space, ":" + space),
        ensure_ascii=old.isascii(),
    )
    return text.encode(errors="backslashreplace") + old[len(old.rstrip()) :]

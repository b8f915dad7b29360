"""Reads a Python dict or list literal, alone or assigned to a name, as `repr` writes it. No code is run."""

import ast
import re
from typing import Any

from migrator.decoding.data import Budget, Decoded

ASSIGNMENT = re.compile(r"\s*(?:[A-Za-z_]\w*\s*=\s*)?")
SYNTAX_TREE_BYTES = 16
"""Of the size limit, for each byte of source. It keeps the syntax tree to a few hundred megabytes."""


def read(content: bytes, budget: Budget) -> Decoded:
    text = content.decode()
    prefix = ASSIGNMENT.match(text)
    assert prefix
    if SYNTAX_TREE_BYTES * len(content) > budget.left:
        raise ValueError("the literal is too large")
    try:
        literal = ast.literal_eval(text[prefix.end() :])
    except (SyntaxError, MemoryError) as error:
        raise ValueError("it is no Python literal") from error
    data = _to_plain_data(literal)
    if not isinstance(data, dict | list):
        raise ValueError("the literal is no container")

    def write(new_data: Any) -> bytes:
        if data != literal:
            raise ValueError("a tuple would be written as a list")
        return (prefix[0] + repr(new_data) + text[len(text.rstrip()) :]).encode()

    return Decoded(data, write)


def _to_plain_data(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _to_plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_to_plain_data, value))
    if value is Ellipsis or isinstance(value, complex):
        raise ValueError(f"{value!r} is no saved data")
    return frozenset(value) if isinstance(value, set) else value

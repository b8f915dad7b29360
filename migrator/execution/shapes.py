"""Checks what `observe` and `catalog` return against their schemas."""

import functools
import json
import reprlib
from decimal import Decimal
from fractions import Fraction
from typing import Any

from migrator.cache import Store, code_version
from migrator.model.digest import key_of
from migrator.model.errors import did_you_mean
from migrator.model.shipped import shipped

SAMPLES: dict[type, Any] = {str: "", int: 0, float: 0, Decimal: 0, Fraction: 0, bool: True, bytes: "", tuple: []}


def shape_problem(schema: str, value: Any, store: Store) -> str | None:
    """Only an outline goes to jsonschema, which takes seconds on 100,000 IDs, and each outline goes once."""
    if schema == "observation" and isinstance(value, dict) and isinstance(value.get("state"), dict):
        value = value | {"state": {}}
    outline = json.dumps(_outline(value, named_levels=2 if schema == "observation" else 1))
    return _remembered_problem(schema, outline, store)


@functools.lru_cache(maxsize=1000)
def _remembered_problem(schema: str, outline: str, store: Store) -> str | None:
    """With the answer in the cache, a run need not even import jsonschema."""
    key = key_of("shape", code_version(), schema, outline)
    problem = store.get(key)
    if problem is None:
        store.put(key, problem := (_problem(schema, outline) or "").encode(errors="replace"))
    return problem.decode() or None


def _outline(value: Any, named_levels: int) -> Any:
    """The value with its names, but with one member of each kind for a collection of IDs."""
    if isinstance(value, dict):
        if named_levels > 0:
            return {str(key): _outline(item, named_levels - 1) for key, item in value.items()}
        by_kind = dict(zip(map(type, value.values()), value, strict=True))
        if dict in by_kind:
            by_kind |= {tuple(map(type, item.values())): key for key, item in value.items() if isinstance(item, dict)}  # type: ignore[misc]
        return {f"<ID {rank}>": _outline(value[key], 0) for rank, key in enumerate(by_kind.values(), start=1)}
    if isinstance(value, list | frozenset):
        return [_outline(item, 0) for item in dict(zip(map(type, value), value, strict=True)).values()]
    return SAMPLES.get(type(value))


@functools.cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads(shipped(f"schemas/{schema}.schema.json").read_bytes()))


def _problem(schema: str, outline: str) -> str | None:
    for error in _validator(schema).iter_errors(json.loads(outline)):
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            key = next(key for key in error.instance if key not in known)
            return f"it has the unknown key {reprlib.repr(key)}.{did_you_mean(key, known)}"
        names = [part for part in error.absolute_path if isinstance(part, str) and not part.startswith("<ID")]
        whole = "`" + ".".join(names) + "`" if names else "it"
        place = whole if len(names) == len(error.absolute_path) else f"each entry of {whole}"
        return f"{place} must be {error.schema['title']}, not {_kind(error.instance)}."
    return None


def _kind(sample: Any) -> str:
    kinds = {str: "text", int: "a number", bool: "true or false", list: "a list", dict: "a map or an object"}
    return kinds.get(type(sample), "nothing (None, null or undefined)")

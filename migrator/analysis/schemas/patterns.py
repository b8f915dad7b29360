"""The keywords of JSON Schema that use patterns. These are ECMA-262's, where jsonschema would use Python's."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from referencing.jsonschema import lookup_recursive_ref
from regress import Regex, RegressError

Errors = Iterator[ValidationError]
MISREAD = re.compile(r"(?<!\\)(\\\\)*(\\[AZzpP]|\\u\{|\{,\d)")
"""Without the flag `u`, these would be taken for plain text."""


@cache
def compiled(pattern: str) -> Regex:
    r"""Many schemas have escapes such as `\-`, which JavaScript allows only without the flag `u`."""
    try:
        return Regex(_well_formed(pattern), "u")
    except RegressError:
        if MISREAD.search(pattern):
            raise
        return Regex(_well_formed(pattern))


def _well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair, and regress cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).find(_well_formed(text)) is not None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, instance: Any, schema: Any) -> Errors:
    for key, value in instance.items() if isinstance(instance, dict) else ():
        for pattern in (each for each in patterns if _matches(each, key)):
            yield from validator.descend(value, patterns[pattern], path=key, schema_path=pattern)


def _additional_properties(validator: Any, rest: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, dict):
        yield from _others(validator, rest, instance, _named(instance, schema))


def _unevaluated_properties(validator: Any, rest: Any, instance: Any, schema: Any) -> Errors:
    if isinstance(instance, dict):
        beside = {keyword: value for keyword, value in schema.items() if keyword != "unevaluatedProperties"}
        yield from _others(validator, rest, instance, _evaluated(validator, instance, beside))


def _others(validator: Any, rest: Any, instance: Any, known: set[str]) -> Errors:
    check: Any = Draft202012Validator.VALIDATORS["additionalProperties"]
    yield from check(validator, rest, instance, {"properties": known})


def _named(instance: Any, schema: Any) -> set[str]:
    fields, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    return {key for key in instance if key in fields or any(_matches(each, key) for each in patterns)}


def _evaluated(validator: Any, instance: Any, schema: Any) -> set[str]:
    """The keys that this schema describes, or one that it applies to the same object."""
    if not isinstance(schema, dict):
        return set()
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        return set(instance)

    def fits(part: Any) -> bool:
        return next(validator.descend(instance, part), None) is None

    parts = [*schema.get("allOf", ()), *filter(fits, [*schema.get("anyOf", ()), *schema.get("oneOf", ())])]
    parts += [part for key, part in schema.get("dependentSchemas", {}).items() if key in instance]
    if "if" in schema:
        parts += [schema["if"], schema.get("then")] if fits(schema["if"]) else [schema.get("else")]
    found = _named(instance, schema).union(*(_evaluated(validator, instance, part) for part in parts))
    resolver = validator._resolver
    for keyword in {"$ref", "$dynamicRef", "$recursiveRef"} & schema.keys() & validator.VALIDATORS.keys():
        target = lookup_recursive_ref(resolver) if keyword == "$recursiveRef" else resolver.lookup(schema[keyword])
        inner = validator.evolve(schema=target.contents, _resolver=target.resolver)
        found |= _evaluated(inner, instance, target.contents)
    return found


KEYWORDS = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated_properties,
}

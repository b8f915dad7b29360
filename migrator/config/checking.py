"""Checks a configuration against its schema, and tells all that is wrong at once."""

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from migrator.model.errors import UsageError, did_you_mean
from migrator.model.shipped import rule_pages, shipped


def check(table: dict[str, Any], file: str) -> None:
    schema = json.loads(shipped("schemas/config.schema.json").read_bytes())
    problems = [line for error in Draft202012Validator(schema).iter_errors(table) for line in _explain(error)]
    if not problems:
        problems = list(_acceptance_problems(table.get("accept", [])))
    if problems:
        raise UsageError("\n".join(f"{file}: {problem}" for problem in sorted(problems)))


def _explain(error: ValidationError) -> Iterator[str]:
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error.absolute_path)[1:]
    schema: Any = error.schema
    instance: Any = error.instance
    if error.validator == "additionalProperties":
        for key in instance.keys() - schema["properties"].keys():
            yield f"unknown key `{key}`{f' in {place}' if place else ''}.{did_you_mean(key, schema['properties'])}"
    elif error.validator in ("pattern", "anyOf"):
        yield f"{place} is {instance!r}, but must be {schema['title']}."
    elif error.validator == "type" and error.validator_value == "array" and isinstance(instance, str):
        yield f"{place} must be a list, such as [{json.dumps(instance, ensure_ascii=False)}]."
    else:
        yield f"{place}: {error.message}."


def _acceptance_problems(entries: list[dict[str, Any]]) -> Iterator[str]:
    rules = rule_pages()
    for number, entry in enumerate(entries, start=1):
        if entry["rule"] not in rules:
            yield f"accept[{number}] names no rule: `{entry['rule']}`.{did_you_mean(entry['rule'], rules)}"

"""The drafts of JSON Schema, each with a validator that reads patterns and decimals as the standard does."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import jsonschema
from jsonschema import ValidationError, validators
from referencing.jsonschema import specification_with

from migrator.analysis.schemas.patterns import KEYWORDS, Errors


def _multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Errors:
    """In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(instance, "number") and not (
        abs(instance) < math.inf and Fraction(str(instance)) % Fraction(str(step)) == 0
    ):
        yield ValidationError(f"{instance!r} is not a multiple of {step}")


class Draft:
    def __init__(self, name: str, standard: Any) -> None:
        self.name, self.standard = name, standard
        self.uri: str = standard.ID_OF(standard.META_SCHEMA)
        self.id_keyword = "$id" if "$id" in standard.META_SCHEMA else "id"
        self.specification = specification_with(self.uri)
        # jsonschema picks a validator anew at each `$schema`, so ours has a name of its own to put there.
        self.alias = f"urn:migrator:{name}"
        ours = KEYWORDS | {"multipleOf": _multiple_of}
        self.validator: Any = validators.create(
            standard.META_SCHEMA,
            {keyword: ours.get(keyword, check) for keyword, check in standard.VALIDATORS.items()},
            type_checker=standard.TYPE_CHECKER,
            id_of=standard.ID_OF,
            applicable_validators=self._keywords,
        )
        self.validator.META_SCHEMA = {self.id_keyword: self.alias}
        validators.validates(self.alias)(self.validator)

    def _keywords(self, schema: Any) -> Iterable[tuple[str, Any]]:
        """Up to draft 7, a `$ref` hides all beside it. jsonschema asks the draft that referred to the schema."""
        hides = "$ref" in schema and "draft-0" in schema.get("$schema", self.alias)
        return [("$ref", schema["$ref"])] if hides else schema.items()


DRAFTS = {
    name: Draft(name, standard)
    for name, standard in {
        "draft-03": jsonschema.Draft3Validator,
        "draft-04": jsonschema.Draft4Validator,
        "draft-06": jsonschema.Draft6Validator,
        "draft-07": jsonschema.Draft7Validator,
        "draft/2019-09": jsonschema.Draft201909Validator,
        "draft/2020-12": jsonschema.Draft202012Validator,
    }.items()
}
LATEST = DRAFTS["draft/2020-12"]


def draft_named(uri: object) -> Draft | None:
    """With `http` or `https`. The address without a draft stands for the latest."""
    match = re.fullmatch(r"https?://(?:www\.)?json-schema\.org/(?:(.+)/)?(?:hyper-)?schema#?", str(uri))
    return DRAFTS.get(match[1] or LATEST.name) if match else None

"""Drafts, references and patterns are read as the standard says."""

import json
from types import SimpleNamespace

import pytest

from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.schema_files import BadSchema
from migrator.analysis.schemas.validity import CannotValidate, GameSchema

DRAFT_3, DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (3, 4, 7))
DRAFT_2019, DRAFT_2020 = (f"https://json-schema.org/draft/{name}/schema" for name in ("2019-09", "2020-12"))
WHOLE = {"type": "integer"}


def read(schema, others=None):
    files = {"schemas/save.json": schema, **(others or {})}
    files = {path: data if isinstance(data, bytes) else json.dumps(data).encode() for path, data in files.items()}
    return GameSchema(SimpleNamespace(read=files.get, tree=SimpleNamespace(files=files)), "schemas/save.json")


def fits(schema, *values):
    return [not schema.violations(Document(value, {})) for value in values]


@pytest.mark.parametrize("uri", [DRAFT_7, DRAFT_7.rstrip("#"), DRAFT_7.replace("http", "https")])
def test_a_draft_is_known_however_its_address_is_spelt(uri):
    draft_7 = {"$schema": uri, "dependencies": {"a": ["b"]}}
    for schema in (read(draft_7), read({"$ref": "part.json"}, {"schemas/part.json": draft_7})):
        assert fits(schema, {"a": 1, "b": 1}, {"a": 1}) == [True, False]


@pytest.mark.parametrize("uri", [DRAFT_2020.replace("https", "http"), "http://json-schema.org/schema#"])
def test_other_addresses_of_the_latest_draft(uri):
    assert fits(read({"$schema": uri, "prefixItems": [WHOLE]}), [1], ["x"]) == [True, False]


@pytest.mark.parametrize("root", [{}, {"$id": "save.json"}, {"$id": "https://game.invalid/save"}, {"$id": "urn:a:b"}])
def test_a_referenced_file_has_the_draft_of_its_root_and_its_own_folder(root):
    others = {
        "shared/my pos.json": {"items": [{"$ref": "n.json"}, {"not": {"$ref": "n.json"}}]},
        "shared/n.json": WHOLE,
        "schemas/n.json": False,
    }
    schema = read({"$schema": DRAFT_7, "allOf": [{"$ref": "../shared/my%20pos.json"}], **root}, others)
    assert fits(schema, [1, "x"], ["x", "x"], [1, 1]) == [True, False, False]


def test_a_referenced_file_keeps_a_draft_of_its_own():
    old = {"$schema": DRAFT_4, "definitions": {"low": {"maximum": 3, "exclusiveMaximum": True}}}
    assert fits(read({"$ref": "old.json#/definitions/low"}, {"schemas/old.json": old}), 2, 3) == [True, False]
    beside = {"$ref": "#/definitions/any", "maximum": 1, "definitions": {"any": {}}}
    for outer, inner, expected in ((DRAFT_7, DRAFT_2020, [False]), (DRAFT_2020, DRAFT_7, [True])):
        schema = read({"$schema": outer, "$ref": "a.json"}, {"schemas/a.json": {"$schema": inner, **beside}})
        assert fits(schema, 2) == expected


@pytest.mark.parametrize(
    "schema",
    [
        {"$schema": DRAFT_7, "dependencies": {"x": ["y"], "a": {"$ref": "a.json"}, "z": True}},
        {"$schema": DRAFT_7, "$ref": "#/$defs/a", "$defs": {"a": {"$ref": "a.json"}}},
        {"$schema": DRAFT_3, "extends": {"$ref": "a.json"}},
        {"$id": "https://game.invalid/s/save.json", "$ref": "https://game.invalid/s/a.json"},
        {"$id": "save.json", "$ref": "#it", "$defs": {"a": {"$anchor": "it", "$ref": "a.json"}}},
        {"allOf": [{"$id": "deep/", "$ref": "b.json"}]},
    ],
)
def test_a_reference_is_followed_wherever_it_stands(schema):
    others = {"a": {"properties": {"a": WHOLE}}, "deep/b": {"$ref": "../a.json"}, "b": False}
    schema = read(schema, {f"schemas/{name}.json": each for name, each in others.items()})
    assert fits(schema, {"a": 1}, {"a": "x"}) == [True, False]


def test_a_missing_file_matters_only_to_a_save_that_needs_it():
    schema = read({"$ref": "a.json"}, {"schemas/a.json": {"items": {"$ref": "../../n.json"}}, "n.json": True})
    assert fits(schema, []) == [True]
    with pytest.raises(CannotValidate, match=r"schemas/a\.json refers to `\.\./\.\./n\.json`"):
        fits(schema, [1])


@pytest.mark.parametrize(
    ("part", "complaint"),
    [
        (b"{", "is not valid JSON"),
        ([], "is not a valid JSON Schema"),
        ({"required": "a"}, r"is not a valid JSON Schema: at \$\.required"),
        ({"items": [{}]}, "is not a valid JSON Schema"),
        ({"$schema": "http://json-schema.org/draft-7/schema"}, "none of .* draft-07"),
        ({"$ref": "#/$defs/gone"}, "where there is nothing"),
        ({"$ref": "#gone"}, "where there is nothing"),
        ({"$ref": "#/allOf/first", "allOf": [{}]}, "where there is nothing"),
        ({"$ref": "#/title", "title": "a"}, "is not a valid JSON Schema"),
        ({"$ref": "#/own", "own": {"type": "thing"}}, "is not a valid JSON Schema"),
        ({"$id": "urn:a:b"}, "have the same"),
        ({"pattern": "(?P<a>b)"}, "ECMA-262"),
        ({"propertyNames": {"pattern": r"a\Z"}}, "ECMA-262"),
        ({"$schema": DRAFT_4, "patternProperties": {"(": {}}}, "ECMA-262"),
    ],
)
def test_a_fault_in_a_referenced_file_is_named_before_any_save_meets_it(part, complaint):
    with pytest.raises(BadSchema, match=rf"schemas/part\.json.*{complaint}"):
        read({"$id": "urn:a:b", "items": {"$ref": "part.json"}}, {"schemas/part.json": part})


def test_a_fault_that_the_draft_lets_through_is_still_told():
    with pytest.raises(BadSchema, match="not a valid JSON Schema"):
        read({"$schema": DRAFT_4, "$ref": 3})
    with pytest.raises(CannotValidate, match="cannot be applied"):
        fits(read({"$schema": DRAFT_3, "type": "thing"}), 1)


@pytest.mark.parametrize("draft", [DRAFT_7, DRAFT_2019, DRAFT_2020])
@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}+$", "žluť", "a1"),
        (r"^\d$", "3", "٣"),
        (r"^\w+$", "a_1", "é"),
        ("^a$", "a", "a\n"),
        (r"^(?<x>.)\k<x>$", "😀😀", "ab"),
        (r"^[\w-.]\_$", "-_", "+_"),
        ("^[^]$", "\ud800", ""),
    ],
)
def test_patterns_are_ecma_262s_in_every_keyword(draft, pattern, good, bad):
    def check(part, *values):
        others = {"schemas/part.json": {"$schema": draft, **part}, "schemas/keys.json": keys}
        return fits(read({"$schema": draft, "$ref": "part.json"}, others), *values)

    keys = {"patternProperties": {pattern: WHOLE}}
    assert check({"pattern": pattern}, good, bad, 1) == [True, False, True]
    assert check(keys, {good: "x"}, {bad: "x"}) == [False, True]
    closed = [{"propertyNames": {"pattern": pattern}}, keys | {"additionalProperties": False}]
    closed += [{"$ref": "keys.json", "unevaluatedProperties": False}] if draft != DRAFT_7 else []
    for part in closed:
        assert check(part, {good: 1}, {bad: 1}) == [True, False]


def test_only_the_parts_that_apply_evaluate_a_key():
    def has(key):
        return {"properties": {key: WHOLE}, "required": [key]}

    parts = {"anyOf": [has("a"), True], "if": has("b"), "then": has("c"), "else": {"properties": {"d": True}}}
    schema = read(parts | {"dependentSchemas": {"a": {"properties": {"e": True}}}, "unevaluatedProperties": False})
    assert fits(schema, {"a": 1, "e": 1}, {"b": 1, "c": 1}, {"d": 1}) == [True] * 3
    assert fits(schema, {"a": "x"}, {"e": 1}, {"c": 1}, {"b": 1, "c": 1, "d": 1}) == [False] * 4


def test_a_multiple_is_judged_in_decimals():
    schema = read({"multipleOf": 0.01})
    assert fits(schema, 19.99, 0.07, 10**400, "x") == [True] * 4
    assert fits(schema, 0.075, float("nan"), float("inf")) == [False] * 3

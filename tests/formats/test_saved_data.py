"""The rules that read saved data itself: its layout, its inferred schema, its version and the game's own schema."""

import json
from decimal import Decimal
from types import SimpleNamespace

import pytest

from migrator.analysis.schemas import versions
from migrator.analysis.schemas.documents import Document, from_decoded, from_files
from migrator.analysis.schemas.inference import changes, infer
from migrator.analysis.schemas.layout import ANY_ITEM, ANY_KEY, find_maps, known_ids, slots, spelt
from migrator.analysis.schemas.schema_files import BadSchema
from migrator.analysis.schemas.validity import CannotValidate, GameSchema
from migrator.model import wire
from migrator.model.observation import Catalog, Observation
from migrator.model.results import BuildMetadata
from migrator.model.save import Save
from migrator.model.save_key import SaveKey


def document(data):
    return Document(data, {})


def test_one_json_file_is_the_document_and_several_go_by_name():
    one = {"dir/a.json": b'{"n": 1}', "dir/log": b"text", "dir/count": b"3", "dir/deep": b"[" * 100_000}
    assert from_files(Save(one)) == Document({"n": 1}, {"a.json": "dir/a.json"})
    several = from_files(Save(one | {"storage/local/b.txt": b"[2]"}))
    assert (several.data, several.parts) == ({"a.json": {"n": 1}, "b": [2]}, [{"n": 1}, [2]])
    assert from_files(Save({"dir/log": b"text"})) is None


def test_files_of_one_name_go_by_path_and_patterns_choose_among_them():
    save = Save({"dir/1/a": b"[1]", "dir/2/a": b"[2]", "dir/b.txt": b"[3]"})
    assert from_files(save, ["a"]).data == {"dir/1/a": [1], "dir/2/a": [2]}
    assert from_files(save, ["dir/2/*"]).data == [2]
    assert from_files(save, ["b.txt"]).data == [3]


def test_decoded_data_becomes_plain_json():
    value = {1: frozenset("ba"), "gone": wire.UNDEFINED, "list": (wire.UNDEFINED, Decimal("1.5"), b"\x01")}
    assert from_decoded(value).data == {"1": ["a", "b"], "list": [None, 1.5, "01"]}


@pytest.mark.parametrize(
    ("values", "is_map"),
    [
        ([{"pea": 1, "bean": "x"}], True),
        ([{"2026-01-15": 1, "unit_7": 2}], True),
        ([{}], False),
        ([{"pea": 1, "bean": 2.5, "kale": None, "other": 3}], False),
        ([{"pea": 1, "bean": 2.5, "other": None}], True),
        ([{"pea": 1, "bean": 2, "other": "x"}], False),
        ([{"left": 1}, {"right": 2}], True),
        ([{"left": 1}, {"left": 1, "right": 2}], False),
    ],
)
def test_a_map_is_told_from_a_record(values, is_map):
    assert find_maps([[{"bag": value} for value in values]], {"pea", "bean"}) == ({("bag",)} if is_map else set())


def test_the_whole_save_is_a_map_only_if_every_key_is_an_id():
    assert find_maps([[{"pea": 1}]], {"pea"}) == {()}
    assert find_maps([[{"pea": 1, "bean": 1, "gold": 1}]], {"pea", "bean"}) == set()


def test_every_value_has_a_place():
    data = {"bag": {"pea": [3]}}
    places = [(spelt(path), holder[key]) for path, holder, key in slots(data, {("bag",)})]
    assert places == [("bag", {"pea": [3]}), ("bag.*", [3]), ("bag.*[]", 3)]
    assert (spelt(()), spelt((ANY_ITEM, ANY_KEY))) == ("(the whole save)", "[].*")


def test_ids_are_known_from_catalogs_and_observations():
    build = BuildMetadata("v1", catalog=Catalog.of(wire.encode({"things": ["pea"]})))
    observation = Observation.of(wire.encode({"ids": {"things": [7]}}))
    assert known_ids([build, BuildMetadata("v2")], [observation, None]) == {"pea", "7"}


def test_an_inferred_schema_describes_maps_by_their_values():
    maps = {("bag",), ("either",), ("list", ANY_ITEM)}
    samples = [{"bag": {"a": 1}, "none": None, "list": [{"a": 1}], "either": value} for value in ({"a": 1}, "x")]
    counts = {"type": "object", "additionalProperties": {"type": "number"}}
    assert infer(samples, maps)["properties"] == {
        "bag": counts,
        "none": {},
        "list": {"type": "array", "items": counts},
        "either": {"anyOf": [{"type": "string"}, counts]},
    }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([{"a": 1}], [{"a": 1.5}], []),
        ([{"a": [None]}], [{"a": [1]}], []),
        ([{"a": [1]}], [{"a": ["x"]}], [("retyped", "a[]", True)]),
        ([{"a": [1]}], [{"a": {"n": 1}}], [("retyped", "a", True)]),
        ([{"a": {"n": 1}}], [{"a": 1}], [("retyped", "a", True)]),
        ([{"a": 1}], [{"b": 1}], [("removed", "a", True), ("added", "b", True)]),
        ([{"a": 1, "b": 1}, {"a": 1}], [{"a": 1}, {"a": 1}], [("removed", "b", False)]),
        ([{"a": 1}, {"a": 1}], [{"a": 1, "b": 1}, {"a": 1}], [("added", "b", False)]),
        ([{"a": 1}], [{"a": 1}, {"a": "x"}], []),
    ],
)
def test_changes_of_format(old, new, expected):
    found = changes(*(dict(enumerate(map(document, saves))) for saves in (old, new)), ())
    assert [(change.kind, change.field, change.certain) for change in found] == expected


def version_findings(old, new):
    saves = ({"s": document(data)} for data in (old, new))
    return list(versions.check(*saves, ("was", "now"), (), SaveKey("v1")))


def test_a_version_must_not_fall_and_must_rise_with_the_format():
    assert version_findings({"was": 1}, {"now": 2}) == []
    assert version_findings({"was": "b"}, {"now": "a"}) == []
    assert version_findings({"a": 1}, {"b": 1}) == []
    assert version_findings({"was": 1}, {}) == version_findings({}, {"now": 1}) == []
    [fell] = version_findings({"was": 2}, {"now": 1})
    assert (fell.subject, fell.message) == ("now", "`now` is 1, though v1 already wrote 2.")
    both = {"was": 1, "now": 1}
    [retyped] = version_findings(both | {"a": 1}, both | {"a": "x"})
    assert retyped.severity == "error"
    assert retyped.message == "`a` was changed from number to string since v1, but `now` is still 1. Raise it."


@pytest.mark.parametrize(
    ("field", "expected"),
    [("meta.v", [3]), ("a.json.meta.v", [3]), ("1", [9]), ("2", []), ("meta.v.x", []), ("meta.w", [])],
)
def test_a_version_is_found_by_its_path(field, expected):
    files = from_files(Save({"dir/a.json": b'{"meta": {"v": 3}}', "dir/b": b"[8, 9]"}))
    assert versions.versions_in([files], field) == expected


def test_the_version_field_may_stand_under_a_files_name():
    files = [Document({}, {"a": "dir/a"})]
    assert [versions.is_version_field(path, "v", files) for path in ("v", "a.v", "b.v")] == [True, True, False]


def game_schema(schema, **others):
    files = {f"schemas/{name}.json": content for name, content in {**others, "save": schema}.items()}
    files = {path: data if isinstance(data, bytes) else json.dumps(data).encode() for path, data in files.items()}
    return GameSchema(SimpleNamespace(read=files.get, tree=SimpleNamespace(files=files)), "schemas/save.json")


def test_violations_are_named_by_field():
    schema = game_schema({"required": ["a", "b"], "properties": {"a": {"items": {"type": "integer"}}}})
    found = schema.violations(document({"a": [1, "x"]}))
    assert found == {"b": "it is missing", "a[]": "'x' is not of type 'integer'"}
    assert game_schema(True).violations(document(1)) == {}


@pytest.mark.parametrize("schema", [b"{", b"[" * 100_000, {"type": 3}, {"$schema": 3}], ids=range(4))
def test_a_file_that_is_no_schema(schema):
    with pytest.raises(BadSchema):
        game_schema(schema)


def test_a_schema_is_read_in_its_own_dialect():
    draft4 = {"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 3, "exclusiveMaximum": True}
    assert list(game_schema(draft4).violations(document(3))) == ["(the whole save)"]


@pytest.mark.parametrize("reference", ["gold.json", "urn:game:gold"])
def test_a_reference_is_found_beside_the_schema_by_path_or_id(reference):
    others = {"broken": b"{", "list": [], "odd": {"$id": 1}, "other": {"$id": "urn:game:other"}, "plain": {}}
    schema = game_schema({"$ref": reference}, **others, gold={"$id": "urn:game:gold", "type": "integer"})
    assert (schema.violations(document(1)), len(schema.violations(document("x")))) == ({}, 1)


@pytest.mark.parametrize("reference", ["absent.json", "#"])
def test_a_reference_that_leads_nowhere(reference):
    with pytest.raises(CannotValidate):
        game_schema({"$ref": reference}).violations(document(1))


def test_a_schema_must_name_one_of_several_files():
    two = from_files(Save({"dir/a": b"[]", "dir/b": b"[]"}))
    assert game_schema({"properties": {"a": {}}}).violations(two) == {}
    assert game_schema({"properties": {"c": {}}}).violations(from_files(Save({"dir/a": b"[]"}))) == {}
    with pytest.raises(CannotValidate, match="schema_files"):
        game_schema({"properties": {"c": {}}}).violations(two)


def test_a_reference_by_id_is_looked_for_only_beside_the_schema():
    with pytest.raises(CannotValidate):
        game_schema({"$ref": "urn:game:gold"}, **{"far/gold": {"$id": "urn:game:gold"}}).violations(document(1))


def test_a_field_of_several_types_is_not_reported_as_missing():
    assert list(game_schema({"type": ["integer", "null"]}).violations(document("x"))) == ["(the whole save)"]


def test_violations_are_bounded_in_number_and_length():
    names = [f"field{number}" for number in range(30)]
    schema = game_schema({"properties": {name: {"const": "x" * 999} for name in names}})
    assert list(map(len, schema.violations(document(dict.fromkeys(names, 1))).values())) == [400] * 20

import http.server
import json
import subprocess
import sys
import threading

import pytest

from migrator import UsageError
from tests.support.garden import ADAPTER, STORAGE, errors, found, migrate, on_load

SCHEMA = "schemas/save.schema.json"
GOLD = {"properties": {"gold": {"type": "integer"}, "pets": {"items": {"type": "string"}}}}
PICKLED = """
import pickle

def save(garden, ctx):
    (ctx.dir / "garden.bin").write_bytes(pickle.dumps(storage.dump(garden)))

def load(ctx):
    return storage.parse(pickle.loads((ctx.dir / "garden.bin").read_bytes()))
"""
DECODE = """
def decode(ctx):
    return storage.json.loads(pickle.loads((ctx.dir / "garden.bin").read_bytes()))
"""


def with_schema(repo, schema, path=SCHEMA):
    return repo.write({path: b"\xef\xbb\xbf" + json.dumps(schema, indent=1).replace("\n", "\r\n").encode()})


def test_the_new_builds_own_saves_are_held_to_its_schema(game, verify):
    assert verify(with_schema(game, GOLD)).passed
    report = verify(
        with_schema(game, {"required": ["gold", "gems"], "properties": {"pets": {"items": {"enum": ["cat"]}}}})
    )
    assert errors(report) == {("schema-violated", "gems"), ("schema-violated", "pets[]")}
    assert set(found(report, "schema-violated")["gems"].revisions) == {"working tree", "v1"}


def test_a_migrated_save_is_held_to_it_but_not_the_backup_beside_it(game, verify):
    with_schema(migrate(game), {"properties": {"version": {"const": 2}, "gift_day": {"type": ["string", "null"]}}})
    backup = """    if '"version": 1' in (text := (ctx.dir / "garden.json").read_text()):\n"""
    backup += '        (ctx.dir / "old.json").write_text(text)\n'
    assert verify(game.replace(ADAPTER, "def load(ctx):\n", f"def load(ctx):\n{backup}")).passed
    game.replace(STORAGE, "version=VERSION", 'version=getattr(garden, "version", VERSION)')
    report = verify(on_load(game, 'garden.version = data["version"]'))
    assert errors(report) == {("schema-violated", "version")}
    assert report.errors[0].message.startswith("In migrated saves from v1")


def test_an_old_save_is_held_to_its_own_revisions_schema(garden, verify):
    with_schema(garden, {"properties": {"version": {"const": 1}, "gold": {"maximum": 50}}}).commit("v1")
    report = verify(with_schema(migrate(garden), {"properties": {"version": {"const": 2}}}))
    violations = found(report, "schema-violated")
    assert (report.verdict, list(violations)) == ("passed", ["gold"])
    assert (violations["gold"].severity, violations["gold"].scenarios) == ("warning", ("bloom",))


def test_unrelated_schemas_are_not_read_and_cost_nothing(game):
    game.write({"schemas/items.schema.json": "false", "schemas/garden.json": "{"})
    code = "import migrator, sys; print(migrator.verify().verdict, 'migrator.pipeline.format_checks' in sys.modules)"
    done = subprocess.run([sys.executable, "-P", "-c", code], cwd=game.path, capture_output=True, text=True)
    assert done.stdout == "passed False\n"


@pytest.mark.parametrize("base", ["", "https://garden.invalid/schemas/"])
def test_references_are_read_from_the_games_files(game, verify, base):
    game.write({"migrator.toml": 'schema = "format/main.json"\n'})
    with_schema(game, {"type": "string"}, "format/parts/gold.json")
    with_schema(
        game, {"$id": f"{base}main.json", "properties": {"gold": {"$ref": "parts/gold.json"}}}, "format/main.json"
    )
    assert errors(verify(game)) == {("schema-violated", "gold")}


def test_a_referenced_file_is_an_input_of_the_cached_report(game, verify):
    with_schema(game, {"$ref": "../shared/garden.json"})
    assert verify(with_schema(game, GOLD, "shared/garden.json")).passed
    assert errors(verify(with_schema(game, {"required": ["gems"]}, "shared/garden.json"))) == {
        ("schema-violated", "gems")
    }


def test_a_remote_reference_is_never_fetched(game, verify):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/gold.json"
        report = verify(with_schema(game, {"$ref": url}))
        server.shutdown()
    assert (report.verdict, asked) == ("unproven", [])
    assert url in found(report, "unproven")[SCHEMA].message
    assert verify(with_schema(game, {"$id": url, **GOLD}, "schemas/copy.json")).passed


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({SCHEMA: "{"}, "not valid JSON"),
        ({SCHEMA: '{"type": "thing"}'}, "not a valid JSON Schema"),
        ({"migrator.toml": 'schema = "gone.json"'}, "is missing"),
        ({"migrator.toml": 'schema = "../up.json"'}, "must stay inside"),
    ],
)
def test_a_bad_schema_is_wrong_configuration(game, verify, files, complaint):
    with pytest.raises(UsageError, match=complaint):
        verify(game.write(files))


def test_a_binary_save_needs_decode(garden, verify):
    garden.append(ADAPTER, PICKLED).commit("v1")
    with_schema(garden, {"required": ["gems"]})
    assert "`decode(ctx)`" in found(verify(garden), "unproven")[SCHEMA].message
    assert errors(verify(garden.append(ADAPTER, DECODE))) == {("schema-violated", "gems")}


def test_of_several_files_the_config_names_the_one_that_the_schema_describes(garden, verify):
    save = "def save(garden, ctx):\n"
    garden.replace(ADAPTER, save, save + '    (ctx.dir / "options.json").write_text("{}")\n').commit("v1")
    with_schema(garden, {"properties": {"gold": {"type": "string"}}})
    assert "`schema_files`" in found(verify(garden), "unproven")[SCHEMA].message
    assert errors(verify(garden.write({"migrator.toml": 'schema_files = ["garden.*"]'}))) == {
        ("schema-violated", "gold")
    }

"""Writes schemas/report.schema.json from the structs in migrator/model/report.py and their docstrings."""

import ast
import inspect
import itertools
import json
from pathlib import Path
from typing import Any

import msgspec

from migrator.model import report

FILE = Path(__file__).parent.parent / "schemas" / "report.schema.json"


def schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(report.Report)["$defs"]
    # What a shard carries is for `migrator merge` alone, and may change with any version.
    definitions["Shard"] = {"description": definitions["Shard"]["description"], "type": "object"}
    for node in ast.parse(inspect.getsource(report)).body:
        properties = definitions.get(getattr(node, "name", ""), {}).get("properties")
        for field, below in itertools.pairwise(node.body) if properties else ():
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                properties[field.target.id]["description"] = below.value.value
    for definition in definitions.values():
        if "properties" in definition:
            definition["required"] = list(definition["properties"])
    top = definitions.pop("Report") | {"title": "A report of migrator"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": _used(top, definitions)}


def _used(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    text, used = json.dumps(node), {}
    for name, definition in definitions.items():
        if f'"#/$defs/{name}"' in text:
            used |= {name: definition} | _used(definition, definitions)
    return used


if __name__ == "__main__":
    FILE.write_bytes(json.dumps(schema(), indent=2).encode() + b"\n")

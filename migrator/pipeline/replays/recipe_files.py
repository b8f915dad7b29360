"""Reads and writes replay recipes."""

import json
import os
from pathlib import Path

import msgspec

from migrator.files import write_file
from migrator.model import wire
from migrator.model.errors import UsageError
from migrator.model.recipe import Recipe, action_of
from migrator.model.shipped import shipped

ENDING = ".migrator.json"


def scenario_of(path: str) -> str:
    """The name under which reports show a recipe's save."""
    return f"replay:{Path(path).name.removesuffix(ENDING)}"


def parse(content: bytes, path: str) -> Recipe:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    advice = "Mend it or delete it; docs/explore.md describes recipes."
    try:
        data = json.loads(content)
        schema = json.loads(shipped("schemas/replay.schema.json").read_bytes())
        if error := best_match(Draft202012Validator(schema).iter_errors(data)):
            raise UsageError(f"{path} is not a replay recipe: at {error.json_path}, {error.message[:200]}. {advice}")
        actions = [action_of(wire.decode(json.dumps(action).encode())) for action in data["actions"]]
        return msgspec.convert(data | {"actions": actions}, Recipe)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read as a replay recipe: {error}. {advice}") from error


def write(recipe: Recipe, about: str, file: Path) -> None:
    """One move a line. A file that is there already holds this very recipe, as its name says, and is kept."""
    fields = {"format": 1, "about": about, **msgspec.structs.asdict(recipe)}
    lines = [
        f'  "{key}": {json.dumps(value)},\n' for key, value in fields.items() if key != "actions" and value is not None
    ]
    actions = ",\n".join(f"    {action}" for action in recipe.actions)
    if not os.path.exists(file):
        write_file(file, f'{{\n{"".join(lines)}  "actions": [\n{actions}\n  ]\n}}\n'.encode())

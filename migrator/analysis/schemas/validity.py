"""A save does not fit the game's own JSON Schema."""

import itertools
from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError
from jsonschema.exceptions import UnknownType, best_match
from referencing.exceptions import Unresolvable

from migrator.analysis.messages import format_ids
from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.layout import ANY_ITEM, spelt
from migrator.analysis.schemas.schema_files import MISREADINGS, SchemaFiles, brief
from migrator.model.build import Build

MOST_ERRORS = 20


class CannotValidate(Exception):
    pass


class GameSchema:
    def __init__(self, build: Build, path: str) -> None:
        self._files, self.path = SchemaFiles(build, path), path

    def violations(self, document: Document) -> dict[str, str]:
        """What is wrong, by field."""
        fields = self._files.root.get("properties") if isinstance(self._files.root, dict) else None
        if len(document.files) > 1 and fields and fields.keys().isdisjoint(document.files):
            raise CannotValidate(
                f"The save holds {format_ids(document.files)}, and {self.path} names none of them. "
                "Set `schema_files` to the file that it describes"
            )
        found: dict[str, str] = {}
        try:
            for error in itertools.islice(self._files.validator.iter_errors(document.data), MOST_ERRORS):
                for field, problem in _explained(best_match([error])):
                    found.setdefault(field, problem)
        except Unresolvable as error:
            reference = self._files.missing.get(error.ref, f"{self.path} refers to `{error.ref}`")
            raise CannotValidate(
                f"{reference}, which is not in the game's files and is never fetched. "
                "Put a copy beside it that git does not ignore"
            ) from error
        except RecursionError as error:
            raise CannotValidate(f"{self.path} refers to itself without end, or the save is too deep") from error
        except (UnknownType, *MISREADINGS) as error:
            raise CannotValidate(f"{self.path} cannot be applied to a save: {error}".splitlines()[0]) from error
        return found


def _explained(error: ValidationError) -> Iterator[tuple[str, str]]:
    path = tuple(ANY_ITEM if isinstance(step, int) else step for step in error.absolute_path)
    demanded: Any = error.validator_value
    instance: Any = error.instance
    if error.validator == "required" and isinstance(demanded, list):
        yield from ((spelt((*path, name)), "it is missing") for name in demanded if name not in instance)
    else:
        yield spelt(path), brief(error)

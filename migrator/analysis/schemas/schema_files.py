"""Reads and checks a schema and all that it refers to. They come from the build's tree alone, which keys the cache."""

import contextlib
import json
import posixpath
from collections import deque
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urldefrag, urljoin

from jsonschema import SchemaError, ValidationError
from referencing import Registry
from referencing.exceptions import InvalidAnchor, NoSuchAnchor, PointerToNowhere
from regress import RegressError

from migrator.analysis.messages import MAX_VALUE_LENGTH, format_value
from migrator.analysis.schemas.drafts import DRAFTS, LATEST, Draft, draft_named
from migrator.analysis.schemas.patterns import compiled
from migrator.model.build import Build
from migrator.model.errors import Unavailable

MISREADINGS = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What the libraries raise on a fault that the draft's own schema lets through."""


class BadSchema(Exception):
    """The file is no JSON Schema."""


class Scope(NamedTuple):
    path: str
    base: str
    """The URI that relative references start from."""
    draft: Draft


class SchemaFiles:
    def __init__(self, build: Build, path: str) -> None:
        self._build, self._path = build, path
        self._registry: Registry[Any] = Registry()
        self._bases: dict[str, str] = {}
        """By the path of each file that was read."""
        self._resources: dict[str, Scope] = {}
        self._scopes: dict[int, Scope] = {}
        """By the identity of each subschema."""
        self._referring: deque[dict[str, Any]] = deque()
        self._entries: list[dict[str, Any]] = []
        """The subschemas at which the draft may change."""
        self.missing: dict[str, str] = {}
        """What to say of each reference that leads to no file, if a save gets that far."""
        try:
            root = self._load(path, LATEST)
            while self._referring:
                self._follow(self._referring.popleft())
        except MISREADINGS as error:
            raise BadSchema(f"{path}, or a file that it refers to, is not a valid JSON Schema: {error}") from error
        for schema in self._entries:
            schema["$schema"] = self._scopes[id(schema)].draft.alias
        self.root = self._registry.contents(root)
        # With a registry of our own, jsonschema fetches nothing.
        self.validator = self._resources[root].draft.validator({"$ref": root}, registry=self._registry)

    def _load(self, path: str, draft: Draft) -> str:
        """A file that names no draft has that of the first file to refer to it."""
        if path not in self._bases:
            try:
                schema = json.loads(self._build.read(path) or b"")
            except (ValueError, RecursionError) as error:
                raise BadSchema(f"{path} is not valid JSON: {error}") from error
            scope = self._add_checked(schema, Scope(path, f"file:///game/{quote(path)}", draft))
            self._bases[path], self._resources[scope.base] = scope.base, scope
            resource = scope.draft.specification.create_resource(schema)
            self._registry = self._registry.with_resource(scope.base, resource).crawl()
        return self._bases[path]

    def _add_checked(self, schema: Any, scope: Scope, where: str = "") -> Scope:
        try:
            _draft_of(schema, scope).standard.check_schema(schema, format_checker=None)
        except SchemaError as error:
            name = where or scope.path
            raise BadSchema(f"{name} is not a valid JSON Schema: at {error.json_path}, {brief(error)}") from error
        return self._add(schema, scope, is_entry=True)

    def _add(self, schema: Any, scope: Scope, is_entry: bool = False) -> Scope:
        if not isinstance(schema, dict) or id(schema) in self._scopes:
            return scope
        draft = _draft_of(schema, scope)
        scope = scope._replace(draft=draft)
        if is_entry or "$schema" in schema:
            schema["$schema"] = draft.uri
            self._entries.append(schema)
        if own := urldefrag(draft.specification.id_of(schema) or "").url:
            scope = scope._replace(base=urljoin(scope.base, own))
            schema[draft.id_keyword] = scope.base
            if (other := self._resources.setdefault(scope.base, scope).path) != scope.path:
                raise BadSchema(f"{other} and {scope.path} have the same `{draft.id_keyword}`, {own}")
        self._scopes[id(schema)] = scope
        self._referring += [schema] if "$ref" in schema or "$dynamicRef" in schema else []
        _check_patterns(schema, scope.path)
        _simplify(schema, draft)
        for part in draft.specification.subresources_of(schema):
            self._add(part, scope)
        return scope

    def _follow(self, schema: dict[str, Any]) -> None:
        """Makes its references absolute, so that they mean the same however the validator got there."""
        scope = self._scopes[id(schema)]
        for keyword in sorted({"$ref", "$dynamicRef"} & schema.keys() & scope.draft.standard.VALIDATORS.keys()):
            written = schema[keyword]
            address, fragment = urldefrag(written)
            uri = urljoin(scope.base, address) if address else scope.base
            if uri not in self._resources and (path := self._find(address, uri, scope)):
                uri = self._load(path, scope.draft)
            # The validator has the drafts' own schemas.
            uri = draft.uri.rstrip("#") if (draft := draft_named(uri)) else uri
            schema[keyword] = absolute = f"{uri}#{fragment}"
            if uri not in self._resources:
                self.missing[absolute] = f"{scope.path} refers to `{written}`"
                continue
            try:
                target = self._registry.resolver().lookup(absolute).contents
            except (PointerToNowhere, NoSuchAnchor, InvalidAnchor, TypeError, ValueError) as error:
                raise BadSchema(f"{scope.path} refers to `{written}`, where there is nothing") from error
            if id(target) in self._scopes:
                self._entries.append(target)
            elif not isinstance(target, bool):
                self._add_checked(target, self._resources[uri], f"`{written}`, to which {scope.path} refers,")

    def _find(self, address: str, uri: str, scope: Scope) -> str | None:
        """By its path from the file that refers to it, by its URI from that of a known file, or by its `$id`."""
        folder = posixpath.dirname(scope.path)
        paths = [posixpath.join(folder, unquote(address))] if scope.base == self._bases[scope.path] else []
        for path, base in self._bases.items():
            if uri.startswith(prefix := urljoin(base, ".")):
                paths.append(posixpath.join(posixpath.dirname(path), unquote(uri.removeprefix(prefix))))
        if found := next((path for path in map(posixpath.normpath, paths) if self._read(path) is not None), None):
            return found
        folders = {folder, posixpath.dirname(self._path)}
        beside = (file for file in self._build.tree.files if posixpath.dirname(file) in folders)
        return next((file for file in beside if file.endswith(".json") and self._id_in(file) in (address, uri)), None)

    def _read(self, path: str) -> bytes | None:
        with contextlib.suppress(Unavailable):
            return None if path.startswith(("/", "../")) else self._build.read(path)
        return None

    def _id_in(self, path: str) -> str | None:
        try:
            schema = json.loads(self._read(path) or b"")
            return str(schema.get("$id", schema.get("id")).rstrip("#"))
        except MISREADINGS:
            return None


def _draft_of(schema: Any, scope: Scope) -> Draft:
    if not (isinstance(schema, dict) and "$schema" in schema):
        return scope.draft
    if draft := draft_named(schema["$schema"]):
        return draft
    raise BadSchema(
        f"{scope.path} has the `$schema` {format_value(schema['$schema'])}, "
        f"which is none of json-schema.org's {', '.join(DRAFTS)}"
    )


def _simplify(schema: dict[str, Any], draft: Draft) -> None:
    """Puts two old keywords in the one form in which referencing finds their subschemas."""
    if draft.name == "draft-03":
        if isinstance(schema.get("extends"), dict):
            schema["extends"] = [schema["extends"]]
        return
    for key, needed in schema.get("dependencies", {}).items():
        if not isinstance(needed, dict):
            schema["dependencies"][key] = {"allOf": [needed]} if isinstance(needed, bool) else {"required": needed}


def _check_patterns(schema: dict[str, Any], path: str) -> None:
    for pattern in [schema.get("pattern", ""), *schema.get("patternProperties", ())]:
        try:
            compiled(pattern)
        except RegressError as error:
            raise BadSchema(f"{path} has the pattern `{pattern}`, which is not valid in ECMA-262: {error}") from error


def brief(error: ValidationError | SchemaError) -> str:
    return error.message.replace(repr(error.instance), format_value(error.instance))[: 2 * MAX_VALUE_LENGTH]

"""Reads `setup.cfg`, and `setup.py` from its syntax alone."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

from migrator.model.build import Build
from migrator.runtimes.python.declared.needs import Needs, Unreadable, join, read_text, with_marker
from migrator.runtimes.python.declared.requirement_files import read_file, read_lines

LIST_FILE = re.compile(r"[^\s]*(req|dep)[^\s]*\.(txt|in|pip)", re.IGNORECASE)


def read_setup_cfg(build: Build, folder: str, needs: Needs) -> None:
    path = join(folder, "setup.cfg")
    if (text := read_text(build, path)) is None:
        return
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise Unreadable(f"{path} is not valid: {error.message.splitlines()[0]}") from error

    def listed(value: str) -> list[str]:
        found = Needs()
        if value.startswith("file:"):
            for name in value.removeprefix("file:").split(","):
                read_file(build, join(folder, name.strip()), found)
        else:
            # On one line, a semicolon separates requirements, unless a marker follows.
            lines = value if "\n" in value else re.sub(r";(?![^;]*['\"])", "\n", value)
            read_lines(build, lines, path, found)
        return found.requirements

    needs.name = needs.name or parser.get("metadata", "name", fallback="")
    needs.python = needs.python or parser.get("options", "python_requires", fallback="")
    needs.requirements += listed(parser.get("options", "install_requires", fallback=""))
    if parser.has_section("options.extras_require"):
        for extra, value in parser.items("options.extras_require"):
            needs.extras.setdefault(extra, listed(value))


def read_setup_py(build: Build, folder: str, needs: Needs) -> None:
    path = join(folder, "setup.py")
    if (text := read_text(build, path)) is None:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            script = Script(ast.parse(text))
    except SyntaxError, ValueError, RecursionError:
        needs.unknown = f"{path} is not Python 3" if "install_requires" in text else ""
        return
    needs.name = needs.name or script.text("name")
    needs.python = needs.python or script.text("python_requires")
    if node := script.arguments.get("install_requires"):
        try:
            read_lines(build, "\n".join(_lines(script.value(node))), path, needs)
        except Computed:
            files = [join(folder, name) for name in script.files_behind(node)]
            files = [file for file in files if build.read(file) is not None]
            for file in files[:1]:
                read_file(build, file, needs)
            needs.unknown = "" if files else f"{path} computes `install_requires`"
    try:
        extras = script.value(script.arguments.get("extras_require", ast.Dict([], [])))
        for key, value in extras.items():
            extra, _, marker = key.partition(":")
            lines = [with_marker(line, marker) for line in _lines(value)]
            (needs.extras.setdefault(extra, []) if extra else needs.requirements).extend(lines)
    except Computed, AttributeError:
        pass  # Extras are not needed to play.


class Computed(Exception):
    """Only running the script would give this value."""


class Script:
    """Knows literals, names bound to them, sums of lists and additions to them. Leaves out what is conditional."""

    def __init__(self, module: ast.Module) -> None:
        self._bound: dict[str, ast.expr] = {}
        self._bind(module.body)
        self.arguments: dict[str, ast.expr] = {}
        for node in ast.walk(module):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup":
                self.arguments |= self._keywords(node)

    def text(self, argument: str) -> str:
        try:
            value = self.value(self.arguments.get(argument, ast.Constant("")))
        except Computed:
            return ""
        return value if isinstance(value, str) else ""

    def value(self, node: ast.expr | None, trail: tuple[str, ...] = ()) -> Any:
        match node:
            case ast.Constant(constant):
                return constant
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self.value(item, trail) for item in items]
            case ast.Starred(inner):
                return self.value(inner, trail)
            case ast.IfExp(_, one, other):
                either = [list(_lines(self.value(branch, trail))) for branch in (one, other)]
                return [line for line in either[0] if line in either[1]]
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                return {self.value(key): self.value(item, trail) for key, item in zip(keys, values, strict=True)}
            case ast.Name(name) if name in self._bound and name not in trail:
                return self.value(self._bound[name], (*trail, name))
            case ast.BinOp(left, ast.Add(), right):
                parts = [self.value(left, trail), self.value(right, trail)]
                return "".join(parts) if all(isinstance(part, str) for part in parts) else parts
        raise Computed

    def files_behind(self, node: ast.AST, seen: frozenset[str] = frozenset()) -> Iterator[str]:
        """The lists of requirements that the code for this value names."""
        for inner in ast.walk(node):
            if isinstance(inner, ast.Constant) and isinstance(inner.value, str) and LIST_FILE.fullmatch(inner.value):
                yield inner.value
            elif isinstance(inner, ast.Name) and inner.id in self._bound and inner.id not in seen:
                yield from self.files_behind(self._bound[inner.id], seen | {inner.id})

    def _bind(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self._bound[name] = value
                case ast.AugAssign(ast.Name(name), ast.Add(), value) | ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"), [value])
                ) if name in self._bound:
                    self._bound[name] = ast.List([self._bound[name], value])
                case ast.With(items, body):
                    for item in items:
                        if isinstance(item.optional_vars, ast.Name):
                            self._bound[item.optional_vars.id] = item.context_expr
                    self._bind(body)
                case ast.For(ast.Name(name), source, body):
                    self._bound[name] = ast.Call(source, [], [])
                    self._bind(body)
                case ast.FunctionDef(name, _, body):
                    self._bound[name] = ast.Call(ast.Name(""), list(_constants(statement)), [])
                    self._bind(body)
                case ast.Try(body):
                    self._bind(body)
                case ast.If(test, body) if "__name__" in ast.unparse(test):
                    self._bind(body)

    def _keywords(self, node: ast.expr) -> dict[str, ast.expr]:
        match node:
            case ast.Name(name) if isinstance(self._bound.get(name), ast.Dict | ast.Call):
                bound = self._bound.pop(name)
                found = self._keywords(bound)
                self._bound[name] = bound
                return found
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                return {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
            case ast.Call(keywords=keywords):
                found = {}
                for keyword in keywords:
                    found |= {keyword.arg: keyword.value} if keyword.arg else self._keywords(keyword.value)
                return found
        return {}


def _constants(node: ast.AST) -> Iterator[ast.expr]:
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Constant))


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _lines(item)
    elif isinstance(value, str):
        yield value
    elif value is not None:
        raise Computed

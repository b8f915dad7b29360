"""Finds the configuration file and turns it into a `Config`."""

import posixpath
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from migrator.config.config import Config, Range
from migrator.model.errors import UsageError
from migrator.model.settings import Settings

FILE = "migrator.toml"
PROJECT_FILE = "pyproject.toml"
PATHS = ("adapter", "schema")
PATH_LISTS = ("saves", "path", "helpers")
LAYOUT = ("adapter", "saves", "path", "browser")
BROWSER_LAYOUT = ("page", "ready", "root")


def read_config(folder: Path) -> Config:
    own, embedded = _parse(folder / FILE), _embedded(folder / PROJECT_FILE)
    if own is not None and embedded is not None:
        raise UsageError(f"Both {FILE} and [tool.migrator] in {PROJECT_FILE} hold a configuration. Keep one.")
    file, table = (FILE, own) if embedded is None else (PROJECT_FILE, embedded)
    if not table:
        return Config(file)

    from migrator.config.checking import check

    check(table, file)
    renames = {
        name: {old: new if isinstance(new, list) else [new] for old, new in pairs.items()}
        for name, pairs in table.get("renames", {}).items()
    }
    fields = {key: value for key, value in table.items() if key in Config.__struct_fields__}
    fields |= {
        "file": file,
        "policy": {"renames": renames, "accept": table.get("accept", []), "ignore": table.get("ignore", {})},
        "common": _settings(table, file),
        "ranges": [(msgspec.convert(entry, Range), _settings(entry, file)) for entry in table.get("revisions", [])],
    }
    return msgspec.convert(fields, Config)


def own_settings(read: Callable[[str], bytes | None]) -> dict[str, Any]:
    """What an old revision's own config says of where its game is. One that no longer parses says nothing."""
    own, project = read(FILE), b""
    if own is None and b"migrator" not in (project := read(PROJECT_FILE) or b""):
        return {}
    try:
        table = tomllib.loads((project or own or b"").decode("utf-8-sig"))
        table = table.get("tool", {}).get("migrator", {}) if project else table
        settings = {key: table[key] for key in LAYOUT if key in table}
        if "browser" in settings:
            settings["browser"] = {key: table["browser"][key] for key in BROWSER_LAYOUT if key in table["browser"]}
        msgspec.convert(settings, Settings)
        return _settings(settings, FILE)
    except ValueError, TypeError, UsageError, msgspec.ValidationError:
        return {}


def has_config(folder: Path) -> bool:
    return (folder / FILE).is_file() or _embedded(folder / PROJECT_FILE) is not None


def _embedded(path: Path) -> dict[str, Any] | None:
    # A project file that is none of our business need not even parse.
    if not path.is_file() or b"migrator" not in path.read_bytes():
        return None
    table: dict[str, Any] | None = (_parse(path) or {}).get("tool", {}).get("migrator")
    return table


def _parse(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path.name} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path.name} is not valid TOML: {error}.") from error


def _settings(table: dict[str, Any], file: str) -> dict[str, Any]:
    settings = {key: value for key, value in table.items() if key in Settings.__struct_fields__}
    for key in PATH_LISTS & settings.keys():
        settings[key] = [_inside(path, key, file) for path in settings[key]]
    for key in PATHS & settings.keys():
        settings[key] = _inside(settings[key], key, file)
    return settings


def _inside(path: str, key: str, file: str) -> str:
    clean = posixpath.normpath(path.replace("\\", "/"))
    if clean.startswith(("/", "~")) or clean[1:2] == ":" or clean.split("/")[0] == "..":
        raise UsageError(f"{file}: `{key}` must stay inside the game's folder, but has {path!r}.")
    if clean == "." and key != "path":
        raise UsageError(f"{file}: `{key}` cannot be the game's whole folder. Name a file or folder in it.")
    return clean

"""The inputs of an installation that are not in the tree: uv's variables and files, and packages on this machine."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from string import Template

from migrator.model.digest import key_of
from migrator.runtimes.credentials import referenced
from migrator.runtimes.local_sources import read_settings, source_stamps

SOURCE_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
SOURCE_KEYS = ("index", "index-url", "extra-index-url", "find-links")
NO_EFFECT = re.compile(
    r"UV_((NO_)?CACHE(_DIR)?|HTTP_\w+|CONCURRENT_\w+|LINK_MODE|RUN_\w+|INTERNAL__PARENT\w+|(TOOL|PUBLISH|PYTHON)_\w+)"
)
"""Any other variable counts as an input, so that one that a later uv adds does too."""


class UvSettings:
    """The user's own."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._variables = {
            name: value for name, value in env.items() if name.startswith("UV_") and not NO_EFFECT.fullmatch(name)
        }
        self._files = {path: text for path in _config_files(env) if (text := read_settings(path))}
        places = [place for name in SOURCE_VARIABLES for place in _listed(env.get(name, ""))]
        places += [place for path, text in self._files.items() for place in _configured(text, path.parent)]
        self.local_sources = source_stamps(places)
        # Credentials count: with some strategies, uv passes over an index that refuses them.
        logins = read_settings(env.get("NETRC") or os.path.expanduser("~/.netrc"))
        lists = source_stamps(env.get("UV_BUILD_CONSTRAINT", "").split())
        self.key = key_of(self._variables, list(self._files.values()), self.local_sources, logins, lists)

    @property
    def has_cutoff(self) -> bool:
        return "UV_EXCLUDE_NEWER" in self._variables or any("exclude-newer" in text for text in self._files.values())


def variables_in(lines: Iterable[str], env: Mapping[str, str]) -> dict[str, str]:
    """Those that uv expands in these lines of a requirements file."""
    return {name: env[name] for name in referenced("\n".join(lines)) if name in env}


def local_sources_in(lines: Iterable[str], env: Mapping[str, str]) -> dict[str, object]:
    """The state of the files and folders of this machine that these lines of a requirements file name."""
    place = re.compile(r"(?:-\S+\s+|[\w.-]+\s*(?:\[.*?\])?\s*@\s*)?(.*?)(?:\[[\w, -]*\])?(?:\s*;.*|\s+--hash.*)?")
    found = (place.fullmatch(Template(line).safe_substitute(env)) for line in lines)
    return source_stamps(match[1] for match in found if match)


def _config_files(env: Mapping[str, str]) -> list[Path]:
    if given := env.get("UV_CONFIG_FILE"):
        return [Path(given)]
    user = [env.get("XDG_CONFIG_HOME"), os.path.expanduser("~/.config"), env.get("APPDATA")]
    system = [*(env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc", env.get("PROGRAMDATA")]
    return [Path(folder, "uv", "uv.toml") for folder in (*user, *system) if folder]


def _listed(value: str) -> list[str]:
    return [*value.split(","), *(re.sub(r"^[\w-]+=", "", word) for word in value.split())]


def _configured(text: str, folder: Path) -> Iterator[str]:
    # uv will say what is wrong with the file.
    with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError):
        document = tomllib.loads(text)
        for given in (table.get(key, []) for table in (document, document.get("pip", {})) for key in SOURCE_KEYS):
            for entry in given if isinstance(given, list) else [given]:
                place = entry["url"] if isinstance(entry, dict) else entry
                yield place if "://" in place else str(folder / place)

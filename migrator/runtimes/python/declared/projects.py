"""Reads the packaging files of one project: the game, or a library in its tree.

uv is not asked, as it learns a project's dependencies by running its build back end unless they are static.
"""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Any

from migrator.model.build import Build
from migrator.runtimes.python.declared import poetry
from migrator.runtimes.python.declared.needs import Needs, Unreadable, join, located, name_of, read_toml, with_marker
from migrator.runtimes.python.declared.requirement_files import read_file
from migrator.runtimes.python.declared.setup_files import read_setup_cfg, read_setup_py

UV_SETTINGS = (
    *("resolution", "prerelease", "fork-strategy", "index-strategy", "exclude-newer", "exclude-newer-package"),
    *("dependency-metadata", "build-constraint-dependencies", "extra-build-dependencies", "extra-build-variables"),
    *("config-settings", "config-settings-package", "no-binary", "no-binary-package", "no-build", "no-build-package"),
)
"""These change what is installed, and are handed to uv as they are."""


def read_project(build: Build, folder: str) -> Needs:
    document = read_toml(build, join(folder, "pyproject.toml"))
    project, tools = document.get("project", {}), document.get("tool", {})
    needs = Needs(name=project.get("name", ""), python=project.get("requires-python", ""))
    if not isinstance(project.get("dependencies", []), list):
        raise Unreadable(f"`dependencies` in {join(folder, 'pyproject.toml')} must be a list")
    needs.requirements += project.get("dependencies", [])
    needs.extras |= project.get("optional-dependencies", {})
    if "dependencies" in project.get("dynamic", []):
        for file in _dynamic_files(tools):
            read_file(build, join(folder, file), needs)
    if "poetry" in tools:
        poetry.read_poetry(tools["poetry"], needs)
    # Static dependencies in [project] are final; a setup.py beside them is about something else.
    if "dependencies" not in project:
        read_setup_cfg(build, folder, needs)
        read_setup_py(build, folder, needs)
    if not needs.requirements:
        poetry.read_pipfile(read_toml(build, join(folder, "Pipfile")), needs)
    if table := tools.get("uv", {}) | read_toml(build, join(folder, "uv.toml")):
        _read_uv(build, folder, table, needs)
    return needs


def _dynamic_files(tools: dict[str, Any]) -> list[str]:
    files = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
    hatch = tools.get("hatch", {}).get("metadata", {}).get("hooks", {}).get("requirements_txt", {})
    return [*([files] if isinstance(files, str) else files), *hatch.get("files", [])]


def _read_uv(build: Build, folder: str, table: dict[str, Any], needs: Needs) -> None:
    needs.constraints += _list(table, "constraint-dependencies")
    needs.excluded += _list(table, "exclude-dependencies")
    needs.uv_settings = {key: table[key] for key in UV_SETTINGS if key in table}
    needs.options += [f"--find-links {located(folder, link)}" for link in _list(table, "find-links")]
    needs.options += [f"--extra-index-url {url}" for url in _list(table, "extra-index-url")]
    needs.options += [f"--index-url {table['index-url']}"] if "index-url" in table else []
    needs.options += ["--no-index"] if table.get("no-index") else []
    sources = {name_of(name): source for name, source in table.get("sources", {}).items()}
    sources = {name: source if isinstance(source, list) else [source] for name, source in sources.items()}
    used = {source.get("index") for line in needs.requirements for source in sources.get(name_of(line), [])}
    for index in table.get("index", []):
        if index.get("format") == "flat":
            needs.options.append(f"--find-links {located(folder, index['url'])}")
        elif not index.get("explicit") or index.get("name") in used:
            needs.options.append(f"--{'' if index.get('default') else 'extra-'}index-url {index['url']}")

    def from_sources(line: str) -> list[str]:
        name, marker = re.split(r"[\s<>=!~(;@](?![^\[]*\])", line)[0], line.partition(";")[2].strip()
        return [
            with_marker(f"{name} @ {place}", marker, source.get("marker"))
            for source in sources.get(name_of(line), [])
            if (place := _member(build, folder, name_of(line)) if source.get("workspace") else poetry.location(source))
        ] or [line]

    needs.requirements = [placed for line in needs.requirements for placed in from_sources(line)]
    needs.overrides = [placed for line in _list(table, "override-dependencies") for placed in from_sources(line)]


def _list(table: dict[str, Any], key: str) -> list[str]:
    lines = table.get(key, [])
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise Unreadable(f"uv's `{key}` must be a list of strings")
    return lines


def _member(build: Build, folder: str, name: str) -> str | None:
    """The folder of a project in the game's uv workspace."""
    patterns = read_toml(build, "pyproject.toml").get("tool", {}).get("uv", {}).get("workspace", {}).get("members", [])
    for member in sorted(posixpath.dirname(path) for path in build.tree.files if path.endswith("/pyproject.toml")):
        if any(fnmatchcase(member, join("", pattern)) for pattern in patterns):
            project = read_toml(build, f"{member}/pyproject.toml").get("project", {})
            if name_of(project.get("name", "")) == name:
                return posixpath.relpath(f"/{member}", join("/", folder))
    return None

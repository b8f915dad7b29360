"""Merges a build's files and settings into one statement of what it needs."""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.runtimes.python.declared.locks import ExportLock, read_lock
from migrator.runtimes.python.declared.needs import (
    Needs,
    Unreadable,
    join,
    name_of,
    pinned_version,
    read_text,
    with_marker,
)
from migrator.runtimes.python.declared.projects import read_project
from migrator.runtimes.python.declared.requirement_files import game_files, read_file, read_lines

VERIFIER = "save-migrator"
ARCHIVES = (".whl", ".tar.gz", ".zip")
IN_TREE = "tree:"
"""Stands for the folder into which the tree's own wheels are put."""

LOCAL = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?:\[(?P<extras>[^]]*)\])?\s*@\s*)?"
    r"(?P<path>[^;]+?)(?:#egg=\S*)?(?:\[(?P<more>[^]]*)\])?\s*(?:;\s*(?P<marker>.*))?"
)
PROJECT_ROOT = re.compile(r"^(file:/*\$\{PROJECT_ROOT\}|\{root:uri\})/?")


class Packages(Struct, frozen=True):
    """All that decides a resolution, but for the interpreter and the date."""

    requirements: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    archives: tuple[tuple[str, str], ...] = ()
    """Wheels and source archives in the tree, each with a name for its content."""
    overrides: tuple[str, ...] = ()
    uv_settings: str = ""
    """The game's other settings for uv, as a `uv.toml`."""
    pips_rule: bool = False

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(option for option in self.options if not option.startswith(("-r ", "-c ")))

    @property
    def lines(self) -> tuple[str, ...]:
        return (*self.options, *self.requirements, *self.constraints, *self.overrides)


class Declared(NamedTuple):
    packages: Packages
    paths: tuple[str, ...]
    """Folders of libraries in the tree, which are imported from there."""
    python: str
    """Version specifiers; `||` separates alternatives."""
    pinned_pythons: tuple[tuple[int, int], ...]


def read_declared(build: Build, export_lock: ExportLock) -> Declared:
    try:
        return Merger(build).declared(export_lock)
    except Unreadable as error:
        cause = str(error)
    except (AttributeError, KeyError, TypeError) as error:
        cause = f"a packaging or lock file has an entry of the wrong shape ({type(error).__name__}: {error})"
    raise Unavailable(
        f"The dependencies of {build.name} cannot be read: {cause}. Mend the file, or for an old revision "
        'list them under `requirements` and set `skip_requirements = ["*"]`.'
    )


class Merger:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._skipped = {VERIFIER, *map(name_of, build.settings.skip_requirements)} - {""}
        self._projects: dict[str, Needs] = {}
        self._expanded: set[tuple[str, str]] = set()
        self._paths: list[str] = []
        self._archives: set[str] = set()

    def declared(self, export_lock: ExportLock) -> Declared:
        build = self._build
        configured, listed = Needs(), Needs()
        read_lines(build, "\n".join(build.settings.requirements), "the configuration", configured)
        project, lock = Needs(), Needs()
        if "*" not in build.settings.skip_requirements:
            project, lock = self._project("."), read_lock(build, export_lock)
            for path in game_files(build, guess=not project.requirements):
                read_file(build, path, listed)
        if not (project.requirements or listed.requirements):
            listed.requirements = lock.requirements
            if project.unknown and not (lock.requirements or configured.requirements):
                raise Unreadable(project.unknown)
        self._expanded.add((".", ""))

        added = self._expand(configured.requirements, ".")
        replaced = set(map(name_of, added)) - {""}
        lines = self._expand(_without(project.requirements, replaced), ".")
        lines += _without_stale(self._expand(_without(listed.requirements, replaced), "."), lines)
        self._skipped |= set(map(name_of, project.excluded)) - replaced
        overrides: list[str] = []
        for override in _without(project.overrides, replaced):
            for line in self._expand([override], "."):
                # A folder in the tree gives way to its own requirements, which override nothing.
                (overrides if name_of(line) == name_of(override) else lines).append(line)
        lines = [*_without(lines, replaced), *added]
        own = {name_of(needs.name) for needs in self._projects.values()} - {""}
        skipped = self._skipped | own
        lines = _without(lines, skipped)

        wanted = [*_without(lines, set(map(name_of, overrides))), *overrides]
        constraints = [*project.constraints, *listed.constraints, *_without_stale(lock.constraints, wanted)]
        constraints = [line for line in _without(constraints, replaced | skipped) if not _local(line)]
        options = self._options([*project.options, *lock.options, *listed.options, *configured.options])
        packages = Packages()
        if lines or any(option.startswith("-r ") for option in options):
            archives = tuple((path, build.tree.files[path]) for path in sorted(self._archives))
            constraints += configured.constraints
            packages = Packages(
                requirements=_normalised(lines),
                constraints=_normalised(constraints),
                options=options,
                skipped=_normalised(skipped),
                archives=archives,
                overrides=_normalised(_without(overrides, skipped)),
                uv_settings=_as_toml(project.uv_settings),
                pips_rule="index-strategy" not in project.uv_settings
                and any(needs.pips_rule for needs in (project, listed, configured)),
            )
        pinned = re.findall(r"(?m)^(?:c?python[-@]?)?(\d)\.(\d+)", read_text(build, ".python-version") or "")
        versions = tuple((int(major), int(minor)) for major, minor in pinned)
        return Declared(packages, tuple(self._paths), str(project.python or lock.python), versions)

    def _project(self, folder: str) -> Needs:
        if folder not in self._projects:
            self._projects[folder] = read_project(self._build, folder)
        return self._projects[folder]

    def _expand(self, lines: Iterable[str], folder: str) -> list[str]:
        """Puts what a folder in the tree needs in the place of that folder."""
        found = []
        for line in _without(map(_named_by_egg, lines), self._skipped):
            local = _local(line)
            if local is None:
                is_own = name_of(line) and name_of(line) == name_of(self._projects.get(folder, Needs()).name)
                found += self._folder(folder, "".join(re.findall(r"^[^;]*?\[(.*?)\]", line))) if is_own else [line]
                continue
            path = join(folder, unquote(PROJECT_ROOT.sub("./", local["path"]).removeprefix("file:")))
            extras = local["extras"] or local["more"] or ""
            if path.endswith(ARCHIVES) and path in self._build.tree.files:
                self._archives.add(path)
                name = local["name"] or re.split(r"-(?=\d)", path.rpartition("/")[2])[0]
                found.append(with_marker(f"{name}{extras and f'[{extras}]'} @ {IN_TREE}{path}", local["marker"]))
            elif path == "." or any(file.startswith(path + "/") for file in self._build.tree.files):
                found += self._folder(path, extras)
            elif _may_apply(local["marker"]):
                raise Unreadable(f"`{line}` is not in the game's folder")
        return found

    def _folder(self, folder: str, extras: str) -> list[str]:
        project = self._project(folder)
        if name_of(project.name) in self._skipped:
            return []
        if folder != "." and folder not in self._paths:
            has_src = any(path.startswith(f"{folder}/src/") for path in self._build.tree.files)
            self._paths += [folder, f"{folder}/src"] if has_src else [folder]
        groups = {"": project.requirements} | {name_of(extra): lines for extra, lines in project.extras.items()}
        found = []
        for group in ("", *map(name_of, extras.split(","))):
            if (folder, group) not in self._expanded:
                self._expanded.add((folder, group))
                found += self._expand(groups.get(group, []), folder)
        return found

    def _options(self, options: list[str]) -> tuple[str, ...]:
        kept = []
        for option in dict.fromkeys(options):
            folder = option.removeprefix("--find-links ")
            if folder == option or "://" in folder or os.path.isabs(folder) or folder.startswith("${"):
                kept.append(option)
            elif folder.partition("/")[0] == "..":
                raise Unreadable(f"`{option}` is not in the game's folder; give its absolute path")
            elif found := [
                path
                for path in self._build.tree.files
                if path.endswith(ARCHIVES) and (path.rpartition("/")[0] or ".") == folder
            ]:
                self._archives.update(found)
                kept.append(f"--find-links {IN_TREE}{folder}")
        return tuple(kept)


def _local(line: str) -> re.Match[str] | None:
    match = LOCAL.fullmatch(line.split(" --hash")[0].strip())
    if match is None or (name_of(line) and not match["name"]):
        return None
    place = PROJECT_ROOT.sub("", match["path"])
    if place.startswith("file://") or os.path.isabs(place):
        # A folder elsewhere on this machine would change without a trace in any key, so it must be refused.
        return None if place.partition("#")[0].endswith(ARCHIVES) else match
    return None if "://" in place else match


def _named_by_egg(line: str) -> str:
    match = re.fullmatch(r"(\S+://\S+?)[#&]egg=([\w.-]+(?:\[.*?\])?)&?(\S*)(.*)", line)
    if match is None or name_of(line):
        return line
    return f"{match[2]} @ {match[1]}{match[3] and '#' + match[3]}{match[4]}"


def _may_apply(marker: str | None) -> bool:
    from packaging.markers import Marker

    try:
        return not marker or "python" in marker or Marker(marker).evaluate()
    except ValueError:
        return True


def _without(lines: Iterable[str], names: set[str]) -> list[str]:
    return [line for line in lines if not name_of(line) or name_of(line) not in names]


def _without_stale(pins: list[str], requirements: list[str]) -> list[str]:
    """Leaves out the pins that were not renewed after a requirement changed."""
    shared = (set(map(name_of, pins)) & set(map(name_of, requirements))) - {""}
    if not shared:
        return pins
    from packaging.requirements import Requirement

    def fits(version: str, line: str) -> bool:
        try:
            wanted = Requirement(line.split(" --hash")[0])
            return not wanted.url and wanted.specifier.contains(version, prereleases=True)
        except ValueError:
            return True  # uv will say what is wrong with it.

    def is_stale(name: str) -> bool:
        versions = [version for pin in pins if name_of(pin) == name and (version := pinned_version(pin))]
        lines = [line for line in requirements if name_of(line) == name]
        return bool(versions) and not any(fits(version, line) for version in versions for line in lines)

    return _without(pins, set(filter(is_stale, shared)))


def _as_toml(table: dict[str, Any]) -> str:
    if not table:
        return ""
    import tomlkit

    return tomlkit.dumps(table)


def _normalised(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({" ".join(line.split()) for line in lines}))

"""Turns the dependency tables of Poetry, Pipenv and uv into standard requirements."""

import re
from typing import Any

from migrator.runtimes.python.declared.needs import Needs, name_of, with_marker

MARKER_KEYS = ("sys_platform", "platform_system", "os_name", "platform_machine", "python_version")


def read_poetry(table: dict[str, Any], needs: Needs) -> None:
    needs.name = needs.name or table.get("name", "")
    dependencies = dict(table.get("dependencies", {}))
    needs.python = needs.python or " || ".join(ranges(dependencies.pop("python", "*")))
    listed = {name_of(line) for line in needs.requirements}
    optional: dict[str, list[str]] = {}
    for name, given in dependencies.items():
        for entry in given if isinstance(given, list) else [given]:
            line = requirement(name, entry)
            if isinstance(entry, dict) and entry.get("optional"):
                optional.setdefault(name_of(name), []).append(line)
            elif name_of(name) not in listed:
                needs.requirements.append(line)
            elif " @ " in line:
                # Beside [project], Poetry's table only tells where a package comes from.
                needs.requirements = [*(old for old in needs.requirements if name_of(old) != name_of(name)), line]
    for extra, names in table.get("extras", {}).items():
        needs.extras.setdefault(extra, [line for name in names for line in optional.get(name_of(name), [])])
    needs.options += [f"--extra-index-url {source['url']}" for source in table.get("source", []) if "url" in source]


def read_pipfile(table: dict[str, Any], needs: Needs) -> None:
    needs.requirements += [requirement(name, entry) for name, entry in table.get("packages", {}).items()]
    needs.options += pipenv_sources(table.get("source", []))
    if version := table.get("requires", {}).get("python_version"):
        needs.python = needs.python or f">={version}"


def pipenv_sources(sources: list[dict[str, Any]]) -> list[str]:
    # Every Pipfile names the public index, which would bypass the user's mirror.
    return [f"--extra-index-url {source['url']}" for source in sources if source.get("name") != "pypi"]


def requirement(name: str, entry: str | dict[str, Any]) -> str:
    table = {"version": entry} if isinstance(entry, str) else entry
    if table.get("extras"):
        name += f"[{','.join(table['extras'])}]"
    place = location(table)
    line = f"{name} @ {place}" if place else name + _enclosing_range(ranges(table.get("version", "*")))
    markers = [f"{key} {table[key]}" for key in MARKER_KEYS if key in table]
    platform = f"sys_platform == '{table['platform']}'" if "platform" in table else None
    return with_marker(line, table.get("markers"), python_marker(table.get("python", "*")), platform, *markers)


def location(table: dict[str, Any]) -> str | None:
    if "git" in table:
        ref = next((f"@{table[key]}" for key in ("rev", "ref", "tag", "branch") if table.get(key)), "")
        url = re.sub(r"^(\w+@[^:/]+):", r"ssh://\1/", table["git"].removeprefix("git+"))
        return f"git+{url}{ref}" + (f"#subdirectory={table['subdirectory']}" if table.get("subdirectory") else "")
    return next((str(table[key]) for key in ("path", "file", "url") if key in table), None)


def ranges(constraint: str) -> list[str]:
    """Standard version specifiers, any of which may hold."""
    clause = re.compile(r"(\^|~=|~|[<>!=]=?=?)?\s*v?(\d[\w.*+!-]*)")
    return [
        ",".join(_standard(*found) for found in clause.findall(alternative))
        for alternative in re.split(r"\|\|?", constraint)
    ]


def python_marker(constraint: str) -> str:
    def test(clause: str) -> str:
        operator, version = re.split(r"(?=\d)", clause, maxsplit=1)
        return f"python{'_full' if version.count('.') > 1 else ''}_version {operator} '{version}'"

    alternatives = ranges(constraint)
    return " or ".join(" and ".join(map(test, one.split(","))) for one in alternatives) if all(alternatives) else ""


def _standard(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return ("==" if operator in ("", "=") else operator) + version
    version = version.removesuffix(".*")
    numbers = [int(number) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
    if operator == "~":
        raised = min(1, len(numbers) - 1)
    else:
        raised = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    return f">={version},<" + ".".join(map(str, [*numbers[:raised], numbers[raised] + 1]))


def _enclosing_range(alternatives: list[str]) -> str:
    """The standard has no "or", so this spans from the first alternative to the last."""
    if len(alternatives) == 1:
        return alternatives[0]
    lower = [clause for clause in alternatives[0].split(",") if clause.startswith(">")]
    upper = [clause for clause in alternatives[-1].split(",") if clause.startswith("<")]
    return ",".join(lower + upper) if lower else alternatives[-1]

"""Finds programs, and names them and our own scripts without running anything."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from migrator.model import limits
from migrator.model.digest import digest, key_of
from migrator.model.errors import Unavailable

RUNTIMES = Path(__file__).parent.parent
LIMITS = {
    "bytes": limits.OBSERVATION_BYTES,
    "depth": limits.OBSERVATION_DEPTH,
    "values": limits.INSPECTED_VALUES,
    "names": limits.TABLE_NAMES,
}


def stamp(program: str | Path | None) -> str:
    """Changes when the program is replaced."""
    if program is None or not os.path.exists(program):
        return "missing"
    status = os.stat(program)
    return key_of(os.path.realpath(program), status.st_size, status.st_mtime_ns)


@cache
def scripts_stamp(runtime: str) -> str:
    files = sorted(file for folder in ("javascript", runtime) for file in (RUNTIMES / folder).glob("*/*.cjs"))
    return digest(b"".join(file.read_bytes() for file in files))


def on_path(name: str, path: str | None = None) -> str:
    program = shutil.which(name, path=path)
    if program is None:
        raise Unavailable(f"This game needs `{name}`, which is not on PATH. Install Node.js 26 or later, with npm.")
    return program


@cache
def real_node(found: str) -> str:
    """Version managers put a shim on PATH that looks in the home folder, and a game's home folder is empty."""
    real = Path(found).resolve()
    if real.stem in ("node", "nodejs") and not any(word in found.lower() for word in ("shim", "volta")):
        return found
    asked = subprocess.run([found, "-p", "process.execPath"], stdin=subprocess.DEVNULL, capture_output=True)
    return asked.stdout.decode().strip() or found


def node_stamp() -> str:
    found = shutil.which("node")
    return stamp(found and real_node(found))


def with_node(env: dict[str, str], tree: Path | None = None) -> dict[str, str]:
    """The environment with the tree's installed commands, and the Node behind a shim, first on PATH."""
    first = [str(folder / "node_modules" / ".bin") for folder in (tree, tree.parent)] if tree else []
    if (found := shutil.which("node")) and real_node(found) != found:
        first.append(os.path.dirname(real_node(found)))
    return env | {"PATH": os.pathsep.join([*first, env.get("PATH", "")])}


def guarded(env: dict[str, str], workspace_root: Path, *scripts: Path) -> dict[str, str]:
    """The environment in which every Node process loads the guard against writes and network use, and these scripts."""
    required = [f'--require "{script.as_posix()}"' for script in (RUNTIMES / "node/js/guard.cjs", *scripts)]
    options = " ".join([*required, env.get("NODE_OPTIONS", "")]).strip()
    return env | {"NODE_OPTIONS": options, "MIGRATOR_WORKSPACE": str(workspace_root)}

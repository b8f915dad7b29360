"""Finds the Pythons that are installed, with `uv python`."""

import contextlib
import glob
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from msgspec import Struct

from migrator.model.errors import Unavailable
from migrator.runtimes.python.uv_command import uv_environment, uv_program

OLDEST = (3, 7)
PROGRAM_NAME = re.compile(r"python(3(\.\d+)?)?(\.exe)?")
UV_SECONDS = 120


class Interpreter(Struct, frozen=True):
    path: str
    version: tuple[int, ...]
    stamp: tuple[int, int]
    """Changes when the program is replaced."""

    @classmethod
    def at(cls, path: str, version: tuple[int, ...]) -> Interpreter:
        status = os.stat(path)
        return cls(os.path.realpath(path), version, (status.st_size, status.st_mtime_ns))

    @property
    def minor(self) -> tuple[int, ...]:
        return self.version[:2]

    @property
    def name(self) -> str:
        return ".".join(map(str, self.version))


def own() -> Interpreter:
    return Interpreter.at(getattr(sys, "_base_executable", sys.executable), tuple(sys.version_info[:3]))


def installed() -> list[Interpreter]:
    """The verifier's own first, then the others from the newest."""
    listing = _uv_python("list", "--only-installed", "--output-format=json", PATH=os.pathsep.join(_search_path()))
    others = {
        Interpreter.at(entry["path"], _numbers(entry["version"]))
        for entry in json.loads(listing)
        if (entry["implementation"], entry["variant"]) == ("cpython", "default")
    }
    usable = [other for other in others - {own()} if other.minor >= OLDEST]
    return [own(), *sorted(usable, key=lambda other: (other.version, other.path), reverse=True)]


def identify(program: str) -> Interpreter:
    """The interpreter that this program starts, which may be a shim."""
    path = _uv_python("find", "--no-project", program)
    return Interpreter.at(path, _numbers(_uv_python("find", "--no-project", "--show-version", path)))


def stamps() -> list[Interpreter]:
    """Changes when a Python appears or is replaced. The entries have no version.

    Every run needs this, so it does not ask uv: with 9 Pythons, `uv python list` takes 22 ms, and 2.2 s the first time.
    """
    found = {own()}
    for folder in _search_path():
        with contextlib.suppress(OSError):
            programs = [os.path.join(folder, name) for name in os.listdir(folder) if PROGRAM_NAME.fullmatch(name)]
            found.update(Interpreter.at(program, ()) for program in programs if os.path.isfile(program))
    return sorted(found, key=lambda one: (one.path, one.version))


def _search_path() -> list[str]:
    """PATH, with the folders of version managers in the place of their shims.

    Through pyenv's shims, uv 0.14 finds 1 of 9 versions and takes 1.8 s on every call.
    """
    home, env = Path(os.path.expanduser("~")), os.environ
    data = Path(env.get("XDG_DATA_HOME") or env.get("APPDATA") or home / ".local/share")
    pyenv = env.get("PYENV_ROOT") or home / ".pyenv"
    installations = [
        (pyenv, "versions/3.*"),
        (pyenv, "pyenv-win/versions/3.*"),
        (data, "mise/installs/python/3.*"),
        (env.get("ASDF_DATA_DIR") or home / ".asdf", "installs/python/3.*"),
        ("/Library/Frameworks/Python.framework", "Versions/3.*"),
        (env.get("RUNNER_TOOL_CACHE"), "Python/3.*/*64"),
        # uv finds the rest by itself. They are here for `stamps`.
        (env.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python", "cpython-3.*"),
        (data, "uv/data/python/cpython-3.*"),
        (env.get("LOCALAPPDATA"), "Programs/Python/Python3*"),
        (env.get("PROGRAMFILES"), "Python3*"),
    ]
    folders = [
        os.path.join(root, name, "" if sys.platform == "win32" else "bin")
        for root, pattern in installations
        if root
        for name in sorted(glob.glob(pattern, root_dir=root))
    ]
    folders += filter(os.path.isabs, os.get_exec_path())
    # The Microsoft Store's aliases may start a download.
    unique = dict.fromkeys(map(os.path.realpath, folders))
    return [folder for folder in unique if os.path.basename(folder) not in ("shims", "WindowsApps")]


def _uv_python(*arguments: str, **variables: str) -> str:
    command = [uv_program(), "python", *arguments, "--offline", "--no-config"]
    env = uv_environment() | variables
    try:
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=UV_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"`uv python {arguments[0]}` did not end within {UV_SECONDS} s.") from error
    if done.returncode:
        raise Unavailable(f"`uv python {arguments[0]}` failed:\n{done.stderr.strip()}")
    return done.stdout.strip()


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))

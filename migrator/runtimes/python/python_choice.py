"""Chooses, among the installed Pythons, those that a build may run on."""

import os
import re
import shutil
from functools import cached_property

from migrator.model.build import Build
from migrator.model.errors import Unavailable, UsageError
from migrator.runtimes.python import interpreters
from migrator.runtimes.python.declared import Declared
from migrator.runtimes.python.interpreters import OLDEST, Interpreter

YEAR = 31_556_952
PYTHON_3_9 = 1_601_856_000
VERSION = re.compile(r"(?:c?python[-@]?)?(\d+(?:\.\d+){0,2})")


def released(interpreter: Interpreter) -> int:
    """Roughly when this line of Python came out. There has been one each October."""
    return PYTHON_3_9 + (interpreter.version[1] - 9) * YEAR


def program_of(setting: str | None) -> str | None:
    """The interpreter's path, if the setting is no version."""
    if not setting or VERSION.fullmatch(setting) or setting.lstrip().startswith(("<", ">", "=", "!", "~=")):
        return None
    return os.path.abspath(shutil.which(os.path.expanduser(setting)) or os.path.expanduser(setting))


class PythonChoice:
    def __init__(self) -> None:
        self._own = interpreters.own()
        self._identified: dict[str, Interpreter] = {}
        self._fitting: dict[str, list[Interpreter]] = {}

    @cached_property
    def installed(self) -> list[Interpreter]:
        return interpreters.installed()

    def best(self, build: Build, declared: Declared) -> Interpreter:
        """The first candidate. Where that is the verifier's own Python, no others are looked for."""
        if not program_of(build.settings.python):
            pinned = () if build.settings.python else declared.pinned_pythons[:1]
            if pinned in ((), (self._own.minor,)) and _allows(_wanted(build, declared), self._own.version):
                return self._own
        return self.candidates(build, declared)[0]

    def candidates(self, build: Build, declared: Declared) -> list[Interpreter]:
        """One for each line of Python that fits: the verifier's own first, then the nearest to it."""
        setting = build.settings.python
        if program := program_of(setting):
            return [self._identify(program)]
        wanted = _wanted(build, declared)
        source = "`python` in the configuration" if setting else "its packaging files"
        fitting = self._fit(wanted)
        pinned = [minor for minor in declared.pinned_pythons if minor >= OLDEST and _allows(wanted, (*minor, 99))]
        if pinned and not setting:
            fitting = [one for minor in pinned for one in fitting if one.minor == minor]
            wanted, source = "=={}.{}.*".format(*pinned[0]), ".python-version"
        if not fitting:
            raise Unavailable(self._none_fits(build, wanted, source))
        return fitting

    def _fit(self, wanted: str) -> list[Interpreter]:
        if wanted not in self._fitting:
            lines: dict[tuple[int, ...], Interpreter] = {}
            for one in self.installed:
                if _allows(wanted, one.version):
                    lines.setdefault(one.minor, one)
            own = self._own.version[1]
            self._fitting[wanted] = sorted(lines.values(), key=lambda one: (abs(one.version[1] - own), one.version))
        return self._fitting[wanted]

    def _identify(self, program: str) -> Interpreter:
        if program not in self._identified:
            if not os.path.isfile(program):
                raise Unavailable(f"There is no Python at {program}. Correct `python` in the configuration.")
            try:
                found = interpreters.identify(program)
            except Unavailable as error:
                raise Unavailable(
                    f"{program} does not run as a Python 3.7 or later. Correct `python` in the configuration.\n{error}"
                ) from error
            if found.minor < OLDEST:
                raise Unavailable(f"{program} is Python {found.name}, and games need 3.7 or later here.")
            self._identified[program] = found
        return self._identified[program]

    def _none_fits(self, build: Build, wanted: str, source: str) -> str:
        have = ", ".join(dict.fromkeys(one.name for one in sorted(self.installed, key=lambda one: one.version)))
        shown = wanted.removeprefix("==").removesuffix(".*") if re.fullmatch(r"==[\d.]+\*?", wanted) else wanted
        need = f"{build.name} needs Python {shown}, by {source}"
        lines = [f"3.{minor}" for minor in range(OLDEST[1], 100) if _allows(wanted, (3, minor, 99))]
        if VERSION.fullmatch(shown) and tuple(map(int, shown.split("."))) >= OLDEST:
            lines = [shown]
        if not lines:
            return f"{need}, and games need 3.7 or later here. Set `python` for this revision, or `skip` it."
        return (
            f"{need}, but the installed ones are {have}. "
            f"Run `uv python install {lines[0]}` or `pyenv install {lines[0]}`, or set `python` for this revision."
        )


def _wanted(build: Build, declared: Declared) -> str:
    """The range of versions that the configuration gives, or else the build's files."""
    setting = build.settings.python
    exact = VERSION.fullmatch(setting or "")
    wanted = f"=={exact[1]}.*" if exact else setting or declared.python
    try:
        _allows(wanted, OLDEST)
    except ValueError as error:
        if setting:
            raise UsageError(f'`python` is {setting!r}. Give a version, a range such as ">=3.9", or a path.') from error
        raise Unavailable(f"{build.name} asks for Python {wanted!r}, which is no range. Set `python`.") from error
    return wanted


def _allows(wanted: str, version: tuple[int, ...]) -> bool:
    if not wanted:
        return True
    from packaging.specifiers import SpecifierSet

    # Projects write `==3.9` for any 3.9, and setuptools used to take `>=3.6.*`.
    wanted = re.sub(r"(==\s*\d+\.\d+)(?![\d.])", r"\1.*", re.sub(r"([<>]=?\s*[\d.]+)\.\*", r"\1", wanted))
    ranges = [SpecifierSet(one) for one in wanted.split("||")]
    return any(one.contains(".".join(map(str, version))) for one in ranges)

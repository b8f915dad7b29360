"""Gives each build a virtualenv with its own Python and dependencies, shared with all builds that need the same."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.errors import MigratorError, Unavailable
from migrator.model.settings import Settings
from migrator.runtimes.cached_folder import DONE, cached_folder
from migrator.runtimes.protocol import Context
from migrator.runtimes.python.declared import Declared, Packages, read_declared
from migrator.runtimes.python.installer import Installer, UvFailed
from migrator.runtimes.python.interpreters import Interpreter, stamps
from migrator.runtimes.python.python_choice import YEAR, PythonChoice, program_of, released
from migrator.runtimes.python.resolving import TODAY, Resolution, Resolver, timestamp

PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
Failures = list[tuple[Interpreter, UvFailed]]


@dataclass(frozen=True)
class Environment:
    python: Path
    """The virtualenv's interpreter."""
    folder: Path
    paths: tuple[str, ...] = ()
    """Folders to import from, relative to the run's own tree: libraries that the game requires by path."""


class Plan(NamedTuple):
    python: Interpreter
    resolution: Resolution


class Environments:
    """Shared between threads. Making one starts nothing."""

    def __init__(self, context: Context) -> None:
        self._cache, self._with_local_packages = context.cache.absolute(), context.with_local_packages
        self._pythons = PythonChoice()
        self._installer = Installer(context)
        self._expected: list[Build] = []
        self._declared: dict[str, Declared] = {}
        self._resolvers: dict[tuple[Packages, Interpreter], Resolver] = {}
        self._failed: dict[str, UvFailed] = {}

    def fingerprint(self, settings: Settings) -> str:
        """Changes when a Python that could be chosen changes or appears, or the sources of packages do."""
        sources = self._installer.inputs(Packages(tuple(settings.requirements)))
        if program := program_of(settings.python):
            return key_of(os.path.isfile(program) and Interpreter.at(program, ()), sources)
        return key_of(stamps(), sources)

    def plan_environments(self, builds: Sequence[Build]) -> None:
        self._expected = [*self._expected, *builds]

    def environment_key(self, build: Build) -> str:
        """Names the interpreter and the dependencies, and installs nothing."""
        declared = self._declarations(build)
        return key_of(self._packages_key(build, declared), declared.paths)

    def _packages_key(self, build: Build, declared: Declared) -> str:
        if declared.packages == Packages():
            return key_of(self._pythons.best(build, declared))
        if not build.is_new and self._installer.named_by(declared.packages):
            self._with_local_packages.add(build.id)
        if not build.is_current:
            pythons = self._pythons.candidates(build, declared)
            return key_of(pythons, declared.packages, build.revision.date, self._installer.inputs(declared.packages))
        failures: Failures = []
        best = next(self._plans(build, failures), None)
        if best is None:
            raise _unavailable(build, *failures[0])
        # Only where a package must be compiled can the first plan fail and another Python take over.
        fallbacks = self._pythons.candidates(build, declared) if best.resolution.unbuilt else None
        return key_of(self._key(declared.packages, best), fallbacks)

    def prepare(self, build: Build) -> Environment:
        declared = self._declarations(build)
        unresolved: Failures = []
        uninstalled: Failures = []
        for plan in self._plans(build, unresolved):
            try:
                folder = self._virtualenv(build, declared.packages, plan)
                return Environment(folder / PYTHON, folder, declared.paths)
            except UvFailed as failure:
                if not (failure.is_about_packages and plan.resolution.unbuilt):
                    raise _unavailable(build, plan.python, failure) from None
                uninstalled.append((plan.python, failure))
        raise _unavailable(build, *(uninstalled or unresolved)[0])

    def _declarations(self, build: Build) -> Declared:
        if build.id not in self._declared:
            self._declared[build.id] = read_declared(build, self._installer.export_lock)
        return self._declared[build.id]

    def _plans(self, build: Build, failures: Failures) -> Iterator[Plan]:
        """The best first. Adds to `failures` each Python for which there is none."""
        declared = self._declarations(build)
        if declared.packages == Packages():
            yield Plan(self._pythons.best(build, declared), Resolution())
            return
        # Packages from beyond the build's date are the last resort.
        for allow_newer in (False,) if build.is_current else (False, True):
            plans: list[Plan] = []
            postponed = []
            for python in self._pythons_to_try(build, declared):
                if plans and not _may_have_wheels(python, plans):
                    postponed.append(python)
                elif plan := self._plan(build, python, allow_newer, failures):
                    if plan.resolution.unbuilt:
                        plans.append(plan)
                    else:
                        yield plan
            yield from sorted(plans, key=lambda plan: len(plan.resolution.unbuilt))
            yield from filter(None, (self._plan(build, python, allow_newer, failures) for python in postponed))
            if plans:
                break

    def _pythons_to_try(self, build: Build, declared: Declared) -> Iterator[Interpreter]:
        """After the first choice come the Pythons of the build's era from the newest, then later ones."""
        yield self._pythons.best(build, declared)
        era = _date(build) - YEAR // 4
        others = self._pythons.candidates(build, declared)[1:]
        yield from sorted(others, key=lambda one: (released(one) > era, abs(era - released(one))))

    def _plan(self, build: Build, python: Interpreter, allow_newer: bool, failures: Failures) -> Plan | None:
        packages = self._declarations(build).packages
        fresh = Resolver(self._cache, self._installer, packages, python)
        resolver = self._resolvers.setdefault((packages, python), fresh)
        try:
            if allow_newer:
                return Plan(python, resolver.resolve_allowing_newer(build, _date(build)))
            return Plan(
                python, resolver.resolve(build, _date(build), () if build.is_current else self._dates(packages))
            )
        except UvFailed as failure:
            if not failure.is_about_packages:
                raise _unavailable(build, python, failure) from None
            failures.append((python, failure))
            return None

    def _dates(self, packages: Packages) -> Iterator[int]:
        for build in self._expected:
            with contextlib.suppress(MigratorError):
                if self._declarations(build).packages == packages:
                    yield _date(build)

    def _key(self, packages: Packages, plan: Plan) -> str:
        # The pins stand for the requirements, so that builds that word them differently share an environment.
        sources = packages.options, packages.archives, packages.uv_settings, packages.pips_rule
        pins = plan.resolution.pins
        return key_of(plan.python, pins, pins and (sources, self._installer.inputs(packages)))

    def _virtualenv(self, build: Build, packages: Packages, plan: Plan) -> Path:
        key = self._key(packages, plan)

        def make(folder: Path) -> None:
            if key in self._failed:
                raise self._failed[key]
            try:
                self._installer.create(folder, plan.python)
                if plan.resolution.pins:
                    self._install(build, packages, plan, folder / PYTHON)
            except UvFailed as failure:
                self._failed[key] = failure
                raise

        folder = cached_folder(self._cache, "environments", key, make)
        if not (folder / PYTHON).exists():
            (folder / DONE).unlink(missing_ok=True)
            return cached_folder(self._cache, "environments", key, make)
        return folder

    def _install(self, build: Build, packages: Packages, plan: Plan, python: Path) -> None:
        pins = plan.resolution.pins
        # The versions are exact, so what uv has downloaded before will do without asking the index again.
        with contextlib.suppress(UvFailed):
            return self._installer.install(build, packages, pins, python, "--offline", "--no-build")
        try:
            return self._installer.install(build, packages, pins, python)
        except UvFailed as failure:
            if build.is_current or not (failure.is_about_packages and plan.resolution.unbuilt):
                raise
            # An old source package may need the build tools of its time.
            with contextlib.suppress(UvFailed):
                dated = f"--exclude-newer={timestamp(build.revision.date)}"
                return self._installer.install(build, packages, pins, python, dated)
            raise


def _date(build: Build) -> int:
    return TODAY if build.is_current else build.revision.date


def _may_have_wheels(python: Interpreter, plans: list[Plan]) -> bool:
    """A package that is years older than a Python has no wheels for it either."""
    best = min(plans, key=lambda plan: len(plan.resolution.unbuilt))
    return released(python) < max(best.resolution.unbuilt) + YEAR


def _unavailable(build: Build, python: Interpreter, failure: UvFailed) -> Unavailable:
    if failure.is_about_network:
        step = "The index did not answer: check the network, and uv's settings for index, proxy and certificates."
    else:
        step = "Change them with `requirements` or `skip_requirements`, or choose another `python`, for this revision."
    when = "" if build.is_current else f" as of {timestamp(build.revision.date)[:10]}"
    output = "\n".join(str(failure).splitlines()[-20:])
    return Unavailable(
        f"The dependencies of {build.name}{when} could not be installed for Python {python.name}. {step}\n{output}"
    )

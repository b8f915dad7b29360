"""Resolves requirements as of a date, as few times as a whole history allows."""

import contextlib
import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.credentials import USER_INFO, unexpand
from migrator.runtimes.python.declared import Packages
from migrator.runtimes.python.declared.locks import pylock_pin
from migrator.runtimes.python.declared.needs import name_of, pinned_version
from migrator.runtimes.python.installer import Installer, UvFailed
from migrator.runtimes.python.interpreters import Interpreter
from migrator.runtimes.python.uv_settings import variables_in

TODAY = 1 << 40
"""The date of the new build: later than any commit's."""
DAY = 86400
ANY_DATE = "--exclude-newer=2200-01-01T00:00:00Z"
"""Leaves out just the files that have no upload time."""
FILE_IN_WARNING = re.compile(r"(?m)^warning:.*?([\w.-]+?)-\d[\w.!+-]*\.(?:whl|tar\.\w+|zip)\b")


class Resolution(Struct, frozen=True):
    pins: tuple[str, ...] = ()
    unbuilt: tuple[int, ...] = ()
    """When each package that has no wheel for this interpreter was published."""
    since: int = 0
    until: int = TODAY
    """It holds for all dates in between: its files existed, and nothing better did."""


def timestamp(date: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(date))


class Resolver:
    """For one set of requirements on one interpreter. Shared between threads."""

    def __init__(self, cache: Path, installer: Installer, packages: Packages, python: Interpreter) -> None:
        self._cache, self._installer, self._packages, self._python = cache, installer, packages, python
        self._lock = threading.Lock()
        self._known: list[Resolution] = []
        self._failed: dict[int, UvFailed] = {}
        self._has_dates: dict[str, bool] = {}

    def resolve(self, build: Build, date: int, expected: Iterable[int]) -> Resolution:
        """Tries later dates that will be asked for anyway first, as their answer may settle this one."""
        if found := self._known_for(date):
            return found
        with self._lock:
            later = sorted({other for other in expected if other > date})
            while not (found := self._known_for(date)):
                if date in self._failed:
                    raise self._failed[date]
                above = [known.since for known in self._known if known.until > date]
                later = [other for other in later if other < min(above, default=TODAY + 1)]
                # The latest date comes first, as one answer often settles all. After that, halving is quicker.
                bisects = sum(date < known.until < TODAY for known in self._known) > 1
                attempt = date if self._failed or not later else later[len(later) // 2 if bisects else -1]
                later = [other for other in later if other < attempt]
                try:
                    self._known.append(self._as_of(build, attempt))
                except UvFailed as failure:
                    self._failed[attempt] = failure
            return found

    def resolve_allowing_newer(self, build: Build, date: int) -> Resolution:
        """Lets those packages be newer than the date that cannot be had otherwise."""

        def attempt() -> Resolution:
            exempt = {entry["name"] for entry in self._entries(build) if not 0 < _published(entry) <= date}
            best = self._dated(build, date, exempt)
            for name in sorted(exempt):
                try:
                    best = self._dated(build, date, exempt - {name})
                    exempt.remove(name)
                except UvFailed as failure:
                    if not failure.is_about_packages:
                        raise
            return best

        return self._cached(("beyond", date), attempt)

    def _known_for(self, date: int) -> Resolution | None:
        return next((known for known in self._known if known.since <= date <= known.until), None)

    def _as_of(self, build: Build, date: int) -> Resolution:
        if date != TODAY:
            return self._cached(date, lambda: self._dated(build, date))
        try:
            today = self._cached(("day", int(time.time()) // DAY), lambda: self._today(build))
        except UvFailed as failure:
            if failure.is_about_network:
                # With no network, uv's own cache may still do. That answer is not kept, and settles no other date.
                with contextlib.suppress(UvFailed):
                    offline = self._resolution(self._entries(build, "--offline"), TODAY)
                    return msgspec.structs.replace(offline, since=TODAY)
            raise
        self._known.append(today)
        return msgspec.structs.replace(today, since=TODAY, until=TODAY)

    def _today(self, build: Build) -> Resolution:
        now, entries = int(time.time()), self._entries(build)
        resolution = self._resolution(entries, now)
        has_cutoff = self._installer.settings.has_cutoff or "exclude-newer" in self._packages.uv_settings
        if has_cutoff or any(not _published(one) for one in entries if "wheels" in one or "sdist" in one):
            # An earlier date may then have another answer.
            return msgspec.structs.replace(resolution, since=now)
        return resolution

    def _dated(self, build: Build, date: int, exempt: Iterable[str] = ()) -> Resolution:
        """The date holds for each package but these, and those that no index gives upload times for."""
        cutoff = f"--exclude-newer={timestamp(min(date, _own_cutoff(self._packages)))}"
        while True:
            undated = {name for name, has_dates in dict(self._has_dates).items() if not has_dates}
            options = [f"--exclude-newer-package={name}=false" for name in sorted({*exempt, *undated})]
            try:
                entries, printed = self._installer.resolve(build, self._packages, self._python, [cutoff, *options])
            except UvFailed as failure:
                if not (failure.is_about_packages and self._undated(build, failure.printed) - undated):
                    raise
            else:
                # uv may have gone back to older versions, to do without a package that has no dates.
                if not self._undated(build, printed) - undated:
                    return self._resolution(entries, date)

    def _undated(self, build: Build, printed: str) -> set[str]:
        """Of the packages whose files uv warned of, those that have no file with an upload time."""
        names = set(map(name_of, FILE_IN_WARNING.findall(printed)))
        for name in names - set(self._has_dates):
            alone = msgspec.structs.replace(
                self._packages, requirements=(name,), options=self._packages.sources, constraints=(), overrides=()
            )
            try:
                self._installer.resolve(build, alone, self._python, [ANY_DATE, "--no-deps"])
                self._has_dates[name] = True
            except UvFailed as failure:
                if not failure.is_about_packages:
                    raise
                self._has_dates[name] = False
        return {name for name in names if not self._has_dates[name]}

    def _entries(self, build: Build, *options: str) -> list[dict[str, Any]]:
        return self._installer.resolve(build, self._packages, self._python, options).entries

    def _resolution(self, entries: list[dict[str, Any]], date: int) -> Resolution:
        hashes = {
            (name_of(line), pinned_version(line)): re.findall(r" --hash[= ]\S+", line)
            for line in (*self._packages.constraints, *self._packages.requirements)
            if "--hash" in line
        }
        pins = [pylock_pin(one) + "".join(hashes.get((one["name"], one.get("version")), ())) for one in entries]
        # uv expands the variables again as it installs.
        variables = variables_in(self._packages.lines, self._installer.env)
        pins = [unexpand(USER_INFO.sub("", pin), variables) if " @ " in pin else pin for pin in pins]
        unbuilt = [_published(one) or date for one in entries if "sdist" in one and not one.get("wheels")]
        since = max(map(_published, entries), default=0)
        return Resolution(tuple(sorted(pins)), tuple(unbuilt), min(since, date), date)

    def _cached(self, when: object, resolve: Callable[[], Resolution]) -> Resolution:
        def write(folder: Path) -> None:
            (folder / "resolution.json").write_bytes(msgspec.json.encode(resolve()))

        key = key_of(self._packages, self._python, self._installer.inputs(self._packages), when)
        folder = cached_folder(self._cache, "resolutions", key, write)
        try:
            return msgspec.json.decode((folder / "resolution.json").read_bytes(), type=Resolution)
        except OSError, msgspec.DecodeError:
            write(folder)
            return msgspec.json.decode((folder / "resolution.json").read_bytes(), type=Resolution)


def _own_cutoff(packages: Packages) -> int:
    """The game's own `exclude-newer`, where that is a date."""
    given = str(tomllib.loads(packages.uv_settings).get("exclude-newer"))
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        return TODAY
    # A day counts to its end.
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) + (0 if ":" in given else DAY)


def _published(entry: dict[str, Any]) -> int:
    """When the first file that would be installed appeared, or 0 if the index does not say."""
    times = [file.get("upload-time") for file in entry.get("wheels") or [entry.get("sdist", {})]]
    # The lock rounds down to seconds.
    return min(int(when.timestamp()) + 1 if isinstance(when, datetime) else 0 for when in times)

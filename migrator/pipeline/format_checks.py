"""Holds the saves of a run to the game's schemas and to its version number."""

from collections.abc import Iterator, Mapping

from migrator.analysis import rules
from migrator.analysis.messages import describe_saves
from migrator.analysis.schemas import versions
from migrator.model.build import Build
from migrator.model.errors import UsageError
from migrator.model.report import Severity, Violation
from migrator.model.results import RunResults
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.pipeline.documents import Documents, without_backups
from migrator.pipeline.launcher import Launcher


class FormatChecks:
    def __init__(self, launcher: Launcher, results: RunResults, schemas: Mapping[tuple[Build, str], str]) -> None:
        self._results, self._new, self._schemas = results, launcher.builds.new, schemas
        pairs = zip(launcher.builds.old, self._results.releases, strict=True)
        self._releases = {old.own: release for old, release in pairs if not release.unsupported}
        cases = [
            case
            for build, release in self._releases.items()
            for case in release.cases
            if self._new.settings.version_field or (build, case.save_key.route) in schemas
        ]
        self._resaves = {
            case.save_key: save
            for release in self._releases.values()
            for case in release.cases
            if (self._new, case.save_key.route) in schemas and (save := without_backups(results, case))
        }
        self._documents = Documents(
            launcher, results, cases, [(save_key.route, save) for save_key, save in self._resaves.items()]
        )

    def run(self) -> list[Violation]:
        found = [each for (build, route), path in self._schemas.items() for each in self._validate(build, route, path)]
        return found + list(self._check_version())

    def _saves(self, build: Build) -> Iterator[tuple[SaveKey, Save | None, str]]:
        if build is self._new:
            yield from (
                (fresh_run.save_key, fresh_run.play.save, "the new build's own saves")
                for fresh_run in self._results.fresh_runs
            )
            yield from (
                (save_key, save, f"migrated {describe_saves(save_key)}") for save_key, save in self._resaves.items()
            )
        elif build in self._releases:
            yield from (
                (case.save_key, case.play.save, describe_saves(case.save_key)) for case in self._releases[build].cases
            )

    def _validate(self, build: Build, route: str, path: str) -> Iterator[Violation]:
        """A release cannot be mended any more, so its faults are warnings."""
        from migrator.analysis.schemas.schema_files import BadSchema
        from migrator.analysis.schemas.validity import CannotValidate, GameSchema

        is_new = build is self._new
        severity: Severity = "error" if is_new else "warning"
        title = path if is_new else f"{build.name}'s own {path}"
        try:
            schema = GameSchema(build, path)
        except BadSchema as error:
            if is_new:
                raise UsageError(f"{error}. Correct it.") from error
            yield _not_validated(is_new, path, f"In {build.name}, {error}", SaveKey(build.name))
            return
        known: dict[str, dict[str, str]] = {}
        for save_key, save, whose in self._saves(build):
            if not save or save_key.route != route:
                continue
            try:
                if (document := self._documents.of(build.name, route, save)) is None:
                    why = self._documents.why_not(build.name, route, save)
                    raise CannotValidate(f"A save cannot be held to {title}: {why}")
                if save.id not in known:
                    known[save.id] = schema.violations(document)
            except CannotValidate as error:
                yield _not_validated(is_new, path, str(error), save_key)
                continue
            for field, problem in known[save.id].items():
                message = f"In {whose}, `{field}` does not fit {title}: {problem}."
                yield rules.SCHEMA_VIOLATED.create_violation(
                    field,
                    message,
                    save_key,
                    severity=severity,
                    evidence={"schema": path, "problem": problem},
                    cause=path,
                )

    def _check_version(self) -> Iterator[Violation]:
        """Against releases alone: between two of them, a format may change many times under one number."""
        field = self._new.settings.version_field
        if not field or not any(fresh_run.play.save for fresh_run in self._results.fresh_runs):
            return
        saves = {route: self._documents.of_new(route) for route in self._results.new.routes}
        saves = {route: found for route, found in saves.items() if versions.versions_in(found.values(), field)}
        if not saves:
            message = f"No save of the new build has the `version_field`, `{field}`. Correct it, or add `decode(ctx)`."
            yield rules.create_unproven("version_field", message)
        released = {build: release for build, release in self._releases.items() if release.released}
        for build, release in (released or self._releases).items():
            for route, new in saves.items():
                old, save_key = self._documents.of_old(release, route), SaveKey(build.name, route=route)
                fields = build.settings.version_field or field, field
                if old:
                    yield from versions.check(old, new, fields, self._documents.ids(release), save_key)
                elif save := next((each.play.save for each in release.cases if each.save_key.route == route), None):
                    why = self._documents.why_not(build.name, route, save)
                    message = f"The format of a save from {build.name} was not compared: {why}."
                    yield rules.NOT_CHECKED.create_violation("version_field", message, save_key)


def _not_validated(is_new: bool, path: str, reason: str, save_key: SaveKey) -> Violation:
    return (rules.UNPROVEN if is_new else rules.NOT_CHECKED).create_violation(path, f"{reason}.", save_key)

"""The saves of a run as plain data: their JSON files, or what the adapter decodes."""

from collections.abc import Iterable

from migrator.analysis.messages import describe_failure
from migrator.analysis.schemas.documents import Document, from_decoded, from_files
from migrator.analysis.schemas.layout import known_ids
from migrator.model.call import Failure
from migrator.model.observation import Encoded
from migrator.model.results import Release, RunResults, SaveCase
from migrator.model.routes import function_for
from migrator.model.save import Save
from migrator.model.save_key import MAIN_ROUTE
from migrator.pipeline.decoding import decode_saves
from migrator.pipeline.launcher import Launcher


def without_backups(results: RunResults, case: SaveCase) -> Save | None:
    """What the new build wrote after migrating, without the old files that it kept or copied."""
    resave, old = case.migrated.resave if case.migrated else None, case.play.save
    if not (resave and old) or results.new.has("decode", case.save_key.route):
        return resave
    fresh_runs = [
        fresh_run.play.save for fresh_run in results.fresh_runs if fresh_run.save_key.route == case.save_key.route
    ]
    usual = {path for save in fresh_runs if save for path in save.files}
    kept = set(old.files.values())
    written = {path: content for path, content in resave.files.items() if path in usual or content not in kept}
    return Save(written, resave.clock) if written else resave


class Documents:
    def __init__(
        self,
        launcher: Launcher,
        results: RunResults,
        cases: Iterable[SaveCase],
        resaves: Iterable[tuple[str, Save]] = (),
    ) -> None:
        """For the new build's own saves, these old ones, and what the new build wrote after migrating."""
        self._results, self._new = results, results.new
        self._settings = {build.name: build.settings for build in (old.own for old in launcher.builds.old)}
        self._settings[self._new.name] = launcher.builds.new.settings
        own = [
            (fresh_run.save_key.route, fresh_run.play.save) for fresh_run in results.fresh_runs if fresh_run.play.save
        ]
        self._decoded = decode_saves(launcher, results, cases, [*own, *resaves])
        self._read: dict[tuple[str, str, str], Document | None] = {}

    def of(self, build: str, route: str, save: Save) -> Document | None:
        key = build, route, save.id
        if key not in self._read:
            if isinstance(decoded := self._decoded.get(key), Encoded):
                self._read[key] = from_decoded(decoded.decode())
            elif build == self._new.name and decoded:
                self._read[key] = None
            else:
                self._read[key] = from_files(save, self._settings[build].schema_files if route == MAIN_ROUTE else ())
        return self._read[key]

    def why_not(self, build: str, route: str, save: Save) -> str:
        if isinstance(failure := self._decoded.get((build, route, save.id)), Failure):
            return describe_failure(failure)
        function = function_for("decode", route)
        which = " that `schema_files` names" if self._settings[build].schema_files and route == MAIN_ROUTE else ""
        return f"it holds no JSON file{which}. Give the adapter a `{function}(ctx)` that returns it as plain data"

    def of_new(self, route: str) -> dict[str, Document]:
        """By scenario."""
        fresh_runs = (fresh_run for fresh_run in self._results.fresh_runs if fresh_run.save_key.route == route)
        found = {
            fresh_run.save_key.scenario: self.of(self._new.name, route, fresh_run.play.save)
            for fresh_run in fresh_runs
            if fresh_run.play.save
        }
        return {scenario: document for scenario, document in found.items() if document}

    def of_old(self, release: Release, route: str) -> dict[str, Document]:
        """By scenario, for the saves that scenarios made."""
        cases = (case for case in release.cases if case.save_key.route == route and case.scripted)
        name = release.metadata.name
        found = {case.save_key.scenario: self.of(name, route, case.play.save) for case in cases if case.play.save}
        return {scenario: document for scenario, document in found.items() if document}

    def ids(self, *releases: Release) -> set[str]:
        """Every ID that the new build and these know."""
        plays = [fresh_run.play for fresh_run in self._results.fresh_runs]
        plays += [case.play for release in releases for case in release.cases]
        return known_ids(
            [self._new, *(release.metadata for release in releases)],
            (play.played.observation for play in plays if play.played),
        )

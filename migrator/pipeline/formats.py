"""Finds a game's schemas. A game with none, and with no version field, pays for nothing more."""

import contextlib

from migrator.model.build import Build
from migrator.model.errors import Unavailable, UsageError
from migrator.model.report import Violation
from migrator.model.results import RunResults
from migrator.model.routes import function_for
from migrator.model.save_key import MAIN_ROUTE
from migrator.pipeline.launcher import Launcher


def schema_path(build: Build, route: str) -> str:
    return (route == MAIN_ROUTE and build.settings.schema) or _usual_path(route)


def violations(launcher: Launcher, results: RunResults) -> list[Violation]:
    new = launcher.builds.new
    if new.settings.schema and new.revision.commit is None and new.read(new.settings.schema) is None:
        raise UsageError(f"The schema {new.settings.schema}, which the config names, is missing or ignored by git.")
    places = [each.save_key for each in results.fresh_runs] + [case.save_key for case in results.cases]
    routes = dict.fromkeys(save_key.route for save_key in places)
    builds = [new, *(old.own for old in launcher.builds.old if not old.missing)]
    schemas = {(build, route): path for build in builds for route in routes if (path := _find(build, route))}
    if results.new.failure or not (schemas or new.settings.version_field):
        return []

    from migrator.pipeline.format_checks import FormatChecks

    return FormatChecks(launcher, results, schemas).run()


def _usual_path(route: str) -> str:
    return f"schemas/{function_for('save', route)}.schema.json"


def _find(build: Build, route: str) -> str | None:
    # Files that the clone lacks have made the build unproven already.
    with contextlib.suppress(Unavailable):
        for path in dict.fromkeys([schema_path(build, route), _usual_path(route)]):
            if build.read(path) is not None:
                return path
    return None

"""`migrator record`: lets the developer play a release, and keeps the result as a player's save."""

import itertools
import math
import re
import shlex
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from migrator.features.record.ending import hearing_the_end
from migrator.features.record.keeping import keep_files, keep_profile
from migrator.features.snapshots.add import Origin, add_saves
from migrator.features.snapshots.freeze import Result, obstacle
from migrator.features.snapshots.sent_files import Sent
from migrator.model.build import Build
from migrator.model.errors import Unavailable, UsageError
from migrator.model.request import Request
from migrator.model.snapshot import FOLDER
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection
from migrator.pipeline.snapshots.layout import folder_name
from migrator.runtimes.browser.recording import Window, opened
from migrator.runtimes.workspace import SaveTooLarge

DEFAULT_NAME = "recorded"
NAME = re.compile(r"\w([\w.-]*\w)?")
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Play:
    files: dict[str, bytes]
    clock: int
    folder: Path
    """Where it is kept until it is in a snapshot."""


def record(project: Project, revision: str, name: str | None, force: bool, say: Callable[[str], None]) -> list[Result]:
    """All that can be refused before the play is."""
    selection = Selection(project, Request())
    build = _browser_build(selection, revision)
    name = _free_name(project, selection, build, name, force)
    play = _let_play(project, build, say)
    is_frozen = False
    try:
        sent = Sent(play.folder, name, play.files, play.clock)
        results = add_saves(project, [sent], Origin(revision, clock=play.clock, force=force))
        is_frozen = all(result.status == "frozen" for result in results)
    finally:
        if not is_frozen:
            again = ["migrator", "snapshot", "add", str(play.folder), "--whole", "--rev", build.name, "--name", name]
            again += ["--force"] * force
            say(f"What you played is kept in {play.folder}. To try it again:\n  {shlex.join(again)}")
    if not is_frozen:
        return results
    shutil.rmtree(play.folder, ignore_errors=True)
    return [Result(result.folder, "frozen", f"what you played, as {', '.join(play.files)}") for result in results]


def _browser_build(selection: Selection, revision: str) -> Build:
    old = selection.old(selection.frozen.canonical(revision))
    build = old.own
    if old.missing or build.settings.skip:
        reason = old.missing or f"the config skips it ({build.settings.skip})."
        raise Unavailable(f"{build.name} cannot be run: {reason}")
    if build.runtime != "browser":
        raise UsageError(
            f"`migrator record` is for browser games, and {build.name} has no [browser] table in the config, or "
            "another runtime. Play it as usual, and take its save in with `migrator snapshot add`."
        )
    return build


def _free_name(project: Project, selection: Selection, build: Build, name: str | None, force: bool) -> str:
    def folder(name: str) -> str:
        return f"{FOLDER}/{folder_name(build.name, name)}"

    if name is None:
        names = itertools.chain([DEFAULT_NAME], (f"{DEFAULT_NAME}-{number}" for number in itertools.count(2)))
        return next(each for each in names if not obstacle(project, selection, folder(each), force))
    if not NAME.fullmatch(name):
        raise UsageError(f"`{name}` cannot name a save. Use letters and digits, with `-`, `_` or `.` between them.")
    if found := obstacle(project, selection, folder(name.lower()), force):
        raise UsageError(f"{found.folder}: {found.detail}.")
    return name.lower()


def _let_play(project: Project, build: Build, say: Callable[[str], None]) -> Play:
    with opened(build, project.scheduler.context) as window, hearing_the_end() as heard:
        say(f"{build.name} is open in a browser. Play, and then close its window, or press Enter here.")
        try:
            while not heard and window.is_open():
                time.sleep(POLL_SECONDS)
            return _take(project, build, window)
        except (Unavailable, SaveTooLarge) as error:
            kept = keep_profile(project.folder, window.profile)
            reason = str(error).rstrip(".")
            raise Unavailable(f"{reason}. The browser's profile, with what you played, is kept in {kept}.") from error


def _take(project: Project, build: Build, window: Window) -> Play:
    clues = window.close()
    # Rounded up, or the game would find its own timestamp in the future.
    clock = math.ceil(time.time())
    files = {name: content for name, content in window.workspace.capture(clock).files.items() if name[-1] != "/"}
    if not files:
        advice = "Play until the game saves, or use its save button, before you end the recording"
        raise UsageError(". ".join([f"{build.name} stored nothing, so there is no save to keep", *clues, advice]) + ".")
    return Play(files, clock, keep_files(project.folder, files, clock))

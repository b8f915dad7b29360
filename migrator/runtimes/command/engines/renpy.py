"""Ren'Py 8. The worker is an extension, which the engine runs before it reads the game's script."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

import msgspec

from migrator.model.build import Build
from migrator.model.call import Call, Failure, Reply
from migrator.model.errors import Unavailable
from migrator.runtimes.channel import Problem
from migrator.runtimes.command.engine import WORKERS, Amend, Engine
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace

BUILDS, LOOK_AHEAD = "MIGRATOR_RENPY_BUILDS", "MIGRATOR_RENPY_LOOK_AHEAD"
SCRIPT = re.compile(r"game/.*(\.rpyc?|\.rpa|_ren\.py)")
NEWER_ENGINE = "If the game was made with a newer Ren'Py than the one in `command`, name its own SDK's renpy.sh there"
WORKFLOW = re.compile(r"\.github/workflows/.*\.ya?ml|\.gitlab-ci\.yml")
MAKES_RELEASE = re.compile(rb"(?im)^[^#\n]*(launcher\S*\s+distribute|renconstruct|renutil\s.*distribute|renpy-build)")


class Renpy(Engine):
    arguments = ("{tree}", "run")
    reads_game = forks = True

    def installed_files(self, program: Path) -> Iterable[Path]:
        homes = program.resolve().parent, program.parent.parent / "share/games/renpy"
        return [home / "renpy/vc_version.py" for home in homes]

    def prepare(self, build: Build, workspace: Workspace) -> None:
        if not any(map(SCRIPT.fullmatch, build.tree.files)):
            raise Unavailable(f"{build.name} has no Ren'Py script in `game/`. Keep the adapter beside that folder.")
        env = build.settings.env
        if env.get(BUILDS, "kept") not in ("kept", "clean"):
            raise Unavailable(f'{BUILDS} must be "kept" or "clean", not "{env[BUILDS]}".')
        if not env.get(LOOK_AHEAD, "0").isdecimal():
            raise Unavailable(f'{LOOK_AHEAD} must be a number of lines, not "{env[LOOK_AHEAD]}".')
        is_clean = env[BUILDS] == "clean" if BUILDS in env else _is_built_in_ci(build)
        # The engine never looks at these, but its results now depend on them.
        asked = [".github/workflows", ".gitlab-ci.yml", *filter(WORKFLOW.fullmatch, build.tree.files)]
        workspace.reads.note(workspace.tree / path for path in asked if BUILDS not in env)
        folder = _own_folder(workspace)
        (folder / "found").mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(folder / "found/migrator.rpe", "w") as extension:
            extension.writestr("autorun.py", (WORKERS / "renpy/autorun.py").read_bytes())
        (folder / "builds").write_text("clean" if is_clean else "kept")

    def variables(self, workspace: Workspace, start: Start) -> dict[str, str]:
        folder = _own_folder(workspace)
        return {
            "MIGRATOR_RENPY_FOLDER": str(folder),
            "MIGRATOR_RUNTIMES": str(WORKERS.parents[1]),
            "PYTHONHASHSEED": "0",
            "RENPY_SEARCHPATH": str(folder / "found"),
            "RENPY_LOG_BASE": str(folder),
            # Ren'Py would also look for a folder of saves above the SDK.
            "RENPY_PATH_TO_SAVES": str(workspace.home / ".renpy"),
            "RENPY_MULTIPERSISTENT": str(workspace.home / ".renpy/persistent"),
            "RENPY_DISABLE_BACKUPS": "I take responsibility for this.",
            "RENPY_NO_REDIRECT_STDIO": "1",
            "RENPY_NO_STEAM": "1",
            "PYTHONUNBUFFERED": "1",
        }

    def watch(self, build: Build, workspace: Workspace) -> Amend:
        """A crash later in the story ends no call. As on a web page, it counts unless the old build has it too."""
        crashes = _own_folder(workspace) / "crashes"
        crashes.unlink(missing_ok=True)

        def with_crashes(reply: Reply, call: Call | None) -> Reply:
            if not call and reply.failure and reply.failure.kind == "error":
                message = f"{reply.failure.message.rstrip('.:')}. {NEWER_ENGINE}"
                return Reply(failure=msgspec.structs.replace(reply.failure, message=message))
            if reply.failure or not (call and crashes.exists()):
                return reply
            found = msgspec.json.decode(crashes.read_bytes(), type=list[Problem])
            crashes.unlink()
            relative = workspace.relative
            errors = (Failure("error", relative(each.message), call.name, relative(each.traceback)) for each in found)
            return msgspec.structs.replace(reply, errors=tuple(errors))

        return with_crashes


ENGINE = Renpy()


def _own_folder(workspace: Workspace) -> Path:
    return workspace.private / "renpy"


def _is_built_in_ci(build: Build) -> bool:
    return any(MAKES_RELEASE.search(build.read(path) or b"") for path in build.tree.files if WORKFLOW.fullmatch(path))

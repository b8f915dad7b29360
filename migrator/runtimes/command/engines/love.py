"""LÖVE 11. The engine opens the game's own folder, whose conf.lua hands over to the worker."""

import posixpath

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.runtimes.command.engine import WORKERS, Engine
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace

USUAL_FOLDERS = (".", "src", "game", "source")
GAME_FOLDER = "<the folder of main.lua>"
FOLDER_NOTE, OWN_CONF = "love-folder", "love-conf.lua"
"""One engine serves every workspace, so each keeps these in its private folder."""
HANDOVER = 'return (package.preload.conf or loadfile(os.getenv("MIGRATOR_WORKERS") .. "love/worker.lua"))(...)\n'


class Love(Engine):
    arguments = (GAME_FOLDER,)
    reads_game = True
    traces_exceptions = True

    def prepare(self, build: Build, workspace: Workspace) -> None:
        folder = _game_folder(build, workspace)
        conf = workspace.tree / folder / "conf.lua"
        (workspace.private / FOLDER_NOTE).write_text(folder, "utf-8")
        (workspace.private / OWN_CONF).write_bytes(conf.read_bytes() if conf.is_file() else b"")
        conf.unlink(missing_ok=True)  # It may be a link.
        conf.write_text(HANDOVER, "utf-8")
        workspace.checkout.keep_generated()

    def command(self, words: list[str], workspace: Workspace) -> list[str]:
        return [str(workspace.tree / _noted_folder(workspace)) if word == GAME_FOLDER else word for word in words]

    def variables(self, workspace: Workspace, start: Start) -> dict[str, str]:
        return {
            "MIGRATOR_WORKERS": f"{WORKERS.as_posix()}/",
            "MIGRATOR_LOVE_FOLDER": _noted_folder(workspace),
            "MIGRATOR_LOVE_CONF": str(workspace.private / OWN_CONF),
            "ALSOFT_DRIVERS": "null",
        }


ENGINE = Love()


def _noted_folder(workspace: Workspace) -> str:
    return (workspace.private / FOLDER_NOTE).read_text("utf-8")


def _game_folder(build: Build, workspace: Workspace) -> str:
    """Libraries bring examples with a main.lua of their own, so usual places come first, then the shallowest."""
    tree = workspace.tree
    for folder in (*build.settings.path, posixpath.dirname(build.adapter), *USUAL_FOLDERS):
        if (tree / folder / "main.lua").is_file():
            return posixpath.normpath(folder)
    found = sorted(path.parent.relative_to(tree) for path in tree.rglob("main.lua"))
    if not found:
        raise Unavailable(f"{build.name} has no main.lua, which LÖVE needs. If a tool writes it, run that in `setup`.")
    depth = min(len(path.parts) for path in found)
    first, *others = (path.as_posix() for path in found if len(path.parts) == depth)
    if others:
        raise Unavailable(
            f"{build.name} has a main.lua in each of {', '.join([first, *others])}. "
            f'Name the game\'s folder in the config, as in path = ["{first}"].'
        )
    return first

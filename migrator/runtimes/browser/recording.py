"""Opens a build in a visible browser, for a person to play."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import msgspec

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.model.save import SEED
from migrator.model.settings import Browser
from migrator.runtimes.browser import programs
from migrator.runtimes.browser.controller import Controller
from migrator.runtimes.browser.host import OVERHEAD_SECONDS, Answer
from migrator.runtimes.browser.server import Server
from migrator.runtimes.browser.site import Site, Sites
from migrator.runtimes.protocol import Context, Start
from migrator.runtimes.workspace import Workspace


class Window:
    def __init__(self, controller: Controller, workspace: Workspace) -> None:
        self._controller, self.workspace = controller, workspace
        self.profile = workspace.private / "profile"

    def open(self, site: Site, executable: str | None, port: int | None) -> None:
        start = {
            "page": site.browser.page,
            "port": port,
            "storage": str(self.workspace.storage),
            "profile": str(self.profile),
        }
        self._ask("record", site=site.files | {"executable": executable}, start=start)

    def is_open(self) -> bool:
        return bool(self._ask("watch"))

    def close(self) -> list[str]:
        """Lets the game unload, and brings its storage into the workspace. Gives what went wrong in the page."""
        return list(self._ask("finish"))

    def _ask(self, action: str, **more: Any) -> Any:
        line = self._controller.ask(self.workspace.root.name, {"do": action, **more}, OVERHEAD_SECONDS)
        answer = msgspec.json.decode(line, type=Answer)
        if answer.error is None:
            return msgspec.json.decode(answer.value)
        first = answer.error.message.partition("\n")[0].rstrip(".")
        if first.startswith("browserType.") and action == "record":
            raise Unavailable(f"Chromium could not open a window. {programs.DISPLAY_ADVICE}")
        raise Unavailable(f"The recording failed: {first}.")


@contextlib.contextmanager
def opened(build: Build, context: Context) -> Iterator[Window]:
    """The build is prepared, served and isolated as for a launch. Its clock and its dice are the real ones."""
    named = (build.settings.browser or Browser()).executable
    display, executable = programs.display(), programs.visible_chromium(named)
    programs.playwright()
    with contextlib.ExitStack() as stack:
        workspace = stack.enter_context(contextlib.closing(Workspace(context.supervisor)))
        with context.activities.doing(f"preparing {build.name}"):
            workspace.hold(build)
            site = Sites(context).prepare(build, workspace)
        server = None
        if command := site.browser.server:
            server = Server(command, site.server_env, Start(time.time(), SEED, SEED), workspace, context, pinned=False)
            stack.callback(server.stop)
            if failure := server.wait():
                raise Unavailable(f"{build.name} cannot be run: {failure.message}.\n{failure.output}".strip())
        window = Window(stack.enter_context(contextlib.closing(Controller(context.supervisor, display))), workspace)
        window.open(site, executable, server.port if server else None)
        yield window

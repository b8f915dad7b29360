"""The browser runtime: one Chromium for the whole run, started when the first game is."""

import threading
from collections.abc import Sequence

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.settings import Browser, Settings
from migrator.runtimes.browser import programs
from migrator.runtimes.browser.controller import Controller
from migrator.runtimes.browser.host import BrowserHost
from migrator.runtimes.browser.site import Sites
from migrator.runtimes.javascript.programs import scripts_stamp, stamp
from migrator.runtimes.protocol import Context, Host
from migrator.runtimes.workspace import Workspace


class BrowserRuntime:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._sites = Sites(context)
        self._lock = threading.Lock()
        self._controller: Controller | None = None

    def fingerprint(self, settings: Settings) -> str:
        chromium = programs.find_chromium((settings.browser or Browser()).executable)
        browsers = [chromium] if chromium else programs.own_browsers()
        driver = programs.find_playwright()
        library = driver and driver / "package" / "package.json"
        tools = self._sites.fingerprint(settings)
        return key_of([stamp(each) for each in browsers], stamp(library), scripts_stamp("browser"), tools)

    def plan_environments(self, builds: Sequence[Build]) -> None:
        """Builds share packages through the cache, by their lock files."""

    def environment_key(self, build: Build) -> str:
        programs.playwright()
        programs.chromium((build.settings.browser or Browser()).executable)
        return key_of(self.fingerprint(build.settings), self._sites.environment_key(build))

    def create_host(self, workspace: Workspace) -> Host:
        return BrowserHost(workspace, self._context, self._sites, self._running_controller)

    def unmatched_urls(self, entries: list[str]) -> list[tuple[str, str | None]]:
        return self._controller.unmatched_urls(entries) if self._controller and self._controller.alive else []

    def renew(self) -> None:
        self._sites.renew()

    def close(self) -> None:
        with self._lock:
            if self._controller:
                self._controller.close()
            self._controller = None

    def _running_controller(self) -> Controller:
        with self._lock:
            if self._controller is None or not self._controller.alive:
                self._controller = Controller(self._context.supervisor)
            return self._controller

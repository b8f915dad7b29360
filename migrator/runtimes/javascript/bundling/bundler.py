"""Runs the bundler in a workspace, with the packages that it turns out to need."""

import errno
import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.runtimes.isolation.seccomp import Attempt, is_datagram
from migrator.runtimes.isolation.spawning import WatchedThread
from migrator.runtimes.javascript.bundling.recipe import Recipe
from migrator.runtimes.javascript.bundling.sources import text_of
from migrator.runtimes.javascript.bundling.supplies import Supplies
from migrator.runtimes.javascript.installing import cached_packages
from migrator.runtimes.javascript.packages import link, named
from migrator.runtimes.javascript.programs import RUNTIMES, on_path, real_node, with_node
from migrator.runtimes.protocol import Context
from migrator.runtimes.reads import Reads
from migrator.runtimes.setup import INTERNET, SETUP_SECONDS
from migrator.runtimes.workspace import Workspace

ESBUILD = "esbuild@0.28.2"
SCRIPT = RUNTIMES / "javascript/bundler/main.cjs"
NOT_FOUND = re.compile(r"(?i)(not|failed to) (resolve|find|found)|ENOENT")


class Layout(Struct, frozen=True):
    """How a page's bundle is served."""

    page: str = ""
    """Its path in the bundle."""
    base: str = "/"
    """The path of the URL under which the game expects to be."""
    folders: tuple[str, ...] = ()
    """Those of the tree whose files are served beside the bundle's."""


class Answer(Struct):
    layout: Layout | None = None
    needs: list[str] = []
    """Packages to install before another try."""
    error: str = ""


class Bundler:
    def __init__(self, build: Build, recipe: Recipe, workspace: Workspace, context: Context) -> None:
        self._build, self._recipe, self._workspace, self._context = build, recipe, workspace, context
        self._env = with_node(workspace.environment(), workspace.tree)
        self.reads = Reads()
        """All that the bundler has looked at."""

    def run(self, supplies: Supplies, output: Path) -> Layout:
        wanted = supplies.names
        if self._recipe.page and supplies.can_be_trimmed:
            # esbuild can say what it lacks. Vite's plugins load packages in ways of their own.
            config = self._recipe.vite_config and text_of(self._build, self._recipe.vite_config)
            wanted = supplies.likely(config or "") if self._recipe.with_vite else set()
        while True:
            supplies.provide(wanted)
            answer = self._ask(output, supplies.names - wanted - supplies.failed.keys(), supplies.failed)
            if answer.layout:
                return answer.layout
            if set(answer.needs) - wanted:
                wanted = wanted | set(answer.needs)
            elif wanted != supplies.names and NOT_FOUND.search(answer.error) and not answer.needs:
                wanted = supplies.names
            else:
                if answer.needs or NOT_FOUND.search(answer.error):
                    supplies.forget_failures()
                raise Unavailable(self._explained(answer, supplies.failed))
            self._workspace.checkout.hold(self._build)

    def _ask(self, output: Path, absent: set[str], failed: dict[str, str]) -> Answer:
        workspace, context = self._workspace, self._context
        esbuild = None if self._recipe.with_vite else cached_packages(named([ESBUILD]), workspace, context) / "esbuild"
        shutil.rmtree(output, ignore_errors=True)
        request, answer = workspace.private / "bundle-request.json", workspace.private / "bundle-answer.json"
        answer.unlink(missing_ok=True)
        more = {"output": str(output), "esbuild": esbuild and str(esbuild), "absent": absent, "failed": list(failed)}
        request.write_bytes(msgspec.json.encode(msgspec.structs.asdict(self._recipe) | more))
        command = [real_node(on_path("node")), "--no-warnings", str(SCRIPT), str(request), str(answer)]
        job = partial(context.supervisor.run, command, self._env | {"NO_COLOR": "1"}, workspace.tree, SETUP_SECONDS)
        # Configs and style sheets name packages by their path in the tree.
        packages, shared = workspace.tree / "node_modules", workspace.root / "node_modules"
        is_linked = shared.exists() and not os.path.lexists(packages)
        if is_linked:
            link(packages, shared.resolve())
        with context.activities.doing(f"bundling {self._build.name}"), WatchedThread(_offline, self.reads) as thread:
            status, printed = thread.submit(job).result()
        if is_linked:
            link(packages, None)
            inside = os.fsencode(f"{packages}{os.sep}")
            self.reads.paths = [read for read in self.reads.paths if not (read[1] + os.sep.encode()).startswith(inside)]
        # Plugins write files such as `components.d.ts`, which would be taken for the game's saves.
        if workspace.checkout.is_generated:
            workspace.checkout.keep_generated()
        elif not workspace.checkout.tidy(0)[1]:
            workspace.checkout.hold(self._build)
        if not answer.exists():
            return Answer(error=f"The bundler exited with status {status}.\n{printed}")
        return msgspec.json.decode(answer.read_bytes(), type=Answer)

    def _explained(self, answer: Answer, failed: dict[str, str]) -> str:
        error = self._workspace.relative(answer.error)
        for name, output in failed.items():
            if name in answer.needs or re.search(rf"""["'`]{re.escape(name)}["'`/]""", error):
                return f"The game imports the package `{name}`, which could not be installed. {output}"
        return f"{'Vite' if self._recipe.with_vite else 'esbuild'} could not bundle it: {error}"


def _offline(attempt: Attempt) -> int:
    """A bundle that is cached must follow from its files, and a plugin must not publish an old release."""
    is_internet = int.from_bytes(attempt.address[:2], sys.byteorder) in INTERNET
    return errno.ENETUNREACH if is_internet and not is_datagram(*attempt[:2]) else 0

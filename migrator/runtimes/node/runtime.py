"""The Node runtime: which Node, and which packages."""

from collections.abc import Sequence

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.model.settings import Settings
from migrator.runtimes.javascript.bundling.recipe import recipe_of
from migrator.runtimes.javascript.bundling.supplies import for_bundle
from migrator.runtimes.javascript.packages import declared, packages_key
from migrator.runtimes.javascript.programs import node_stamp, on_path, scripts_stamp
from migrator.runtimes.javascript.registry import Registry
from migrator.runtimes.protocol import Context, Host
from migrator.runtimes.workspace import Workspace


class NodeRuntime:
    def __init__(self, context: Context) -> None:
        self._context = context

    def fingerprint(self, settings: Settings) -> str:
        return key_of(node_stamp(), scripts_stamp("node"), Registry().key)

    def plan_environments(self, builds: Sequence[Build]) -> None:
        """Builds share packages through the cache, by their lock files."""

    def environment_key(self, build: Build) -> str:
        on_path("node")
        recipe = recipe_of(build)
        packages = for_bundle(build) if recipe else declared(build)
        return key_of(self.fingerprint(build.settings), recipe, packages_key(packages, build, self._context))

    def create_host(self, workspace: Workspace) -> Host:
        # A run that the cache answers never needs it.
        from migrator.runtimes.node.host import NodeHost

        return NodeHost(workspace, self._context)

    def renew(self) -> None:
        """It remembers nothing."""

    def close(self) -> None:
        """Each host ends its own processes."""

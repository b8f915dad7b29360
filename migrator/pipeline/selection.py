"""Turns revisions into builds: which settings, which adapter, which runtime."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from msgspec import structs

from migrator.config.reading import own_settings
from migrator.git import Choice
from migrator.model.build import Build, Revision
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable, UsageError
from migrator.model.request import Request
from migrator.model.settings import Browser, RuntimeName, Settings
from migrator.pipeline.builds import Builds, OldBuild
from migrator.pipeline.lending import Lender
from migrator.pipeline.project import Project
from migrator.pipeline.snapshots.history import FrozenHistory

DEFAULT_ADAPTERS = tuple(f"migrator_adapter.{ending}" for ending in ("py", "mjs", "ts", "lua", "gd"))
NO_ADAPTER = "migrator_adapter.mjs"
"""The name of the empty module that stands in a page for the adapter."""
SAME_COMMIT = "~0"
"""RunResults is filed by name, so a build that is compared with itself needs a second one, with this ending."""
SCRIPTS = (".mjs", ".js", ".ts", ".mts")


class Selection:
    def __init__(self, project: Project, request: Request) -> None:
        self._project, self._request = project, request
        self.revision = project.history.new_revision(request.new)

    @cached_property
    def frozen(self) -> FrozenHistory:
        return FrozenHistory(self._project)

    @cached_property
    def choice(self) -> Choice:
        return self.frozen.old_revisions(self.revision, self._request.old)

    def builds(self) -> Builds:
        choice, chosen = self.choice, self._request.old
        unreadable = tuple(entry for entry in self.frozen.unreadable if not chosen or entry.release in chosen)
        new = self.new
        if any(each.name == new.name for each in choice.revisions):
            new = replace(new, revision=structs.replace(new.revision, name=new.name + SAME_COMMIT))
        return Builds(new, tuple(map(self.old, choice.revisions)), choice.gaps, choice.notes, unreadable)

    def settings(self, revision: Revision, own: dict[str, Any] | None = None) -> Settings:
        settings = self._project.config.settings(lambda span: self.frozen.covers(span, revision), own)
        return structs.replace(settings, browser=settings.browser or Browser()) if self._is_a_bare_page else settings

    @cached_property
    def _is_a_bare_page(self) -> bool:
        """A browser game with no adapter, which is checked by the saves that its page makes by itself."""
        project = self._project
        settings = project.config.settings(lambda span: False)
        if settings.adapter or settings.command or settings.runtime not in (None, "browser"):
            return False
        is_a_page = settings.browser or (project.folder / Browser().page).is_file()
        if not is_a_page or any((project.folder / name).is_file() for name in DEFAULT_ADAPTERS):
            return False
        tree = project.history.tree(self.revision, (*self.frozen.bulk, *settings.exclude))
        return not any(map(tree.has, DEFAULT_ADAPTERS))

    @cached_property
    def new(self) -> Build:
        """Its adapter comes from the working tree where it has none, so that past commits can be verified."""
        build = self._bare(self.revision, is_new=True)
        names = [build.settings.adapter] if build.settings.adapter else list(DEFAULT_ADAPTERS)
        lender = Lender(self._project, None)
        if own := _first_present(build, names):
            return lender.equip(_with_adapter(build, own))
        if name := next((name for name in names if lender.read(name) is not None), None):
            return replace(lender.lend(_with_adapter(build, name)), borrowed=False)
        if self._is_a_bare_page:
            return lender.equip(replace(_with_adapter(build, NO_ADAPTER), overlay={NO_ADAPTER: b""}))
        raise UsageError(
            f"There is no adapter: {' or '.join(names[:2])} is missing from {self._project.folder}. "
            "Run `migrator init` to write one."
        )

    def old(self, revision: Revision) -> OldBuild:
        unsupported = not self.frozen.is_supported(revision, self.revision)
        snapshots = self.frozen.of(revision)
        role = "" if revision.released or snapshots or self._request.old else "merge base"
        return replace(self._runnable(revision), snapshots=snapshots, unsupported=unsupported, role=role)

    def _runnable(self, revision: Revision) -> OldBuild:
        build = self._bare(revision)
        if self.frozen.is_hidden(revision):
            return OldBuild(build, missing=f"This clone lacks the commit of {revision.name}.")
        try:
            return OldBuild(build) if build.settings.skip else self._driven(build)
        except Unavailable as error:
            return OldBuild(build, missing=str(error))

    def _driven(self, build: Build) -> OldBuild:
        lender, new = Lender(self._project, self.new), self.new
        # A range's own adapter is named for builds that neither theirs nor the newest can drive.
        named = build.settings.adapter if build.settings.adapter != new.settings.adapter else None
        if named:
            if lender.read(named) is None and build.read(named) is None:
                raise UsageError(f"The adapter {named}, which the config names for {build.name}, is missing.")
            build = _with_adapter(build, named)
            return OldBuild(lender.equip(build) if lender.read(named) is None else lender.lend(build))
        lent, layout = _with_adapter(build, new.adapter), own_settings(build.read)
        own = _first_present(build, [layout.pop("adapter", new.adapter), new.adapter, *DEFAULT_ADAPTERS])
        if own is None:
            return OldBuild(lender.lend(lent))
        if layout:
            build = replace(build, settings=self.settings(build.revision, layout))
            lent = replace(lent, settings=build.settings)
        build = lender.equip(_with_adapter(build, own))
        return OldBuild(build, lender.lend(lent) if build.runtime == lent.runtime else None)

    def outside_inputs(self, settings: list[Settings]) -> object:
        """What old builds with these settings may take from this machine: lent files, and installed programs."""
        lender, found = Lender(self._project, self.new), {}
        for key, each in {key_of(each): each for each in settings}.items():
            adapters = dict.fromkeys([each.adapter or self.new.adapter, self.new.adapter, *DEFAULT_ADAPTERS])
            builds = [
                _with_adapter(replace(self.new, settings=each), name) for name in adapters if _can_run(each, name)
            ]
            programs = {build.runtime: build for build in builds}
            found[key] = (
                [self._project.scheduler.runtime(build).fingerprint(each) for build in programs.values()],
                [lender.lend(build).id_without_tree for build in builds[:1]],
            )
        return found

    def _bare(self, revision: Revision, is_new: bool = False) -> Build:
        settings = self.settings(revision)
        tree = self._project.history.tree(revision, (*self.frozen.bulk, *settings.exclude))
        return Build(revision, tree, settings, "", "python", is_new)


def _first_present(build: Build, names: list[str]) -> str | None:
    return next((name for name in names if build.read(name) is not None), None)


def _with_adapter(build: Build, adapter: str) -> Build:
    return replace(build, adapter=adapter, runtime=_runtime(build.settings, adapter))


def _can_run(settings: Settings, adapter: str) -> bool:
    return bool(settings.runtime or settings.command) or adapter.endswith((".py", *SCRIPTS))


def _runtime(settings: Settings, adapter: str) -> RuntimeName:
    if not _can_run(settings, adapter):
        raise UsageError(
            f"The adapter {adapter} is not Python, JavaScript or TypeScript. Set `command` to the program that runs it."
        )
    if settings.runtime:
        return settings.runtime
    if settings.command:
        return "command"
    if adapter.endswith(SCRIPTS):
        return "browser" if settings.browser else "node"
    return "python"

"""Keeps bundles in the cache. One serves every build that has the same content in the files which it was made from."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.runtimes.cached_folder import DONE, cached_folder
from migrator.runtimes.inputs import Inputs
from migrator.runtimes.javascript.building import build_tree
from migrator.runtimes.javascript.bundling.bundler import ESBUILD, Bundler, Layout
from migrator.runtimes.javascript.bundling.recipe import Recipe
from migrator.runtimes.javascript.bundling.supplies import Supplies, for_bundle
from migrator.runtimes.javascript.programs import node_stamp, scripts_stamp
from migrator.runtimes.protocol import Context
from migrator.runtimes.reads import Recorder
from migrator.runtimes.workspace import Workspace

FILES, RECORD = "files", "record"
MOST_COMPARED = 32


class Record(Struct):
    layout: Layout
    inputs: Inputs


class Bundle(NamedTuple):
    folder: Path
    layout: Layout


def bundled(build: Build, recipe: Recipe, workspace: Workspace, context: Context, env: dict[str, str]) -> Bundle:
    """Makes the tree ready too, and counts the bundle's sources among what the build's launches have read."""
    supplies, packages, cache = Supplies(build, workspace, context, env), for_bundle(build), context.cache.absolute()
    tools = packages and packages.key, node_stamp(), scripts_stamp("node"), ESBUILD, str(cache)
    family = key_of("bundles", recipe, build.settings.env, build.settings.setup, tools)
    index = cached_folder(cache, "built", family, lambda _: None)
    key, made_here = key_of(family, build.tree.id, build.overlay_digests), False

    def make(folder: Path) -> None:
        nonlocal made_here
        bundler = Bundler(build, recipe, workspace, context)
        layout = bundler.run(supplies, folder / FILES)
        recorder = Recorder(workspace.tree, context.cache, context.supervisor.mark, context.stamps)
        is_whole = workspace.checkout.is_generated or not bundler.reads.is_watched
        # On its way to a package, esbuild lists each folder above it. The home folder is often one of them.
        above = {os.fsencode(each) for each in (cache.resolve(), *cache.resolve().parents)}
        reads = replace(
            bundler.reads, paths=[read for read in bundler.reads.paths if read[1].rstrip(b"/") not in above]
        )
        inputs = recorder.inputs(replace(build, is_new=True), reads, is_whole)
        (folder / RECORD).write_bytes(msgspec.msgpack.encode(Record(layout, inputs)))
        (index / folder.name).touch()
        made_here = True

    key = next((name for name, record in _recent(index) if context.stamps.hold(record.inputs, build)), key)
    while True:
        folder = cached_folder(cache, "built", key, make)
        record = _record(folder)
        if made_here or context.stamps.hold(record.inputs):
            break
        # Other runs may be using that folder, so what is made from other files outside the tree gets its own.
        key = key_of(key, [context.stamps.outside(read) for read in record.inputs.outside], build.tree.id)
    if not made_here and _needs_packages_to_run(build, recipe):
        supplies.provide(supplies.names)
    elif not made_here:
        build_tree(build, None, workspace, context, env)
    _note(record.inputs, workspace)
    if record.inputs.tree is None and build.is_new and not context.stamps.in_tree(build).has_links:
        workspace.checkout.keep_generated()  # Any file may matter, as it does anyway for the others.
    return Bundle(folder / FILES, record.layout)


def _record(folder: Path) -> Record:
    return msgspec.msgpack.decode((folder / RECORD).read_bytes(), type=Record)


def _recent(index: Path) -> Iterator[tuple[str, Record]]:
    entries = sorted((each for each in index.iterdir() if each.name != DONE), key=os.path.getmtime, reverse=True)
    for entry in entries[:MOST_COMPARED]:
        if (index.parent / entry.name / DONE).exists():
            yield entry.name, _record(index.parent / entry.name)


def _needs_packages_to_run(build: Build, recipe: Recipe) -> bool:
    browser = build.settings.browser
    names = [*browser.before, *browser.urls.values()] if browser else []
    page = recipe.page and (build.tree.peek(recipe.page) or b"").decode(errors="replace")
    return page is None or bool(build.settings.setup) or "node_modules/" in " ".join([page, *names])


def _note(inputs: Inputs, workspace: Workspace) -> None:
    for kind, name in [*(inputs.tree or ()), *inputs.absent]:
        path = workspace.tree / os.fsdecode(name)
        workspace.reads.paths.append(("list" if kind == "open" and path.is_dir() else kind, os.fsencode(path)))
    workspace.reads.paths += [read for read in inputs.outside if read[0] != "program"]

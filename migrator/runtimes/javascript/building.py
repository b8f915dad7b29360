"""Makes a tree ready to run: its packages, then its build command, whose output is kept in the cache."""

import contextlib
import dataclasses
import json
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from migrator.model.build import Build
from migrator.model.digest import key_of
from migrator.runtimes import cleanup
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.inputs import Inputs
from migrator.runtimes.javascript.installing import cached_packages, install, setup_environment
from migrator.runtimes.javascript.packages import Packages, link
from migrator.runtimes.javascript.programs import node_stamp
from migrator.runtimes.protocol import Context
from migrator.runtimes.reads import Recorder
from migrator.runtimes.setup import run_setup
from migrator.runtimes.workspace import Workspace

REMOVED, INPUTS = "removed.json", "inputs"
TOOL_CACHES = (".cache", ".vite", ".tmp", ".package-lock.json")


def build_tree(
    build: Build, packages: Packages | None, workspace: Workspace, context: Context, env: dict[str, str]
) -> None:
    """`env` is for the build command."""
    in_tree = packages if packages and packages.in_tree else None
    shared = cached_packages(packages, workspace, context) if packages and not in_tree else None
    # Node looks above the tree too, so without a build command the tree stays as git has it.
    link(workspace.root / "node_modules", shared)
    setup = build.settings.setup
    if not (setup or in_tree):
        return

    def run() -> int:
        if in_tree and in_tree.is_trimmed:
            (workspace.tree / "package.json").write_bytes(in_tree.files["package.json"])
        if in_tree:
            install(in_tree, workspace.tree, workspace, context)
        first = len(workspace.reads.paths)
        if setup:
            with _own_copy(shared, workspace.tree / "node_modules"):
                run_setup(setup, workspace, context, setup_environment(setup, packages, workspace, context, env))
        return first

    # PATH names the Python environment, where the command has one.
    tools = packages and packages.key, node_stamp(), workspace.generalize(os.fsencode(env.get("PATH", "")))
    build_once(build, workspace, context, tools, run)


def build_once(build: Build, workspace: Workspace, context: Context, tools: object, run: Callable[[], int]) -> None:
    """Has `run` change the tree, or takes those changes from the cache.

    `run` gives the place in the workspace's reads from which they are its inputs. `tools` names all its others.
    """
    built_here = False

    def make(folder: Path) -> None:
        nonlocal built_here
        before = dict(_scan(workspace.tree))
        first = run()
        _keep(workspace, before, folder)
        reads = dataclasses.replace(workspace.reads, paths=workspace.reads.paths[first:])
        recorder = Recorder(workspace.tree, context.cache, context.supervisor.mark, context.stamps)
        (folder / INPUTS).write_bytes(msgspec.msgpack.encode(recorder.inputs(build, reads, is_whole=True)))
        built_here = True

    key = key_of(build.tree.id, build.overlay_digests, replace(build.settings, browser=None), tools, INPUTS)
    marks: list[str] = []
    while True:
        output = cached_folder(context.cache, "built", key, make)
        inputs = msgspec.msgpack.decode((output / INPUTS).read_bytes(), type=Inputs)
        is_unsure = build.is_new and not inputs.is_complete and context.supervisor.mark not in marks
        if built_here or (context.stamps.hold(inputs) and not is_unsure):
            break
        # Other runs may be using that folder, so what is built from other inputs gets one of its own.
        marks = [context.supervisor.mark] if is_unsure else marks
        key = key_of(key, marks, [context.stamps.outside(read) for read in inputs.outside])
    if not built_here:
        _replay(output, workspace)
        workspace.reads.paths += [read for read in inputs.outside if read[0] != "program"]
        workspace.reads.paths += [
            (kind, os.fsencode(workspace.tree / os.fsdecode(path))) for kind, path in inputs.absent
        ]
        workspace.reads.is_local &= inputs.is_complete
    workspace.checkout.keep_generated()


@contextlib.contextmanager
def _own_copy(shared: Path | None, place: Path) -> Iterator[None]:
    """A build command may patch packages, or empty their folder with `npm ci`. The copy stays only if it changed."""

    def contents() -> dict[str, tuple[int, ...]]:
        found = _scan(place) if place.is_dir() else ()
        return {path: signature for path, signature in found if not path.startswith(TOOL_CACHES)}

    if shared is None:
        yield
        return
    shutil.copytree(shared, place, symlinks=True)
    before = contents()
    yield
    if contents() == before:
        cleanup.remove(str(place))


def _scan(root: Path, folder: str = "") -> Iterator[tuple[str, tuple[int, ...]]]:
    """Every path, parents first, with what tells whether it was written. Follows no link or junction."""
    for name in sorted(os.listdir(root / folder)):
        status = os.lstat(root / folder / name)
        if stat.S_ISDIR(status.st_mode) and not _is_junction(status):
            yield folder + name, ()
            yield from _scan(root, f"{folder}{name}/")
        else:
            yield folder + name, (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _is_junction(status: os.stat_result) -> bool:
    return bool(getattr(status, "st_reparse_tag", False))


def _keep(workspace: Workspace, before: dict[str, tuple[int, ...]], folder: Path) -> None:
    after = dict(_scan(workspace.tree))
    (folder / "files").mkdir()
    for path, signature in after.items():
        if before.get(path) != signature:
            (folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
            _copy(workspace.tree / path, folder / "files" / path, workspace.generalize)
    (folder / REMOVED).write_text(json.dumps([path for path in before if path not in after]))


def _replay(folder: Path, workspace: Workspace) -> None:
    for path in json.loads((folder / REMOVED).read_text()):
        cleanup.remove(str(workspace.tree / path))
    for path, signature in _scan(folder / "files"):
        target = workspace.tree / path
        if signature or target.is_symlink() or not target.is_dir():
            cleanup.remove(str(target))
            _copy(folder / "files" / path, target, workspace.localize)


def _copy(source: Path, target: Path, translate: Callable[[bytes], bytes]) -> None:
    """Bundlers write absolute paths, and each workspace has its own."""
    if source.is_symlink() or _is_junction(source.lstat()):
        destination = os.fsdecode(translate(os.fsencode(os.readlink(source))))
        link(target, Path(destination))
    elif source.is_dir():
        target.mkdir(exist_ok=True)
    elif source.is_file():
        target.write_bytes(translate(source.read_bytes()))
        shutil.copymode(source, target)

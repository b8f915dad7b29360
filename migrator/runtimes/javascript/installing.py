"""Runs the game's package manager, and gives a build command what it needs to run that too."""

import os
import re
import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from migrator.model.digest import key_of
from migrator.model.errors import Unavailable
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.javascript.managers import PNPM_WORKSPACE, Manager
from migrator.runtimes.javascript.packages import Packages, named
from migrator.runtimes.javascript.programs import on_path, with_node
from migrator.runtimes.javascript.registry import PROJECT_FILES
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

INSTALL_SECONDS = 1800
INSTALLS = re.compile(r"\b(npm|pnpm|yarn|bun)\s+(ci|i|install|add|dlx)\b|\b(npx|bunx)\b|\byarn\s*($|[;&|]|--)")
BY_DATE = "by-date"
"""Marks packages that a lock file did not settle, and holds their date."""
RECORDS = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "node_modules/.*", "node_modules/.pnpm/lock.yaml")


def cached_packages(packages: Packages, workspace: Workspace, context: Context) -> Path:
    """Their `node_modules` folder in the cache."""

    def make(folder: Path) -> None:
        for name, content in packages.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        try:
            if not install(packages, folder, workspace, context):
                (folder / BY_DATE).write_text(packages.date)
        finally:
            for name in PROJECT_FILES:
                (folder / name).unlink(missing_ok=True)
        (folder / "node_modules").mkdir(exist_ok=True)

    # The configuration's `env` reaches npm too.
    env = {name: workspace.relative(value) for name, value in workspace.environment().items() if name != "PATH"}
    folder = cached_folder(context.cache.absolute(), "npm", key_of(packages.key, env), make)
    if packages.locked and (folder / BY_DATE).exists() and (folder / BY_DATE).read_text() != packages.date:
        folder = cached_folder(context.cache.absolute(), "npm", key_of(packages.key, env, packages.date), make)
    return folder / "node_modules"


def install(packages: Packages, folder: Path, workspace: Workspace, context: Context) -> bool:
    """Tells whether a lock file settled all versions."""
    env = _environment(packages, workspace, context, with_node(workspace.environment()), credentials=True)
    manager = packages.manager
    program = on_path(manager.name if manager else "npm", env["PATH"])
    attempts = [manager.arguments(packages.before)] if manager else _npm_attempts(packages)
    options = [] if manager else ["--include=dev", "--no-audit", "--no-fund", "--no-update-notifier"]
    if manager and manager.workspace:
        (folder / PNPM_WORKSPACE).write_text(manager.workspace, "utf-8")
    for arguments in attempts:
        logs = context.supervisor.folder()
        logging = {"npm_config_logs_dir": str(logs), "npm_config_logs_max": "10"}
        try:
            command = [program, *arguments, *options]
            with context.activities.doing(f"installing packages for {workspace.revision}"):
                status, printed = context.supervisor.run(command, env | logging, folder, INSTALL_SECONDS)
        except OSError as error:
            raise Unavailable(f"`{program}` could not be started: {error.strerror}.") from error
        if status == 0 and (failed := _failed_downloads(logs)):
            status, printed = 1, "\n".join(["An optional package could not be downloaded:", *failed])
        if packages.registry.has_secret_urls:
            _redact_records(packages, folder)
        if status == 0:
            return packages.locked and arguments is attempts[0]
        if not any(code in printed for code in ("EUSAGE", "ERESOLVE", "npm help ci")):
            break
    lines = [line for line in printed.splitlines() if not re.search(r"^npm warn|_logs|A complete log", line)]
    output = packages.registry.redact(workspace.relative("\n".join(lines)))
    raise Unavailable(f"`{manager.name if manager else 'npm'} {' '.join(arguments)}` failed:\n{output}")


def setup_environment(
    command: str, packages: Packages | None, workspace: Workspace, context: Context, env: dict[str, str]
) -> dict[str, str]:
    """A bundler can write variables into the game, so only a command that installs gets the credentials."""
    found = _environment(packages or named([]), workspace, context, env, credentials=bool(INSTALLS.search(command)))
    # A script that installs once more then finds all in the download cache.
    return {"npm_config_prefer_offline": "true"} | found if packages else found


def _npm_attempts(packages: Packages) -> Sequence[list[str]]:
    dated = ["install"]
    if packages.before is not None:
        dated.append(f"--before={datetime.fromtimestamp(packages.before, UTC).isoformat()}")
    # Lock files that lag behind package.json are common in old commits, as are peers that today's npm rejects.
    return [*([["ci"]] if packages.locked else []), dated, [*dated, "--legacy-peer-deps"]]


def _environment(
    packages: Packages, workspace: Workspace, context: Context, base: dict[str, str], credentials: bool
) -> dict[str, str]:
    """A package manager needs the developer's registry, but the packages' scripts must not get their home folder."""
    registry, manager = packages.registry, packages.manager
    env = registry.variables(credentials) | {"npm_config_logs_max": "0", "npm_config_update_notifier": "false"}
    if registry.has_secret_urls:
        downloads = context.supervisor.folder()
    else:
        downloads = cached_folder(context.cache.absolute(), "npm", "downloads", lambda _: None)
    env = {"npm_config_cache": str(downloads)} | env | base
    if manager is None:
        return env
    env |= registry.home(context.supervisor.folder()) | manager.variables(downloads, packages.before)
    # Corepack's stand-ins would download into the private home on every call.
    env["COREPACK_ENABLE_NETWORK"] = "0"
    if folder := _provide(manager, workspace, context, env):
        env["PATH"] = os.pathsep.join([str(folder), env["PATH"]])
    return env


def _provide(manager: Manager, workspace: Workspace, context: Context, env: dict[str, str]) -> Path | None:
    """The folder that has its command, unless the one on PATH will do."""
    if manager.script:
        folder, script = context.supervisor.folder(), workspace.tree / manager.script
        (folder / "yarn.cmd").write_text(f'@node "{script}" %*\n')
        (folder / "yarn").write_text(f'#!/bin/sh\nexec node "{script}" "$@"\n')
        (folder / "yarn").chmod(0o755)
        return folder
    if program := shutil.which(manager.name, path=env["PATH"]):
        status, printed = context.supervisor.run([program, "--version"], env, workspace.private, INSTALL_SECONDS)
        if status == 0 and re.search(rf"(?m)^({manager.versions.accepted})\s*$", printed):
            return None
    try:
        # Bun and newer pnpm put their programs in place with an install script.
        return cached_packages(named([manager.package], scripts=True), workspace, context) / ".bin"
    except Unavailable as error:
        raise Unavailable(
            f"This game needs {manager.name} {manager.versions.fetched}, by {manager.reason}. That version is not on "
            f"PATH, and the package {manager.package} could not be installed. Put it on PATH.\n{error}"
        ) from None


def _failed_downloads(logs: Path) -> list[str]:
    """npm succeeds without an optional package that it could not download. Such an install must not be kept."""
    last: dict[str, str] = {}
    for log in sorted(logs.iterdir()):
        for line in log.read_text("utf-8", errors="replace").splitlines():
            if fetch := re.match(r"\d+ http fetch GET (?:(\d{3}) )?(\S+)(.*)", line):
                last[fetch[2]] = fetch[1] or fetch[3].strip()
    return [f"{url} {outcome}" for url, outcome in last.items() if re.match(r"5\d\d|429|attempt", outcome)]


def _redact_records(packages: Packages, folder: Path) -> None:
    """Package managers note where each package came from, and these files are kept in the cache."""
    for file in (file for pattern in RECORDS for file in folder.glob(pattern) if file.is_file()):
        text = file.read_text("utf-8", errors="replace")
        if (redacted := packages.registry.redact(text)) != text:
            file.write_text(redacted, "utf-8")

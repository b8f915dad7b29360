"""Resolves and installs packages, and exports `uv.lock`, with uv."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from migrator.model.build import Build
from migrator.model.digest import digest, key_of
from migrator.runtimes.cached_folder import cached_folder
from migrator.runtimes.credentials import redact, referenced
from migrator.runtimes.protocol import Context
from migrator.runtimes.python.declared.merging import IN_TREE, Packages
from migrator.runtimes.python.declared.needs import Unreadable, name_of
from migrator.runtimes.python.interpreters import Interpreter
from migrator.runtimes.python.uv_command import PIPS_RULE, uv_environment, uv_program
from migrator.runtimes.python.uv_settings import UvSettings, local_sources_in, variables_in

UV_SECONDS = 1800
NETWORK_TROUBLE = re.compile(
    r"Failed to fetch|error (sending request|decoding response)|HTTP status|timed out|network timeout"
    r"|network was disabled|connectivity is disabled|could not be queried"
)
NO_SOLUTION = 1
"""uv's exit status where packages cannot be resolved or built. Other errors have 2."""


class UvFailed(Exception):
    def __init__(self, printed: str, status: int) -> None:
        self.printed, self._status = printed, status
        super().__init__(re.sub(r"(?m)^(#|warning: .* is missing an upload date|Using |Resolved ).*\n", "", printed))

    @property
    def is_about_network(self) -> bool:
        return bool(NETWORK_TROUBLE.search(self.printed))

    @property
    def is_about_packages(self) -> bool:
        """Another Python or date could do better. A network that is down must never change what is chosen."""
        return self._status == NO_SOLUTION and not self.is_about_network


class Resolved(NamedTuple):
    entries: list[dict[str, Any]]
    """Those of a `pylock.toml`. Unlike a list of pins, it has upload times."""
    printed: str


class Installer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._inputs: dict[Packages, str] = {}

    @cached_property
    def env(self) -> dict[str, str]:
        return uv_environment()

    @cached_property
    def settings(self) -> UvSettings:
        return UvSettings(self.env)

    def inputs(self, packages: Packages) -> str:
        """Names all on this machine that decides which files these requirements stand for."""
        if packages not in self._inputs:
            self._inputs[packages] = key_of(self.settings.key, self.named_by(packages))
        return self._inputs[packages]

    def named_by(self, packages: Packages) -> dict[str, object]:
        """The variables and the files of this machine that these requirements name."""
        return {**variables_in(packages.lines, self.env), **local_sources_in(packages.lines, self.env)}

    def export_lock(self, lock: bytes) -> list[str]:
        """The pins in a `uv.lock`, with its extras and groups unless they conflict. Cached by the lock's content."""

        def export(folder: Path) -> None:
            document = tomllib.loads(lock.decode())
            (folder / "uv.lock").write_bytes(lock)
            (folder / "pyproject.toml").write_text(_project_of(document), encoding="utf-8")
            arguments = ["export", "--frozen", "--offline", "--no-config", "--all-packages", "--no-emit-local"]
            arguments += ["--no-hashes", "--no-header", "--no-annotate", "--quiet", "-o", "pins.txt"]
            arguments += ["--no-default-groups"] if document.get("conflicts") else ["--all-extras", "--all-groups"]
            self._run(folder, *arguments)

        try:
            folder = cached_folder(self._context.cache, "resolutions", digest(lock), export)
        except (UvFailed, ValueError) as failure:
            raise Unreadable(f"uv cannot export uv.lock ({failure})") from None
        return (folder / "pins.txt").read_text(encoding="utf-8").splitlines()

    def resolve(self, build: Build, packages: Packages, python: Interpreter, options: Sequence[str]) -> Resolved:
        folder = self._context.supervisor.folder()
        lists = {
            "requirements.txt": [*packages.options, *packages.requirements],
            "constraints.txt": packages.constraints,
            # A marker that never holds keeps a package out, even where another one asks for it.
            "overrides.txt": [*packages.overrides, *(f"{name} ; python_version < '0'" for name in packages.skipped)],
        }
        for name, lines in lists.items():
            self._write(folder / name, build, packages, lines)
        arguments = ["pip", "compile", "requirements.txt", "--override", "overrides.txt", "-o", "pylock.toml"]
        arguments += ["-c", "constraints.txt"] if packages.constraints else []
        with self._context.activities.doing(f"choosing packages for {build.name}"):
            printed = self._run_for(packages, folder, *arguments, "--python", python.path, *options)
        entries: list[dict[str, Any]] = tomllib.loads((folder / "pylock.toml").read_text("utf-8")).get("packages", [])
        for entry in entries:
            if "path" in entry.get("archive", {}):
                entry["archive"] = {"url": (folder / entry["archive"]["path"]).resolve().as_uri()}
        return Resolved(entries, printed)

    def create(self, folder: Path, python: Interpreter) -> None:
        self._run(folder.parent, "venv", "--no-project", "--no-config", "--python", python.path, str(folder))

    def install(self, build: Build, packages: Packages, pins: Sequence[str], python: Path, *options: str) -> None:
        folder = self._context.supervisor.folder()
        pins = [_with_login(pin, packages) for pin in pins]
        self._write(folder / "requirements.txt", build, packages, [*packages.sources, *pins])
        arguments = ["pip", "install", "-r", "requirements.txt", "--no-deps", "--no-compile-bytecode"]
        # The versions are settled. A cutoff is left to hold for the tools that build them.
        arguments += [f"--exclude-newer-package={name_of(pin)}=false" for pin in pins]
        with self._context.activities.doing(f"installing packages for {build.name}"):
            self._run_for(packages, folder, *arguments, "--python", str(python), *options)

    def _write(self, path: Path, build: Build, packages: Packages, lines: Iterable[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        if packages.archives:
            names = [name for name, _ in packages.archives]
            key = key_of(packages.archives)
            exported = cached_folder(
                self._context.cache, "wheels", key, lambda folder: build.tree.export(names, folder)
            )
            in_tree = re.compile(rf"(?m)(?<= ){IN_TREE}(.*?)(?= ;|$)")
            text = in_tree.sub(lambda match: (exported / match[1]).resolve().as_uri(), text)
        path.write_text(text, encoding="utf-8")

    def _run_for(self, packages: Packages, folder: Path, *arguments: str) -> str:
        # Even when empty, the file keeps uv from looking for one in the folders above.
        (folder / "uv.toml").write_text(packages.uv_settings, encoding="utf-8")
        env = (PIPS_RULE if packages.pips_rule else {}) | self.env
        if env.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
            env.setdefault("UV_CONFIG_FILE", str(folder / "uv.toml"))
        return self._run(folder, *arguments, env=env, secrets=referenced("\n".join(packages.lines)))

    def _run(
        self, folder: Path, *arguments: str, env: dict[str, str] | None = None, secrets: Iterable[str] = ()
    ) -> str:
        status, printed = self._context.supervisor.run([uv_program(), *arguments], env or self.env, folder, UV_SECONDS)
        if status:
            raise UvFailed(redact(printed, self.env, set(secrets)), status)
        return printed


def _with_login(pin: str, packages: Packages) -> str:
    """Gives a URL the login that the game's own requirement has for its host. No pin holds one."""
    for login, host in re.findall(r"://([^/\s]+@)([^/\s]+/)", "\n".join(packages.lines)):
        pin = pin.replace(f"://{host}", f"://{login}{host}")
    return pin


def _project_of(lock: dict[str, Any]) -> str:
    """A `pyproject.toml` to export the lock with. With the game's own, uv refuses a lock from before a rename."""
    for package in lock.get("package", []):
        if "." in (package["source"].get("editable"), package["source"].get("virtual")):
            return f'[project]\nname = "{package["name"]}"\nversion = "0"\n'
    return "[tool.uv.workspace]\n"

"""What Godot 3 needs beside its worker, as GDScript can neither replace a built-in nor catch an error."""

import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from migrator.model import limits
from migrator.model.build import Build
from migrator.model.call import Call, Failure, Reply
from migrator.model.errors import Unavailable
from migrator.runtimes.command import godot_network
from migrator.runtimes.command.engine import REQUESTS, WORKERS, Amend, Engine
from migrator.runtimes.isolation import seccomp
from migrator.runtimes.workspace import Workspace

TOLERATE = "MIGRATOR_TOLERATE_SCRIPT_ERRORS"
PINS = b"preload('res://.migrator/pins.gd')."
FIRST_AUTOLOAD = b'[autoload]\nMigratorWorld="res://.migrator/world.gd"\n\n'
NO_LOG_FILE = b"\n[logging]\nfile_logging/enable_file_logging=false\nfile_logging/enable_file_logging.pc=false\n"

# Strings and comments are matched so that they are passed over.
CALLS = re.compile(
    rb'"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|#.*|\bfunc\s+\w+'
    rb"|(?<![\w.])(?:OS|Time)\.(?P<system>get_(?:unix_time(?:_from_system)?|system_time_m?secs|ticks_[mu]sec"
    rb"|(?:datetime|date|time)(?:_(?:dict|string)_from_system)?|time_zone_(?:info|from_system)|system_dir))(?=\s*\()"
    rb"|(?<![\w.])(?P<shared>randomize)(?=\(\s*\))|(?P<own>\.randomize\(\s*\))"
    rb"|(?<![\w.])(?P<made>%(network)s)(?=\.new\()|\bextends[ \t]+(?P<base>%(network)s)\b"
    % {b"network": "|".join(godot_network.METHODS).encode()}
)
BUILT_IN_SCRIPT = re.compile(rb'(?<=^script/source = ")(?:\\.|[^"\\])*', re.MULTILINE | re.DOTALL)
SCRIPT_ERROR = re.compile(r"^SCRIPT ERROR: (.*?)\r?\n\s*[Aa]t: (?:.*?res://)?(.*?)\)?\.?\r?$", re.MULTILINE)


class Godot(Engine):
    arguments = ("--no-window", "--fixed-fps", "60", "--script", "res://.migrator/worker.gd", f"--requests={REQUESTS}")

    def prepare(self, build: Build, workspace: Workspace) -> None:
        _pin_project(workspace)

    def watch(self, build: Build, workspace: Workspace) -> Amend:
        return ScriptErrors(workspace, build).added_to


ENGINE = Godot()


def is_godot_4(project: bytes) -> bool:
    return bool(re.search(rb"^config_version\s*=\s*[5-9]", project, re.MULTILINE))


def _pin_project(workspace: Workspace) -> None:
    """In the game's copy, sends calls for the time and for a fresh seed to `pins.gd`. Lines stay put."""
    project = workspace.tree / "project.godot"
    if not project.is_file():
        raise Unavailable("There is no project.godot in the game's folder. Keep the config and the adapter beside it.")
    settings = project.read_bytes()
    if is_godot_4(settings):
        raise Unavailable("This is a Godot 4 project, and the shipped worker is for Godot 3. Give `command` your own.")
    files = [path for path in workspace.tree.rglob("*") if path.suffix in (".gd", ".tscn", ".tres") and path.is_file()]
    sources = {path: path.read_bytes() for path in files}
    has_own_randomize = any(re.search(rb"\bfunc\s+randomize\b", source) for source in sources.values())
    guards_network = not seccomp.is_available()

    def pinned(call: re.Match[bytes]) -> bytes:
        if call["made"] and guards_network:
            return b"preload('res://.migrator/%s.gd')" % call["made"]
        if call["base"] and guards_network:
            return b"extends 'res://.migrator/%s.gd'" % call["base"]
        if call["own"] and not has_own_randomize:
            return b".set_seed(randi())"
        if call["shared"]:
            return PINS + b"keep_seed"
        return PINS + call["system"] if call["system"] else call[0]

    def pinned_inside(script: re.Match[bytes]) -> bytes:
        plain = re.sub(rb'\\(["\\])', rb"\1", script[0])
        return re.sub(rb'(["\\])', rb"\\\1", CALLS.sub(pinned, plain))

    for path, source in sources.items():
        changed = CALLS.sub(pinned, source) if path.suffix == ".gd" else BUILT_IN_SCRIPT.sub(pinned_inside, source)
        if changed != source:
            _write(path, changed)
    head, bracket, sections = settings.partition(b"\n[")
    _write(project, head + b"\n" + FIRST_AUTOLOAD + bracket + sections + NO_LOG_FILE)
    shutil.copytree(WORKERS / "godot", workspace.tree / ".migrator", dirs_exist_ok=True)
    if guards_network:
        godot_network.write_subclasses(workspace.tree / ".migrator")
    workspace.checkout.keep_generated()


def _write(path: Path, content: bytes) -> None:
    path.unlink()  # It may be a link.
    path.write_bytes(content)


class ScriptErrors:
    """Godot prints a script's error, leaves the function, and goes on as if it had returned null."""

    def __init__(self, workspace: Workspace, build: Build) -> None:
        self._workspace, self._own_files = workspace, (f"{build.adapter}:", ".migrator/")
        self._tolerant = build.settings.env.get(TOLERATE) == "1"
        self._position, workspace.output_limit = 0, limits.SCANNED_OUTPUT_BYTES

    def added_to(self, reply: Reply, call: Call | None) -> Reply:
        """An error fails the call. One that is tolerated counts as an uncaught error on a web page does."""
        step, gives_value = (call.name, call.result == "value") if call else ("start", False)
        printed = SCRIPT_ERROR.findall(self._workspace.relative(self._news()))
        found = list(dict.fromkeys((message[:1000], place) for message, place in printed))[:20]
        if not (found or reply.failure) and self._workspace.was_output_cut:
            size = limits.SCANNED_OUTPUT_BYTES // limits.MEBIBYTE
            return Reply(failure=Failure("limit", f"it printed more than the limit of {size} MiB", step))
        if not found:
            return reply
        trace, output = "\n".join(f"{place}: {message}" for message, place in found), self._workspace.recent_output()
        errors = tuple(Failure("error", message, step, trace, output) for message, _ in found)
        if reply.failure:
            return Reply(
                failure=errors[0] if reply.failure.kind == "error" else replace(reply.failure, traceback=trace)
            )
        if not self._tolerant or gives_value or any(place.startswith(self._own_files) for _, place in found):
            return Reply(failure=errors[0])
        return replace(reply, errors=errors)

    def _news(self) -> str:
        with self._workspace.output.open("rb") as file:
            # The file starts again when it has grown too long.
            file.seek(self._position if self._position <= self._workspace.output.stat().st_size else 0)
            text = file.read()
            self._position = file.tell()
        return text.decode(errors="replace")

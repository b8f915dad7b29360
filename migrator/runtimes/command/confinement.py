"""What this machine can keep a foreign program from doing."""

import sys
from pathlib import Path

from migrator.model.build import Build
from migrator.model.errors import Unavailable
from migrator.runtimes.command.programs import is_shipped
from migrator.runtimes.processes import Supervisor

WRAPPER = (sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name("confine.py")))
VOUCHED = "MIGRATOR_SAVES_REDIRECTED"


def kernel_limits(supervisor: Supervisor) -> tuple[str, ...]:
    if sys.platform != "linux":
        return ()
    folder = supervisor.folder()
    tried = {name: supervisor.run([*WRAPPER, str(folder), name], {}, folder, 30) for name in ("writes", "network")}
    return tuple(name for name, (status, _) in tried.items() if status == 0)


def wrapper(build: Build, workspace: Path, limits: tuple[str, ...]) -> list[str]:
    """What to put before the build's command. Refuses a program that might reach the developer's real saves."""
    settings = build.settings
    if not ("writes" in limits or is_shipped(settings.command) or settings.env.get(VOUCHED) == "1"):
        raise Unavailable(
            f"`{settings.command[0]}` was not run: this system cannot keep it from writing to your real saves. "
            "Run it on Linux 5.19 or later; or make its worker send every save to `ctx.dir` or the folder in HOME, "
            f'and say so with {VOUCHED} = "1" under [env].'
        )
    if settings.ports:
        # They could not be reached from a network of its own.
        limits = tuple(name for name in limits if name != "network")
    return [*WRAPPER, str(workspace), ",".join(limits)] if limits else []

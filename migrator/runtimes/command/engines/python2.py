"""Python 2.7, with the packages of that interpreter."""

from collections.abc import Iterable
from pathlib import Path

from migrator.runtimes.command.engine import WORKERS, Engine
from migrator.runtimes.protocol import Start
from migrator.runtimes.workspace import Workspace


class Python2(Engine):
    arguments = ("-s", "-B", "-u", str(WORKERS / "python2" / "worker.py"))

    def installed_files(self, program: Path) -> Iterable[Path]:
        return program.parent.parent / "lib/python2.7/site-packages", program.parent / "Lib/site-packages"

    def variables(self, workspace: Workspace, start: Start) -> dict[str, str]:
        return {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"}


ENGINE = Python2()

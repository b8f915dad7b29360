"""The engines that have an included worker. The module `name` has the `ENGINE` for `{name-worker}`."""

import importlib
from pathlib import Path

from migrator.runtimes.command.engine import Engine

PLACEHOLDERS = {f"{{{file.stem}-worker}}": file.stem for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
OWN_WORKER = Engine()


def engine_of(command: tuple[str, ...]) -> Engine:
    name = next((PLACEHOLDERS[word] for word in command if word in PLACEHOLDERS), None)
    return importlib.import_module(f"{__name__}.{name}").ENGINE if name else OWN_WORKER

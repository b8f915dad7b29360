"""What Ren'Py runs as the extension. Ren'Py 7 must be able to parse it, to be told that it is too old."""

import importlib
import os
import sys
import types

if sys.version_info[0] < 3:  # noqa: UP036
    sys.exit("migrator needs Ren'Py 8, which also runs most games for Ren'Py 7. Name its renpy.sh in `command`.")

# The verifier's own packages need a newer Python, so empty ones stand in for them.
for name in ("", ".command", ".python"):
    package = sys.modules["_migrator" + name] = types.ModuleType("_migrator" + name)
    package.__path__ = [os.path.join(os.environ["MIGRATOR_RUNTIMES"], name[1:])]

# Their own folder cannot be written to, and compiling them would cost every launch.
usual = sys.pycache_prefix, sys.dont_write_bytecode
sys.pycache_prefix, sys.dont_write_bytecode = os.path.join(os.environ["MIGRATOR_RENPY_FOLDER"], "bytecode"), False
worker = importlib.import_module("_migrator.command.workers.renpy.worker")
sys.pycache_prefix, sys.dont_write_bytecode = usual
worker.Worker()

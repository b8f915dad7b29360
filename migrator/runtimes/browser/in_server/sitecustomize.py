"""Python runs this as a game's server starts, in the game's own environment: it gets the worker's guard and pins."""

import importlib
import os
import sys
import types


def _confine() -> None:
    # The worker's folder, under a name that no game has, and without the package around it.
    package = sys.modules["_migrator"] = types.ModuleType("_migrator")
    package.__path__ = [os.path.join(os.path.dirname(__file__), os.pardir, os.pardir, "python", "worker")]
    guards, clocks, chances = (importlib.import_module(f"_migrator.{name}") for name in ("guard", "clock", "chance"))
    workspace = os.environ["MIGRATOR_WORKSPACE"]
    tree = os.path.join(workspace, "tree", "")
    if os.environ["MIGRATOR_CLOCK"]:  # It is empty while a person plays.
        clock, chance = clocks.Clock(tree), chances.Chance(tree)
        clock.now = float(os.environ["MIGRATOR_CLOCK"])
        clock.pin()
        chance.pin()
        chance.reseed(int(os.environ["MIGRATOR_SEED"]))
    importlib.import_module("_migrator.machine").pin()
    guards.Guard(workspace, sys.prefix).install()


try:
    _confine()
except Exception as error:
    # Python would only print this, and go on to run the server unguarded.
    print(f"migrator cannot isolate this server: {error!r}", file=sys.stderr, flush=True)
    os._exit(1)

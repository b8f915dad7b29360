"""Plain Lua: LuaJIT, or 5.1 to 5.4."""

from migrator.runtimes.command.engine import WORKERS, Engine


class Lua(Engine):
    arguments = (str(WORKERS / "lua" / "worker.lua"),)
    reads_game = True
    traces_exceptions = True


ENGINE = Lua()

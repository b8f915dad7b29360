-- The worker for LÖVE 11. It runs in place of the game's conf.lua, before the engine opens any window.

local workers = os.getenv("MIGRATOR_WORKERS")
local _, problem = pcall(function()
  local need = dofile(workers .. "lua/modules.lua")(workers)
  need("lua/serve")(need("love/engine"))
end)
-- Past this file, the engine would show the error in a window and wait.
io.stderr:write(tostring(problem), "\n")
os.exit(1)

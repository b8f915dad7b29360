local mine = require("mine")
local adapter = {}

-- Runs main.lua and love.load, which reads the save.
function adapter.load(ctx)
  ctx.boot()
end

function adapter.save()
  mine.save()
end

function adapter.scenario_every_ore(ctx)
  ctx.boot()
  for place in ipairs(mine.ORES) do ctx.press(tostring(place)) end
end

function adapter.scenario_first_ore(ctx)
  ctx.boot()
  ctx.press("1")
end

function adapter.resume(_, ctx)
  ctx.play(1)
end

return adapter

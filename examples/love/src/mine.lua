-- Dig for ores. The first of each kind earns a medal and a prize.
local mine = { ORES = { "tin", "gold" }, PRIZE = 50, MEDALS = {} }
for place, ore in ipairs(mine.ORES) do mine.MEDALS[place] = "first_" .. ore end

mine.player = { ores = {}, medals = {}, coins = 0 }

-- What earlier releases called things.
local RENAMED = {}

function mine.dig(ore)
  mine.player.ores[ore] = (mine.player.ores[ore] or 0) + love.math.random(1, 6)
end

function mine.award()
  local player = mine.player
  for ore in pairs(player.ores) do
    if not player.medals["first_" .. ore] then
      player.medals["first_" .. ore] = true
      player.coins = player.coins + mine.PRIZE
    end
  end
end

local function source(value)
  if type(value) ~= "table" then return tostring(value) end
  local fields = {}
  for key, item in pairs(value) do fields[#fields + 1] = ("[%q] = %s"):format(key, source(item)) end
  return "{" .. table.concat(fields, ", ") .. "}"
end

function mine.save()
  love.filesystem.write("save.lua", "return " .. source(mine.player))
end

local function renamed(entries)
  local current = {}
  for name, value in pairs(entries) do current[RENAMED[name] or name] = value end
  return current
end

function mine.load()
  if not love.filesystem.getInfo("save.lua") then return end
  local saved = love.filesystem.load("save.lua")()
  mine.player = { ores = renamed(saved.ores), medals = renamed(saved.medals), coins = saved.coins }
end

return mine

-- Dig for ores. The first of each kind earns a medal and a prize, and time away earns a coin a minute.
local mine = { ORES = { "tin", "gold" }, PRIZE = 50 }

-- What earlier releases called things.
local RENAMED = {}

local function save_path() return (os.getenv("APPDATA") or os.getenv("HOME")) .. "/mine.txt" end

function mine.new() return { ores = {}, medals = {}, coins = 0, seen = os.time() } end

function mine.dig(game, ore)
  game.ores[ore] = (game.ores[ore] or 0) + math.random(1, 6)
  mine.award(game)
end

function mine.award(game)
  for ore in pairs(game.ores) do
    if not game.medals["first_" .. ore] then
      game.medals["first_" .. ore] = true
      game.coins = game.coins + mine.PRIZE
    end
  end
end

function mine.come_back(game)
  game.coins, game.seen = game.coins + (os.time() - game.seen) // 60, os.time()
  mine.award(game)
end

function mine.save(game)
  local file = assert(io.open(save_path(), "w"))
  file:write("coins ", game.coins, "\nseen ", game.seen, "\n")
  for ore, count in pairs(game.ores) do file:write("ore ", ore, " ", count, "\n") end
  for medal in pairs(game.medals) do file:write("medal ", medal, "\n") end
  file:close()
end

function mine.load()
  local game = mine.new()
  for line in io.lines(save_path()) do
    local kind, name, count = line:match("(%S+) (%S+) ?(%S*)")
    name = RENAMED[name] or name
    if kind == "ore" then
      game.ores[name] = tonumber(count)
    elseif kind == "medal" then
      game.medals[name] = true
    else
      game[kind] = tonumber(name)
    end
  end
  return game
end

return mine

local mine = require("mine")

local adapter = { new = mine.new, save = mine.save, load = mine.load, resume = mine.come_back }

function adapter.scenario_every_ore(ctx)
  local game = mine.new()
  for _, ore in ipairs(mine.ORES) do mine.dig(game, ore) end
  return game
end

function adapter.observe(game)
  return { ids = { ores = game.ores, medals = game.medals }, balances = { coins = game.coins } }
end

function adapter.catalog()
  local medals = {}
  for _, ore in ipairs(mine.ORES) do medals["first_" .. ore] = { coins = mine.PRIZE } end
  return { ores = mine.ORES, medals = medals }
end

return adapter

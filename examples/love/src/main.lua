-- Press 1 or 2 to dig.
local mine = require("mine")

local font
local sparks = {}

function love.load()
  font = love.graphics.newFont(16)
  mine.load()
end

function love.keypressed(key)
  local ore = mine.ORES[tonumber(key)]
  if not ore then return end
  mine.dig(ore)
  sparks[#sparks + 1] = { x = love.math.random(love.graphics.getWidth()), y = love.graphics.getHeight() }
end

function love.update(dt)
  mine.award()
  for index = #sparks, 1, -1 do
    sparks[index].y = sparks[index].y - 200 * dt
    if sparks[index].y < 0 then table.remove(sparks, index) end
  end
end

function love.draw()
  love.graphics.setFont(font)
  love.graphics.print(mine.player.coins .. " coins", 10, 10)
  for place, ore in ipairs(mine.ORES) do
    love.graphics.print(place .. ". " .. ore .. ": " .. (mine.player.ores[ore] or 0), 10, 10 + place * font:getHeight())
  end
  for _, spark in ipairs(sparks) do love.graphics.circle("fill", spark.x, spark.y, 2) end
end

function love.quit()
  mine.save()
end

-- `math.random`, with the same dice for a seed in every version of Lua.

local floor = math.floor
local EXACT = 2 ^ 53

-- An engine adds a function for each generator of its own.
local dice = { seeders = {} }
local first, second, last_seed
-- A game that gives a seed of its own, such as a saved world's, gets the numbers that its players get.
local is_native = false

-- L'Ecuyer's combined generator, whose products are exact in a double.
local function step()
  first, second = first * 40014 % 2147483563, second * 40692 % 2147483399
  return (first - second) % 2147483562
end

local function fraction() return (step() + step() % 0x100000 / 0x100000) / 2147483562 end

-- A seed for a generator that was given none.
dice.fresh = step

local function seed_own(seed)
  first, second, is_native = seed % 2147483562 + 1, floor(seed / 3) % 2147483398 + 1, false
  for _ = 1, 8 do step() end
  math.randomseed(step())
end

-- With no seed, starts the last one's dice again.
function dice.reseed(seed)
  last_seed = seed or last_seed
  seed_own(last_seed)
  for _, seeder in ipairs(dice.seeders) do seeder(step()) end
end

local function random(...)
  -- Each version refuses other arguments, so its own function is the judge of them.
  local worked, native = pcall(math.random, ...)
  if not worked then error((native:gsub("'%?'", "'random'")), 2) end
  if is_native then return native end
  local low, high = ...
  if not low then return fraction() end
  if not high then low, high = 1, low end
  if not jit then low, high = floor(low), floor(high) end
  local width = high + 1.0 - low
  if width < 1 or width > EXACT then return native end
  return floor(fraction() * width) + low
end

function dice.pin(seed)
  dice.reseed(seed)
  _G.math.random = random
  function _G.math.randomseed(given, ...)
    if given == nil then return seed_own(step()) end
    is_native = true
    return math.randomseed(given, ...)
  end
end

return dice

-- Does what LÖVE does before it runs main.lua, for the game's folder and with no window.

local dice, reading = need("lua/dice"), need("lua/reading")
local modules = need("love/modules")
local files, frames, input = need("love/files"), need("love/frames"), need("love/input")

local MODULES = {
  "data", "thread", "timer", "event", "keyboard", "joystick", "mouse", "touch", "sound", "system", "audio", "image",
  "video", "font", "window", "graphics", "math", "physics",
}

local engine = {}

local function read_conf()
  local conf = {
    title = "Untitled", version = love._version, modules = {}, audio = { mixwithsystem = true, mic = false },
    window = { width = 800, height = 600 }, identity = false, appendidentity = false, gammacorrect = false,
  }
  for _, name in ipairs(MODULES) do conf.modules[name] = true end
  package.loaded.conf = nil
  function package.preload.conf(...) return need("lua/source")(os.getenv("MIGRATOR_LOVE_CONF"), "conf.lua")(...) end
  require("conf")
  if love.conf then love.conf(conf) end
  return conf
end

local function pin_dice()
  dice.seeders[1] = love.math.setRandomSeed
  -- A new generator starts from one fixed seed, for players too, so it needs no pin.
  dice.reseed()
end

-- `require` still brings it back, as in the engine.
local function hide(name)
  local module = love[name]
  love[name], package.loaded["love." .. name] = nil, nil
  package.preload["love." .. name] = function()
    love[name] = module
    return module
  end
end

function engine.enter(start)
  if love._version_major < 11 then error("the worker needs LÖVE 11, and this is " .. love._version, 0) end
  files.enter(start)
  reading.begin(start)
  local conf = read_conf()
  -- All are loaded, as the stand-ins rest on others. Those that the game turned off are then hidden.
  for _, name in ipairs(MODULES) do modules[name] = require("love." .. name) end
  love.createhandlers()
  pin_dice()
  frames.pin(start.clock)
  input.pin()
  need("love/window")(conf)
  need("love/graphics")()
  need("love/audio")()
  for _, name in ipairs(MODULES) do
    if not conf.modules[name] then hide(name) end
  end
  love.filesystem.setIdentity(conf.identity or love.filesystem.getIdentity(), conf.appendidentity)
end

function engine.extend(ctx)
  for name, action in pairs({ boot = frames.boot, play = frames.play, press = input.press, click = input.click }) do
    -- Both `ctx.play(1)` and `ctx:play(1)` work.
    ctx[name] = function(...) action(select(rawequal((...), ctx) and 2 or 1, ...)) end
  end
end

return engine

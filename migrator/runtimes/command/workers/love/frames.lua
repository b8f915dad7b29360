-- Runs the game's main.lua and its `love.run` a frame at a time, by the pinned clock.

local dice, failures, world = need("lua/dice"), need("lua/failures"), need("lua/world")
local modules = need("love/modules")
local RATE = 60
-- So many looks at the events in one frame are a loop that waits for a player, such as an error screen's.
local MOST_WAITS = 10000

local frames = {}
local loop, waits = nil, 0
local threads = setmetatable({}, { __mode = "k" })

local function quit() failures.raise("the game quit, with love.event.quit") end
local function error_screen(message) failures.raise(tostring(message)) end

local function has_running_thread()
  for thread in pairs(threads) do
    if thread:isRunning() then return true end
  end
end

local function note_wait()
  waits = waits + 1
  if waits > MOST_WAITS and not has_running_thread() then
    failures.raise("the game waits for a player in a loop of its own, as an error screen does")
  end
end

local function pin_timer(began)
  local timer, sleep, new_thread = modules.timer, modules.timer.sleep, modules.thread.newThread
  function timer.getTime() return world.read_clock() - began end
  function timer.getFPS() return RATE end
  function timer.step() return 1 / RATE end
  timer.getDelta, timer.getAverageDelta = timer.step, timer.step
  -- A thread needs real time, and how much must not show on the clock.
  function timer.sleep(seconds)
    note_wait()
    if has_running_thread() then sleep(math.min(seconds, 0.01)) else world.now = world.now + math.max(seconds, 0) end
  end
  function modules.thread.newThread(...)
    local thread = new_thread(...)
    threads[thread] = true
    return thread
  end
end

local function pin_events()
  local event, push = modules.event, modules.event.push
  event.quit = quit
  function event.push(name, ...)
    if name == "quit" then quit() end
    return push(name, ...)
  end
  -- The system's events are never fetched. A `love.run` of the old kind does not return, so its frames end here.
  function event.pump()
    if loop and coroutine.running() == loop and debug.getinfo(2, "f").func == love.run then coroutine.yield() end
    note_wait()
  end
  function event.wait()
    note_wait()
    return event.poll()()
  end
  love.errhand = error_screen
end

function frames.pin(began)
  pin_timer(began)
  pin_events()
end

local function run()
  package.loaded.main = nil
  require("main")
  love.errhand, love.errorhandler = error_screen, error_screen
  local frame = love.run()
  while frame do
    coroutine.yield()
    if frame() then break end
  end
  failures.raise("the game quit, as its love.run came to an end")
end

local function resume()
  waits = 0
  local worked, problem = coroutine.resume(loop)
  if not worked then error(failures.describe(problem, loop), 0) end
end

function frames.boot()
  if loop then return end
  loop = coroutine.create(run)
  resume()
  -- Most games seed from the clock as they start, which would give every run the same dice.
  dice.reseed()
end

function frames.play(seconds)
  seconds = seconds or 1 / RATE
  if type(seconds) ~= "number" or not (seconds >= 0 and seconds < math.huge) then
    error("ctx.play takes a number of seconds, not " .. tostring(seconds), 0)
  end
  frames.boot()
  local began, count = world.now, math.ceil(seconds * RATE - 1e-6)
  for frame = 1, count do
    world.now = math.max(world.now, began + seconds * frame / count)
    resume()
  end
  -- The sleep at the end of the last frame is part of the next.
  if world.now - (began + seconds) < 1 / RATE then world.now = began + seconds end
end

return frames

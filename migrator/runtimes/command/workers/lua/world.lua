-- Pins what Lua takes from the machine, and keeps its writes in the run's folders.

local floor, open = math.floor, io.open
local WINDOWS = package.config:sub(1, 1) == "\\"

local world = { now = 0, was_read = false }

function world.read_clock()
  world.was_read = true
  return world.now
end

local function pin_clock(began)
  local now = world.read_clock
  function _G.os.time(when) return when and os.time(when) or floor(now()) end
  function _G.os.date(form, when) return os.date(form or "%c", when or floor(now())) end
  function _G.os.clock() return now() - began end
end

local function normal(path)
  local parts = {}
  for part in (WINDOWS and path:lower() or path):gmatch(WINDOWS and "[^/\\]+" or "[^/]+") do
    if part == ".." then parts[#parts] = nil elseif part ~= "." then parts[#parts + 1] = part end
  end
  return table.concat(parts, "/") .. "/"
end

function world.is_inside(path)
  local inside = normal(world.room)
  local full = (path:find("^[/\\]") or path:find("^%a:")) and path or world.room .. "/tree/" .. path
  return normal(full):sub(1, #inside) == inside
end

local function guard_writes(workspace)
  local nowhere = WINDOWS and "NUL" or "/dev/null"
  local function check(path)
    if type(path) == "string" and path ~= nowhere and not world.is_inside(path) then
      error("migrator refuses a write outside the run's own folders: " .. path, 3)
    end
  end
  local output, remove, rename, temporaries = io.output, os.remove, os.rename, 0
  function _G.io.open(path, mode)
    if mode and mode:find("[wa+]") then check(path) end
    return open(path, mode)
  end
  function _G.io.output(path) check(path) return output(path) end
  function _G.os.remove(path) check(path) return remove(path) end
  function _G.os.rename(from, to) check(from) check(to) return rename(from, to) end
  function _G.os.tmpname()
    temporaries = temporaries + 1
    local path = workspace .. "/tmp/lua_" .. temporaries
    open(path, "w"):close()
    return path
  end
  _G.io.stdin = open(nowhere)
  io.input(_G.io.stdin)
end

function world.enter(start)
  world.now, world.room = start.clock, start.room
  need("lua/dice").pin(start.seed)
  pin_clock(start.clock)
  need("lua/order").pin()
  guard_writes(start.room)
  io.stdout:setvbuf("no")
end

return world

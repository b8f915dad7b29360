-- Stand-ins for the engine's objects and modules. They have just the functions that the real ones have.

local objects = {}
local states = setmetatable({}, { __mode = "k" })

local function nothing() end
local function pack(...) return { n = select("#", ...), ... } end

-- A getter gives what its setter was last given, or else its entry in `defaults`. Any other function does nothing.
local function plain_function(name, defaults, settings_of, skipped)
  local set, got = name:match("^set(%u.*)"), name:match("^get(%u.*)") or name:match("^is(%u.*)") or name:match("^has(%u.*)")
  if set then
    return function(...) settings_of(...)[set] = select("#", ...) > skipped and pack(select(skipped + 1, ...)) or nil end
  elseif got then
    return function(...)
      local given, usual = settings_of(...)[got] or {}, defaults[got] or {}
      local values, count = {}, math.max(given.n or 0, #usual)
      for index = 1, count do
        values[index] = given[index]
        if values[index] == nil then values[index] = usual[index] end
      end
      return unpack(values, 1, count)
    end
  end
  return nothing
end

-- Replaces each function of a module. Gives the table that holds what its setters were given.
function objects.replace(module, defaults)
  local settings = {}
  for name, value in pairs(module) do
    if type(value) == "function" then module[name] = plain_function(name, defaults, function() return settings end, 0) end
  end
  return settings
end

function objects.state(object) return states[object] end

function objects.is(value, kind) return type(value) == "userdata" and value.typeOf ~= nil and value:typeOf(kind) end

-- The class's `methods` may be added to. `new(state)` makes an object, which is userdata, as a real one is.
function objects.class(name, parents, defaults)
  local methods, kinds, model = {}, { [name] = true }, newproxy(true)
  for _, parent in ipairs(parents) do kinds[parent] = true end
  for method in pairs(debug.getregistry()[name] or {}) do
    if method:sub(1, 1) ~= "_" then methods[method] = plain_function(method, defaults, objects.state, 1) end
  end
  getmetatable(model).__index = methods
  getmetatable(model).__tostring = function() return name end
  local function new(state)
    local object = newproxy(model)
    states[object] = state
    return object
  end
  function methods.type() return name end
  function methods.typeOf(_, kind) return kinds[kind] or false end
  function methods.release() return true end
  methods.clone = methods.clone and function(self)
    local state = {}
    for key, value in pairs(states[self]) do state[key] = value end
    return new(state)
  end
  return { methods = methods, new = new }
end

return objects

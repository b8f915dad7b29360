-- Where a running game keeps its data, and which of it is the game's own. None of the game's code is run.

local order = need("lua/order")
local LIBRARY_FOLDERS = {
  lib = true, libs = true, library = true, libraries = true, vendor = true, external = true, extern = true,
  deps = true, thirdparty = true, third_party = true, ["third-party"] = true, ["3rdparty"] = true, lua_modules = true,
}
local LIBRARY_MARKS = { "_LICENSE", "_DESCRIPTION", "_COPYRIGHT", "_URL" }
local FEWEST_METHODS = 3

local reading = {}
local start
local platform = { globals = {}, modules = {} }

-- All that is there by now belongs to Lua or the engine.
function reading.begin(request)
  start = request
  for name in next, _G do platform.globals[name] = true end
  for name in next, package.loaded do platform.modules[name] = true end
  for name in next, package.preload do platform.modules[name] = true end
end

local function is_in_library_folder(path)
  for folder in path:lower():gmatch("([^/\\]+)[/\\]") do
    if LIBRARY_FOLDERS[folder] then return true end
  end
  return false
end

-- The file that defines a function, and whether that is the game's own.
local function origin(action)
  local path = debug.getinfo(action, "S").source:match("^@(.*)")
  if not path then return nil, false end
  path = path:gsub("^%.[/\\]", "")
  local is_outside = path:find("^[/\\]") or path:find("^%a:")
  return path, not (is_outside or path == start.adapter or is_in_library_folder(path))
end

-- How many methods of other people's a table has, or none if it has one of the game's.
local function foreign_methods(entries)
  local count = 0
  for key, value in next, entries do
    if type(value) == "function" and type(key) == "string" then
      local path, is_own = origin(value)
      if is_own or path == start.adapter then return 0 end
      if key:sub(1, 2) ~= "__" then count = count + 1 end
    end
  end
  return count
end

local function is_library(name, module)
  if platform.modules[name] then return true end
  for _, mark in ipairs(LIBRARY_MARKS) do
    if rawget(module, mark) then return true end
  end
  return foreign_methods(module) >= FEWEST_METHODS
end

-- A class library's, from which a game makes classes and objects of its own.
local function is_root_class(class) return rawget(class, "extend") or rawget(class, "subclass") or rawget(class, "include") end

local function module_name(path) return (path:gsub("%.lua$", ""):gsub("[/\\]init$", ""):gsub("[/\\]", ".")) end

-- Calls `found(module, name, value)` for each local variable that the functions in these tables use.
local function each_local(holders, module_of, found)
  local queue, seen = {}, {}
  local function add(value)
    if type(value) == "function" and not seen[value] then seen[value], queue[#queue + 1] = true, value end
  end
  for _, holder in ipairs(holders) do
    for _, key in ipairs(order.keys(holder)) do add(rawget(holder, key)) end
  end
  for _, action in ipairs(queue) do
    local path, is_own = origin(action)
    for index = 1, is_own and 255 or 0 do
      local name, value = debug.getupvalue(action, index)
      if not name then break end
      add(value)
      if name:find("^[%a_]") and name ~= "_ENV" then found(module_of(path), name, value) end
    end
  end
end

-- A look at the game as it is now. `globals` holds its global variables, and `modules` each file's fields and locals.
-- `names` gives the module that a table is. `is_hidden` tells Lua's, the engine's and a library's tables.
function reading.survey()
  local hidden, classes = { [_G] = true }, {}
  local survey = { globals = {}, modules = {}, names = {} }
  local holders, files = { _G, type(love) == "table" and love or nil }, {}
  for _, name in ipairs(order.keys(package.loaded)) do
    local module = package.loaded[name]
    if type(name) == "string" and type(module) == "table" and not survey.names[module] then
      if is_library(name, module) then
        hidden[module] = true
      else
        local fields = {}
        name = name:gsub("/", ".")
        for key, value in next, module do
          fields[key] = value
          local path = type(value) == "function" and origin(value)
          if path and module_name(path):sub(-#name) == name then files[path] = name end
        end
        survey.names[module], survey.modules[name], holders[#holders + 1] = name, fields, module
      end
    end
  end
  for _, name in ipairs(order.keys(_G)) do
    local value = rawget(_G, name)
    if type(name) == "string" and not platform.globals[name] then
      survey.globals[name] = value
      if type(value) == "table" and not hidden[value] then holders[#holders + 1] = value end
    end
  end
  each_local(holders, function(path) return files[path] or module_name(path) end, function(module, name, value)
    if value == nil or survey.names[value] then return end
    local fields = survey.modules[module] or {}
    survey.modules[module] = fields
    if fields[name] == nil then fields[name] = value end
  end)

  -- Tweens, timers, cameras, animations and widgets are objects of a library's class.
  function survey.is_hidden(entries)
    local meta = debug.getmetatable(entries)
    if hidden[entries] or not meta then return hidden[entries] end
    if classes[meta] == nil then
      local class = rawget(meta, "__index")
      classes[meta] = type(class) == "table" and not is_root_class(class) and foreign_methods(class) >= FEWEST_METHODS
    end
    return classes[meta]
  end
  return survey
end

return reading

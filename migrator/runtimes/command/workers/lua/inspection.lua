-- The running game as plain data, level by level, within a limit on its size.

local order, reading, wire = need("lua/order"), need("lua/reading"), need("lua/wire")
local UNREAD, LEVELS = "<unread>", 40
-- A long text counts as several values.
local CHARACTERS_PER_VALUE = 256
local SCALARS = { string = true, number = true, boolean = true }
-- A module with one of these in its path is taken to hold what is on the screen.
local SCREEN_WORDS = { "ui", "gui", "hud", "fx", "vfx", "sfx", "particles?", "audio", "sounds?", "music", "camera" }
local FEWEST_SPRITES = 8

local function is_screen_module(name)
  for _, word in ipairs(SCREEN_WORDS) do
    if ("." .. name:lower() .. "."):find("[._]" .. word .. "[._]") then return true end
  end
end

-- Stars, sparks and bullets: a crowd of records that have no name, at places between whole pixels.
local function is_crowd(list)
  local size, is_adrift = 0, false
  for _, item in next, list do
    size = size + 1
    if type(item) ~= "table" or rawget(list, size) == nil or rawget(item, "id") or rawget(item, "name") then return false end
    local x, y = rawget(item, "x"), rawget(item, "y")
    if type(x) ~= "number" or type(y) ~= "number" then return false end
    is_adrift = is_adrift or x % 1 ~= 0 or y % 1 ~= 0
  end
  return is_adrift and size >= FEWEST_SPRITES
end

-- A node is a table or a long text. `size` counts its own values, and `total` also those known to be inside them.
local function node_of(source)
  local size = type(source) == "string" and math.floor(#source / CHARACTERS_PER_VALUE) or 0
  if type(source) == "table" then
    for _ in next, source do size = size + 1 end
  end
  return { source = source, size = size, total = size, inner = {} }
end

local function cut(node) node.source, node.values, node.size, node.total, node.inner = UNREAD, nil, 0, 0, {} end

local function count(node)
  node.total = node.size
  for _, inner in ipairs(node.inner) do node.total = node.total + count(inner) end
  return node.total
end

-- Small tables stay whole, and the large ones share what is left. Equal ones fare alike.
local function shrink(node, room)
  room = room - node.size
  local large = {}
  for index, inner in ipairs(node.inner) do large[index] = inner end
  table.sort(large, function(one, other) return one.total > other.total end)
  while #large > 0 do
    while #large > 0 and large[#large].total * #large <= room do room = room - table.remove(large).total end
    local widest, kept = 0, {}
    for _, inner in ipairs(large) do widest = math.max(widest, inner.size) end
    if widest * #large <= room then break end
    for _, inner in ipairs(large) do
      if inner.size == widest then cut(inner) else kept[#kept + 1] = inner end
    end
    large = kept
  end
  for _, inner in ipairs(large) do shrink(inner, math.floor(room / #large)) end
end

local function unopened(node, found)
  if type(node.source) == "table" and not node.values then found[#found + 1] = node end
  for _, inner in ipairs(node.inner) do unopened(inner, found) end
  return found
end

local function plain(node)
  if not node.values then return node.source end
  local made = {}
  for key, value in next, node.values do made[key] = type(value) == "table" and plain(value) or value end
  return made
end

local function is_name(key)
  if type(key) ~= "string" then return SCALARS[type(key)] end
  return #key <= CHARACTERS_PER_VALUE and key:sub(1, 2) ~= "__"
end

-- With no game object, the game is its globals and its modules. A module also stands for its file's locals.
local function root_of(game, survey)
  if type(game) == "table" and not rawequal(game, _G) then return survey.modules[survey.names[game]] or game end
  if type(game) == "string" or type(game) == "number" then return game end
  local root, named = {}, {}
  for name, value in next, survey.globals do
    root[name] = value
    if survey.names[value] then named[survey.names[value]] = true end
  end
  for name, fields in next, survey.modules do
    if not named[name] and not is_screen_module(name) then root[root[name] == nil and name or name .. ".lua"] = fields end
  end
  return root, true
end

return function(game, limit)
  local survey, met, meeting = reading.survey(), {}, {}
  local root, is_everything = root_of(game, survey)
  if type(root) ~= "table" then return root end

  local function child(value)
    if type(value) == "string" and #value > CHARACTERS_PER_VALUE then return node_of(value) end
    if SCALARS[type(value)] or wire.digits_of(value) then return value end
    if type(value) ~= "table" or survey.is_hidden(value) then return nil end
    if is_everything and (is_crowd(value) or is_screen_module(survey.names[value] or "")) then return nil end
    value = survey.modules[survey.names[value]] or value
    if met[value] then return nil end
    meeting[value] = true
    return node_of(value)
  end

  local function open(node)
    local keys, is_list = order.keys(node.source), true
    for index, key in ipairs(keys) do is_list = is_list and key == index end
    node.values, node.size = {}, 0
    for _, key in ipairs(keys) do
      local value
      if is_name(key) then value = child(rawget(node.source, key)) end
      if value ~= nil then
        node.size = node.size + 1
        node.values[is_list and node.size or key] = value
        if type(value) == "table" then node.inner[#node.inner + 1] = value end
      end
    end
  end

  local top = { size = 0, inner = { node_of(root) } }
  met[root] = true
  for _ = 1, LEVELS do
    for value in next, meeting do met[value] = true end
    meeting = {}
    if count(top) > limit then shrink(top, limit) end
    local level = unopened(top, {})
    if #level == 0 then break end
    for _, node in ipairs(level) do open(node) end
  end
  for _, node in ipairs(unopened(top, {})) do cut(node) end
  local data = plain(top.inner[1])
  -- A module or a class of nothing but functions is no data.
  for name, value in next, is_everything and type(data) == "table" and data or {} do
    if type(value) == "table" and next(value) == nil then data[name] = nil end
  end
  return data
end

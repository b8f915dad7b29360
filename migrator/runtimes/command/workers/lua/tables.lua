-- Finds the collections of names that a game's code holds.

local order, reading, text = need("lua/order"), need("lua/reading"), need("lua/text")
local LEVELS, LONGEST_NAME = 5, 80
local NAMING_FIELDS = { "id", "name", "slug", "key" }
-- These bound the time that a game with a very large world takes.
local MOST_VISITS, VISITS_PER_TABLE = 400000, 10

local function is_name(value) return type(value) == "string" and #value <= LONGEST_NAME and text.is_utf8(value) end

-- Adds the items of a list that holds only texts.
local function add_texts(names, list)
  local size = 0
  for _, item in next, list do
    size = size + 1
    if type(item) ~= "string" or rawget(list, size) == nil then return names end
  end
  for index = 1, size do names[#names + 1] = rawget(list, index) end
  return names
end

local function name_of(record)
  for _, field in ipairs(NAMING_FIELDS) do
    if is_name(rawget(record, field)) then return rawget(record, field) end
  end
end

-- Calls `found(ending, names)` for each way in which this table lists names.
local function each_listing(entries, keys, found)
  local names, joined, spelled, has_data = {}, {}, {}, false
  for _, key in ipairs(keys) do
    local value = rawget(entries, key)
    if type(key) == "string" and key:sub(1, 2) ~= "__" then
      names[#names + 1], has_data = key, has_data or type(value) ~= "function"
      if type(value) == "table" then add_texts(joined, value) end
      -- Constants that spell out names are an enum.
      if key:find("^%u") and type(value) == "string" then spelled[#spelled + 1] = value end
    end
  end
  found("", #names > 0 and has_data and names or add_texts({}, entries))
  found(".*", #spelled == #keys and spelled or joined)
  for _, field in ipairs(NAMING_FIELDS) do
    local values = {}
    for _, key in ipairs(keys) do
      local record = rawget(entries, key)
      if type(record) == "table" then values[#values + 1] = rawget(record, field) end
    end
    found(".*." .. field, values)
  end
end

local function roots_of(game, survey)
  local roots = {}
  for _, name in ipairs(order.keys(survey.modules)) do
    roots[#roots + 1] = { where = name, entries = survey.modules[name], is_module = true }
  end
  -- A module may itself be a table of content, and then has no functions.
  for module, name in next, survey.names do
    local is_content = true
    for _, value in next, module do is_content = is_content and type(value) ~= "function" end
    for _, root in ipairs(is_content and roots or {}) do
      if root.where == name then root.entries, root.is_module = module, false end
    end
  end
  for _, name in ipairs(order.keys(survey.globals)) do roots[#roots + 1] = { where = name, entries = survey.globals[name] } end
  roots[#roots + 1] = { where = "<game>", entries = game }
  return roots
end

-- A table that several paths reach goes by the first: the shortest, in the module that defines it.
return function(game, limit)
  local survey = reading.survey()
  local level, tables, met, visits = roots_of(game, survey), {}, {}, MOST_VISITS

  local function keep(where, candidates)
    local names, seen = {}, {}
    for _, name in ipairs(candidates) do
      if is_name(name) and not seen[name] then seen[name], names[#names + 1] = true, name end
    end
    -- Half a table would read as names that were retired.
    if #names > 0 and #names <= limit and not tables[where] then tables[where], limit = names, limit - #names end
  end

  local function visit(place, deeper)
    local entries = place.entries
    if type(entries) ~= "table" or met[entries] or survey.is_hidden(entries) then return end
    met[entries] = true
    local keys = order.keys(entries)
    if #keys > visits then return end
    visits = visits - #keys - VISITS_PER_TABLE
    local function found(ending, names)
      -- The keys of a module or an object are its fields.
      local has_fields = place.is_module or survey.names[entries] and place.is_module == nil or debug.getmetatable(entries)
      if ending:find("%a") or not has_fields or rawget(entries, 1) then keep(place.where .. ending, names) end
    end
    each_listing(entries, keys, found)
    for _, key in ipairs(keys) do
      local value = rawget(entries, key)
      if type(value) == "table" and next(value) ~= nil then
        -- A record's name outlasts its place in a list.
        local step = type(key) == "number" and (name_of(value) or ("%.14g"):format(key)) or key
        if is_name(step) then deeper[#deeper + 1] = { where = place.where .. "." .. step, entries = value } end
      end
    end
  end

  for _ = 0, LEVELS do
    local deeper = {}
    for _, place in ipairs(level) do visit(place, deeper) end
    level = deeper
  end
  return tables
end

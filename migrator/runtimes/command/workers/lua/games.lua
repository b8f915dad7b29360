-- Whether what a call returned is the next game, and how to make a blank one.

local getmetatable = debug.getmetatable

local games = {}

-- A record's keys, and a list's members.
local function parts_of(container)
  local parts, length = {}, 0
  while rawget(container, length + 1) ~= nil do length = length + 1 end
  for key, item in next, container do
    local is_member = type(key) == "number" and key % 1 == 0 and key >= 1 and key <= length and item == item
    if is_member then parts[item] = true else parts[key] = true end
  end
  return parts
end

-- A plain table may as well be a report of what the call did, so it must also look like the game.
function games.is_next(result, game)
  if type(result) ~= "table" or type(game) ~= "table" then return false end
  if getmetatable(game) or getmetatable(result) then return rawequal(getmetatable(game), getmetatable(result)) end
  local present, lead = parts_of(result), 0
  for part in next, parts_of(game) do lead = lead + (present[part] and 1 or -1) end
  return lead > 0
end

-- Class libraries spell it `Class()`, `Class.new()` or `Class:new()`.
function games.construct(game)
  local meta = type(game) == "table" and getmetatable(game)
  if not meta then error("the game is a plain " .. type(game) .. ", and not of a class that the game defines", 0) end
  local problem = "it has no `new`, and cannot be called"
  for _, class in ipairs({ rawget(game, "class") or false, rawget(meta, "__index") or false, meta }) do
    local ways = type(class) == "table" and { { class }, { class.new }, { class.new, class } } or {}
    for _, way in ipairs(ways) do
      if type(way[1]) == "function" or way[1] and (getmetatable(way[1]) or {}).__call then
        local worked, made = pcall(unpack(way))
        if worked and games.is_next(made, game) and not rawequal(made, game) then return made end
        problem = worked and problem or tostring(made)
      end
    end
  end
  error("the game's class makes no new game: " .. problem, 0)
end

return games

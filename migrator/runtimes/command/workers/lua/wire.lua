-- Lua values in the workers' encoding, and back.

local is_utf8, printable, character = need("lua/text").is_utf8, need("lua/text").printable, need("lua/text").character
local concat, sort, format, huge = table.concat, table.sort, string.format, math.huge
local EXACT = 2 ^ 53

local wire = {}
local BadShape = {}
local ESCAPES = { b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
-- An empty table is a list, unless it came to Lua as a map.
local maps = setmetatable({}, { __mode = "k" })

function wire.is_bad_shape(problem) return getmetatable(problem) == BadShape end

-- Has the table sent as a map, whatever its keys are.
function wire.map(entries)
  maps[entries] = true
  return entries
end

-- The digits of one of LuaJIT's 64-bit integers.
function wire.digits_of(value)
  local ffi = type(value) == "cdata" and require("ffi")
  return ffi and (ffi.istype("int64_t", value) or ffi.istype("uint64_t", value)) and tostring(value):match("^-?%d+")
end

local function tagged(kind, text) return '{"$":"' .. kind .. '","v":' .. text .. "}" end

local function encode_text(text)
  if not is_utf8(text) then
    return tagged("bytes", '"' .. text:gsub(".", function(byte) return format("%02x", byte:byte()) end) .. '"')
  end
  return '"' .. text:gsub('[%c"\\]', function(byte) return format("\\u%04x", byte:byte()) end) .. '"'
end

local function encode_number(number)
  if math.type and math.type(number) == "integer" then return format("%d", number) end
  if number ~= number then return tagged("float", '"NaN"') end
  if number == huge or number == -huge then return tagged("float", number > 0 and '"Infinity"' or '"-Infinity"') end
  -- Before 5.3 there are only floats, so a whole one is an integer in every version.
  if number % 1 == 0 and math.abs(number) <= EXACT then return number == 0 and "0" or format("%.0f", number) end
  local text = format("%.17g", number)
  return text:find("[.e]") and text or text .. ".0"
end

-- Tables in the first `named_levels` levels are maps even when they are empty.
function wire.encode(root, max_depth, named_levels)
  local open, path = {}, {}
  local function refuse(problem)
    local place = printable(concat(path, ".", 1, #path < 8 and #path or 8))
    error(setmetatable({ message = problem .. ", at " .. place }, BadShape))
  end
  local function encode(value)
    local kind = type(value)
    if kind == "string" then return encode_text(value) end
    if kind == "number" then return encode_number(value) end
    if kind == "nil" then return "null" end
    if kind == "boolean" then return tostring(value) end
    if kind ~= "table" then return wire.digits_of(value) or '"<' .. kind .. '>"' end
    if open[value] then refuse("it contains itself") end
    if #path >= max_depth then refuse("it is nested past the limit of " .. max_depth .. " levels") end
    open[value] = true
    local keys, items, depth = {}, {}, #path + 1
    local is_list, is_object = not maps[value], true
    local meta = getmetatable(value)
    local entries = type(meta) == "table" and meta.__pairs or function() return next, value end
    for key, item in entries(value) do
      path[depth] = tostring(key)
      keys[#keys + 1], items[key] = key, encode(item)
      is_object = is_object and type(key) == "string" and key ~= "$" and is_utf8(key)
    end
    open[value], path[depth] = nil, nil
    for index = 1, #keys do is_list = is_list and items[index] end
    if is_list and (#keys > 0 or depth > named_levels) then return "[" .. concat(items, ",") .. "]" end
    for index = 1, #keys do
      local key, item = encode(keys[index]), items[keys[index]]
      keys[index] = is_object and key .. ":" .. item or "[" .. key .. "," .. item .. "]"
    end
    sort(keys)
    return is_object and "{" .. concat(keys, ",") .. "}" or tagged("map", "[" .. concat(keys, ",") .. "]")
  end
  return encode(root)
end

local function untag(node)
  local kind, value = node["$"], node.v
  if kind == "map" or kind == "set" then
    local entries = {}
    for _, entry in next, value do
      if kind == "set" then entries[entry] = true else entries[entry[1]] = entry[2] end
    end
    return wire.map(entries)
  elseif kind == "enum" then
    return value[2]
  elseif kind == "bytes" then
    return (value:gsub("..", function(digits) return string.char(tonumber(digits, 16)) end))
  elseif kind == "fraction" and value:find("/") then
    return tonumber(value:match("^[^/]+")) / tonumber(value:match("[^/]+$"))
  end
  return value and (({ NaN = 0 / 0, Infinity = huge, ["-Infinity"] = -huge })[value] or tonumber(value))
end

-- Reads only what the verifier writes, so it checks nothing.
function wire.decode(text)
  local at = 1
  local function peek()
    at = text:find("[^%s,:]", at)
    return text:sub(at, at)
  end
  local function read_text()
    local parts = {}
    repeat
      local stop = text:find('["\\]', at + 1)
      parts[#parts + 1], at = text:sub(at + 1, stop - 1), stop + 1
      local ended, letter = text:sub(stop, stop) == '"', text:sub(at, at)
      if not ended and letter == "u" then
        local code = tonumber(text:sub(at + 1, at + 4), 16)
        local low = code >= 0xD800 and code < 0xDC00 and text:match("^\\u([dD][c-fC-F]%x%x)", at + 5)
        parts[#parts + 1] = character(low and 0x10000 + code % 0x400 * 0x400 + tonumber(low, 16) % 0x400 or code)
        at = at + (low and 10 or 4)
      elseif not ended then
        parts[#parts + 1] = ESCAPES[letter] or letter
      end
    until ended
    return concat(parts)
  end
  local function read()
    local first = peek()
    if first == '"' then return read_text() end
    if first ~= "[" and first ~= "{" then
      local word = text:match("^[%w.+-]+", at)
      at = at + #word
      return tonumber(word) or ({ ["true"] = true, ["false"] = false })[word]
    end
    local node, count = {}, 0
    at = at + 1
    while not peek():find("[%]}]") do
      count = count + 1
      local key = first == "{" and read_text() or count
      node[key] = read()
    end
    at = at + 1
    if node["$"] then return untag(node) end
    maps[node] = first == "{" and next(node) == nil or nil
    return node
  end
  return read()
end

return wire

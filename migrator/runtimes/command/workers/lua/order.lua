-- Lua hashes strings differently in each process, so keys are sorted.

local type, next, rawget = type, next, rawget
local order = {}

local function append(list, more)
  for index = 1, more and #more or 0 do list[#list + 1] = more[index] end
end

-- Numbers, texts, booleans, and then keys that have no order. Sorting with no function of ours is many times quicker.
function order.keys(entries)
  local keys, texts, others, is_sorted = {}, nil, nil, true
  for key in next, entries do
    if type(key) == "number" then
      is_sorted, keys[#keys + 1] = is_sorted and key == #keys + 1, key
    elseif type(key) == "string" then
      texts = texts or {}
      texts[#texts + 1] = key
    elseif type(key) ~= "boolean" then
      others = others or {}
      others[#others + 1] = key
    end
  end
  if not is_sorted then table.sort(keys) end
  if texts then table.sort(texts) end
  if keys[1] then append(keys, texts) else keys = texts or keys end
  if rawget(entries, false) ~= nil then keys[#keys + 1] = false end
  if rawget(entries, true) ~= nil then keys[#keys + 1] = true end
  append(keys, others)
  return keys
end

function order.pin()
  -- In Lua 5.1 this is not `next` itself.
  local plain_step = pairs({})
  function _G.pairs(entries)
    if type(entries) ~= "table" and type(entries) ~= "userdata" then
      error("bad argument #1 to 'pairs' (table expected, got " .. type(entries) .. ")", 2)
    end
    local step, state, first = pairs(entries)
    if step ~= plain_step or type(state) ~= "table" or not rawequal(state, entries) then return step, state, first end
    local keys, at = order.keys(entries), 0
    return function(_, last)
      if not rawequal(keys[at], last) then
        at = #keys
        while at > 0 and not rawequal(keys[at], last) do at = at - 1 end
      end
      for place = at + 1, #keys do
        local value = rawget(entries, keys[place])
        if value ~= nil then
          at = place
          return keys[place], value
        end
      end
    end, entries, nil
  end
end

return order

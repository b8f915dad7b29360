-- Loads the worker's own files. Games replace globals, so these files see a copy of the first ones, and the game's as `_G`.

local function copy(entries)
  local made = {}
  for key, value in next, entries do made[key] = value end
  return made
end

return function(workers)
  local own, loaded = copy(_G), {}
  for _, name in ipairs({ "coroutine", "debug", "io", "math", "os", "string", "table" }) do own[name] = copy(_G[name]) end
  own.unpack, own.WORKERS = table.unpack or unpack, workers
  function own.need(name)
    if not loaded[name] then
      local chunk = own.assert(own.loadfile(workers .. name .. ".lua", "t", own))
      loaded[name] = (own.setfenv and own.setfenv(chunk, own) or chunk)()
    end
    return loaded[name]
  end
  return own.need
end

-- Replaces the game's `pcall` and `xpcall` with versions that record the errors that they catch.

local failures, wire = need("lua/failures"), need("lua/wire")
-- Lua 5.1's `xpcall` passes no arguments to the function.
local XPCALL_PASSES_ARGUMENTS = select(2, xpcall(function(value) return value end, tostring, true))

-- Installs the replacements, and returns a tracer that reports the last `max_count` distinct errors of each request.
return function(max_count)
  local tracer, records, is_recorded = {}, {}, {}

  local function record_error(problem)
    local failure = failures.describe(tostring(problem))
    local has_game_frame = failure.traceback:find("\nstack traceback:.*\n\t[^/\\]")
    if has_game_frame and not is_recorded[failure.traceback] then
      is_recorded[failure.traceback] = true
      records[#records + 1] = wire.encode(failure, 1, 1)
    end
  end

  local function handle_error(problem)
    pcall(record_error, problem)
    return problem
  end

  function _G.pcall(...)
    local action = ...
    if action == nil then return pcall(...) end
    if XPCALL_PASSES_ARGUMENTS then return xpcall(action, handle_error, select(2, ...)) end
    -- A C function such as `require` would add the position of the closure below to its error message.
    if type(action) ~= "function" or debug.getinfo(action, "S").what == "C" then return pcall(...) end
    local arguments, count = { ... }, select("#", ...)
    return xpcall(function() return action(unpack(arguments, 2, count)) end, handle_error)
  end

  function _G.xpcall(action, handler, ...)
    if type(handler) ~= "function" then return xpcall(action, handler, ...) end
    return xpcall(action, function(problem) return handler(handle_error(problem)) end, ...)
  end

  -- Returns the recorded errors as a JSON array, and clears them.
  function tracer.take_caught_exceptions()
    local encoded = table.concat(records, ",", math.max(1, #records - max_count + 1))
    records, is_recorded = {}, {}
    return "[" .. encoded .. "]"
  end

  return tracer
end

-- An error as the verifier wants it. Lua's own traceback cuts long paths short, and shows the worker's frames.

local text, wire = need("lua/text"), need("lua/wire")
local MOST_FRAMES = 40

local failures = {}
local Described = { __tostring = function(failure) return failure.message end }

-- The path in the game's folder of a chunk's file. An engine that names chunks otherwise replaces this.
function failures.path_of(file) return (file:gsub("^%.[/\\]", "")) end

local function traced(message, thread)
  local lines = {}
  for level = 0, MOST_FRAMES do
    local frame
    if thread then frame = debug.getinfo(thread, level, "Sln") else frame = debug.getinfo(level, "Sln") end
    if not frame then break end
    local file, short = frame.source:match("^@(.*)"), frame.short_src .. ":"
    local is_origin = message:sub(1, #short) == short
    if file and file:sub(1, #WORKERS) == WORKERS then
      if is_origin then message = message:sub(#short + 1):gsub("^%d+: ", "") end
    elseif file then
      file = failures.path_of(file)
      if is_origin then message = file .. message:sub(#short) end
      local name = frame.what == "main" and "main chunk" or "function '" .. (frame.name or "?") .. "'"
      -- LuaJIT may not know the line at which a coroutine failed.
      local line = frame.currentline > 0 and frame.currentline or is_origin and message:match("^%d+", #file + 2) or "?"
      lines[#lines + 1] = "\n\t" .. file .. ":" .. line .. ": in " .. name
    end
  end
  return text.printable(message), text.printable(table.concat(lines))
end

-- For a handler of `xpcall`, or a coroutine that has failed. A failure that is raised again gains the frames there.
function failures.describe(problem, thread)
  if wire.is_bad_shape(problem) then return { kind = "shape", message = problem.message } end
  if getmetatable(problem) == Described then
    problem.traceback = problem.traceback .. select(2, traced("", thread))
    return problem
  end
  local message = tostring(problem)
  -- The cut must not leave half a character.
  if #message > 1000 then message = message:sub(1, 1000):gsub("[\194-\244][\128-\191]*$", "") end
  local said, frames = traced(message, thread)
  return setmetatable({ kind = "error", message = said, traceback = said .. "\nstack traceback:" .. frames }, Described)
end

-- Gives whether the action worked, and its result or its failure.
function failures.try(action)
  if not jit then return xpcall(action, failures.describe) end
  -- LuaJIT calls no handler once its stack is full, but a coroutine keeps its frames.
  local thread = coroutine.create(action)
  local worked, result = coroutine.resume(thread)
  if worked and coroutine.status(thread) == "dead" then return true, result end
  return false, failures.describe(worked and "attempt to yield from outside a coroutine" or result, thread)
end

-- Fails the call, even if the game catches the error.
function failures.raise(message)
  failures.certain = failures.certain or failures.describe(message)
  error(message, 0)
end

return failures

-- Compiles a file, under the name that tracebacks are to show.

return function(path, name)
  local file = assert(io.open(path, "rb"))
  -- Lua 5.1 does not pass over a byte order mark.
  local source = file:read("*a"):gsub("^\239\187\191", ""):gsub("^#!", "--")
  file:close()
  local chunk, problem = (loadstring or load)(source, "@" .. name)
  return chunk or error(problem, 0)
end
